/** Several devices as one engine. A call goes to the least busy, and to another if that one is lost. */
import { InputError } from "@mfleet/math";
import { FULL_DUTY } from "@mfleet/protocol";
import type { OutputOf } from "../operations.ts";
import type { Engine } from "../threads/engine.ts";
import type { Supervisor } from "./supervisor.ts";

/** `device` is the value of `--device` that named them. */
export function pooledEngine(supervisor: Supervisor, device: string): Engine {
  const infos = supervisor.engines.map(({ info }) => info);
  const openCalls = new WeakMap<Engine, number>();
  const count = (engine: Engine, change: number): unknown =>
    openCalls.set(engine, (openCalls.get(engine) ?? 0) + change);
  const loadOf = (engine: Engine): number => (openCalls.get(engine) ?? 0) / engine.threads;
  let duty = FULL_DUTY;
  supervisor.each(async (engine) => engine.setDuty(duty));

  async function leastBusy(signal?: AbortSignal): Promise<Engine> {
    for (; !supervisor.isClosed; await supervisor.changed(signal)) {
      const [engine] = supervisor.engines.sort((a, b) => loadOf(a) - loadOf(b));
      if (engine) {
        count(engine, 1);
        return engine;
      }
      const fault = supervisor.fault();
      if (fault) throw fault;
    }
    throw new Error("the engine is closed");
  }

  return {
    info: {
      device,
      label: device,
      target: infos.map(({ target }) => target).join(", "),
      name: infos.map(({ name }) => name).join(", "),
      isGpu: infos.some(({ isGpu }) => isGpu),
      software: infos.every(({ software }) => software),
      detail: infos.map(({ detail }) => detail).join("; "),
    },
    rig: supervisor,
    // Its devices fail one by one, and come back.
    failed: new Promise(() => {}),
    get threads() {
      return supervisor.engines.reduce((sum, { threads }) => sum + threads, 0) || 1;
    },
    async run(operation, input, signal): Promise<OutputOf<typeof operation>> {
      for (let losses = 0; ; losses++) {
        const engine = await leastBusy(signal);
        try {
          return await engine.run(operation, input, signal);
        } catch (error) {
          // A call that has brought down every device twice over is itself at fault.
          const isFinal = signal?.aborted || error instanceof InputError || losses > 2 * infos.length;
          if (isFinal || (await supervisor.survives(engine, error as Error))) throw error;
        } finally {
          count(engine, -1);
        }
      }
    },
    duty: () => duty,
    setDuty(wanted) {
      for (const engine of supervisor.engines) engine.setDuty(wanted);
      duty = wanted;
    },
    close: () => supervisor.close(),
    isClosed: () => supervisor.isClosed,
  };
}
