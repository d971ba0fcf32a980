import { readFileSync } from "node:fs";

/** The CPU time of a process's event loop, without its other threads. Only Linux tells it. */
export function mainThreadMs(pid: number | undefined): number {
  if (process.platform !== "linux") return Number.NaN;
  return Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8"), 10) / 1e6;
}

/** The most memory that a process has held. Only Linux tells it. */
export function peakBytes(pid: number | undefined): number {
  if (process.platform !== "linux") return Number.NaN;
  return 1024 * Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
}
