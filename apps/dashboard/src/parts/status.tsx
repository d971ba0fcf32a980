import type { VNode } from "preact";
import { ago, percent } from "../format.ts";

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${state}`}>{state}</span>;
}

export function ProgressBar({ share }: { share: number }): VNode {
  return (
    <div class="progress">
      <progress value={share} aria-label="Share done" />
      <span>{percent(share)}</span>
    </div>
  );
}

export function Ago({ time, now }: { time: string; now: string }): VNode {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ago(time, now)}
    </time>
  );
}
