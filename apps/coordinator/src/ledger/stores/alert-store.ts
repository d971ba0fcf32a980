/**
 * Alerts that wait to be delivered, once for each channel. One is written in the transaction of what it tells, so a
 * crash keeps both or neither. Past a bound they are only counted, so a dead webhook cannot make the ledger grow.
 */
import { EventEmitter } from "node:events";
import { type Alert, type AlertEvent, MAX_ALERT_LENGTH } from "@mfleet/protocol";
import type { Sql } from "../storage/sql.ts";

/** For each channel and event. */
export const ALERTS_KEPT = 100;
export const SUBJECT_QUIET_MS = 6 * 3_600_000;

/** With no text, it stands for `count` alerts past the bound. */
export interface WaitingAlert {
  readonly id: number;
  readonly event: AlertEvent;
  readonly raisedAt: number;
  readonly text: string | null;
  /** JSON. */
  readonly facts: string | null;
  readonly count: number;
}

/** When a channel was last tried, and how long it then rests. */
export interface Pace {
  readonly triedAt: number;
  readonly restMs: number;
}

/** Names and servers' replies come from other people, and must not add lines of their own or steer a terminal. */
export function oneLine(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]+/gu, " ").trim();
  return line.length > MAX_ALERT_LENGTH ? `${line.slice(0, MAX_ALERT_LENGTH - 1).replace(/\p{Cs}$/u, "")}…` : line;
}

export class AlertStore extends EventEmitter<{ raised: [Alert] }> {
  /** The channels that want an event. With none, an alert is only logged. */
  channelsOf: (event: AlertEvent) => readonly string[] = () => [];
  readonly #sql: Sql;

  constructor(sql: Sql) {
    super();
    this.#sql = sql;
  }

  /** Call it inside a transaction. */
  raise(alert: Alert, now = Date.now()): void {
    const { event, subject, facts = {} } = alert;
    if (subject !== undefined && !this.#isNews(event, subject, now)) return;
    const text = oneLine(alert.text);
    for (const channel of this.channelsOf(event)) {
      const waiting = this.#sql.number("SELECT count(*) FROM alerts WHERE channel = ? AND event = ?", channel, event);
      const count = "UPDATE alerts SET count = count + 1 WHERE channel = ? AND event = ? AND text IS NULL";
      if (waiting >= ALERTS_KEPT && this.#sql.run(count, channel, event) > 0) continue;
      this.#sql.run(
        "INSERT INTO alerts (channel, event, raisedAt, text, facts, count) VALUES (?, ?, ?, ?, ?, 1)",
        ...[channel, event, now, ...(waiting < ALERTS_KEPT ? [text, JSON.stringify(facts)] : [null, null])],
      );
    }
    this.#sql.afterCommit(() => this.emit("raised", { ...alert, text }));
  }

  /** Oldest first. */
  waiting(channel: string): WaitingAlert[] {
    return this.#sql.all("SELECT * FROM alerts WHERE channel = ? ORDER BY id", channel);
  }

  /** Takes what `waiting` gave. Whatever was counted since then still waits. */
  markDelivered(alerts: readonly WaitingAlert[]): void {
    for (const { id, count } of alerts) this.#sql.run("UPDATE alerts SET count = count - ? WHERE id = ?", count, id);
    this.#sql.run("DELETE FROM alerts WHERE count = 0");
  }

  pace(channel: string): Pace | undefined {
    return this.#sql.first("SELECT triedAt, restMs FROM alertChannels WHERE name = ?", channel);
  }

  setPace(channel: string, { triedAt, restMs }: Pace): void {
    this.#sql.run("REPLACE INTO alertChannels VALUES (?, ?, ?)", channel, triedAt, restMs);
  }

  #isNews(event: AlertEvent, subject: string, now: number): boolean {
    this.#sql.run("DELETE FROM alertSubjects WHERE raisedAt <= ?", now - SUBJECT_QUIET_MS);
    return this.#sql.run("INSERT OR IGNORE INTO alertSubjects VALUES (?, ?, ?)", event, subject, now) > 0;
  }
}
