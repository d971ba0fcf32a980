import { type Engine, factorize as factorizeOn, findOrders, powersOfTwo, testPrimality } from "@mfleet/engine";
import { checkOdd, checkOperand, checkPositive, InputError } from "@mfleet/math";
import { onDevice } from "./device.ts";
import { CALL_OPTIONS, checkOptions, DEVICE_OPTIONS, integerOf } from "./input.ts";
import type { CallOptions, DeviceOptions, EffortOptions, Factorization, Integer } from "./types.ts";

type Options = DeviceOptions & CallOptions;

/** Numbers for each thread between two reports. A card needs the longer batch whatever it computes. */
const BATCH_LENGTH = 1 << 14;
const SLOW_BATCH_LENGTH = 1 << 10;

interface Operation<Answer> {
  /** Beside those that all take. */
  readonly options?: readonly string[];
  readonly isSlow?: boolean;
  check(n: bigint): bigint;
  answer(engine: Engine, numbers: bigint[]): Promise<Answer[]>;
}

async function answerEach<Answer>(
  list: readonly Integer[],
  options: Options,
  operation: Operation<Answer>,
): Promise<Answer[]> {
  checkOptions(options, [...(operation.options ?? []), ...DEVICE_OPTIONS, ...CALL_OPTIONS]);
  if (!Array.isArray(list)) throw new InputError("give an array of numbers, even for one");
  const numbers = Array.from(list, (n) => operation.check(integerOf(n)));
  return onDevice(options, async (engine) => {
    const length = engine.threads * (operation.isSlow && !engine.info.isGpu ? SLOW_BATCH_LENGTH : BATCH_LENGTH);
    const answers: Answer[] = [];
    do {
      const batch = numbers.slice(answers.length, answers.length + length);
      for (const answer of await operation.answer(engine, batch)) answers.push(answer);
      options.onProgress?.({ share: numbers.length > 0 ? answers.length / numbers.length : 1 });
    } while (answers.length < numbers.length);
    return answers;
  });
}

export const isPrime = (list: readonly Integer[], options: Options = {}): Promise<boolean[]> =>
  answerEach(list, options, {
    check: checkOperand,
    answer: (engine, numbers) => testPrimality(engine, numbers, options.signal),
  });

export function pow2mod(list: readonly Integer[], options: Options & { readonly modulus: Integer }): Promise<bigint[]> {
  if (options?.modulus === undefined) throw new InputError("give the option modulus");
  const modulus = checkPositive(integerOf(options.modulus));
  return answerEach(list, options, {
    options: ["modulus"],
    check: checkOperand,
    answer(engine, exponents) {
      const powers = exponents.map((exponent) => ({ exponent, modulus }));
      return powersOfTwo(engine, powers, options.signal);
    },
  });
}

export const order = (
  list: readonly Integer[],
  options: Options & EffortOptions = {},
): Promise<(bigint | undefined)[]> =>
  answerEach(list, options, {
    options: ["effort"],
    isSlow: true,
    check: checkOdd,
    answer: (engine, numbers) => findOrders(engine, numbers, options, options.signal),
  });

export const factorize = (list: readonly Integer[], options: Options & EffortOptions = {}): Promise<Factorization[]> =>
  answerEach(list, options, {
    options: ["effort"],
    isSlow: true,
    check: checkPositive,
    async answer(engine, numbers) {
      const factored = await factorizeOn(engine, numbers, options, options.signal);
      return factored.map(({ factors, cofactor }) => ({ factors, cofactor }));
    },
  });
