/** The WASM SIMD target, as text: scalars are i64, and lanes are i64x2 vectors, an even number if they are multiplied. */
import { assert } from "@mfleet/math";
import { isWithin, unsigned } from "../bounds.ts";
import {
  at,
  type ElementBits,
  isConstant,
  type Operation,
  type Routine,
  type Statement,
  type Value,
} from "../program.ts";
import type { Target } from "../target.ts";

/** With 30-bit limbs a factor can still be doubled twice, and a column holds a whole 128-bit square. */
export const WASM_TARGET: Target = { wordBits: 64, multiplier: "word", limbBits: [30] };
export const WASM_VECTOR_LANES = 2;

type Render = (...operands: string[]) => string;

const instruction =
  (name: string): Render =>
  (...operands) =>
    `(${name} ${operands.join(" ")})`;
const toI32 = instruction("i32.wrap_i64");
const mask = (condition: string): string => `(i64.sub (i64.const 0) (i64.extend_i32_u ${condition}))`;

const SCALAR: Partial<Record<Operation, Render>> = {
  copy: (a) => a,
  add: instruction("i64.add"),
  subtract: instruction("i64.sub"),
  multiplyAdd: (a, b, c) => `(i64.add (i64.mul ${a} ${b}) ${c})`,
  and: instruction("i64.and"),
  or: instruction("i64.or"),
  xor: instruction("i64.xor"),
  shiftLeft: instruction("i64.shl"),
  placeBit: instruction("i64.shl"),
  shiftRight: instruction("i64.shr_u"),
  shiftRightSigned: instruction("i64.shr_s"),
  lessThan: (a, b) => mask(`(i64.lt_u ${a} ${b})`),
  equal: (a, b) => mask(`(i64.eq ${a} ${b})`),
  select: (condition, a, b) => `(select ${a} ${b} ${toI32(condition)})`,
  divide: instruction("i64.div_u"),
  remainder: instruction("i64.rem_u"),
  countOnes: instruction("i64.popcnt"),
};

const VECTOR: Partial<Record<Operation, Render>> = {
  copy: (a) => a,
  add: instruction("i64x2.add"),
  subtract: instruction("i64x2.sub"),
  and: instruction("v128.and"),
  or: instruction("v128.or"),
  xor: instruction("v128.xor"),
  lessThan: instruction("i64x2.lt_s"),
  equal: instruction("i64x2.eq"),
  floatAdd: instruction("f64x2.add"),
  floatSubtract: instruction("f64x2.sub"),
  floatMultiply: instruction("f64x2.mul"),
  floatMaximum: instruction("f64x2.pmax"),
  select: (condition, a, b) => `(v128.bitselect ${a} ${b} ${condition})`,
};

const VECTOR_SHIFTS: Partial<Record<Operation, string>> = {
  shiftLeft: "i64x2.shl",
  shiftRight: "i64x2.shr_u",
  shiftRightSigned: "i64x2.shr_s",
};

const LOW_WORDS = "i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27";

const scalarOf = (value: Value): string =>
  isConstant(value) ? `(i64.const ${BigInt.asIntN(64, value.min)})` : `(local.get $${value.name})`;

function vectorOf(value: Value, vector: number): string {
  const isUniform = value.shape === "scalar" || isConstant(value);
  return isUniform ? `(i64x2.splat ${scalarOf(value)})` : `(local.get $${value.name}_${vector})`;
}

const PACKED_ZERO = `(i32x4.splat ${toI32("(i64.const 0)")})`;

/** Operations whose low 32 bits follow from their operands' low 32 bits, on four such words at once. */
const PACKED: Partial<Record<Operation, Render>> = {
  add: instruction("i32x4.add"),
  and: instruction("v128.and"),
  xor: instruction("v128.xor"),
  multiplyAdd: (a, b, c) => (c === PACKED_ZERO ? `(i32x4.mul ${a} ${b})` : `(i32x4.add (i32x4.mul ${a} ${b}) ${c})`),
};

/**
 * i64x2.mul takes three multiplies on x64. The widening multiply takes one, and reads the low words of a pair of
 * vectors packed into one. A value that is likely to be only a factor is therefore also computed in that form, at
 * half the cost, and the engine drops whichever form goes unused.
 */
function isLikelyFactor(result: Value, operation: Operation): boolean {
  const isLowProduct = operation === "multiplyAdd" && result.max === unsigned(64).max;
  return result.shape === "lanes" && (isLowProduct || isWithin(result, unsigned(32)));
}

type PackedOf = (value: Value, pair: number) => string;

function vectorExpression(
  operation: Operation,
  operands: readonly Value[],
  vector: number,
  packedOf: PackedOf,
): string {
  const shift = VECTOR_SHIFTS[operation];
  if (shift) return `(${shift} ${vectorOf(at(operands, 0), vector)} ${toI32(scalarOf(at(operands, 1)))})`;
  if (operation === "multiplyAdd") {
    const packed = (value: Value): string => packedOf(value, vector >> 1);
    const half = vector & 1 ? "high" : "low";
    const product = `(i64x2.extmul_${half}_i32x4_u ${packed(at(operands, 0))} ${packed(at(operands, 1))})`;
    const addend = at(operands, 2);
    return isConstant(addend) && addend.min === 0n ? product : `(i64x2.add ${product} ${vectorOf(addend, vector)})`;
  }
  const render = VECTOR[operation];
  assert(render, `WASM lanes have no ${operation}`);
  return render(...operands.map((operand) => vectorOf(operand, vector)));
}

function emitRoutine({ name, vectors, parameters, body, result }: Routine): string {
  const locals = new Map<string, string>();
  const eachVector = (render: (vector: number) => string): string[] =>
    Array.from({ length: vectors }, (_, v) => render(v));
  const setLocal = (local: string, type: string, expression: string): string => {
    locals.set(local, type);
    return `(local.set $${local} ${expression})`;
  };
  const set = (value: Value, scalar: () => string, vector: (index: number) => string): string =>
    value.shape === "scalar"
      ? setLocal(value.name, "i64", scalar())
      : eachVector((v) => setLocal(`${value.name}_${v}`, "v128", vector(v))).join("\n");
  const place = (address: Value, bits: ElementBits, vector: number): string =>
    `offset=${(vector * WASM_VECTOR_LANES * bits) / 8} align=1 ${toI32(scalarOf(address))}`;

  const packedOf: PackedOf = (value, pair) => {
    assert(vectors % 2 === 0, "vectors are multiplied in pairs");
    if (value.shape === "scalar" || isConstant(value)) return `(i32x4.splat ${toI32(scalarOf(value))})`;
    if (locals.has(`${value.name}_packed${pair}`)) return `(local.get $${value.name}_packed${pair})`;
    return `(${LOW_WORDS} ${vectorOf(value, 2 * pair)} ${vectorOf(value, 2 * pair + 1)})`;
  };

  function setPacked(value: Value, operation: Operation, operands: readonly Value[]): string {
    const render = PACKED[operation];
    if (!render || !isLikelyFactor(value, operation)) return "";
    const expressionFor = (pair: number): string => render(...operands.map((operand) => packedOf(operand, pair)));
    return eachVector((v) =>
      v & 1 ? "" : setLocal(`${value.name}_packed${v / 2}`, "v128", expressionFor(v / 2)),
    ).join("");
  }

  function scalarExpression(operation: Operation, operands: readonly Value[]): string {
    if (operation === "anyLane") {
      const all = eachVector((v) => vectorOf(at(operands, 0), v)).reduce((a, b) => `(v128.or ${a} ${b})`);
      return mask(`(v128.any_true ${all})`);
    }
    const render = SCALAR[operation];
    assert(render, `WASM scalars have no ${operation}`);
    return render(...operands.map(scalarOf));
  }

  function emit(statement: Statement): string {
    switch (statement.kind) {
      case "compute": {
        const { operation, operands } = statement;
        const wide = set(
          statement.result,
          () => scalarExpression(operation, operands),
          (v) => vectorExpression(operation, operands, v, packedOf),
        );
        return wide + setPacked(statement.result, operation, operands);
      }
      case "assign":
        return set(
          statement.variable,
          () => scalarOf(statement.value),
          (v) => vectorOf(statement.value, v),
        );
      case "load": {
        const { address, bits } = statement;
        assert(statement.result.shape === "scalar" || bits > 8, "lanes are not loaded from bytes");
        return set(
          statement.result,
          () => `(i64.load${bits < 64 ? `${bits}_u` : ""} ${place(address, bits, 0)})`,
          (v) => `(v128.load${bits < 64 ? "32x2_u" : ""} ${place(address, bits, v)})`,
        );
      }
      case "store": {
        const { address, bits, value } = statement;
        if (statement.shape === "scalar")
          return `(i64.store${bits < 64 ? bits : ""} ${place(address, bits, 0)} ${scalarOf(value)})`;
        assert(bits > 8, "lanes are not stored as bytes");
        return eachVector((v) =>
          bits === 64
            ? `(v128.store ${place(address, bits, v)} ${vectorOf(value, v)})`
            : `(i64.store ${place(address, bits, v)} (i64x2.extract_lane 0 (${LOW_WORDS} ${vectorOf(value, v)} ${vectorOf(value, v)})))`,
        ).join("\n");
      }
      case "shuffle": {
        const { low, high, picks } = statement;
        const bytes = picks.flatMap((lane) => Array.from({ length: 8 }, (_, byte) => 8 * lane + byte)).join(" ");
        const shuffled = (v: number): string => `(i8x16.shuffle ${bytes} ${vectorOf(low, v)} ${vectorOf(high, v)})`;
        return eachVector((v) => setLocal(`${statement.result.name}_${v}`, "v128", shuffled(v))).join("\n");
      }
      case "prefetch":
        return "";
      case "call": {
        const call = instruction(`call $${statement.routine}`)(
          ...statement.operands.map((each) => toI32(scalarOf(each))),
        );
        return setLocal(statement.result.name, "i64", `(i64.extend_i32_u ${call})`);
      }
      case "loop":
        return `(block $exit (loop $again\n${statement.body.map(emit).join("\n")}\n(br $again)))`;
      case "when":
        return `(if ${toI32(scalarOf(statement.condition))} (then\n${statement.body.map(emit).join("\n")}))`;
      case "breakWhen":
        return `(br_if $exit ${toI32(scalarOf(statement.condition))})`;
      default:
        throw new Error(`WASM has no ${statement.kind}`);
    }
  }

  const statements = [
    ...parameters.map((value, index) => setLocal(value.name, "i64", `(i64.extend_i32_u (local.get ${index}))`)),
    ...body.map(emit),
  ];
  return `(func $${name} (export "${name}") (param ${"i32 ".repeat(parameters.length)}) (result i32)
${[...locals].map(([local, type]) => `(local $${local} ${type})`).join(" ")}
${statements.join("\n")}
${toI32(scalarOf(result))})`;
}

/** A module must say whether its memory is one that threads share. */
export function emitWasm(routines: readonly Routine[], isShared = false): string {
  return `(module (import "host" "memory" (memory 1${isShared ? " 65536 shared" : ""}))\n${routines.map(emitRoutine).join("\n")})`;
}
