/** What this tab has computed, counted as the coordinator counts it. A worker's key may read nothing of the ledger. */
import { ghzDaysOfCredit } from "@mfleet/gimps/credit";
import { candidatesOfSweep, divisorOf, type Form, formOf, knownFactorsOf } from "@mfleet/math";
import type { RunTime, UnitJob, UnitReturn } from "@mfleet/protocol";
import { kindOf, type Row, type Verified } from "@mfleet/searches";
import type { Figures, Find } from "../messages.ts";

const RATE_WINDOW_MS = 15_000;
const LATEST_FINDS = 20;
/** A unit that is run twice comes again soon, and its factors count once. */
const REMEMBERED_FINDS = 100_000;

interface Sample extends RunTime {
  readonly k: number;
  readonly ghzDays: number;
}

/** Not a check's factors. A short check is recomputed, and is a sweep or holds a listed factor; a long one has only that. */
function findsOf(form: Form, { factors, swept, isRecomputed }: Verified, isSweep: boolean): readonly Row[] {
  if (swept) return candidatesOfSweep(swept.factors).map((factor) => [factor.p, divisorOf(factor)]);
  const unlisted = factors.filter(([p, q]) => !knownFactorsOf(form).some((known) => known[0] === p && known[1] === q));
  return isRecomputed && (isSweep || unlisted.length < factors.length) ? [] : unlisted;
}

export class Contribution {
  #units = 0;
  #ghzDays = 0;
  #findCount = 0;
  #latestFinds: Find[] = [];
  readonly #seen = new Set<string>();
  #samples: Sample[] = [];
  /** A unit waits for the one before it, so its own time begins when that one ends. */
  #busyToMs = 0;

  /** Rejects a false result, as the coordinator will. */
  async add(job: UnitJob, { result, ran }: UnitReturn): Promise<void> {
    const kind = kindOf(job.kind);
    const { toMs } = ran;
    const fromMs = Math.max(ran.fromMs, this.#busyToMs);
    this.#busyToMs = toMs;
    this.#units++;
    this.#samples = this.#samples.filter((sample) => sample.toMs > toMs - RATE_WINDOW_MS);
    const unit = kind.job.unitSchema.parse(job.unit) as object;
    const verified = await kind.validator.verify(unit, kind.job.resultSchema.parse(result));
    const form = formOf(unit);
    for (const [p, q] of findsOf(form, verified, typeof result === "string"))
      this.#addFind({ number: `${form.letter}${p}`, factor: `${q}` });
    const { work, credit } = verified;
    if (credit === undefined) return;
    const ghzDays = ghzDaysOfCredit(credit);
    this.#ghzDays += ghzDays;
    this.#samples.push({ fromMs, toMs, k: Number(work), ghzDays });
  }

  get figures(): Figures {
    const sum = (of: (sample: Sample) => number): number => this.#samples.reduce((all, one) => all + of(one), 0);
    const seconds = sum(({ fromMs, toMs }) => toMs - fromMs) / 1000 || Number.POSITIVE_INFINITY;
    return {
      ghzDaysPerDay: (86_400 * sum(({ ghzDays }) => ghzDays)) / seconds,
      kPerSecond: sum(({ k }) => k) / seconds,
      ghzDays: this.#ghzDays,
      units: this.#units,
      findCount: this.#findCount,
      latestFinds: this.#latestFinds,
    };
  }

  #addFind(find: Find): void {
    const name = `${find.number} ${find.factor}`;
    if (this.#seen.has(name)) return;
    if (this.#seen.size >= REMEMBERED_FINDS) this.#seen.clear();
    this.#seen.add(name);
    this.#findCount++;
    this.#latestFinds = [find, ...this.#latestFinds.slice(0, LATEST_FINDS - 1)];
  }
}
