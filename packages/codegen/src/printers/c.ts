/** The C target, for GCC and Clang: scalars are uint64_t, and lanes are vectors of them. */
import { assert } from "@mfleet/math";
import { unsigned } from "../bounds.ts";
import { at, isConstant, type Operation, type Routine, type Statement, type Value } from "../program.ts";
import { type Expressions, INFIX } from "./infix.ts";
import type { InstructionSet } from "./instruction-sets.ts";

const SCALAR: Expressions = {
  ...INFIX,
  addLowHalf: (a, b, c) => `(${a} * ${b} & LIMB_MASK) + ${c}`,
  addHighHalf: (a, b, c) => `(uint64_t)((unsigned __int128)${a} * ${b} >> LIMB_BITS) + ${c}`,
  placeBit: (a, b) => `${a} << (${b} & 63)`,
  shiftRightSigned: (a, b) => `(int64_t)${a} >> ${b}`,
  select: (condition, a, b) => `${condition} ? ${a} : ${b}`,
  countOnes: (a) => `__builtin_popcountll(${a})`,
};

const VECTOR: Expressions = {
  ...INFIX,
  multiplyAdd: (a, b, c) => `multiply(${a}, ${b}) + ${c}`,
  addLowHalf: (a, b, c) => `add_low_half(${a}, ${b}, ${c})`,
  floatAdd: (a, b) => `(lanes)((doubles)${a} + (doubles)${b})`,
  floatSubtract: (a, b) => `(lanes)((doubles)${a} - (doubles)${b})`,
  floatMultiplyAdd: (a, b, c) => `(lanes)fused((doubles)${a}, (doubles)${b}, (doubles)${c})`,
  floatMultiplySubtract: (a, b, c) => `(lanes)fused((doubles)${a}, (doubles)${b}, -(doubles)${c})`,
  floatSubtractProduct: (a, b, c) => `(lanes)fused_negated((doubles)${a}, (doubles)${b}, (doubles)${c})`,
  floatMultiply: (a, b) => `(lanes)((doubles)${a} * (doubles)${b})`,
  floatMaximum: (a, b) => `(lanes)greater((doubles)${a}, (doubles)${b})`,
  floatDivide: (a, b) => `(lanes)((doubles)${a} / (doubles)${b})`,
  addHighHalf: (a, b, c) => `add_high_half(${a}, ${b}, ${c})`,
  shiftRightSigned: (a, b) => `(lanes)((signed_lanes)${a} >> (signed_lanes)${b})`,
  lessThan: (a, b) => `(lanes)((signed_lanes)${a} < (signed_lanes)${b})`,
  equal: (a, b) => `(lanes)(${a} == ${b})`,
  select: (condition, a, b) => `(${a} & ${condition}) | (${b} & ~${condition})`,
};

/** The routines read the same memory at several widths and at any address. */
const STORED_BITS = [8, 32, 64];

const scalarOf = (value: Value): string => (isConstant(value) ? `${BigInt.asUintN(64, value.min)}ull` : value.name);

const vectorOf = (value: Value, vector: number): string =>
  value.shape === "scalar" || isConstant(value) ? `splat(${scalarOf(value)})` : `${value.name}_${vector}`;

function laneTypes(vectorLanes: number): string {
  const stored = STORED_BITS.map(
    (bits) =>
      `typedef uint${bits}_t stored_lanes${bits} __attribute__((vector_size(${(vectorLanes * bits) / 8}), may_alias, aligned(1)));`,
  );
  return `typedef uint64_t lanes __attribute__((vector_size(${8 * vectorLanes})));
typedef double doubles __attribute__((vector_size(${8 * vectorLanes})));
typedef int64_t signed_lanes __attribute__((vector_size(${8 * vectorLanes})));
${stored.join("\n")}`;
}

function emitRoutine({ name, vectors, vectorLanes, parameters, body, result }: Routine, limbMask: bigint): string {
  const eachVector = (render: (vector: number) => string): string[] =>
    Array.from({ length: vectors }, (_, v) => render(v));

  /** Scalar masks that are also held as truth values. GCC would otherwise build the mask before each branch. */
  const conditions = new Set<string>();
  const conditionOf = (mask: Value): string =>
    conditions.has(mask.name) && !isConstant(mask) ? `${mask.name}_holds` : scalarOf(mask);
  /** Values that no `assign` changes, and those from which a mask took the low limb. */
  const [fixed, unmasked] = [new Set<string>(), new Map<string, Value>()];

  function comparison(operation: Operation, [a, b]: readonly Value[]): string | undefined {
    assert(a);
    if (operation === "anyLane") return `any(${eachVector((v) => vectorOf(a, v)).join(" | ")})`;
    if (!b) return undefined;
    if (operation === "lessThan") return `${scalarOf(a)} < ${scalarOf(b)}`;
    if (operation === "equal") return `${scalarOf(a)} == ${scalarOf(b)}`;
    return operation === "xor" && conditions.has(a.name) && isConstant(b) && b.min === -1n
      ? `!${conditionOf(a)}`
      : undefined;
  }

  function computeScalar({ name }: Value, operation: Operation, operands: readonly Value[]): string {
    const condition = comparison(operation, operands);
    if (condition) {
      conditions.add(name);
      return `_Bool ${name}_holds = ${condition}; uint64_t ${name} = -(uint64_t)${name}_holds;`;
    }
    const render = SCALAR[operation];
    assert(render, `C has no ${operation} for scalars`);
    const texts = operands.map((each, index) => (operation === "select" && index === 0 ? conditionOf : scalarOf)(each));
    return `uint64_t ${name} = ${render(...texts)};`;
  }

  function computeLanes({ name }: Value, operation: Operation, operands: readonly Value[]): string {
    const render = VECTOR[operation];
    assert(render, `C has no ${operation} for lanes`);
    const [a, b] = operands;
    if (operation !== "copy") fixed.add(name);
    if (operation === "and" && a && b && fixed.has(a.name) && isConstant(b) && b.min === limbMask)
      unmasked.set(name, a);
    // A split multiplier reads only the low limb of a factor, which the compiler does not know.
    const isSplit = operation === "addLowHalf" || operation === "addHighHalf";
    const sources = operands.map((each, index) => (isSplit && index < 2 && unmasked.get(each.name)) || each);
    return eachVector((v) => `lanes ${name}_${v} = ${render(...sources.map((each) => vectorOf(each, v)))};`).join(" ");
  }

  function emit(statement: Statement): string {
    switch (statement.kind) {
      case "compute": {
        const compute = statement.result.shape === "scalar" ? computeScalar : computeLanes;
        return compute(statement.result, statement.operation, statement.operands);
      }
      case "assign": {
        const { variable, value } = statement;
        if (variable.shape === "scalar") return `${variable.name} = ${scalarOf(value)};`;
        return eachVector((v) => `${variable.name}_${v} = ${vectorOf(value, v)};`).join(" ");
      }
      case "load": {
        const { result: loaded, address, bits } = statement;
        fixed.add(loaded.name);
        const pointer = `(memory + ${scalarOf(address)})`;
        if (loaded.shape === "scalar") return `uint64_t ${loaded.name} = *(stored${bits} *)${pointer};`;
        const vector = (v: number): string => {
          const stored = `((stored_lanes${bits} *)${pointer})[${v}]`;
          // GCC's own conversion of words takes a vector apart, in four instructions for one.
          return bits === 32 && !vectorLanes ? `widen_words(${stored})` : `__builtin_convertvector(${stored}, lanes)`;
        };
        return eachVector((v) => `lanes ${loaded.name}_${v} = ${vector(v)};`).join(" ");
      }
      case "store": {
        const { value, address, bits } = statement;
        const pointer = `(memory + ${scalarOf(address)})`;
        if (statement.shape === "scalar") return `*(stored${bits} *)${pointer} = ${scalarOf(value)};`;
        const type = `stored_lanes${bits}`;
        return eachVector(
          (v) => `((${type} *)${pointer})[${v}] = __builtin_convertvector(${vectorOf(value, v)}, ${type});`,
        ).join(" ");
      }
      case "shuffle": {
        const { result: picked, low, high, picks } = statement;
        return eachVector(
          (v) => `lanes ${picked.name}_${v} = shuffle(${vectorOf(low, v)}, ${vectorOf(high, v)}, ${picks.join(", ")});`,
        ).join(" ");
      }
      case "prefetch":
        return `__builtin_prefetch(memory + ${scalarOf(statement.address)}, 0, 2);`;
      case "call":
        return `uint64_t ${statement.result.name} = ${statement.routine}(${["memory", ...statement.operands.map(scalarOf)].join(", ")});`;
      case "loop":
        return `for (;;) {\n${statement.body.map(emit).join("\n")}\n}`;
      case "when":
        return `if (${conditionOf(statement.condition)}) {\n${statement.body.map(emit).join("\n")}\n}`;
      case "breakWhen":
        return `if (${conditionOf(statement.condition)}) break;`;
      default:
        throw new Error(`C has no ${statement.kind}`);
    }
  }

  return `ROUTINE uint32_t ${name}(uint8_t *memory${parameters.map((_, index) => `, uint32_t argument${index}`).join("")}) {
${vectorLanes ? laneTypes(vectorLanes) : ""}
${parameters.map((value, index) => `uint64_t ${value.name} = argument${index};`).join("\n")}
${body.map(emit).join("\n")}
return ${scalarOf(result)};
}`;
}

export function emitC({ vectorLanes, target, definitions }: InstructionSet, routines: readonly Routine[]): string {
  return `#include <stdint.h>
${STORED_BITS.map((bits) => `typedef uint${bits}_t stored${bits} __attribute__((may_alias, aligned(1)));`).join("\n")}
${laneTypes(vectorLanes)}
#define LIMB_BITS ${at(target.limbBits, 0)}
#define LIMB_MASK ((1ull << LIMB_BITS) - 1)
// Calls stay within this library, though another one in the process has routines of the same names.
#ifdef __ELF__
#define ROUTINE __attribute__((noinline, visibility("protected")))
#else
#define ROUTINE __attribute__((noinline))
#endif
#ifdef __clang__
#define shuffle __builtin_shufflevector
#else
#define shuffle(a, b, ...) __builtin_shuffle(a, b, (lanes){__VA_ARGS__})
#endif
#define splat(a) ((lanes){0} + (a))
${definitions}
${routines.map((routine) => emitRoutine(routine, unsigned(at(target.limbBits, 0)).max)).join("\n")}
`;
}
