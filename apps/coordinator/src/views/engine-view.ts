import type { WorkerView } from "@mfleet/protocol";
import { isGpuTarget, runtimeOfTarget } from "@mfleet/runtime/registry";

/** From the JSON in a worker's account. Ledgers of schema 1 stored no `isGpu`, which the target then tells. */
export function engineView(stored: string | null): WorkerView["engine"] {
  if (stored === null) return null;
  const engine = JSON.parse(stored);
  const runtime = runtimeOfTarget(engine.target)?.title ?? engine.target;
  return { isGpu: isGpuTarget(engine.target), ...engine, runtime };
}
