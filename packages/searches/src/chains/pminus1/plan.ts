/** Which step of P-1 comes next, and what is left. Stage 1 is one piece after another, and stage 2 many at once. */
import { inputsOf, type Step } from "@mfleet/protocol";
import { squaringCost, stepOverhead } from "../costs.ts";
import type { Planned, Stage } from "../procedure.ts";
import { BITS_A_B1, gcdCost, PRODUCTS_A_BIT, SQUARINGS_A_PRIME, stage1Cost, stage2Cost } from "./model.ts";
import { boundsOf, gapsOf, type Pminus1State, type Power, type Span } from "./state.ts";

/** A worker holds a step's whole exponent, of 1.44 bits for each unit of B1. So a larger B1 is reached by `extend`. */
const MOST_B1_A_STEP = 10_000_000;
/** Li's check wants whole blocks, of up to so many bits. */
const BLOCK_BITS = 128;
/** Its check then adds 5%. */
const LEAST_BITS_A_STEP = 4096;
/** Each step of stage 2 makes its own table. With fewer primes, they would cost over 0.85 products each. */
const LEAST_PRIMES_A_STEP = 16_384;
/** A worker keeps a byte for each number. */
const MOST_SPAN_A_STEP = 2 ** 25;
/** Each leaves a product, which the next steps take over. So there are never more than twice as many of those. */
const MOST_STEPS_AT_ONCE = 32;

const wholeBlocks = (bits: number): number => BLOCK_BITS * Math.ceil(bits / BLOCK_BITS);
/** So much of what is left, unless the rest would be too little for a step. */
const portion = (wanted: number, least: number, left: number): number =>
  Math.max(wanted, least) + least > left ? left : Math.max(wanted, least);

const bitsCost = (p: number, bits: number): number => stepOverhead(p) + bits * PRODUCTS_A_BIT.fresh * squaringCost(p);

export const isStage1Done = (state: Pminus1State): state is Pminus1State & { power: Power } =>
  state.power?.bitsLeft === 0 && state.power.b1 >= state.b1;

function stage1Step({ p, b1: wanted, power }: Pminus1State, cost: number): Planned {
  if (power?.bitsLeft === 0) {
    const b1AProduct = 1 / (BITS_A_B1 * PRODUCTS_A_BIT.extended);
    const affordable = Math.min(MOST_B1_A_STEP, Math.ceil((b1AProduct * cost) / squaringCost(p)));
    const to = power.b1 + portion(affordable, LEAST_BITS_A_STEP, wanted - power.b1);
    return { step: { op: "extend", p, start: power.residue, from: power.b1, to }, cost: stage1Cost(p, to, power.b1) };
  }
  const b1 = power?.b1 ?? Math.min(wanted, MOST_B1_A_STEP);
  // The exponent's length is only estimated, and the first piece takes whatever lies above its `low`.
  const left = power?.bitsLeft ?? wholeBlocks(BITS_A_B1 * b1);
  const bits = portion(wholeBlocks(cost / squaringCost(p)), LEAST_BITS_A_STEP, left);
  const from = power && { start: power.residue, high: left };
  return { step: { op: "stage1", p, b1, ...from, low: left - bits }, cost: bitsCost(p, bits) };
}

function stage2Step(
  state: Pminus1State & { power: Power },
  inHand: readonly Step[],
  cost: number,
): Planned | undefined {
  const { p, power, products } = state;
  const [gap] = gapsOf(
    state,
    inHand.flatMap((step): Span[] => (step.op === "stage2" ? [[step.from, step.to]] : [])),
  );
  if (!gap || inHand.length >= MOST_STEPS_AT_ONCE) return undefined;
  const [from, end] = gap;
  const spanOf = (primes: number): number => Math.ceil(primes * Math.log(from + 10 * primes));
  const affordable = Math.min(MOST_SPAN_A_STEP, spanOf(cost / (SQUARINGS_A_PRIME * squaringCost(p))));
  const to = from + portion(affordable, spanOf(LEAST_PRIMES_A_STEP), end - from);
  const inUse = new Set(inHand.flatMap(inputsOf));
  const onto = [...new Set(products.map(({ residue }) => residue))].filter((residue) => !inUse.has(residue));
  return { step: { op: "stage2", p, start: power.residue, from, to, onto }, cost: stage2Cost(p, from, to) };
}

function unshunnedStep(state: Pminus1State, inHand: readonly Step[], cost: number): Planned | undefined {
  if (!isStage1Done(state)) return inHand.length > 0 ? undefined : stage1Step(state, cost);
  if (!state.looksEarly && gapsOf(state).length > 0) return stage2Step(state, inHand, cost);
  if (inHand.length > 0) return undefined;
  const { p, power, products, looksEarly } = state;
  const { b1, b2 } = boundsOf(state);
  const residues = products.map(({ residue }) => residue);
  return {
    step: { op: "gcd", p, start: power.residue, products: residues, b1, b2: looksEarly ? b1 : b2 },
    cost: gcdCost(p),
  };
}

export function nextStep(state: Pminus1State, inHand: readonly Step[], cost: number): Planned | undefined {
  const planned = unshunnedStep(state, inHand, cost);
  return planned && { ...planned, avoid: state.suspects };
}

function stage1Left({ p, b1, power }: Pminus1State): number {
  const reached = power?.b1 ?? Math.min(b1, MOST_B1_A_STEP);
  const bits = power?.bitsLeft ?? wholeBlocks(BITS_A_B1 * reached);
  return (bits && bitsCost(p, bits)) + stage1Cost(p, b1, reached);
}

const stage2Left = (state: Pminus1State): number =>
  gapsOf(state).reduce((sum, [from, to]) => sum + stage2Cost(state.p, from, to), 0);

export const costLeft = (state: Pminus1State): number =>
  stage1Left(state) + stage2Left(state) + (state.looksEarly ? 2 : 1) * gcdCost(state.p);

export function stageOf(state: Pminus1State): Stage {
  const shareOf = (left: (state: Pminus1State) => number, begun: Pminus1State): number =>
    Math.max(0, 1 - left(state) / left(begun));
  if (!isStage1Done(state)) return { name: "P-1 stage 1", share: shareOf(stage1Left, { ...state, power: undefined }) };
  if (state.looksEarly || gapsOf(state).length === 0) return { name: "P-1 gcd", share: 0 };
  return { name: "P-1 stage 2", share: shareOf(stage2Left, { ...state, products: [] }) };
}

/** The power, the one that replaces it, and the products. */
export function mostResiduesOf(state: Pminus1State): number {
  const left = gapsOf(state).reduce((sum, [from, to]) => sum + Math.ceil((to - from) / (10 * LEAST_PRIMES_A_STEP)), 0);
  return 2 + Math.min(2 * MOST_STEPS_AT_ONCE, state.products.length + left);
}

/** The cost below which a step of P-1 is not cut, however slow its worker; and 0 for any other step. No card speeds a gcd. */
export function leastCostOf({ op, p }: Step): number {
  if (op === "stage1" || op === "extend") return bitsCost(p, 2 * LEAST_BITS_A_STEP);
  if (op === "stage2") return 2 * LEAST_PRIMES_A_STEP * squaringCost(p);
  return op === "gcd" ? gcdCost(p) : 0;
}
