/** The entry of an engine's thread in Node. */
import { parentPort } from "node:worker_threads";
import { assert } from "@mfleet/math";
import type { OpenBackend } from "../backend.ts";
import type { Throttle } from "../throttle.ts";
import type { CallerCalls, ThreadSetup } from "./messages.ts";
import { serveBackend } from "./serve.ts";

async function openBackend(setup: ThreadSetup, throttle: Throttle, warn: CallerCalls["warn"]): Promise<OpenBackend> {
  if (setup.kind === "cpu") return (await import("../cpu/cpu-backend.ts")).openCpuBackend(setup, throttle);
  const { offer, info, settings } = setup;
  const [{ openGpuDevice }, { backendOn }] = await Promise.all([
    import("@mfleet/runtime/registry"),
    import("../gpu/gpu-backend.ts"),
  ]);
  const onStepDown = ({ message }: Error): void => warn(`${info.device} steps down to a smaller kernel: ${message}`);
  return { ...backendOn(await openGpuDevice(offer), settings, throttle, onStepDown), info };
}

const port = parentPort;
assert(port, "this module is a thread's entry");
serveBackend(
  { post: (message) => port.postMessage(message), on: (listener) => port.on("message", listener) },
  openBackend,
  () => process.exit(),
);
