/** Proof files in and out. The ledger keeps a proof as its residues, and never holds more than one in memory. */
import { proofFileOf, readProofFile } from "@mfleet/gimps";
import type { ResidueId, TakenProof } from "@mfleet/protocol";
import { ConflictError, idOf, NotFoundError } from "./errors.ts";
import type { Ledger } from "./ledger/ledger.ts";

export class Proofs {
  readonly #ledger: Ledger;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Checks only the file's form. What no search comes to verify is swept away like any stray residue. */
  async upload(bytes: AsyncIterable<Uint8Array>): Promise<TakenProof> {
    const source = bytes[Symbol.asyncIterator]();
    try {
      const { p, factors, residues } = await readProofFile({ [Symbol.asyncIterator]: () => source });
      const proof: ResidueId[] = [];
      for await (const residue of residues) proof.push(await this.#ledger.residues.put(p, residue));
      return { source: { exponent: String(p), factors: [...factors], proof } };
    } finally {
      await source.return?.();
    }
  }

  /** A test is concluded only by verifying its proof, so no other can be had. */
  async *download(search: string, exponent: bigint): AsyncGenerator<Uint8Array> {
    const { searches, conclusions, residues: store } = this.#ledger;
    const { id } = searches.get(idOf(search, "search"));
    const concluded = conclusions.ofSearch(id, { from: exponent, to: exponent }).at(-1);
    if (concluded?.conclusion.type !== "test")
      throw new NotFoundError(`search ${id} has no verified proof of M${exponent}`);
    const { p, conclusion, residues } = concluded;
    if (residues.length === 0) throw new NotFoundError(`search ${id} has verified its proof of M${p}, and not kept it`);
    const lost = new ConflictError(`the proof of M${p} is lost or damaged beside the ledger; its verdict stands`);
    if (!residues.every((residue) => store.has(p, residue))) throw lost;
    async function* read(): AsyncGenerator<Uint8Array> {
      for (const residue of residues) yield (await store.get(p, residue)) ?? Promise.reject(lost);
    }
    yield* proofFileOf({ p, power: conclusion.power, factors: conclusion.factors }, read());
  }
}
