import type { Engine } from "@mfleet/engine";
import type { Residues } from "@mfleet/protocol";
import { ownResidues } from "../residues/own-residues.ts";
import { MemoryQueues } from "./memory-queues.ts";
import { OwnWorker } from "./own-worker.ts";
import { type Backend, changeQueue, type Supply } from "./transport.ts";

/** Queues in memory. Each device of an engine in this process works on one, as a worker of its own. */
export class EmbeddedBackend implements Backend {
  readonly embedded = true;
  readonly queues = new MemoryQueues();
  readonly #engine: Engine;
  readonly #residues: Residues;
  /** By session. */
  readonly #workers = new Map<string, OwnWorker>();
  #isClosed = false;

  constructor(engine: Engine, store: Residues) {
    this.#engine = engine;
    this.#residues = ownResidues(store);
  }

  /** Those of the devices that are open. */
  get sessions(): string[] {
    return [...this.#workers.keys()];
  }

  async start(onHeartbeat: (heartbeat: unknown) => void): Promise<void> {
    const { rig } = this.#engine;
    const starts: Promise<void>[] = [];
    const join = (engine: Engine): OwnWorker => {
      const worker = new OwnWorker(engine, this.queues, this.#residues, onHeartbeat, rig);
      this.#workers.set(worker.session, worker);
      starts.push(worker.start());
      return worker;
    };
    if (!rig) join(this.#engine);
    rig?.each(async (engine) => {
      if (this.#isClosed) return;
      const worker = join(engine);
      worker.stop(await engine.failed);
      this.#workers.delete(worker.session);
    });
    await Promise.all(starts);
  }

  problem(): undefined {}

  async supply(session: string, supply: Supply): Promise<void> {
    const worker = this.#workers.get(session);
    worker?.abandon(supply.stale);
    await changeQueue(this.queues, session, supply);
    await worker?.startWaiting();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const worker of this.#workers.values()) worker.stop();
  }
}
