import { bitLength, divisorOf, FACTOR_BITS, formOf, MAX_LARGE_EXPONENT, MERSENNE } from "@mfleet/math";
import type { ExponentView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { bitsOf, integer, power } from "../format.ts";
import { ExponentChainsCard } from "../parts/chains.tsx";
import { FactorTable } from "../parts/factor-table.tsx";
import { DecimalLink, hasPerfectNumber } from "../parts/hunt.tsx";
import { Card, Empty, PageHeading, PendingPage, Stat, Table } from "../parts/layout.tsx";
import { queryOf, useNumberForm } from "../parts/number-form.tsx";
import { ProvedTestsCard } from "../parts/proved-tests.tsx";
import { useResource } from "../resource.ts";
import { OperatorOnly } from "../role.tsx";
import { pathTo } from "../route.ts";

type KRange = ExponentView["searched"][number];
type Statement = ExponentView["statements"][number];

const STATES = { open: "Open", factored: "Factored", composite: "Composite", prime: "Prime" };
const SOURCES = { here: "searched here", reported: "reported by others" };

const divisorAt = (p: string, k: string): bigint => divisorOf({ p: BigInt(p), k: BigInt(k) });

const COFACTORS = {
  none: "its factors leave nothing",
  untested: "its cofactor is not tested",
  composite: "its cofactor is composite",
  "probable-prime": "its cofactor is a probable prime",
};

function whyOf({ state, tests, cofactor }: ExponentView): string {
  if (state === "factored") return cofactor ? COFACTORS[cofactor] : "so it is composite";
  if (state === "open") {
    const outcomes = new Set(tests.map(({ outcome }) => outcome));
    if (outcomes.size > 1) return "reports of its primality test disagree";
    return tests[0] ? `said to be ${tests[0].outcome}, which settles nothing` : "no factor, and no test";
  }
  const test = tests.find(({ outcome }) => outcome === state);
  if (!test) return "it has no factor up to its square root";
  return test.source === "here" ? "by a primality test here" : "by a reported primality test";
}

function wordsOf({ type, bits }: Statement): string {
  if (bits) return `Bits ${bits.from} to ${bits.to} are ${type} as searched`;
  return type === "pminus1" ? "P-1 was run" : `It is ${type}`;
}

/** The lowest gap comes first, since a depth counts only up to it. */
function nextLevelsOf({ exponent, bits, gaps: [gap] }: ExponentView): [from: number, to: number] {
  const end = gap ? bitLength(divisorAt(exponent, gap.to)) : Math.max(bits + 1, bitLength(divisorAt(exponent, "1")));
  return [Math.max(bits, 1), end];
}

function Ranges({ exponent, ranges }: { exponent: string; ranges: readonly KRange[] }): VNode {
  return (
    <Table class="stacked spans" columns={["Bits", "First k", "Last k"]}>
      {ranges.map(({ from, to }) => (
        <tr key={from}>
          <td class="tight" data-label="Bits">
            {[from, to].map((k) => bitsOf(String(divisorAt(exponent, k)))).join(" to ")}
          </td>
          <td data-label="First k">{from}</td>
          <td data-label="Last k">{to}</td>
        </tr>
      ))}
    </Table>
  );
}

/** Leads to the test that would settle what is still unknown of it, unless work on that has begun. */
function TestLink({ view: { form, exponent, state, cofactor, unfinished } }: { view: ExponentView }): VNode | null {
  if (form !== MERSENNE.name || BigInt(exponent) > MAX_LARGE_EXPONENT || unfinished.length > 0) return null;
  if (state !== "open" && cofactor !== "untested") return null;
  return (
    <a class="button" href={pathTo("new", state === "open" ? "prp" : "cofactor", exponent)}>
      {state === "open" ? "Test it" : "Test its cofactor"}
    </a>
  );
}

export function ExponentPage({ p, now }: { p: string; now: string }): VNode {
  const chosen = useNumberForm();
  const resource = useResource<ExponentView>(`/exponents/${encodeURIComponent(p)}${queryOf(chosen)}`, now);
  const view = resource.data;
  if (!view) {
    return (
      <PendingPage title={`Exponent ${p}`} resource={resource}>
        Type a prime exponent in the box at the top, or look for one in a{" "}
        <a href={`#/range${queryOf(chosen)}`}>range</a>.
      </PendingPage>
    );
  }
  const { exponent, state, bits, bitsSource, targetBits, gaps, pminus1, factors, searched, statements } = view;
  const form = formOf(view);
  const deeper = bits < FACTOR_BITS && state !== "prime" && (
    <a class="button primary" href={pathTo("new", exponent, ...nextLevelsOf(view)) + queryOf(form)}>
      Search deeper
    </a>
  );
  const withoutDepth = searched.length > 0 ? "the lowest levels are not searched" : "nothing is searched or reported";

  return (
    <>
      <PageHeading
        title={form.letter + exponent}
        aside={
          <OperatorOnly>
            <TestLink view={view} />
            {deeper}
          </OperatorOnly>
        }
      />
      <dl class="stats">
        <Stat label="State" note={whyOf(view)}>
          {view.isFullyFactored ? "Fully factored" : STATES[state]}
        </Stat>
        <Stat label="Depth" note={bitsSource ? SOURCES[bitsSource] : withoutDepth}>
          {power(bits)}
        </Stat>
        <Stat label="Target" note="GIMPS's depth on GPUs">
          {power(targetBits)}
        </Stat>
        <Stat label="P-1" note={pminus1 && `B1 = ${integer(pminus1.b1)}, B2 = ${integer(pminus1.b2)}`}>
          {pminus1 ? { here: "Run here", reported: "Reported" }[pminus1.source] : "None"}
        </Stat>
      </dl>
      {hasPerfectNumber(view) && (
        <p>
          <DecimalLink p={exponent}>Download its perfect number in decimal</DecimalLink>
        </p>
      )}
      {gaps.length > 0 && (
        <Card title="Gaps">
          <p class="muted">These are neither searched nor reported, and the depth ends at the first.</p>
          <Ranges exponent={exponent} ranges={gaps} />
        </Card>
      )}
      <Card title="Factors">
        {factors.length > 0 ? <FactorTable factors={factors} now={now} /> : <Empty>This ledger knows of none.</Empty>}
      </Card>
      {view.unfinished.length > 0 && <ExponentChainsCard view={view} />}
      {view.provedTests.length > 0 && <ProvedTestsCard view={view} now={now} />}
      <Card title="Searched ranges">
        {searched.length > 0 ? (
          <Ranges exponent={exponent} ranges={searched} />
        ) : (
          <Empty>No checked work here has covered this exponent.</Empty>
        )}
      </Card>
      {statements.length > 0 && (
        <Card title="What others say" aside={<a href="#/factors">Sources</a>}>
          <Table class="stacked" columns={["Source", "Says"]}>
            {statements.map((statement) => (
              <tr key={statement.source + wordsOf(statement)}>
                <td class="words name">
                  {statement.name} <small>source {statement.source}</small>
                </td>
                <td class="words" data-label="Says">
                  {wordsOf(statement)}
                </td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
    </>
  );
}
