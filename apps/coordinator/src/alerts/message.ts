/** Any number of alerts as one short message. */
import { ALERT_EVENTS, type AlertEvent } from "@mfleet/protocol";
import type { WaitingAlert } from "../ledger/stores/alert-store.ts";

const LINES_PER_EVENT = 10;
/** With the title, this stays within the least that a service takes: Discord's 2,000 characters. */
const LINES_BYTES = 1550;
/** An alert that has waited this long is not taken for one that has just happened. */
const LATE_MS = 15 * 60_000;

const NOUNS: Record<AlertEvent, readonly [one: string, many: string]> = {
  prime: ["prime", "primes"],
  "disk-full": ["full disk", "full disks"],
  "result-refused": ["refused result", "refused results"],
  quarantine: ["quarantine", "quarantines"],
  factor: ["factor", "factors"],
  "worker-lost": ["lost worker", "lost workers"],
  "feed-idle": ["feed with no work", "feeds with no work"],
  "search-finished": ["finished search", "finished searches"],
};

/** As the plain webhook sends it. */
export interface Message {
  readonly source: string;
  readonly title: string;
  readonly text: string;
  readonly counts: Partial<Record<AlertEvent, number>>;
  readonly alerts: readonly { event: AlertEvent; at: string; text: string; facts: Record<string, string> }[];
}

export interface Channel {
  readonly name: string;
  /** Rejects with a reason that is fit for a log. */
  send(message: Message, signal: AbortSignal): Promise<void>;
}

export class DeliveryError extends Error {
  override readonly name = "DeliveryError";
  readonly retryAfterMs: number;

  constructor(reason: string, retryAfterMs = 0) {
    super(reason);
    this.retryAfterMs = retryAfterMs;
  }
}

/** No later try can do better, until the channel is set up anew. */
export class ChannelGone extends DeliveryError {}

/** The events take turns, so that a thousand factors cannot crowd out one quarantine. */
function linesThatFit(linesByEvent: readonly (readonly string[])[]): string[] {
  const chosen = linesByEvent.map((): string[] => []);
  let room = LINES_BYTES;
  for (let turn = 0; turn < LINES_PER_EVENT; turn++) {
    for (const [event, { [turn]: line }] of linesByEvent.entries()) {
      if (line === undefined || Buffer.byteLength(line) >= room) continue;
      room -= Buffer.byteLength(line) + 1;
      chosen[event]?.push(line);
    }
  }
  return chosen.flat();
}

export function composeMessage(
  source: string,
  waiting: readonly Omit<WaitingAlert, "id">[],
  now = Date.now(),
): Message {
  const alerts = waiting.flatMap(({ event, raisedAt, text, facts }) =>
    text === null ? [] : { event, at: new Date(raisedAt).toISOString(), text, facts: JSON.parse(facts ?? "{}") },
  );
  const counts = ALERT_EVENTS.map((event) => {
    const count = waiting.reduce((sum, alert) => sum + (alert.event === event ? alert.count : 0), 0);
    return [event, count] as const;
  }).filter(([, count]) => count > 0);

  const lineOf = ({ at, text }: Message["alerts"][number]): string =>
    now - Date.parse(at) < LATE_MS ? text : `${at.slice(0, 16).replace("T", " ")} UTC: ${text}`;
  const lines = linesThatFit(counts.map(([event]) => alerts.filter((alert) => alert.event === event).map(lineOf)));
  const unlisted = counts.reduce((sum, [, count]) => sum + count, 0) - lines.length;
  if (unlisted > 0) lines.push(`and ${unlisted} more`);
  const summary = counts.map(([event, count]) => `${count} ${NOUNS[event][count === 1 ? 0 : 1]}`).join(", ");
  return {
    source,
    title: `mfleet on ${source}: ${summary}`,
    text: lines.join("\n"),
    counts: Object.fromEntries(counts),
    alerts,
  };
}
