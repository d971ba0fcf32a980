/** Takes questions to a power kernel and back. Each routine takes a count of questions, and most give a new one. */
import { type Code, type Routine, type Target, toValue, unsigned, upTo, type Value } from "@mfleet/codegen";
import { buildRoutine } from "../../cpu/memory.ts";
import type { Entry } from "./arrays.ts";
import { POSITIVE, RANGE_GROUP, type RangeMemory } from "./memory.ts";

export function questionRoutines(target: Target, memory: RangeMemory): Routine[] {
  const { questions, primes, orders, batch, wide } = memory;
  const parameters = { count: questions.lengths };
  const fieldAt = (code: Code, field: number, count: Value, index: Value): Value => code.multiply(count, field, index);

  /** Writes the batch, and leaves in `wide` a number as long as its longest modulus. Gives the bits of the longest exponent. */
  const posing = (name: string, exponentOf: (code: Code, question: Entry) => Value): Routine =>
    buildRoutine(target, { name, vectors: 2, parameters }, (code, { count }) => {
      const [moduli, exponents] = [code.variable(0, unsigned(64)), code.variable(0, unsigned(64))];
      code.count(0, count, 1, (index) => {
        const question = questions.load(code, index);
        const write = (field: number, n: Value, all: Value): void => {
          batch.store(code, fieldAt(code, field, count, index), code.lowBits(n, 32));
          batch.store(code, fieldAt(code, field + 1, count, index), code.shiftRight(n, 32));
          code.assign(all, code.or(all, n));
        };
        write(0, primes.load(code, question.place), moduli);
        write(2, exponentOf(code, question), exponents);
      });
      wide.store(code, 0, moduli);
      return code.count(0, 64, 1, (bit) => code.breakWhen(code.equal(code.shiftRight(exponents, bit), 0)));
    });

  const keeping = (name: string, isKept: (code: Code, question: Entry, index: Value, count: Value) => Value): Routine =>
    buildRoutine(target, { name, vectors: 2, parameters }, (code, { count }) => {
      const kept = code.variable(0, questions.lengths);
      code.count(0, count, 1, (index) => {
        const question = questions.load(code, index);
        questions.append(code, kept, question, isKept(code, question, index, count));
      });
      return kept;
    });

  // 2 is a square just for p = 1 or 7 (mod 8). That answers the first question about 2, and only p = 1 has a second.
  const startHeader = {
    name: "start_orders",
    vectors: 2,
    parameters: { ...parameters, primeCount: upTo(RANGE_GROUP) },
  };
  const startOrders = buildRoutine(target, startHeader, (code, { count, primeCount }) => {
    const asked = code.variable(count, questions.lengths);
    code.count(0, primeCount, 1, (place) => {
      const prime = primes.load(code, place);
      const isSquare = code.equal(code.and(code.add(prime, 1), 4), 0);
      orders.store(code, place, code.select(isSquare, code.shiftRight(prime, 1), code.subtract(prime, 1)));
      questions.append(code, asked, { place, value: toValue(2) }, code.equal(code.lowBits(prime, 3), 1));
    });
    return asked;
  });

  return [
    startOrders,
    // Is the order smaller by this factor?
    posing("pose_quotients", (code, { place, value }) => code.divide(orders.load(code, place), value)),
    // Does the order divide this factor?
    posing("pose_factors", (_, { value }) => value),
    keeping("keep_ones", (code, _, index, count) => {
      const [low, high] = [2, 3].map((field) => batch.load(code, fieldAt(code, field, count, index))) as [Value, Value];
      return code.equal(code.or(code.xor(low, 1), high), 0);
    }),
    // The answers about different factors do not depend on each other. A factor that is still there is asked about again.
    keeping("divide_orders", (code, { place, value }) => {
      const order = code.assume(code.divide(orders.load(code, place), value), POSITIVE);
      orders.store(code, place, order);
      return code.equal(code.remainder(order, value), 0);
    }),
    keeping("keep_from_wide", (code, { value }) => code.not(code.lessThan(value, wide.load(code, 0)))),
  ];
}
