import type { UnitReturn } from "@mfleet/protocol";

type ComputeJob = (job: unknown, signal: AbortSignal) => Promise<UnitReturn>;

/** Nobody waits for the unit any more, so its end is no fault of the unit's or the device's. */
export class Abandoned extends Error {}

interface Computation {
  readonly controller: AbortController;
  readonly returned: Promise<UnitReturn>;
}

/** The units that an engine is computing now, by job id. */
export class Units {
  readonly #computeJob: ComputeJob;
  readonly #running = new Map<string, Computation>();

  constructor(computeJob: ComputeJob) {
    this.#computeJob = computeJob;
  }

  get ids(): string[] {
    return [...this.#running.keys()];
  }

  /** After Redis is wiped a job comes again while it still runs. It then joins the computation in progress. */
  compute(id: string, data: unknown): Promise<UnitReturn> {
    const running = this.#running.get(id);
    if (running) return running.returned;
    const controller = new AbortController();
    const returned = this.#computeJob(data, controller.signal)
      .catch((error: unknown) => {
        throw controller.signal.aborted ? new Abandoned(`unit ${id} was abandoned`) : error;
      })
      .finally(() => this.#running.delete(id));
    this.#running.set(id, { controller, returned });
    return returned;
  }

  abandon(ids: readonly string[]): void {
    for (const id of ids) this.#running.get(id)?.controller.abort();
  }
}
