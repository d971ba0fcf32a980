/**
 * The `Residues` of a worker in another process than the coordinator's. So that the device need not wait for the line,
 * a unit's small inputs are fetched all at once, and its results are sent while it computes on. It ends only once they
 * have all arrived.
 */
import { residueBytesOf } from "@mfleet/math";
import { inputsOf, type ResidueId, type Residues, residueIdOf, STEPS_JOB, StepsUnit, UnitJob } from "@mfleet/protocol";
import type { Transfers } from "./transfers.ts";

/** The most that a unit fetches ahead of its steps, and that may be on its way up before they wait. */
const BUFFER_BYTES = 32 * 2 ** 20;
/** For the residues that the worker has just stored, as the next step of a test often comes to it too. */
const CACHE_BYTES = 32 * 2 ** 20;

/** The same bytes may be a residue of several exponents. */
const nameOf = (p: number, id: ResidueId): string => `${p}/${id}`;

export class RemoteResidues {
  readonly #transfers: Transfers;
  /** Oldest first. The newest stays whatever its size. */
  readonly #cache = new Map<string, Uint8Array>();
  #cachedBytes = 0;

  constructor(transfers: Transfers) {
    this.#transfers = transfers;
  }

  /** Runs a job's computation with its residues. */
  async during<T>(job: unknown, signal: AbortSignal, compute: (residues: Residues) => Promise<T>): Promise<T> {
    const { id: unit = "", kind, unit: data } = UnitJob.safeParse(job).data ?? {};
    const steps = (kind === STEPS_JOB && StepsUnit.safeParse(data).data?.steps) || [];
    const ended = new AbortController();
    const end = (): void => {
      ended.abort();
      this.#transfers.dropAborted();
    };
    const fetch = (p: number, id: ResidueId): Promise<Uint8Array | undefined> =>
      this.#transfers.fetch({ unit, p, id }, ended.signal);
    const ahead = new Map<string, Promise<Uint8Array | undefined>>();
    let [aheadBytes, unsentBytes, sent] = [0, 0, Promise.resolve<unknown>(undefined)];

    const residues: Residues = {
      // Always a copy, as the engine may hand it over to a thread.
      get: async (p, id) => {
        const kept = this.#cache.get(nameOf(p, id)) ?? ahead.get(nameOf(p, id));
        return kept ? (await kept)?.slice() : fetch(p, id);
      },
      put: async (p, given) => {
        const bytes = new Uint8Array(given);
        const id = await residueIdOf(bytes);
        this.#keep(nameOf(p, id), bytes);
        unsentBytes += bytes.length;
        const sending = this.#transfers.send({ unit, p, id }, bytes, ended.signal).then(() => {
          unsentBytes -= bytes.length;
        });
        sent = heardLater(Promise.all([sent, sending]));
        if (unsentBytes > BUFFER_BYTES) await sent;
        return id;
      },
    };

    signal.addEventListener("abort", end);
    try {
      for (const step of steps) {
        for (const id of inputsOf(step)) {
          const name = nameOf(step.p, id);
          if (this.#cache.has(name) || ahead.has(name)) continue;
          aheadBytes += residueBytesOf(step.p);
          if (aheadBytes <= BUFFER_BYTES) ahead.set(name, heardLater(fetch(step.p, id)));
        }
      }
      const result = await compute(residues);
      await sent;
      return result;
    } finally {
      signal.removeEventListener("abort", end);
      end();
    }
  }

  #keep(name: string, bytes: Uint8Array): void {
    if (!this.#cache.delete(name)) this.#cachedBytes += bytes.length;
    this.#cache.set(name, bytes);
    for (const [oldest, { length }] of this.#cache) {
      if (this.#cachedBytes <= CACHE_BYTES || oldest === name) break;
      this.#cache.delete(oldest);
      this.#cachedBytes -= length;
    }
  }
}

/** A promise that is awaited later or never, and whose failure meanwhile must not end the process. */
function heardLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
