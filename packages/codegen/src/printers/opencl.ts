/** Prints a shader as OpenCL C 1.2. Its buffers are the arguments of one kernel. */
import { assert } from "@mfleet/math";
import { type Bounds, isWithin, signed, unsigned } from "../bounds.ts";
import {
  at,
  buffersOf,
  type Element,
  isConstant,
  type Shader,
  type ShaderArray,
  type Statement,
  type Value,
} from "../program.ts";
import { braced, type Expressions, INFIX } from "./infix.ts";

/** `ptx` is for NVIDIA's compiler, which takes inline PTX and has no quick 24-bit multiplier to reach. */
export type OpenClDialect = "plain" | "ptx";

export const OPENCL_ENTRY = "run";

/**
 * The dialects differ in these alone, and in `mad24`. NVIDIA's assembler fuses the carry pair into one wide multiply
 * and leaves it in place. Given 64-bit sums it reorders them, and a step grows by a third.
 *
 * Intel's GPUs that lack doubles also lack 64-bit sums. Their compiler's own emulation makes a step a quarter longer.
 */
const PRIMITIVES: Record<OpenClDialect, string> = {
  plain: `#if defined(cl_intel_subgroups) && !defined(cl_khr_fp64)
ulong multiply_add(uint a, uint b, ulong c) { uint2 p = as_uint2((ulong)a * b), s = as_uint2(c) + p; s.y += s.x < p.x; return as_ulong(s); }
#else
ulong multiply_add(uint a, uint b, ulong c) { return (ulong)a * b + c; }
#endif`,
  ptx: `ulong multiply_add(uint a, uint b, ulong c) { __asm__("{ .reg .u32 lo, hi; mov.b64 {lo, hi}, %0; mad.lo.cc.u32 lo, %1, %2, lo; madc.hi.u32 hi, %1, %2, hi; mov.b64 %0, {lo, hi}; }" : "+l"(c) : "r"(a), "r"(b)); return c; }`,
};

const float = (word: string): string => `(float)(int)${word}`;

const EXPRESSIONS: Expressions = {
  ...INFIX,
  multiplyAddWide: (a, b, c) => `multiply_add(${a}, ${b}, ${c})`,
  addWide: (a, b) => `(ulong)${a} + ${b}`,
  shiftRightWide: (a, b) => `${a} >> ${b}`,
  subtractWide: (a, b) => `(ulong)${a} - ${b}`,
  multiplyAddSignedWide: (a, b, c) => `(ulong)((long)(int)${a} * (int)${b}) + ${c}`,
  andWide: (a, b) => `${a} & ${b}`,
  shiftLeftWide: (a, b) => `(ulong)${a} << ${b}`,
  shiftRightSignedWide: (a, b) => `(long)${a} >> ${b}`,
  joinWide: (low, high) => `(ulong)${high} << 32 | (uint)${low}`,
  highOfWide: (a) => `(ulong)${a} >> 32`,
  shiftRightSigned: (a, b) => `(int)${a} >> ${b}`,
  lessThan: (a, b) => `${a} < ${b} ? ~0u : 0u`,
  equal: (a, b) => `${a} == ${b} ? ~0u : 0u`,
  select: (condition, a, b) => `${condition} ? ${a} : ${b}`,
  estimateQuotient: (x, y, z, s) => `(int)((${float(x)} * ${float(y)} + ${float(z)}) * (1.0f / ${float(s)}))`,
  minimum: (a, b) => `min(${a}, ${b})`,
  highestBit: (a) => `31u - clz(${a})`,
  countOnes: (a) => `popcount(${a})`,
};

const BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);";

function lowWordOf(value: Value): string {
  if (isConstant(value)) return `${BigInt.asUintN(32, value.min)}u`;
  return value.wide ? `(uint)${value.name}` : value.name;
}

const wholeOf = (value: Value): string => (isConstant(value) ? `${BigInt.asUintN(64, value.min)}u` : value.name);
const elementOf = ({ array, index, offset }: Element): string =>
  `${offset ? `(${array.name} + ${offset})` : array.name}[${lowWordOf(index)}]`;
const typeOf = ({ width }: ShaderArray): string => (width === 1 ? "uint" : `uint${width}`);

/** `mad24` is undefined for longer factors, so it stands only where the bounds prove them short. */
function quickProduct(operands: readonly Value[]): string | undefined {
  const factorsFit = (bounds: Bounds): boolean => operands.slice(0, 2).every((factor) => isWithin(factor, bounds));
  const words = operands.map(lowWordOf);
  if (factorsFit(unsigned(24))) return `mad24(${words.join(", ")})`;
  return factorsFit(signed(24)) ? `mul24((int)${words[0]}, (int)${words[1]}) + ${words[2]}` : undefined;
}

export function emitOpenCl(shader: Shader, dialect: OpenClDialect): string {
  function emit(statement: Statement): string {
    switch (statement.kind) {
      case "compute": {
        const { result, operation, operands } = statement;
        const render = EXPRESSIONS[operation];
        assert(render, `OpenCL has no ${operation}`);
        const quick = operation === "multiplyAdd" && dialect === "plain" ? quickProduct(operands) : undefined;
        const expression = quick ?? render(...operands.map(operation.endsWith("Wide") ? wholeOf : lowWordOf));
        return `${result.wide ? "ulong" : "uint"} ${result.name} = ${expression};`;
      }
      case "assign":
        return `${statement.variable.name} = ${lowWordOf(statement.value)};`;
      case "read": {
        const { name } = at(statement.results, 0);
        if (statement.array.width === 1) return `uint ${name} = ${elementOf(statement)};`;
        const parts = statement.results.map((result, part) => `${result.name} = ${name}s.s${part}`);
        return `${typeOf(statement.array)} ${name}s = ${elementOf(statement)}; uint ${parts.join(", ")};`;
      }
      case "write":
        return `${elementOf(statement)} = (${typeOf(statement.array)})(${statement.values.map(lowWordOf).join(", ")});`;
      case "atomic": {
        const { operation, before, value } = statement;
        return `uint ${before.name} = atomic_${operation}(&${elementOf(statement)}, ${lowWordOf(value)});`;
      }
      case "barrier":
        return BARRIER;
      case "readShared":
        return `${BARRIER} uint ${statement.result.name} = ${statement.array.name}[0]; ${BARRIER}`;
      case "loop":
        return braced("for (;;)", statement.body.map(emit));
      case "when":
        return braced(`if (${lowWordOf(statement.condition)})`, statement.body.map(emit));
      case "breakWhen":
        return `if (${lowWordOf(statement.condition)}) break;`;
      case "returnWhen":
        return `if (${lowWordOf(statement.condition)}) return;`;
      default:
        throw new Error(`OpenCL has no ${statement.kind}`);
    }
  }

  const parameters = buffersOf(shader).map(
    (array) => `__global ${array.use === "read" ? "const " : ""}${typeOf(array)} *restrict ${array.name}`,
  );
  const locals = shader.arrays.filter(({ localLength }) => localLength);
  const kernel = braced(`void ${OPENCL_ENTRY}(${parameters.join(", ")})`, [
    ...locals.map((array) => `__local ${typeOf(array)} ${array.name}[${array.localLength}];`),
    "uint lane = get_local_id(0), groupX = get_group_id(0), groupY = get_group_id(1);",
    ...shader.body.map(emit),
  ]);
  return `${PRIMITIVES[dialect]}\n\n__kernel __attribute__((reqd_work_group_size(${shader.lanes}, 1, 1)))\n${kernel}\n`;
}
