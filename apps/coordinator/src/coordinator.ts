import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Engine } from "@mfleet/engine";
import { type Alert, parseInput } from "@mfleet/protocol";
import type { Queue } from "bullmq";
import type { Logger } from "pino";
import { Alerter, type AlertOptions } from "./alerts/alerter.ts";
import { ghzDaysPerDayOf, tendAfterRounds } from "./assignments/feeds/dispatching.ts";
import { Feeds } from "./assignments/feeds/feeds.ts";
import type { Context } from "./context.ts";
import { Dispatcher } from "./dispatch/dispatcher.ts";
import type { Member } from "./dispatch/member.ts";
import { Timing } from "./dispatch/timing.ts";
import { ConflictError, DiskError, QuarantineError } from "./errors.ts";
import { Exponents } from "./exponents/exponents.ts";
import { Sources } from "./exponents/sources/sources.ts";
import { Screener } from "./hunt/screener.ts";
import { speedsOf } from "./hunt/speeds.ts";
import { Keys } from "./keys.ts";
import { Ledger } from "./ledger/ledger.ts";
import { Proofs } from "./proofs.ts";
import { ResidueDesk } from "./residues/residue-desk.ts";
import { Searches } from "./searches.ts";
import { Settings } from "./settings.ts";
import { EmbeddedBackend } from "./transport/embedded-backend.ts";
import { Gateway } from "./transport/gateway.ts";
import type { Backend } from "./transport/transport.ts";
import { Workers } from "./workers.ts";

export interface CoordinatorOptions {
  /** Without it the ledger is temporary. */
  readonly dataDir?: string;
  /** Runs a cluster. */
  readonly redisUrl?: string;
  /** Runs embedded, on an engine that the caller opens and closes. With neither, no search runs. */
  readonly engine?: Engine;
  readonly logger?: Logger;
  readonly alerts?: AlertOptions;
  /** Leaves alone the searches that were already in the ledger. */
  readonly onlySubmitted?: boolean;
  readonly settings?: Partial<Settings>;
}

export class Coordinator {
  readonly searches: Searches;
  readonly exponents: Exponents;
  readonly workers: Workers;
  readonly keys: Keys;
  readonly feeds: Feeds;
  readonly sources: Sources;
  /** Where workers in other processes fetch and store residues. */
  readonly residueDesk: ResidueDesk;
  readonly proofs: Proofs;
  readonly #ledger: Ledger;
  readonly #timing: Timing;
  readonly #backend?: Backend;
  readonly #log?: Logger;
  readonly #transport?: Gateway;
  readonly #dispatcher?: Dispatcher;
  readonly #submitted?: Set<number>;
  readonly #screener: Screener;
  #alerter?: Alerter;
  #closed?: Promise<void>;

  private constructor(ledger: Ledger, timing: Timing, options: CoordinatorOptions, backend?: Backend) {
    const transport = backend && new Gateway(backend, timing);
    this.#ledger = ledger;
    this.#timing = timing;
    this.#backend = backend;
    this.#log = options.logger;
    this.#transport = transport;
    this.#submitted = options.onlySubmitted ? new Set() : undefined;
    const runs = (search: number): boolean => this.#submitted?.has(search) ?? true;
    this.#dispatcher = transport && new Dispatcher({ ledger, timing, transport, log: this.#log, runs });
    this.residueDesk = new ResidueDesk(ledger, (session) => this.#dispatcher?.roster.ofSession(session));
    backend?.serveResidues?.((exchange) =>
      this.residueDesk.answer(exchange).catch((error: unknown) => {
        if (!this.#closed) this.#log?.error({ err: error }, "cannot answer a worker about its residues");
        throw error;
      }),
    );
    const context: Context = {
      ledger,
      timing,
      log: this.#log,
      dispatcher: this.#dispatcher,
      mode: transport?.embedded === false ? "cluster" : "embedded",
      members: () => this.#members,
      standstill: () => this.#standstill(options.engine),
      isDeaf: () => Boolean(transport?.problem()),
    };
    this.searches = new Searches(context, this.#submitted);
    this.exponents = new Exponents(ledger, () => speedsOf(this.#dispatcher?.roster.trusted() ?? []));
    this.workers = new Workers(context);
    this.keys = new Keys(ledger, this.#dispatcher, this.#log);
    this.sources = new Sources(ledger, () => this.#dispatcher?.wake());
    this.proofs = new Proofs(ledger);
    this.feeds = new Feeds(ledger, {
      runs,
      createSearch: (spec) => this.searches.create(spec),
      review: (search) => {
        this.#submitted?.add(search);
        this.#dispatcher?.wake();
      },
      restMs: () => timing.feedRestMs,
      rateOf: (search) => (this.#dispatcher ? ghzDaysPerDayOf(this.#dispatcher, search) : 0),
    });
    this.#screener = new Screener(context, runs);
    if (this.#dispatcher) tendAfterRounds(this.feeds, this.#dispatcher, this.#log);
  }

  static async open(options: CoordinatorOptions = {}): Promise<Coordinator> {
    const { dataDir, redisUrl, engine } = options;
    const timing = new Timing(parseInput(Settings, options.settings ?? {}));
    const alerter = new Alerter({ log: options.logger, ...options.alerts }, dataDir);
    let ledger: Ledger | undefined;
    try {
      ledger = new Ledger(dataDir);
      alerter.attach(ledger);
      ledger.residues.onDamage = (file) => options.logger?.warn({ file }, `${file} was damaged, and is deleted`);
      let backend: Backend | undefined;
      if (redisUrl !== undefined) {
        // Loaded only now: BullMQ takes longer to import than a small search takes to run.
        const { RedisBackend } = await import("./transport/redis-backend.ts");
        backend = new RedisBackend(redisUrl, timing, dataDir && `${hostname()} ${resolve(dataDir)}`);
      } else if (engine) {
        backend = new EmbeddedBackend(engine, ledger.residues);
      }
      const coordinator = new Coordinator(ledger, timing, options, backend);
      coordinator.#alerter = alerter;
      await coordinator.#dispatcher?.start();
      return coordinator;
    } catch (error) {
      if (error instanceof DiskError) alerter.tellOfDisk(error);
      await alerter.close();
      ledger?.close();
      throw error;
    }
  }

  /** Where workers with a key come in. */
  get gateway(): Pick<Gateway, "poll" | "report"> {
    if (!this.#transport) throw new ConflictError("this coordinator runs no searches");
    return this.#transport;
  }

  /** For what happens outside the ledger. Within a transaction, call `ledger.alerts.raise`. */
  alert(alert: Alert): void {
    this.#ledger.transaction(() => this.#ledger.alerts.raise(alert));
  }

  /** Changes with every write to the ledger, and at a restart, where SQLite's count begins again. */
  revision(): string {
    return `${performance.timeOrigin}-${this.#ledger.sql.number("SELECT total_changes()")}`;
  }

  /** Why no work can be done now. None means ready. */
  problems(): string[] {
    const { damage } = this.#ledger.sql;
    return damage ? [damage.message] : (this.#dispatcher?.problems() ?? []);
  }

  /** For damage that a check from outside has found. From now on nothing is read or recorded. */
  markDamaged(finding: string): void {
    this.#ledger.sql.markDamaged(finding);
  }

  /** Each live worker's BullMQ queue, by its name and, for a namesake, its id. `undefined` without Redis. */
  queues(): Map<string, () => Queue> | undefined {
    const { queues } = this.#backend ?? {};
    const queueOf = queues?.bullQueueOf?.bind(queues);
    if (!queueOf) return undefined;
    const named = new Map<string, () => Queue>();
    for (const { id, name, session } of this.#members) {
      // The board decodes a name twice, and fails on a bare percent sign.
      let label = name.replaceAll("%", " percent");
      while (named.has(label)) label += ` #${id}`;
      named.set(label, () => queueOf(session));
    }
    return named;
  }

  /** Carries a temporary ledger on in a folder, and the work goes on meanwhile. */
  moveTo(dataDir: string): void {
    this.#ledger.moveTo(dataDir);
  }

  /** Open units stay in the ledger, for the next start. */
  close(): Promise<void> {
    this.#closed ??= Promise.all([this.#screener.stop(), this.#dispatcher?.stop()])
      .then(() => {})
      .finally(() => this.#alerter?.close())
      .finally(() => this.#ledger.close());
    return this.#closed;
  }

  #standstill(engine: Engine | undefined): Error | undefined {
    if (!(this.#backend instanceof EmbeddedBackend) || engine?.rig?.isAnyComing()) return undefined;
    const barred = this.#backend.sessions.map((session) => {
      const member = this.#members.find((each) => each.session === session);
      const reason = member && this.#ledger.workers.get(member.id).quarantine;
      return member && reason ? new QuarantineError(member.name, reason) : undefined;
    });
    return barred.includes(undefined) ? undefined : (barred[0] ?? engine?.rig?.fault());
  }

  get #members(): Member[] {
    const members = this.#dispatcher?.roster.members ?? [];
    // While Redis is down nobody is taken for dead, but nor should anybody be shown as alive.
    return this.#transport?.problem()
      ? members.filter((member) => Date.now() - member.heardAtWallMs < this.#timing.workerTimeoutMs)
      : members;
  }
}

export const openCoordinator = (options?: CoordinatorOptions): Promise<Coordinator> => Coordinator.open(options);
