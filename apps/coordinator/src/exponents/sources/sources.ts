/** What the ledger is told, and the taking back of it: imports, and the withdrawal of any source. */
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Fact } from "@mfleet/gimps";
import { FORMS, type Form, min } from "@mfleet/math";
import { type FactorImport, MAX_SOURCE_NAME, type SourceView, type WithdrawnSource } from "@mfleet/protocol";
import type { Row } from "@mfleet/searches";
import { writeInOrder } from "../../assignments/in-order.ts";
import { ConflictError, idOf } from "../../errors.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type SourceRecord, spanOfSource } from "../../ledger/stores/source-store.ts";
import { timeOf } from "../../views/search-view.ts";

/** Some milliseconds' worth. */
const EXPONENTS_ERASED_PER_TURN = 2000;

export interface ImportOptions {
  readonly form: Form;
  readonly name: string;
  /** For an import that comes in parts: the same for each of them, and for `endImport`. */
  readonly key?: string | undefined;
}

type Imported = Pick<FactorImport, "added" | "source">;

const viewOf = ({ id, kind, name, createdAt, exponents, factors }: SourceRecord): SourceView => ({
  ...{ id: String(id), kind, name, exponents, factors },
  createdAt: timeOf(createdAt),
});

export class Sources {
  readonly #ledger: Ledger;
  readonly #review: () => void;

  /** `review` is called when searches may have gained work. */
  constructor(ledger: Ledger, review: () => void) {
    this.#ledger = ledger;
    this.#review = review;
  }

  list(): SourceView[] {
    return this.#ledger.sources.believed().map(viewOf);
  }

  /**
   * Takes facts as `ImportReader` gives them, with every factor verified. An import that is cut short keeps what it wrote,
   * as a source like any other.
   */
  async import(batches: AsyncIterable<readonly Fact[]>, { form, name, key }: ImportOptions): Promise<Imported> {
    const { factors, statements, sources } = this.#ledger.ofForm(form);
    const importKey = key ?? randomUUID();
    let [added, source] = [0, sources.ofImport(importKey)?.id];
    function write(facts: Fact[]): void {
      if (source !== undefined && sources.ofImport(importKey)?.isWithdrawn !== 0)
        throw new ConflictError(`source ${source} was withdrawn while it was being imported`);
      source ??= sources.create({ kind: "import", name: name.slice(-MAX_SOURCE_NAME), importKey });
      const rows = facts.flatMap((fact): Row[] => (fact.type === "factor" ? [[fact.p, fact.q]] : []));
      const count = factors.add(null, rows);
      sources.addFactors(source, count);
      statements.add(
        source,
        facts.filter((fact) => fact.type !== "factor"),
      );
      added += count;
    }
    await writeInOrder(this.#ledger, batches, ({ p }) => p, write);
    return { added, source: key ? (source?.toString() ?? null) : await this.endImport(importKey) };
  }

  /** Gives the import's source. If it only repeats an earlier one it is dropped, so that one withdrawal takes both back. */
  async endImport(key: string): Promise<string | null> {
    const { sources } = this.#ledger;
    const source = sources.ofImport(key);
    if (!source || source.isWithdrawn) return null;
    const twin = source.factors === 0 ? sources.twinOf(source) : undefined;
    if (twin) {
      this.#ledger.transaction(() => {
        for (const search of sources.searchesLeaningOn(source.id)) sources.lean(search, [twin.id]);
        sources.withdraw(source.id);
      });
      await this.#eraseWithdrawn();
    }
    return String((twin ?? source).id);
  }

  /** Its verified factors stay. A search that skipped work on its word looks at that again, even one that was done. */
  async withdraw(id: string): Promise<WithdrawnSource> {
    const { sources, searches, reopener } = this.#ledger;
    const source = sources.get(idOf(id, "source"));
    const leaning = sources.searchesLeaningOn(source.id);
    this.#ledger.transaction(() => {
      sources.withdraw(source.id);
      for (const search of leaning) reopener.startOver(searches.plan(search), [spanOfSource(source)]);
    });
    this.#review();
    await this.#eraseWithdrawn();
    return { ...viewOf(source), reopened: leaning.map(String) };
  }

  /** Only frees room: nobody reads these statements any more. So whatever a crash leaves can wait for the next time. */
  async #eraseWithdrawn(): Promise<void> {
    const ledger = this.#ledger;
    const stores = Object.values(FORMS).map((form) => ledger.ofForm(form).statements);
    for (let [source] = ledger.sources.withdrawn(); source; [source] = ledger.sources.withdrawn()) {
      const [{ id, exponents }, span] = [source, spanOfSource(source)];
      const to = stores.map(({ map }) => map.reachOf(span, EXPONENTS_ERASED_PER_TURN)).reduce(min);
      ledger.transaction(() => {
        for (const statements of stores) statements.erase(id, { ...span, to });
        ledger.sources.narrow(id, exponents > 0 && to < span.to ? to + 1n : undefined);
      });
      await setImmediate();
    }
  }
}
