import { EAGER_MS } from "../guarded-device.ts";

const LONGEST_NAP_MS = 2;

const neverSignalled = new Int32Array(new SharedArrayBuffer(4));
let waiters = 0;
let waitingSinceMs = 0;
let nextNap: NodeJS.Immediate | undefined;

function nap(): void {
  const waitedMs = performance.now() - waitingSinceMs;
  // A short wait stays quick, and a long one is late by an eighth at most.
  if (waitedMs >= EAGER_MS) Atomics.wait(neverSignalled, 0, 0, Math.min(waitedMs / 8, LONGEST_NAP_MS));
  nextNap = setImmediate(nap);
}

/**
 * While one of its promises is pending, Dawn polls the device on every turn of the event loop, which takes a whole
 * core. This puts the thread to sleep for a moment in each turn. Unlike a timer set for the expected finish, it needs
 * no forecast, and it shows when the work really ended.
 */
export async function withoutSpinning<Result>(pending: Promise<Result>): Promise<Result> {
  if (waiters++ === 0) {
    waitingSinceMs = performance.now();
    nextNap = setImmediate(nap);
  }
  try {
    return await pending;
  } finally {
    if (--waiters === 0) clearImmediate(nextNap);
  }
}
