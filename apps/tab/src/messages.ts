/** What the page and its Web Worker say to each other. */
import type { EngineInfo } from "@mfleet/engine/portable";

export interface Start {
  readonly type: "start";
  readonly key: string;
  readonly tabId: string;
  readonly duty: number;
}

export type Command = Start | { readonly type: "duty"; readonly duty: number } | { readonly type: "stop" };

export type Phase =
  | "testing"
  | "connecting"
  | "working"
  | "idle"
  | "paused"
  | "quarantined"
  | "disconnected"
  | "stopping"
  | "stopped"
  | "failed";

export interface Find {
  /** Such as M67. */
  readonly number: string;
  readonly factor: string;
}

/** Since the page was opened. */
export interface Figures {
  readonly ghzDaysPerDay: number;
  readonly kPerSecond: number;
  readonly ghzDays: number;
  readonly units: number;
  readonly findCount: number;
  /** The newest first. */
  readonly latestFinds: readonly Find[];
}

export interface Status {
  readonly phase: Phase;
  /** Why it has failed or is quarantined. */
  readonly reason?: string | undefined;
  readonly engine?: (EngineInfo & { readonly threads: number }) | undefined;
  readonly figures?: Figures | undefined;
}
