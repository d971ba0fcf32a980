/** Works out what makes one worker's queue and orders match the ledger. */
import { PROTOCOL_VERSION, UNITS_IN_FLIGHT, type UnitJob } from "@mfleet/protocol";
import type { Ledger } from "../ledger/ledger.ts";
import type { Hold } from "../ledger/stores/worker-store.ts";
import type { Outcome, Supply } from "../transport/transport.ts";
import { type Member, NO_ORDERS } from "./member.ts";
import { pacedCostOf } from "./step-shape.ts";
import type { Timing } from "./timing.ts";

/** While a worker has room, a job that it is not running is sent again this often, in case Redis has lost it. */
const RESEND_MS = 1000;

interface SupplyOptions {
  readonly ledger: Ledger;
  readonly timing: Timing;
}

/** What a round knows of a worker that it visits. */
export interface Visit {
  readonly member: Member;
  readonly now: number;
  readonly units: readonly string[];
  /** The open parts of its check. */
  readonly checks: ReadonlyMap<string, UnitJob>;
  readonly hold?: Hold;
  /** Absent if it had no news, so that its queue was not read. */
  readonly ended?: readonly Outcome[];
}

/** Gives nothing if they match already. Otherwise the member counts as supplied from now on. */
export function supplyFor(options: SupplyOptions, visit: Visit): Supply | undefined {
  const { member, now, hold, ended } = visit;
  const { sent, refusal, isSupplied } = member;
  const open = new Set([...visit.checks.keys(), ...visit.units]);
  const running = member.heartbeat?.units ?? [];
  const endedIds = ended?.map(({ id }) => id) ?? [];

  const stale = [...new Set([...endedIds, ...sent.keys()])].filter((id) => !open.has(id));
  for (const id of stale) sent.delete(id);
  const resend = ended && running.length < UNITS_IN_FLIGHT && now >= member.resendAt;
  if (resend) member.resendAt = now + RESEND_MS;
  const jobs = [...open]
    .filter((id) => !sent.has(id) || ((resend || !isSupplied) && !running.includes(id)))
    .flatMap((id) => send(options, visit, id) ?? []);

  const abandon = running.filter((id) => !open.has(id) && !endedIds.includes(id));
  const standing = { refusal, quarantine: hold?.quarantine ?? undefined, paused: hold?.paused ? true : undefined };
  const standingText = JSON.stringify(standing);
  // Orders lapse in Redis, so they are repeated at each heartbeat.
  const isRepeated = ended !== undefined && standingText !== NO_ORDERS;
  const mustAbandon = abandon.length > 0 && (ended !== undefined || stale.length > 0);
  const hasOrders = !isSupplied || standingText !== member.orders || isRepeated || mustAbandon;
  if (!hasOrders && jobs.length + stale.length === 0) return undefined;
  member.isSupplied = true;
  member.orders = standingText;
  return { open, jobs, stale, orders: hasOrders ? { abandon, ...standing } : undefined };
}

/** Gives the job of a check or a unit, and notes that it is sent. */
function send({ ledger, timing }: SupplyOptions, { member, now, checks }: Visit, id: string): UnitJob | undefined {
  const check = checks.get(id);
  if (check) {
    member.send(id, now, timing);
    return check;
  }
  const open = ledger.work.unit(id);
  if (!open) return undefined;
  const { kind } = ledger.searches.plan(open.search);
  member.send(id, now, timing, { kind, cost: pacedCostOf(kind, member.heartbeat, open) });
  return { protocol: PROTOCOL_VERSION, id, kind: kind.job.name, unit: JSON.parse(open.unit) };
}
