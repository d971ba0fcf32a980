/** The job of steps: fetches each step's residues, has the engine compute it, and sends those that it gives. */
import { InputError, residueBytesOf } from "@mfleet/math";
import {
  inputsOf,
  LEAST_THREADED_EXPONENT,
  type ResidueId,
  type Residues,
  type RunTime,
  residueIdOf,
  type Step,
  type StepOf,
  type StepOutcome,
  type StepsResult,
  type StepsUnit,
} from "@mfleet/protocol";
import { describeDevice } from "../engine-info.ts";
import type { StepOutput } from "../large/run-step.ts";
import { stepThreadsOf } from "../large/step-threads.ts";
import type { Engine } from "../threads/engine.ts";

/** A fold or a run of squarings with more residues than fit in this is computed in parts. */
const PART_BYTES = 2 ** 27;
/** Residues that one step fetches or sends at once. */
const TRANSFERS = 4;
/** In all the parts of a step. */
const MOST_FAULTS = 100;

/** Ends a step early. */
class Stopped extends Error {
  readonly outcome: StepOutcome;

  constructor(outcome: StepOutcome) {
    super(`a step is ${outcome.type}`);
    this.outcome = outcome;
  }
}

/** The outputs in order. After a failure nothing more starts, and it is thrown once what had started has ended. */
async function mapAtMost<Item, Output>(
  atOnce: number,
  items: readonly Item[],
  act: (item: Item) => Promise<Output>,
): Promise<Output[]> {
  const outputs: Output[] = [];
  const failures: unknown[] = [];
  const left = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of left) if (failures.length === 0) outputs[index] = await act(item);
  }
  await Promise.all(Array.from({ length: atOnce }, () => work().catch((error: unknown) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return outputs;
}

const lastLargeSteps = new WeakMap<Engine, Promise<unknown>>();

/** A large step has the whole engine, so it waits for those before it, whichever unit they are of. */
function runOn(engine: Engine, step: Step, inputs: readonly Uint8Array[], signal: AbortSignal): Promise<StepOutput> {
  // A gcd takes minutes of one CPU thread, and the device would stand idle.
  if (step.p < LEAST_THREADED_EXPONENT || step.op === "gcd")
    return engine.run("step", { step, inputs, threads: 1 }, signal);
  const before = lastLargeSteps.get(engine);
  const output = (async () => {
    await before;
    return engine.run("step", { step, inputs, threads: engine.threads }, signal);
  })();
  const ended = (): void => {};
  lastLargeSteps.set(engine, output.then(ended, ended));
  return new Promise((resolve, reject) => {
    // One that is given up in its wait need not wait any longer.
    const giveUp = (): void => reject(signal.reason);
    const own = AbortSignal.any([signal]);
    own.addEventListener("abort", giveUp);
    output.then(resolve, reject).finally(() => own.removeEventListener("abort", giveUp));
  });
}

export interface StepsContext {
  readonly engine: Engine;
  readonly residues: Residues;
  readonly signal: AbortSignal;
  readonly partBytes?: number;
  /** Hears of each time that the engine had a step, or a part of one. */
  onRun?(ran: RunTime): void;
}

/** One step on its way, in one part or several. */
class StepRun {
  readonly #p: number;
  readonly #context: StepsContext;
  readonly #residuesAPart: number;
  #faults = 0;
  #length = 0;

  constructor(p: number, context: StepsContext) {
    this.#p = p;
    this.#context = context;
    this.#residuesAPart = Math.max(2, Math.floor((context.partBytes ?? PART_BYTES) / residueBytesOf(p)));
  }

  async outcomeOf(step: Step): Promise<StepOutcome> {
    const done = (residues: ResidueId[]) =>
      ({ type: "done", residues, faults: this.#faults, length: this.#length }) as const;
    try {
      if (step.op === "square") return done(await this.#square(step));
      if (step.op === "fold") return done(await this.#send(await this.#fold(step)));
      const output = await this.#compute(step, await this.#fetch(inputsOf(step)));
      return { ...output, ...done(await this.#send(output.residues)) };
    } catch (error) {
      if (error instanceof Stopped) return error.outcome;
      throw error;
    }
  }

  /** Each part's residues are sent while the next is computed. */
  async #square(step: StepOf<"square">): Promise<ResidueId[]> {
    const ids: ResidueId[] = [];
    let [start, unsent] = [await this.#fetch(inputsOf(step)), [] as Uint8Array[]];
    for (let first = 0; first < step.runs.length; first += this.#residuesAPart) {
      const part = { ...step, runs: step.runs.slice(first, first + this.#residuesAPart) };
      const [{ residues }, sent] = await Promise.all([this.#compute(part, start), this.#send(unsent)]);
      ids.push(...sent);
      [start, unsent] = [residues.slice(-1), residues];
    }
    return [...ids, ...(await this.#send(unsent))];
  }

  async #fold(step: StepOf<"fold">): Promise<Uint8Array[]> {
    const { residues, challenges } = step;
    if (residues.length <= this.#residuesAPart) {
      return (await this.#compute(step, await this.#fetch(residues))).residues;
    }
    const halves: Uint8Array[] = [];
    for (const half of [residues.slice(0, residues.length / 2), residues.slice(residues.length / 2)]) {
      halves.push(...(await this.#fold({ ...step, residues: half, challenges: challenges.slice(1) })));
    }
    return (await this.#compute({ ...step, challenges: challenges.slice(0, 1) }, halves)).residues;
  }

  async #compute(step: Step, inputs: readonly Uint8Array[]): Promise<Extract<StepOutput, { type: "done" }>> {
    const { engine, signal, onRun } = this.#context;
    const fromMs = performance.now();
    const output = await runOn(engine, step, inputs, signal);
    onRun?.({ fromMs, toMs: performance.now() });
    this.#faults += output.faults;
    if (output.type === "faulty" || this.#faults > MOST_FAULTS)
      throw new Stopped({ type: "faulty", faults: this.#faults });
    this.#length = output.length;
    return output;
  }

  /** Bytes that are not those named are as good as gone. */
  #fetch(ids: readonly ResidueId[]): Promise<Uint8Array[]> {
    const { residues, signal } = this.#context;
    return mapAtMost(TRANSFERS, ids, async (id) => {
      const bytes = await residues.get(this.#p, id, signal);
      if (bytes?.length === residueBytesOf(this.#p) && (await residueIdOf(bytes)) === id) return bytes;
      throw new Stopped({ type: "missing", residue: id });
    });
  }

  #send(outputs: readonly Uint8Array[]): Promise<ResidueId[]> {
    const { residues, signal } = this.#context;
    return mapAtMost(TRANSFERS, outputs, (bytes) => residues.put(this.#p, bytes, signal));
  }
}

export async function computeSteps({ steps }: StepsUnit, context: StepsContext): Promise<StepsResult> {
  const { engine } = context;
  const threads = stepThreadsOf(engine);
  if (!threads) throw new InputError(`${describeDevice(engine.info)} is WebGPU, which takes no primality tests or P-1`);
  const failed = new AbortController();
  const signal = AbortSignal.any([context.signal, failed.signal]);
  // One more than can compute, so that residues travel meanwhile.
  const atOnce = 1 + (steps.some(({ p }) => p >= LEAST_THREADED_EXPONENT) ? 1 : threads);
  return mapAtMost(atOnce, steps, (step) =>
    new StepRun(step.p, { ...context, signal }).outcomeOf(step).catch((error: unknown) => {
      failed.abort(error);
      throw error;
    }),
  );
}
