import { sentence } from "@mfleet/dashboard/format.ts";
import { Card, Notice, PageHeading } from "@mfleet/dashboard/parts/layout.tsx";
import { isSecondClick } from "@mfleet/dashboard/parts/second-click.ts";
import { useTheme } from "@mfleet/dashboard/theme.ts";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { keyIn, tabId, useFragment } from "./invitation.ts";
import type { Phase } from "./messages.ts";
import { hasStopped, useWorker } from "./use-worker.ts";
import { WorkDone } from "./work-done.tsx";

const FIRST_DUTY = 50;
/** The coordinator allows a unit that is under way a tenfold slowdown. */
const LEAST_DUTY = 10;

const PHASES: Record<Phase, string> = {
  testing: "Testing this computer…",
  connecting: "Connecting…",
  working: "Working",
  idle: "Waiting for work",
  paused: "Paused by the coordinator's operator",
  quarantined: "Quarantined: no work until the coordinator's operator releases this key",
  disconnected: "The coordinator does not answer; trying again",
  stopping: "Stopping…",
  stopped: "Stopped",
  failed: "Stopped by a fault",
};

function Explanation(): VNode {
  return (
    <Card title="What will happen">
      <p>
        <b>{location.host}</b> is searching for factors of very large numbers, such as the Mersenne numbers 2
        <sup>p</sup> − 1. Once you press Start, this tab tests your computer and then does small pieces of that search.
      </p>
      <ul>
        <li>It runs on your graphics card, or else your processor. That uses power, and drains a battery.</li>
        <li>Nothing is installed. It sends only its results, its speed and the make of your card.</li>
        <li>Stop, or close the tab, whenever you like. What it had not finished is handed out again.</li>
      </ul>
    </Card>
  );
}

export function JoinPage(): VNode {
  useTheme();
  const fragment = useFragment();
  const key = keyIn(fragment);
  const [duty, setDuty] = useState(FIRST_DUTY);
  const [status, send] = useWorker(key);
  const isRunning = status !== undefined && !hasStopped(status);

  function toggle(event: MouseEvent): void {
    if (!isSecondClick(event))
      send(isRunning || !key ? { type: "stop" } : { type: "start", key, tabId: tabId(), duty });
  }

  function changeDuty(wanted: number): void {
    setDuty(wanted);
    send({ type: "duty", duty: wanted });
  }

  return (
    <main class="join">
      <PageHeading title="Lend this computer" />
      <Explanation />
      {!key && !isRunning && (
        <Notice tone="bad">
          {fragment ? "The key in this link is cut short or misspelt." : "This link has no key."} Ask whoever invited
          you for the whole link, which ends in <code>/join#mfk_</code> and 64 more characters.
        </Notice>
      )}
      <section class="card" aria-label="Controls">
        <div class="field">
          <label for="duty">How hard to run: {duty}%</label>
          <input
            id="duty"
            type="range"
            min={LEAST_DUTY}
            max={100}
            step={5}
            value={duty}
            aria-describedby="duty-hint"
            onInput={(event) => changeDuty(event.currentTarget.valueAsNumber)}
          />
          <small id="duty-hint">The share of the time in which it computes. At 100% your screen may stutter.</small>
        </div>
        <div class="row">
          <button
            type="button"
            class={isRunning ? undefined : "primary"}
            disabled={!isRunning && !key}
            onClick={toggle}
          >
            {isRunning ? "Stop" : "Start"}
          </button>
          <span role="status">{status ? PHASES[status.phase] : "Not started"}</span>
        </div>
        {status?.reason && <Notice tone="bad">{sentence(status.reason)}</Notice>}
      </section>
      {status && <WorkDone {...status} />}
    </main>
  );
}
