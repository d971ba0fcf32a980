/** The kinds whose search is a chain for each prime exponent of a range. They all have the job of steps. */

import { isMersenneFactor, isPrime, type Range } from "@mfleet/math";
import { MAX_STEPS_A_UNIT, outputCountOf, STEPS_JOB, StepsResult, StepsUnit } from "@mfleet/protocol";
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
  type Size,
  type Verified,
} from "../kind.ts";
import { pacer } from "../pacer.ts";
import { lengthOf } from "../ranges.ts";
import { squaringCost } from "./costs.ts";
import { type Chain, type Procedure, stepsInHand } from "./procedure.ts";

/** A chain that is under way goes before any that is not begun. */
export const CHAIN_POSITION = -2;

/** While a chain has a step for a worker, it has this pending. Its cost is counted with the chain itself. */
export const regionOfChain = (p: bigint): Region => ({ from: p, to: p, position: CHAIN_POSITION, cost: 0 });

/** One cut passes over this many exponents that need no chain, at most. */
const MOST_SKIPPED = 64;
const SAMPLES = 16;

/** Work counts squarings and products alike. */
export const squaringsIn = (cost: number, p: number): number => cost / squaringCost(p);

/** About the sum of an amount over the primes of a range. */
export function sumOverPrimes(exponents: Range, amountOf: (p: number) => number): number {
  const width = Number(lengthOf(exponents)) / SAMPLES;
  const samples =
    exponents.from === exponents.to
      ? [{ p: Number(exponents.from), count: 1 }]
      : Array.from({ length: SAMPLES }, (_, index) => {
          const p = Math.round(Number(exponents.from) + (index + 0.5) * width);
          return { p, count: width / Math.log(p) };
        });
  return samples.reduce((total, { p, count }) => total + count * amountOf(p), 0);
}

/** The size of a range whose prime exponents each cost so much. */
export const sizeOfChains = (exponents: Range, costOf: (p: number) => number): Size => ({
  cost: sumOverPrimes(exponents, costOf),
  work: sumOverPrimes(exponents, (p) => squaringsIn(costOf(p), p)),
});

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
  const from = (p: bigint): Region[] => (p <= region.to ? [{ from: p, to: region.to }] : []);
  const skipped: Findings[] = [];
  let p = region.from;
  for (let count = 0; p <= region.to && count < MOST_SKIPPED; p++) {
    if (!isPrime(p)) continue;
    count++;
    const begun = history.chain(p) ?? chaining.begin(spec, p, history);
    if (begun === "wait") return { taken: [], rest: from(p), findings: joined(skipped), mustWait: true };
    if ("state" in begun) {
      const chain = { inHand: [], ...begun, p: Number(p) };
      return { ...cutChain(chaining.procedure, chain, cost, from(p + 1n)), findings: joined(skipped) };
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
  Partial<Pick<Cutter<Spec>, "sample">> &
  Chaining<Spec, State> & { rangeOf(spec: Spec): Range };

export function chainKind<Spec, State>(parts: ChainKind<Spec, State>): Kind<Spec, StepsUnit, StepsResult> {
  const { columns, summarize, cellsOf = plainCells, rangeOf, size } = parts;
  const none = (): undefined => undefined;
  const describe = (_spec: Spec, [first, ...others]: readonly Region[]): string =>
    `M${first?.from}${others.length > 0 ? ` and ${others.length} more` : ""}`;
  return {
    labels: { columns, cellsOf, workUnit: "squarings", summarize, describe, depthsAsked: none },
    cutter: {
      regions: (spec) => [rangeOf(spec)],
      listOf: none,
      selectionOf: none,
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
    checker: {
      unproven: "nothing",
      checks: () => [],
      planAudit: () => ({ pieces: [], cost: 0, missing: 0 }),
      auditUnit() {
        throw new Error("no audit is planned for steps");
      },
    },
    chaining: parts,
  };
}
