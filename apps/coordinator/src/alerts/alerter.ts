/** Joins a ledger's alerts to the log and to the channels. */
import { statfs } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { ALERT_EVENTS, type Alert, type AlertEvent } from "@mfleet/protocol";
import type { DiskError } from "../errors.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Courier, type Mailbox } from "./courier.ts";
import { DiskMailbox } from "./disk-mailbox.ts";
import { raiseLedgerEvents } from "./ledger-events.ts";
import type { Channel } from "./message.ts";

const MIB = 2 ** 20;
const NEARLY_FULL_BYTES = 64 * MIB;
const DISK_WATCH_MS = 60_000;

/** The dispatcher logs the other events itself. */
const LOG_LEVELS: Partial<Record<AlertEvent, "info" | "warn">> = {
  prime: "info",
  factor: "info",
  "feed-idle": "warn",
  "result-refused": "warn",
  "disk-full": "warn",
};

export interface AlertOptions {
  readonly channels?: readonly Channel[];
  /** Those that the channels get; all by default. */
  readonly events?: readonly AlertEvent[] | undefined;
  /** What a message calls this coordinator; the host's name by default. */
  readonly source?: string | undefined;
  readonly deepK?: bigint | undefined;
  readonly log?: Record<"info" | "warn", (fields: Partial<Alert>, text: string) => void> | undefined;
}

export class Alerter {
  readonly #options: AlertOptions;
  readonly #dataDir: string | undefined;
  readonly #couriers: Courier[] = [];
  #disks?: DiskMailbox[];
  #diskWatch?: NodeJS.Timeout;

  constructor(options: AlertOptions, dataDir: string | undefined) {
    this.#options = options;
    this.#dataDir = dataDir;
  }

  /** Also delivers what an earlier process left waiting. */
  attach(ledger: Ledger): void {
    const { alerts } = ledger;
    const { channels = [], deepK, log } = this.#options;
    raiseLedgerEvents(ledger, deepK);
    alerts.channelsOf = (event) => this.#channelsOf(event).map(({ name }) => name);
    alerts.on("raised", ({ event, text, facts }) => {
      const level = LOG_LEVELS[event];
      if (level) log?.[level]({ event, facts }, text);
      this.#wake();
    });
    ledger.sql.onDiskError = (error) => this.tellOfDisk(error);

    for (const channel of channels) {
      this.#addCourier(channel, {
        pace: alerts.pace(channel.name),
        waiting: () => alerts.waiting(channel.name),
        noteTry: (pace, delivered) =>
          ledger.transaction(() => {
            alerts.markDelivered(delivered);
            alerts.setPace(channel.name, pace);
          }),
      });
    }
    if (this.#dataDir !== undefined && this.#channelsOf("disk-full").length > 0) this.#watchDisk(ledger, this.#dataDir);
  }

  /** Needs no ledger, since a full disk can keep one from opening. */
  tellOfDisk({ message }: DiskError): void {
    this.#disks ??= this.#channelsOf("disk-full").map((channel) => {
      const mailbox = new DiskMailbox(this.#dataDir && join(this.#dataDir, `full-disk-told-${channel.name}`));
      this.#addCourier(channel, mailbox);
      return mailbox;
    });
    for (const mailbox of this.#disks) mailbox.raise(`No work can be recorded: ${message}`);
    this.#wake();
  }

  /** Call it before the ledger closes. */
  async close(): Promise<void> {
    clearInterval(this.#diskWatch);
    await Promise.all(this.#couriers.map((courier) => courier.close()));
  }

  #channelsOf(event: AlertEvent): readonly Channel[] {
    const { channels = [], events = ALERT_EVENTS } = this.#options;
    return events.includes(event) ? channels : [];
  }

  #addCourier(channel: Channel, mailbox: Mailbox): void {
    const { source = hostname(), log } = this.#options;
    this.#couriers.push(new Courier(mailbox, { channel, source, warn: (text) => log?.warn({}, text) }));
  }

  #wake(): void {
    for (const courier of this.#couriers) courier.wake();
  }

  /** Gives notice while work still goes on. */
  #watchDisk(ledger: Ledger, dataDir: string): void {
    const look = async (): Promise<void> => {
      const { bavail, bsize, blocks } = await statfs(dataDir);
      // Some network file systems report no size at all.
      if (blocks === 0 || bavail * bsize >= NEARLY_FULL_BYTES) return;
      const text = `The disk of ${dataDir} is nearly full: ${Math.floor((bavail * bsize) / MIB)} MiB are left`;
      ledger.transaction(() => ledger.alerts.raise({ event: "disk-full", subject: dataDir, text }));
    };
    // A disk that is too full for this warning has raised its own alert by failing it.
    this.#diskWatch = setInterval(() => look().catch(() => {}), DISK_WATCH_MS).unref();
  }
}
