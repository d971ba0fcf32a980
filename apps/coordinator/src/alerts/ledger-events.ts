/** Which changes to the ledger are alerts, and in what words. Each is raised in the transaction of its change. */
import { bitLength, FORMS, formOf, lastKBelow } from "@mfleet/math";
import type { Alert, SearchSpec } from "@mfleet/protocol";
import type { Ledger } from "../ledger/ledger.ts";
import type { FactorStore } from "../ledger/stores/factor-store.ts";
import type { WorkerRecord } from "../ledger/stores/worker-store.ts";

/** About a second of a CPU core for each exponent, so deep factors come no faster than a log can take them. */
export const DEFAULT_DEEP_K = 10n ** 9n;

/** Whether a search that found the factor q of exponent p goes to k = `deepK` there. An assignment always counts. */
export function isDeep(spec: SearchSpec, p: bigint, q: bigint, deepK: bigint): boolean {
  if (spec.kind === "feed") return true;
  if (spec.kind === "deepen") return spec.toBits === undefined || lastKBelow(p, spec.toBits) >= deepK;
  if (spec.kind !== "factor") return q / (2n * p) >= deepK;
  const lastK = spec.bits ? lastKBelow(p, spec.bits.to) : spec.k?.to;
  return lastK === undefined || lastK >= deepK;
}

export const lostWorker = (worker: string, how: string): Alert => ({
  event: "worker-lost",
  text: `Worker ${worker} is lost: ${how}`,
  facts: { worker },
});

/** For those not seen since their records were read. */
export function raiseAbsences({ alerts, workers }: Ledger, awaited: readonly WorkerRecord[]): void {
  for (const { id, name, lastSeenAt } of awaited) {
    if (workers.get(id).lastSeenAt !== lastSeenAt) continue;
    alerts.raise(lostWorker(name, "it has not come back since the coordinator started"));
  }
}

export function raiseLedgerEvents(ledger: Ledger, deepK = DEFAULT_DEEP_K): void {
  const { alerts, searches, workers } = ledger;
  const onFound: FactorStore["onFound"] = (search, found) => {
    const { spec } = searches.plan(search);
    const form = formOf(spec);
    for (const [p, q] of found) {
      const isTold = isDeep(spec, p, q, deepK);
      // Trial factoring goes no deeper for a later exponent, so a sweep's other factors are never visited.
      if (!isTold && (spec.kind === "factor" || spec.kind === "deepen")) break;
      if (!isTold) continue;
      alerts.raise({
        event: "factor",
        text: `${form.letter}${p} has the factor ${q} (${bitLength(q)} bits, search ${search})`,
        facts: { form: form.name, exponent: `${p}`, factor: `${q}`, search: `${search}` },
      });
    }
  };
  for (const form of Object.values(FORMS)) ledger.ofForm(form).factors.onFound = onFound;

  searches.onEnded = ({ id, name, summary, state, error, rowCount }) => {
    if (state === "cancelled") return;
    const outcome = state === "done" ? `is done, with ${rowCount} found` : `failed: ${error}`;
    alerts.raise({
      event: "search-finished",
      text: `Search ${id} (${name ?? summary}) ${outcome}`,
      facts: { search: `${id}`, state, found: `${rowCount}` },
    });
  };

  workers.onQuarantine = (worker, reason) =>
    alerts.raise({ event: "quarantine", text: `Worker ${worker} is in quarantine: it ${reason}`, facts: { worker } });
}
