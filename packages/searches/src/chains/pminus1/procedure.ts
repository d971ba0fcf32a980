/**
 * P-1 as a chain: stage 1, stage 2, and a gcd of both. Only the last gcd concludes it, so bounds reach the ledger only
 * once every step under them has passed its checks.
 */
import { isWithinBounds } from "@mfleet/math";
import type { StepOf } from "@mfleet/protocol";
import type { Row } from "../../findings.ts";
import type { Advance, Finished, Procedure } from "../procedure.ts";
import { costLeft, isStage1Done, mostResiduesOf, nextStep, stageOf } from "./plan.ts";
import { boundsOf, gapsOf, mergeSpans, type Pminus1State, type Power, type Product, type Span } from "./state.ts";

const MOST_RESTARTS = 3;

function workersOf(parts: readonly (Power | Product | undefined)[], worker: number | undefined): number[] {
  const before = parts.flatMap((part) => part?.workers ?? []);
  return [...new Set(worker === undefined ? before : [...before, worker])].sort((a, b) => a - b);
}

/** Stage 2 rests on stage 1, so it falls with it. */
const fromTheStart = (state: Pminus1State): Pminus1State => ({ ...state, power: undefined, products: [] });

function dropping(state: Pminus1State, isBad: (part: Power | Product) => boolean): Pminus1State {
  if (state.power && isBad(state.power)) return fromTheStart(state);
  return state.products.some(isBad) ? { ...state, products: state.products.filter((each) => !isBad(each)) } : state;
}

function withPower(
  state: Pminus1State,
  step: StepOf<"stage1" | "extend">,
  { outcome, worker }: Finished,
): Pminus1State {
  const { power } = state;
  const [residue] = outcome.residues;
  const [before, after] =
    step.op === "stage1"
      ? [
          { b1: step.b1, bitsLeft: step.high },
          { b1: step.b1, bitsLeft: step.low },
        ]
      : [
          { b1: step.from, bitsLeft: 0 },
          { b1: step.to, bitsLeft: 0 },
        ];
  const follows =
    step.start === power?.residue && (!power || (power.b1 === before.b1 && power.bitsLeft === before.bitsLeft));
  return follows && residue ? { ...state, power: { residue, ...after, workers: workersOf([power], worker) } } : state;
}

function withProduct(state: Pminus1State, step: StepOf<"stage2">, { outcome, worker }: Finished): Pminus1State {
  const { start, from, to, onto } = step;
  const [residue] = outcome.residues;
  const joined = state.products.filter((product) => onto.includes(product.residue));
  const follows =
    isStage1Done(state) &&
    state.power.residue === start &&
    onto.every((id) => joined.some((product) => product.residue === id));
  if (!follows || !residue) return state;
  const spans = mergeSpans([[from, to], ...joined.flatMap((product): readonly Span[] => product.spans)]);
  const others = state.products.filter((product) => !joined.includes(product));
  return { ...state, products: [...others, { residue, spans, workers: workersOf(joined, worker) }] };
}

/** Why a gcd shows that the run has gone wrong, if it does. */
function faultOf({ p, known }: Pminus1State, { b1, b2 }: StepOf<"gcd">, { outcome }: Finished): string | undefined {
  const { factors, composite, refusal } = outcome;
  if (refusal !== undefined || !factors) return "ended in a residue that no sound run gives";
  if (composite) return `gave ${composite} as a divisor that it could not split into primes`;
  const missed = known.find((q) => !factors.includes(q) && isWithinBounds(BigInt(p), BigInt(q), b1, b2));
  return missed && `missed the known factor ${missed}`;
}

/** Nothing says which step was wrong, so all are done again, and by others if there are any. */
function restart(state: Pminus1State, workers: readonly number[], fault: string): Advance<Pminus1State> {
  const restarts = (state.restarts + 1) % MOST_RESTARTS;
  const suspects = [...state.suspects.filter((worker) => !workers.includes(worker)), ...workers];
  const reason = `ran P-1 on M${state.p}, and ${fault}`;
  return {
    state: { ...fromTheStart(state), restarts, suspects, faults: state.faults + 1 },
    blames: [{ workers, reason }],
    ...(restarts === 0 && { failure: `P-1 on M${state.p} went wrong ${MOST_RESTARTS} times, and last ${fault}` }),
  };
}

function afterGcd(state: Pminus1State, step: StepOf<"gcd">, finished: Finished): Advance<Pminus1State> {
  const { products, known, length, faults } = state;
  const { b1, b2 } = step;
  const { factors = [] } = finished.outcome;
  const follows =
    isStage1Done(state) &&
    state.power.residue === step.start &&
    `${products.map(({ residue }) => residue)}` === `${step.products}` &&
    (b2 === b1 || gapsOf(state).length === 0);
  if (!follows) return { state };
  const workers = workersOf([state.power, ...products], finished.worker);
  const fault = faultOf(state, step, finished);
  if (fault) return restart(state, workers, fault);
  if (b2 < boundsOf(state).b2 && factors.every((q) => known.includes(q)))
    return { state: { ...state, looksEarly: false } };
  const conclusion = { type: "pminus1", b1, b2, factors, length, faults, workers } as const;
  return { state: undefined, concluded: { conclusion, residues: [state.power.residue] } };
}

function accept(before: Pminus1State, finished: Finished): Advance<Pminus1State> {
  const { step, outcome } = finished;
  const state = { ...before, faults: before.faults + outcome.faults, length: Math.max(before.length, outcome.length) };
  if (step.op === "stage1" || step.op === "extend") return { state: withPower(state, step, finished) };
  if (step.op === "stage2") return { state: withProduct(state, step, finished) };
  if (step.op !== "gcd") throw new Error(`P-1 has no step named ${step.op}`);
  // A verified factor stands, whatever becomes of the run.
  const rows = (outcome.factors ?? []).map((q): Row => [BigInt(step.p), BigInt(q)]);
  return { ...afterGcd(state, step, finished), findings: { rows, factors: rows } };
}

export const pminus1Procedure: Procedure<Pminus1State> = {
  next: nextStep,
  accept,
  lose: (state, lost) => ({ state: dropping(state, ({ residue }) => residue === lost) }),
  distrust: (state, worker) => dropping(state, ({ workers }) => workers.includes(worker)),
  residuesOf: ({ power, products }) => [...(power ? [power] : []), ...products].map(({ residue }) => residue),
  mostResiduesOf,
  costLeft,
  stageOf,
};
