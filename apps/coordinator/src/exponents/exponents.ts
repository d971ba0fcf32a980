import { MAX_LARGE_EXPONENT, MERSENNE, type Range } from "@mfleet/math";
import type { ExponentView, FactorView, RangeView, RowPage } from "@mfleet/protocol";
import { idOf } from "../errors.ts";
import { funnelOf } from "../hunt/funnel.ts";
import { HuntTally } from "../hunt/outlook.ts";
import type { FleetSpeeds } from "../hunt/speeds.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { unfinishedOf } from "../views/chain-views.ts";
import { allPages, type PageQuery, pageOfRows } from "../views/pages.ts";
import { exponentView, factorView } from "./exponent-view.ts";
import { type HandOff, handOffRange, handOffSearch, type NextWork } from "./hand-off.ts";
import { openPage, rangeView } from "./range-view.ts";

export class Exponents {
  readonly #ledger: Ledger;
  readonly #speeds: () => FleetSpeeds | undefined;

  constructor(ledger: Ledger, speeds: () => FleetSpeeds | undefined) {
    this.#ledger = ledger;
    this.#speeds = speeds;
  }

  get(p: bigint, form = MERSENNE): ExponentView {
    const view = exponentView(this.#ledger.ofForm(form), p);
    return { ...view, unfinished: form === MERSENNE ? unfinishedOf(this.#ledger, p) : [] };
  }

  async range(exponents: Range, signal?: AbortSignal, form = MERSENNE): Promise<RangeView> {
    const hunt = form === MERSENNE && exponents.to <= MAX_LARGE_EXPONENT ? new HuntTally() : undefined;
    const view = await rangeView(this.#ledger.ofForm(form), exponents, signal, hunt);
    return {
      ...view,
      funnel: hunt ? await funnelOf(this.#ledger, exponents, view.counts, hunt, this.#speeds()) : null,
    };
  }

  /** The open exponents of a range, each with its depth. */
  open(exponents: Range, query: PageQuery = {}, form = MERSENNE): Promise<RowPage> {
    return openPage(this.#ledger.ofForm(form), exponents, query);
  }

  openPages(exponents: Range, form = MERSENNE): AsyncGenerator<RowPage> {
    return allPages((query) => this.open(exponents, query, form));
  }

  /** Every factor that the ledger holds of a range, found or imported. */
  factors(exponents: Range, query: PageQuery = {}, form = MERSENNE): RowPage {
    const { factors } = this.#ledger.ofForm(form);
    return pageOfRows(["exponent", "factor"], query, (last, count) => factors.after(exponents, last, count));
  }

  factorPages(exponents: Range, form = MERSENNE): AsyncGenerator<RowPage> {
    return allPages((query) => this.factors(exponents, query, form));
  }

  latestFactors(limit = 20): FactorView[] {
    return this.#ledger.arrivals.latestFactors(limit).map(factorView);
  }

  /** The open exponents of a range, or of those that a search has finished, as a worktodo.txt. */
  handOff(source: string | Range, wanted: NextWork): HandOff {
    return typeof source === "string"
      ? handOffSearch(this.#ledger, idOf(source, "search"), wanted)
      : handOffRange(this.#ledger, source, wanted);
  }
}
