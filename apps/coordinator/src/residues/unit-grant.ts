import { residueBytesOf } from "@mfleet/math";
import { inputsOf, outputCountOf, type PieceRequest, type Step } from "@mfleet/protocol";

/** A job that runs again may give other residues, as `reduce` draws a new secret each time. */
const RUNS_OF_SLACK = 3;

/**
 * What an open unit entitles its worker to: fetching the residues that its steps read, and storing about as many as
 * they give. So a verifier cannot read the proof that it checks, and what a worker stores is bounded by its units.
 */
export class UnitGrant {
  /** As `p/id`. */
  readonly #inputs = new Set<string>();
  readonly #begun = new Set<string>();
  /** By exponent: how many more residues may be begun. */
  readonly #room = new Map<number, number>();
  #honestBytes = 0;

  constructor(steps: readonly Step[]) {
    for (const step of steps) {
      const [inputs, outputs] = [inputsOf(step), outputCountOf(step)];
      for (const id of inputs) this.#inputs.add(`${step.p}/${id}`);
      this.#room.set(step.p, (this.#room.get(step.p) ?? 0) + RUNS_OF_SLACK * outputs);
      this.#honestBytes += RUNS_OF_SLACK * (inputs.length + outputs) * residueBytesOf(step.p);
    }
  }

  /** Why a request is refused, if it is. One that may store a new residue is counted. */
  objectionTo(request: PieceRequest): string | undefined {
    const { p, id, offset } = request;
    const [name, size] = [`${p}/${id}`, residueBytesOf(p)];
    if (offset + (request.op === "put" ? request.bytes.length : 1) > size)
      return `a residue of M${p} has ${size} bytes`;
    if (request.op === "get") return this.#inputs.has(name) ? undefined : "no step of its unit reads this residue";
    if (this.#begun.has(name)) return undefined;
    const room = this.#room.get(p) ?? 0;
    if (room === 0) return `the steps of its unit give no more residues of M${p}`;
    this.#room.set(p, room - 1);
    this.#begun.add(name);
    return undefined;
  }

  /** Counts bytes that have moved, and gives how many of them an honest worker could have had to move. */
  countMoved(bytes: number): number {
    const honest = Math.min(bytes, this.#honestBytes);
    this.#honestBytes -= honest;
    return honest;
  }
}
