/** The entry of an engine's thread in Node, or of a card's own process. */
import { parentPort } from "node:worker_threads";
import type { OpenBackend } from "../backend.ts";
import { LARGE_OPERATIONS } from "../large/operations.ts";
import type { Throttle } from "../throttle.ts";
import type { CallerCalls, Channel, ThreadSetup } from "./messages.ts";
import { serveBackend } from "./serve.ts";

async function openBackend(setup: ThreadSetup, throttle: Throttle, warn: CallerCalls["warn"]): Promise<OpenBackend> {
  if (setup.kind === "cpu") return (await import("../cpu/cpu-backend.ts")).openCpuBackend(setup, throttle, warn);
  const { offer, info, settings } = setup;
  const [{ openGpuDevice }, { backendOn }] = await Promise.all([
    import("@mfleet/runtime/registry"),
    import("../gpu/gpu-backend.ts"),
  ]);
  const onStepDown = ({ message }: Error): void => warn(`${info.device} steps down to a smaller kernel: ${message}`);
  return { ...backendOn(await openGpuDevice(offer), settings, throttle, onStepDown), info };
}

function channelToParent(): Channel {
  // Ctrl-C and a service manager signal the whole group, and it is for the parent to stop this process in good order.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
  // The parent has died. A plain exit could wait for ever on a driver that is at work.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  return {
    post: (message) => process.send?.(message, undefined, undefined, () => {}),
    on: (listener) => process.on("message", listener),
  };
}

const port = parentPort;
serveBackend(
  port
    ? { post: (message) => port.postMessage(message), on: (listener) => port.on("message", listener) }
    : channelToParent(),
  openBackend,
  () => process.exit(),
  LARGE_OPERATIONS,
);
