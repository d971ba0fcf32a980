/** Known answers of a device's large arithmetic, for `mfleet selftest`. A step tests its own transform as it begins. */
import type { Step } from "@mfleet/protocol";
import type { Backend, Checkpoint } from "../backend.ts";
import { lowHexOfBytes } from "./bytes.ts";
import { runStep } from "./run-step.ts";

const p = 110_503;
/** With the low 64 bits of each one's residue, by BigInt. From the 17th squaring on, every word is in use. */
const KNOWN: readonly (readonly [Step, string])[] = [
  [{ op: "square", p, runs: [25] }, "BC86CE5718929311"],
  [{ op: "lucas", p, squarings: 25 }, "991F6E9B258A74C5"],
];

/** Rejects at a wrong answer, and at one that was right only at a second try. WebGPU has nothing to test. */
export async function testLarge(backend: Backend, checkpoint: Checkpoint): Promise<void> {
  if (!backend.large) return;
  for (const [step, wanted] of KNOWN) {
    const output = await runStep(backend, { step, inputs: [], threads: 1 }, checkpoint);
    const [residue] = output.type === "done" && output.faults === 0 ? output.residues : [];
    const found = residue ? lowHexOfBytes(residue, 64) : "a failed check";
    if (found !== wanted) throw new Error(`the self-test failed: squarings modulo M${p} gave ${found}, not ${wanted}`);
  }
}
