/** Examines what a worker returned. It changes nothing, and may yield to the event loop. */
import { type RunTime, UnitReturn } from "@mfleet/protocol";
import { FalseResult, type Kind, type KnownFactors, type Row, type Verified } from "@mfleet/searches";
import { messageOf, StorageError } from "../errors.ts";
import type { OpenUnit } from "../ledger/stores/work-store.ts";
import type { Outcome } from "../transport/transport.ts";

const MAX_REASON_LENGTH = 300;
/** One settled claim proves a fault. A few more can show that both runs had one. */
const MAX_DISPUTES = 4;

/** What was wrong with each of two runs of a unit. */
export interface Faults {
  first?: string;
  second?: string;
}

export type Examination =
  | { readonly type: "error" | "false"; readonly reason: string }
  | {
      readonly type: "good";
      readonly verified: Verified;
      readonly result: unknown;
      readonly faults: Faults;
      readonly ran: RunTime;
    };

async function compareRuns(kind: Kind, unit: unknown, results: Record<keyof Faults, unknown>): Promise<Faults> {
  const claims = { first: kind.validator.claims(results.first), second: kind.validator.claims(results.second) };
  const faults: Faults = {};
  for (const [run, other] of [
    ["first", "second"],
    ["second", "first"],
  ] as const) {
    const shared = new Set(claims[other].map(String));
    const disputed: Row[] = claims[run].filter((claim) => !shared.has(String(claim)));
    for (const claim of disputed.slice(0, MAX_DISPUTES)) {
      if (await kind.validator.isTrue(unit, claim))
        faults[other] ??= `missed (${claim.join(", ")}), which another run found`;
      else faults[run] ??= `returned (${claim.join(", ")}), which is false`;
    }
  }
  return faults;
}

export async function examine(
  kind: Kind,
  open: Pick<OpenUnit, "id" | "unit" | "firstResult">,
  outcome: Outcome,
  known?: KnownFactors,
): Promise<Examination> {
  if ("error" in outcome) return { type: "error", reason: outcome.error.slice(0, MAX_REASON_LENGTH) };
  const { data: returned } = UnitReturn.safeParse(outcome.returned);
  const parsed = returned?.id === open.id ? kind.job.resultSchema.safeParse(returned.result) : undefined;
  if (!returned || !parsed?.success) return { type: "error", reason: "the result is malformed" };

  try {
    const unit = kind.job.unitSchema.parse(JSON.parse(open.unit));
    const verified = await kind.validator.verify(unit, parsed.data, known);
    const first = open.firstResult === null ? undefined : kind.job.resultSchema.parse(JSON.parse(open.firstResult));
    const faults = first === undefined ? {} : await compareRuns(kind, unit, { first, second: parsed.data });
    return { type: "good", verified, result: returned.result, faults, ran: returned.ran };
  } catch (error) {
    if (error instanceof StorageError) throw error;
    return {
      type: error instanceof FalseResult ? "false" : "error",
      reason: messageOf(error).slice(0, MAX_REASON_LENGTH),
    };
  }
}
