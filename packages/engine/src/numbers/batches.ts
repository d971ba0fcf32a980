/** Functions of whole lists of numbers below 2^128. Each checks its input, and answers in the order given. */
import {
  checkOdd,
  checkOperand,
  checkPositive,
  DEFAULT_EFFORT,
  DEFAULT_TRIAL_BOUND,
  InputError,
  MAX_EFFORT,
  MAX_TRIAL_BOUND,
} from "@mfleet/math";
import type { Engine } from "../threads/engine.ts";
import { inOrder, joined } from "./in-order.ts";
import type { Factorization } from "./operations/factoring.ts";
import type { Order } from "./operations/orders.ts";
import type { Power } from "./operations/powers.ts";

/** These keep a dispatch to tens of milliseconds on a card. A walk takes thousands of steps a dispatch. */
const MAX_CHUNK = 1 << 16;
const MAX_WALKING_CHUNK = 1 << 13;
/** Fewer are not worth another thread. */
const LEAST_CHUNK = 1 << 8;

function inChunks<List extends { length: number; slice(start: number, end: number): List }, Output>(
  engine: Engine,
  list: List,
  maxLength: number,
  run: (chunk: List) => Promise<Output>,
): AsyncGenerator<Output> {
  const length = Math.min(maxLength, Math.max(LEAST_CHUNK, Math.ceil(list.length / engine.threads)));
  const starts = Array.from({ length: Math.ceil(list.length / length) }, (_, index) => index * length);
  return inOrder(engine, starts, (start) => run(list.slice(start, start + length)));
}

function checkSetting(name: string, value: number, least: number, most: number): void {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new InputError(`${name} must be a whole number from ${least} to ${most}, not ${value}`);
  }
}

function packIfNarrow(numbers: readonly bigint[]): readonly bigint[] | BigUint64Array {
  const packed = new BigUint64Array(numbers.length);
  for (let index = 0; index < numbers.length; index++) {
    const n = numbers[index] ?? 0n;
    if (BigInt.asUintN(64, n) !== n) return numbers.map(checkOperand);
    packed[index] = n;
  }
  return packed;
}

/** Exact below 2^64, by Miller-Rabin. Above, Baillie-PSW: a probable-prime test with no known counterexample. */
export async function testPrimality(
  engine: Engine,
  numbers: readonly bigint[] | BigUint64Array,
  signal?: AbortSignal,
): Promise<boolean[]> {
  const list = numbers instanceof BigUint64Array ? numbers : packIfNarrow(numbers);
  const verdicts = new Array<boolean>(list.length);
  let count = 0;
  for await (const flags of inChunks(engine, list, MAX_CHUNK, (chunk) => engine.run("primality", chunk, signal))) {
    for (let index = 0; index < flags.length; index++) verdicts[count++] = flags[index] !== 0;
  }
  return verdicts;
}

/** 2^exponent mod modulus, for any modulus from 1 up. */
export async function powersOfTwo(engine: Engine, powers: readonly Power[], signal?: AbortSignal): Promise<bigint[]> {
  const checked = powers.map((power) => ({
    exponent: checkOperand(power.exponent),
    modulus: checkPositive(power.modulus),
  }));
  return joined(inChunks(engine, checked, MAX_CHUNK, (chunk) => engine.run("powers", chunk, signal)));
}

export interface EffortOptions {
  /** The steps of Pollard's rho that one composite may take. */
  readonly effort?: number | undefined;
}

/** Trial division by the primes up to `bound`, then Pollard-Brent rho on what is left. */
export async function factorize(
  engine: Engine,
  numbers: readonly bigint[],
  {
    bound = DEFAULT_TRIAL_BOUND,
    effort = DEFAULT_EFFORT,
  }: EffortOptions & { readonly bound?: number | undefined } = {},
  signal?: AbortSignal,
): Promise<Factorization[]> {
  checkSetting("bound", bound, 2, MAX_TRIAL_BOUND);
  checkSetting("effort", effort, 0, MAX_EFFORT);
  const run = (chunk: bigint[]): Promise<Factorization[]> =>
    engine.run("factorizations", { numbers: chunk, bound, effort }, signal);
  return joined(inChunks(engine, numbers.map(checkPositive), MAX_WALKING_CHUNK, run));
}

/** The order of 2 modulo each odd n, or `undefined` where the effort does not settle it. */
export async function findOrders(
  engine: Engine,
  numbers: readonly bigint[],
  { effort = DEFAULT_EFFORT }: EffortOptions = {},
  signal?: AbortSignal,
): Promise<Order[]> {
  checkSetting("effort", effort, 0, MAX_EFFORT);
  const run = (chunk: bigint[]): Promise<Order[]> => engine.run("orders", { numbers: chunk, effort }, signal);
  return joined(inChunks(engine, numbers.map(checkOdd), MAX_WALKING_CHUNK, run));
}
