import type { FleetView, RatePoint, RevocableWork, WorkerView } from "@mfleet/protocol";
import { type Context, change } from "./context.ts";
import { ConflictError, idOf } from "./errors.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { WorkerRecord } from "./ledger/stores/worker-store.ts";
import { fleetTotals, rateHistory, workerView } from "./views/fleet-view.ts";
import { revocableWorkOf } from "./views/revocable-work.ts";

const OFFLINE_LISTED_MS = 7 * 86_400_000;

export class Workers {
  readonly #context: Context;
  readonly #ledger: Ledger;

  constructor(context: Context) {
    this.#context = context;
    this.#ledger = context.ledger;
  }

  list(): WorkerView[] {
    const members = new Map(this.#context.members().map((member) => [member.id, member]));
    const accounts = this.#ledger.workers.list(Date.now() - OFFLINE_LISTED_MS, [...members.keys()]);
    return accounts.map((account) =>
      workerView(this.#ledger, account, members.get(account.id), this.#context.dispatcher?.rates),
    );
  }

  /** What a quarantine of this worker would take back now. */
  revocableWork(id: string): RevocableWork {
    return revocableWorkOf(this.#ledger, this.#ledger.workers.get(idOf(id, "worker")));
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
      if (this.#context.dispatcher?.roster.members.some((member) => member.id === account.id)) {
        throw new ConflictError(`worker ${account.name} is still running: stop it first, or pause it`);
      }
      this.#ledger.workers.forget(account.id);
    });
  }

  fleet(): FleetView {
    return {
      mode: this.#context.mode,
      ...fleetTotals(this.#ledger, this.#context.members(), this.#context.dispatcher?.rates),
      counters: {
        recorded: 0,
        rechecked: 0,
        failed: 0,
        reclaimed: 0,
        discarded: 0,
        ...this.#context.dispatcher?.counters,
      },
    };
  }

  rateHistory(minutes = 180): RatePoint[] {
    return rateHistory(this.#ledger, minutes, this.fleet().ghzDaysPerDay);
  }

  #order(id: string, deed: string, edit: (account: WorkerRecord) => unknown): WorkerView {
    const { workers } = this.#ledger;
    const account = workers.get(idOf(id, "worker"));
    change(this.#context, () => edit(account));
    this.#context.log?.info({ worker: account.name }, `worker ${deed} by an operator`);
    return workerView(
      this.#ledger,
      workers.get(account.id),
      this.#context.members().find((member) => member.id === account.id),
    );
  }
}
