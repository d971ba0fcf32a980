import type { FleetView, RatePoint, RevocableWork, WorkerView } from "@mfleet/protocol";
import { type Context, change } from "./context.ts";
import { ConflictError, idOf } from "./errors.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { WorkerRecord } from "./ledger/stores/worker-store.ts";
import { Census } from "./views/census.ts";
import { rateHistory, workerView } from "./views/fleet-view.ts";
import { revocableWorkOf } from "./views/revocable-work.ts";

export class Workers {
  readonly #context: Context;
  readonly #ledger: Ledger;

  constructor(context: Context) {
    this.#context = context;
    this.#ledger = context.ledger;
  }

  census(): Census {
    return new Census(this.#context);
  }

  /** Every one, by name, in one go: a server uses the census instead. */
  list(): WorkerView[] {
    const census = this.census();
    return census.views(census.find());
  }

  /** What a quarantine of this worker would take back now. */
  revocableWork(id: string): RevocableWork {
    return revocableWorkOf(this.#context, this.#ledger.workers.get(idOf(id, "worker")));
  }

  /** As for a fault that the coordinator finds: the worker's recent units are searched again. */
  quarantine(id: string): WorkerView {
    return this.#order(id, "quarantined", (account) =>
      this.#ledger.reopener.quarantine(account, "was quarantined by an operator"),
    );
  }

  release(id: string): WorkerView {
    return this.#order(id, "released", (account) => this.#ledger.workers.release(account));
  }

  /** It finishes the few units that it holds. */
  pause(id: string): WorkerView {
    return this.#order(id, "paused", (account) => this.#ledger.workers.setPaused(account.id, true));
  }

  resume(id: string): WorkerView {
    return this.#order(id, "resumed", (account) => this.#ledger.workers.setPaused(account.id, false));
  }

  forget(id: string): WorkerView {
    return this.#order(id, "forgotten", (account) => {
      if (this.#context.dispatcher?.roster.ofAccount(account.id)) {
        throw new ConflictError(`worker ${account.name} is still running: stop it first, or pause it`);
      }
      this.#ledger.workers.forget(account.id);
    });
  }

  fleet(): FleetView {
    return this.census().fleet();
  }

  rateHistory(minutes = 180): RatePoint[] {
    return rateHistory(this.#ledger, minutes, this.fleet().ghzDaysPerDay);
  }

  #order(id: string, deed: string, edit: (account: WorkerRecord) => unknown): WorkerView {
    const { workers } = this.#ledger;
    const account = workers.get(idOf(id, "worker"));
    change(this.#context, () => edit(account));
    this.#context.log?.info({ worker: account.name }, `worker ${deed} by an operator`);
    return workerView(this.#context, workers.get(account.id), this.#context.dispatcher?.roster.ofAccount(account.id));
  }
}
