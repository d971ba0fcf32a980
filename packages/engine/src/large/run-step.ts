/** Computes one step on an engine's thread, from the bytes of its inputs to those of its outputs. */
import { lowHexOf } from "@mfleet/math";
import type { Step, StepDone, StepOf, StepOutcome } from "@mfleet/protocol";
import type { Backend, Checkpoint } from "../backend.ts";
import { isZero, leastOf } from "./bytes.ts";
import { checkedSquarings } from "./checked-squarings.ts";
import type { Computed } from "./computed.ts";
import { Faulty, largeOf, Workbench } from "./workbench.ts";

export interface StepTask {
  readonly step: Step;
  /** The residues that `inputsOf(step)` names, in its order. */
  readonly inputs: readonly Uint8Array[];
  /** How many of a CPU's threads share the work. */
  readonly threads: number;
}

export type StepOutput =
  (Computed & Pick<StepDone, "type" | "faults" | "length">) | Extract<StepOutcome, { type: "faulty" }>;

type Compute<Op extends Step["op"]> = (
  step: StepOf<Op>,
  inputs: readonly Uint8Array[],
  bench: Workbench,
) => Promise<Computed>;

const OPS: { readonly [Op in Step["op"]]: Compute<Op> } = {
  async square({ runs }, [start], bench) {
    let point = 0;
    const points = runs.map((run) => (point += run));
    return { residues: await checkedSquarings(bench, start, points) };
  },
  test: async ({ power }, _, bench) => ({ residues: await (await import("./proof.ts")).provedTest(bench, power) }),
  async fold({ challenges }, inputs, bench) {
    const { fold } = await import("./proof.ts");
    const powers = challenges.map((hex) => BigInt(`0x${hex}`));
    return { residues: [await fold(bench, inputs, powers)] };
  },
  // Nothing checks it but the PRP test that it confirms.
  lucas: ({ p, squarings }, [start = Uint8Array.of(4)], bench) =>
    bench.attempt({ count: 1 }, async (registers) => {
      await registers.write(0, leastOf(start, p));
      await registers.square(0, squarings, { minusTwo: true });
      const last = await registers.read(0);
      return { residues: [last], isZero: isZero(last) };
    }),
  hash: async (_, proof) => ({
    residues: [],
    challenges: (await import("./proof.ts")).challengesOf(proof).map((challenge) => lowHexOf(challenge)),
  }),
  reduce: async ({ factors }, proof, bench) => (await import("./reduce.ts")).reduce(bench, proof, factors),
  stage1: async (...task) => (await import("./pminus1/ops.ts")).stage1(...task),
  extend: async (...task) => (await import("./pminus1/ops.ts")).extend(...task),
  stage2: async (...task) => (await import("./pminus1/ops.ts")).stage2(...task),
  gcd: async (...task) => (await import("./pminus1/ops.ts")).gcd(...task),
};

export async function runStep(backend: Backend, task: StepTask, checkpoint: Checkpoint): Promise<StepOutput> {
  const { step, inputs, threads } = task;
  const pause = (): unknown => {
    checkpoint();
    return backend.throttle.pause();
  };
  const bench = new Workbench({ arithmetic: await largeOf(backend), p: step.p, threads, checkpoint, pause });
  try {
    const computed = await (OPS[step.op] as Compute<Step["op"]>)(step, inputs, bench);
    return { type: "done", ...computed, faults: bench.faults, length: bench.length };
  } catch (error) {
    if (error instanceof Faulty) return { type: "faulty", faults: bench.faults };
    throw error;
  }
}
