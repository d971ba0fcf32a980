import { LEAST_THREADED_EXPONENT } from "@mfleet/protocol";
import { describeDevice } from "../engine-info.ts";
import type { Engine } from "../threads/engine.ts";
import { lowHexOfBytes } from "./bytes.ts";

export interface Squared {
  /** The low 64 bits, in capital hex. */
  readonly res64: string;
  /** Times that Gerbicz's check failed, and the work was rolled back. */
  readonly faults: number;
}

/** 3^(2^squarings) modulo 2^p - 1, checked. One run of squarings cannot be shared, so it takes the first device. */
export async function squareThree(
  engine: Engine,
  p: number,
  squarings: number,
  signal?: AbortSignal,
): Promise<Squared> {
  const { rig } = engine;
  if (rig) {
    const first = await new Promise<Engine>((resolve) => rig.each(async (device) => resolve(device)));
    return squareThree(first, p, squarings, signal);
  }
  const threads = p < LEAST_THREADED_EXPONENT ? 1 : engine.threads;
  const output = await engine.run(
    "step",
    { step: { op: "square", p, runs: [squarings] }, inputs: [], threads },
    signal,
  );
  const [residue] = output.type === "done" ? output.residues : [];
  if (!residue) throw new Error(`${describeDevice(engine.info)} is faulty: its check failed ${output.faults} times`);
  return { res64: lowHexOfBytes(residue, 64), faults: output.faults };
}
