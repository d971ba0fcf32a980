/** Runs single steps of a machine's ladders on chosen residues, such as the extreme ones that no search would meet. */
import { at, type Code, type Float, type Scaled, toValue, type Value } from "@mfleet/codegen";
import {
  barrettBounds,
  barrettConstants,
  buildRoutine,
  digitsOf,
  FloatBarrett,
  type Layout,
  layoutsOf,
  limbBounds,
  MemoryMap,
  Montgomery,
  nameOfLayout,
  residueBounds,
  ShortBarrett,
} from "@mfleet/kernels";
import { type Machine, routineOf } from "@mfleet/runtime";

/** x^2 * 2^doubling / R modulo q, as the kernel leaves it. */
export type Step = (layout: Layout, q: bigint, x: bigint, doubling: number) => bigint;

const MOST_LIMBS = 5;
const VECTORS = 2;

function emitStep(code: Code, layout: Layout, q: Value[], digits: Value[], doubling: number): readonly Value[] {
  if (!layout.floatDigits) {
    const x = residueBounds(layout).map((bounds, index) => code.assume(at(digits, index), bounds));
    return new Montgomery(code, layout, q).square(x, toValue(doubling));
  }
  const floatsOf = (bounds: readonly Scaled[]): Float[] =>
    bounds.map((each, index) => ({ ...each, bits: at(digits, index) }));
  if (layout.floatDigits === 1) {
    const field = new ShortBarrett(code, ShortBarrett.constantsOf(code, q));
    return field.square(floatsOf(ShortBarrett.residue()), doubling).map(({ bits }) => bits);
  }
  const field = new FloatBarrett(code, layout, barrettConstants(code, layout, q));
  return field.reduce(field.square(floatsOf(barrettBounds(layout).residue), doubling)).map(({ bits }) => bits);
}

/** Of the B at which a Barrett step splits its numbers. */
const splitBitsOf = (layout: Layout): number => at(barrettBounds(layout).residue, 0).scale;

/** The greatest residue that a Barrett step may give or get. */
export const barrettReach = (layout: Layout, q: bigint): bigint =>
  layout.floatDigits === 1 ? (5n * q) / 8n : q / 2n + (10n << BigInt(2 * splitBitsOf(layout)));

export async function compileSteps(machine: Machine): Promise<Step> {
  const layouts = layoutsOf(machine.target);
  const lanes = VECTORS * machine.vectorLanes;
  const map = new MemoryMap();
  const memory = map.array(2 * MOST_LIMBS * lanes, 64);
  const [qAt, xAt] = [
    (index: number): number => index * lanes,
    (index: number): number => (MOST_LIMBS + index) * lanes,
  ];
  const routines = layouts.flatMap((layout) =>
    [0, 1].map((doubling) =>
      buildRoutine(
        machine.target,
        { name: `step_${nameOfLayout(layout)}_${doubling}`, vectors: VECTORS, parameters: {} },
        (code) => {
          const q = limbBounds(layout, layout.bits).map((bounds, index) =>
            code.assume(memory.load(code, qAt(index), "lanes"), bounds),
          );
          const x = q.map((_, index) => memory.load(code, xAt(index), "lanes"));
          for (const [index, digit] of emitStep(code, layout, q, x, doubling).entries())
            memory.store(code, xAt(index), digit, "lanes");
          return 0;
        },
      ),
    ),
  );
  const module = await machine.compile(routines, { memoryBytes: map.bytes });
  const words = new BigUint64Array(module.memory.buffer, module.memory.byteOffset, memory.length);
  const doubles = new Float64Array(module.memory.buffer, module.memory.byteOffset, memory.length);

  return (layout, q, x, doubling) => {
    const { limbBits, limbCount, floatDigits } = layout;
    const run = routineOf(module, 2 * layouts.indexOf(layout) + doubling);
    for (const [index, limb] of digitsOf(q, limbBits, limbCount).entries()) words[qAt(index)] = BigInt(limb);
    if (!floatDigits) {
      const limbs = digitsOf(x, limbBits, limbCount);
      for (const [index, limb] of limbs.entries()) words[xAt(index)] = BigInt(limb);
      run();
      return limbs.reduce((sum, _, index) => sum + (at(words, xAt(index)) << BigInt(index * limbBits)), 0n);
    }
    const low = floatDigits === 1 ? 0n : BigInt.asIntN(splitBitsOf(layout), x);
    const parts = [x - low, low].slice(0, floatDigits);
    for (const [index, part] of parts.entries()) doubles[xAt(index)] = Number(part);
    run();
    return parts.reduce((sum, _, index) => sum + BigInt(at(doubles, xAt(index))), 0n);
  };
}
