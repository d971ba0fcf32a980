/** The kinds whose search is a chain for each prime exponent of a range or a list. They all have the job of steps. */

import { isMersenneFactor, MERSENNE, type Range } from "@mfleet/math";
import {
  MAX_STEPS_A_UNIT,
  outputCountOf,
  type SelectionName,
  STEPS_JOB,
  StepsResult,
  StepsUnit,
} from "@mfleet/protocol";
import { exponentsOf } from "../factor/depth.ts";
import { lengthOfList, nameOfRange } from "../factor/factor.ts";
import { samplesIn } from "../factor/size.ts";
import type { Findings } from "../findings.ts";
import { plainCells } from "../findings.ts";
import {
  type Chaining,
  type Cut,
  type Cutter,
  FalseResult,
  type History,
  type Kind,
  type Labels,
  type Region,
  type Selection,
  type Size,
  type Verified,
} from "../kind.ts";
import { pacer } from "../pacer.ts";
import { unchecked } from "../unchecked.ts";
import { squaringCost } from "./costs.ts";
import { type Chain, type Procedure, stepsInHand } from "./procedure.ts";

/** A chain that is under way goes before any that is not begun. */
export const CHAIN_POSITION = -2;

/** While a chain has a step for a worker, it has this pending. Its cost is counted with the chain itself. */
export const regionOfChain = (p: bigint): Region => ({ from: p, to: p, position: CHAIN_POSITION, cost: 0 });

/** One cut passes over this many exponents that need no chain, at most. */
const MOST_SKIPPED = 64;
/** An amount may take milliseconds to work out, so exponents are taken together in at most this many groups. */
const GROUPS = 16;

/** Work counts squarings and products alike. */
export const squaringsIn = (cost: number, p: number): number => cost / squaringCost(p);

/** About the sum of an amount over the primes of a range, or over those that are selected. */
export function sumOverPrimes(
  exponents: Range,
  selection: Selection | undefined,
  amountOf: (p: number) => number,
): number {
  const [from, to] = [Number(exponents.from), Number(exponents.to)];
  if (from === to) return amountOf(from);
  const groups = new Map<number, { count: number; squares: number }>();
  for (const [p, weight] of samplesIn(exponents, selection)) {
    const place = Math.floor((GROUPS * (Number(p) - from)) / (to - from + 1));
    const { count = 0, squares = 0 } = groups.get(place) ?? {};
    groups.set(place, { count: count + weight, squares: squares + weight * Number(p) ** 2 });
  }
  // A test's cost goes by p^2, so a group is taken at its root mean square.
  return [...groups.values()].reduce(
    (total, { count, squares }) => total + count * amountOf(Math.round(Math.sqrt(squares / count))),
    0,
  );
}

/** The size of a range whose prime exponents each cost so much. */
export const sizeOfChains = (
  exponents: Range,
  selection: Selection | undefined,
  costOf: (p: number) => number,
): Size => ({
  cost: sumOverPrimes(exponents, selection, costOf),
  work: sumOverPrimes(exponents, selection, (p) => squaringsIn(costOf(p), p)),
});

/** For a summary: "M127", "exponents 2..100", or the span and the length of a list. */
export const nameOfExponents = ({ exponents, selection }: { exponents: Range; selection?: SelectionName }): string =>
  nameOfRange(MERSENNE, exponents, selection) + lengthOfList(selection);

/**
 * A region of chains begins at its first exponent, by which its steps are shaped. With none it is left out, as it
 * would wait for a worker that takes steps.
 */
export function withoutEmptyFront(region: Region, selection: Selection | undefined): Region[] {
  const [from] = exponentsOf(region, selection);
  return from === undefined ? [] : [{ ...region, from }];
}

/** Gives its next step to a worker, if it has one for a worker. `rest` is the remainder of the region. */
function cutChain(procedure: Procedure, chain: Chain, cost: number, rest: readonly Region[]): Cut {
  const planned = procedure.next(chain.state, stepsInHand(chain), cost);
  if (!planned || planned.isOwn) return { taken: [], rest, chain };
  const given = { ...chain, inHand: [...chain.inHand, { step: planned.step, cost: planned.cost }] };
  const p = BigInt(chain.p);
  const hasAnother = procedure.next(given.state, stepsInHand(given), cost) !== undefined;
  return {
    taken: [{ from: p, to: p, cost: planned.cost, step: planned.step }],
    rest: hasAnother ? [regionOfChain(p), ...rest] : rest,
    chain: given,
  };
}

const joined = (all: readonly Findings[]): Findings | undefined =>
  all.length === 0
    ? undefined
    : {
        rows: all.flatMap(({ rows }) => rows),
        factors: all.flatMap(({ factors }) => factors),
        tests: all.flatMap(({ tests = [] }) => tests),
      };

function cutRange<Spec>(chaining: Chaining<Spec>, spec: Spec, region: Region, cost: number, history: History): Cut {
  const from = (p: bigint | undefined): Region[] => (p === undefined ? [] : [{ from: p, to: region.to }]);
  const exponents = exponentsOf(region, history.selection)[Symbol.iterator]();
  const next = (): bigint | undefined => exponents.next().value;
  const skipped: Findings[] = [];
  let p = next();
  for (let count = 0; p !== undefined && count < MOST_SKIPPED; count++, p = next()) {
    const begun = history.chain(p) ?? chaining.begin(spec, p, history);
    if (begun === "wait") return { taken: [], rest: from(p), findings: joined(skipped), mustWait: true };
    if ("state" in begun) {
      const chain = { inHand: [], ...begun, p: Number(p) };
      return { ...cutChain(chaining.procedure, chain, cost, from(next())), findings: joined(skipped) };
    }
    if (begun.findings) skipped.push(begun.findings);
  }
  return { taken: [], rest: from(p), findings: joined(skipped) };
}

/** They must ascend, so that none is tested twice. */
function verifyFactors(p: number, factors: readonly string[]): void {
  let last = 0n;
  for (const q of factors.map(BigInt)) {
    if (q <= last) throw new Error(`the factors of M${p} are out of order`);
    if (!isMersenneFactor(BigInt(p), q)) throw new FalseResult(`${q} is no prime factor of M${p}`);
    last = q;
  }
}

/** What a step computed is judged by its procedure, and in the end by a proof. Here only its shape and its factors are. */
async function verify({ steps }: StepsUnit, outcomes: StepsResult): Promise<Verified> {
  const answered = steps.map((step, index) => {
    const outcome = outcomes[index];
    if (!outcome || (outcome.type === "done" && outcome.residues.length !== outputCountOf(step)))
      throw new Error(`the result does not answer its step on M${step.p}`);
    return { step, outcome };
  });
  const pace = pacer();
  for (const { step, outcome } of answered) {
    if (outcome.type === "done" && outcome.factors) verifyFactors(step.p, outcome.factors);
    await pace();
  }
  return { rows: [], factors: [], work: 0n, steps: answered };
}

type ChainKind<Spec, State> = Pick<Labels<Spec>, "columns" | "summarize"> &
  Partial<Pick<Labels<Spec>, "cellsOf">> &
  Pick<Cutter<Spec>, "size"> &
  Partial<Pick<Cutter<Spec>, "sample" | "selectionOf">> &
  Chaining<Spec, State> & { rangeOf(spec: Spec): Range };

export function chainKind<Spec, State>(parts: ChainKind<Spec, State>): Kind<Spec, StepsUnit, StepsResult> {
  const { columns, summarize, cellsOf = plainCells, rangeOf, size } = parts;
  const none = (): undefined => undefined;
  const describe = (_spec: Spec, [first, ...others]: readonly Region[]): string =>
    `M${first?.from}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  return {
    labels: { columns, cellsOf, workUnit: "squarings", summarize, describe, depthsAsked: none },
    cutter: {
      regions: (spec, selection) => withoutEmptyFront(rangeOf(spec), selection),
      listOf: none,
      selectionOf: parts.selectionOf ?? none,
      size: (spec, region, selection) =>
        region.cost === undefined ? size(spec, region, selection) : { cost: region.cost, work: 0 },
      sample: parts.sample ?? none,
      rank: none,
      cut: (spec, region, cost, history) => cutRange(parts, spec, region, cost, history),
      stopsOf: () => [],
    },
    job: {
      name: STEPS_JOB,
      unitSchema: StepsUnit,
      resultSchema: StepsResult,
      regionsPerUnit: MAX_STEPS_A_UNIT,
      unit: (_spec, regions) => ({ steps: regions.flatMap(({ step }) => step ?? []) }),
    },
    validator: {
      needsOf: () => ({ exponents: [], isHeavy: false }),
      verify,
      factorsDue: () => [],
      claims: () => [],
      isTrue: () => false,
    },
    checker: unchecked("nothing"),
    chaining: parts,
  };
}
