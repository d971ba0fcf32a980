/**
 * Prints a shader as PTX, the assembly language that every NVIDIA driver compiles. Its buffers are the parameters of
 * one kernel, and its local arrays lie one after another in the shared memory that the launch asks for.
 */
import { assert } from "@mfleet/math";
import { isWithin, MASK } from "../bounds.ts";
import {
  at,
  buffersOf,
  type Element,
  isConstant,
  localBytesOf,
  type Operation,
  type Shader,
  type ShaderArray,
  type Statement,
  type Value,
} from "../program.ts";

export const PTX_ENTRY = "run";
/** Maxwell, of 2014. A driver compiles PTX for any later card. */
export const PTX_LEAST_CAPABILITY = 50;
/** So many on a multiprocessor keep it busy. Unless it is told so, the assembler may spill to make room for more. */
const ENOUGH_LANES = 512;
/** A smaller workgroup takes as much room. */
const WARP_LANES = 32;

/** A value of two words has a register for each. */
const low = (value: Value): string => (isConstant(value) ? `${BigInt.asUintN(32, value.min)}` : `%${value.name}`);

function high(value: Value): string {
  if (isConstant(value)) return `${BigInt.asUintN(32, value.min >> 32n)}`;
  return value.wide ? `%${value.name}_high` : "0";
}

type Render = (result: Value, ...operands: Value[]) => string[];

const single =
  (opcode: string): Render =>
  (...values) => [`${opcode} ${values.map(low).join(", ")}`];

const isSet = (mask: Value): string => `setp.ne.u32 %flag, ${low(mask)}, 0`;

const comparison =
  (relation: string): Render =>
  (mask, a, b) => [`setp.${relation}.u32 %flag, ${low(a)}, ${low(b)}`, `selp.b32 ${low(mask)}, -1, 0, %flag`];

/** A funnel shift moves 32 places at most, so these go through a register of two words. */
const longShift =
  (opcode: string): Render =>
  (result, a, by) => [
    `mov.b64 %long, {${low(a)}, ${high(a)}}`,
    `${opcode} %long, %long, ${low(by)}`,
    `cvt.u32.u64 ${low(result)}, %long`,
    "shr.u64 %long, %long, 32",
    `cvt.u32.u64 ${high(result)}, %long`,
  ];

const INSTRUCTIONS: Partial<Record<Operation, Render>> = {
  copy: single("mov.b32"),
  add: single("add.u32"),
  subtract: single("sub.u32"),
  multiplyAdd: single("mad.lo.u32"),
  // NVIDIA's assembler fuses this carry pair into one wide multiply and leaves it in place. Given mad.wide it reorders
  // the sums, and a step grows by a third.
  multiplyAddWide: (sum, a, b, c) => [
    `mad.lo.cc.u32 ${low(sum)}, ${low(a)}, ${low(b)}, ${low(c)}`,
    `madc.hi.u32 ${high(sum)}, ${low(a)}, ${low(b)}, ${high(c)}`,
  ],
  addWide: (sum, a, b) => [
    `add.cc.u32 ${low(sum)}, ${low(a)}, ${low(b)}`,
    `addc.u32 ${high(sum)}, ${high(a)}, ${high(b)}`,
  ],
  shiftRightWide: (result, a, by) => [
    `shf.r.wrap.b32 ${low(result)}, ${low(a)}, ${high(a)}, ${low(by)}`,
    `shr.u32 ${high(result)}, ${high(a)}, ${low(by)}`,
  ],
  subtractWide: (result, a, b) => [
    `sub.cc.u32 ${low(result)}, ${low(a)}, ${low(b)}`,
    `subc.u32 ${high(result)}, ${high(a)}, ${high(b)}`,
  ],
  multiplyAddSignedWide: (sum, a, b, c) => [
    `mad.lo.cc.s32 ${low(sum)}, ${low(a)}, ${low(b)}, ${low(c)}`,
    `madc.hi.s32 ${high(sum)}, ${low(a)}, ${low(b)}, ${high(c)}`,
  ],
  andWide: (result, a, b) => [low, high].map((word) => `and.b32 ${word(result)}, ${word(a)}, ${word(b)}`),
  shiftLeftWide: longShift("shl.b64"),
  shiftRightSignedWide: longShift("shr.s64"),
  joinWide: (result, a, b) => [`mov.b32 ${low(result)}, ${low(a)}`, `mov.b32 ${high(result)}, ${low(b)}`],
  highOfWide: (result, a) => [`mov.b32 ${low(result)}, ${high(a)}`],
  and: single("and.b32"),
  or: single("or.b32"),
  // The assembler folds a negated mask into the branch that uses it, but only if it is written as a comparison.
  xor: (result, a, b) => (isWithin(result, MASK) ? comparison("ne")(result, a, b) : single("xor.b32")(result, a, b)),
  shiftLeft: single("shl.b32"),
  shiftRight: single("shr.u32"),
  shiftRightSigned: single("shr.s32"),
  lessThan: comparison("lt"),
  equal: comparison("eq"),
  select: (result, mask, a, b) => [isSet(mask), `selp.b32 ${low(result)}, ${low(a)}, ${low(b)}, %flag`],
  divide: single("div.u32"),
  remainder: single("rem.u32"),
  // The reciprocal errs by one part in 2^23 at most, which is less than ESTIMATE_ERROR allows a division.
  estimateQuotient: (quotient, ...operands) => [
    ...operands.map((operand, index) => `cvt.rn.f32.u32 %float${index}, ${low(operand)}`),
    "fma.rn.f32 %float0, %float0, %float1, %float2",
    "rcp.approx.ftz.f32 %float3, %float3",
    "mul.rn.f32 %float0, %float0, %float3",
    `cvt.rzi.u32.f32 ${low(quotient)}, %float0`,
  ],
  minimum: single("min.u32"),
  highestBit: single("bfind.u32"),
  countOnes: single("popc.b32"),
};

const BARRIER = "bar.sync 0";
const INPUTS = { lane: "%tid.x", groupX: "%ctaid.x", groupY: "%ctaid.y" };

const spaceOf = ({ localLength }: ShaderArray): string => (localLength ? "shared" : "global");
const typeOf = ({ width }: ShaderArray): string => (width === 1 ? "u32" : `v${width}.u32`);
const elementOf = ({ width }: ShaderArray, words: readonly string[]): string =>
  width > 1 ? `{${[...words, "%unused0", "%unused1", "%unused2"].slice(0, width).join(", ")}}` : at(words, 0);

/** The instruction that finds an element, and the operand that then names it. */
function addressOf({ array, index, offset }: Element): [find: string, operand: string] {
  const [multiply, register] = array.localLength ? ["mad.lo.u32", "%place"] : ["mad.wide.u32", "%address"];
  const bytes = 4 * array.width;
  return [
    `${multiply} ${register}, ${low(index)}, ${bytes}, %${array.name}_start`,
    offset ? `[${register}+${bytes * offset}]` : `[${register}]`,
  ];
}

export function emitPtx(shader: Shader): string {
  const registers = Object.keys(INPUTS).map((name) => `%${name}`);
  let labelCount = 0;

  /** `exit` is the label after the innermost loop. */
  const emitAll = (body: readonly Statement[], exit: string): string[] => body.flatMap((line) => emit(line, exit));

  function emit(statement: Statement, exit: string): string[] {
    switch (statement.kind) {
      case "compute": {
        const { result, operation, operands } = statement;
        const render = INSTRUCTIONS[operation];
        assert(render, `PTX has no ${operation}`);
        registers.push(low(result), ...(result.wide ? [high(result)] : []));
        return render(result, ...operands);
      }
      case "assign":
        return [`mov.b32 ${low(statement.variable)}, ${low(statement.value)}`];
      case "read": {
        const { array, results } = statement;
        const [find, address] = addressOf(statement);
        const words = results.map(({ name }) => `%${name}`);
        registers.push(...words);
        const load = `ld.${spaceOf(array)}${array.use === "read" ? ".nc" : ""}.${typeOf(array)}`;
        return [find, `${load} ${elementOf(array, words)}, ${address}`];
      }
      case "write": {
        const { array, values } = statement;
        const [find, address] = addressOf(statement);
        return [find, `st.${spaceOf(array)}.${typeOf(array)} ${address}, ${elementOf(array, values.map(low))}`];
      }
      case "atomic": {
        const { array, operation, before, value } = statement;
        const [find, address] = addressOf(statement);
        registers.push(low(before));
        const opcode = `atom.${spaceOf(array)}.${operation === "add" ? "add.u32" : "or.b32"}`;
        return [find, `${opcode} ${low(before)}, ${address}, ${low(value)}`];
      }
      case "barrier":
        return [BARRIER];
      case "readShared":
        registers.push(low(statement.result));
        return [BARRIER, `ld.shared.u32 ${low(statement.result)}, [%${statement.array.name}_start]`, BARRIER];
      case "loop": {
        const [top, end] = [`loop${labelCount}`, `end${labelCount++}`];
        return [`${top}:`, ...emitAll(statement.body, end), `bra ${top}`, `${end}:`];
      }
      case "when": {
        const end = `end${labelCount++}`;
        return [isSet(statement.condition), `@!%flag bra ${end}`, ...emitAll(statement.body, exit), `${end}:`];
      }
      case "breakWhen":
        return [isSet(statement.condition), `@%flag bra ${exit}`];
      case "returnWhen":
        return [isSet(statement.condition), "@%flag bra done"];
      default:
        throw new Error(`PTX has no ${statement.kind}`);
    }
  }

  const buffers = buffersOf(shader).map(({ name }) => name);
  const locals = shader.arrays.filter(({ localLength }) => localLength);
  const body = emitAll(shader.body, "done");
  const lines = [
    ".reg .pred %flag",
    ".reg .f32 %float<4>",
    ".reg .b32 %unused<3>",
    ...["%address", "%long", ...buffers.map((name) => `%${name}_start`)].map((register) => `.reg .b64 ${register}`),
    ...["%place", ...locals.map(({ name }) => `%${name}_start`), ...registers].map((name) => `.reg .b32 ${name}`),
    ...Object.entries(INPUTS).map(([name, source]) => `mov.b32 %${name}, ${source}`),
    ...buffers.map((name) => `ld.param.u64 %${name}_start, [${name}_buffer]`),
    ...locals.flatMap(({ name }, index) => [
      `mov.b32 %${name}_start, local_memory`,
      `add.u32 %${name}_start, %${name}_start, ${localBytesOf(locals.slice(0, index))}`,
    ]),
    ...body,
    "done:",
    "ret",
  ];
  return `.version 6.0
.target sm_${PTX_LEAST_CAPABILITY}
.address_size 64

.extern .shared .align 16 .b8 local_memory[];

.visible .entry ${PTX_ENTRY}(${buffers.map((name) => `.param .u64 ${name}_buffer`).join(", ")})
.reqntid ${shader.lanes}, 1, 1
${shader.lanes < ENOUGH_LANES ? `.minnctapersm ${Math.floor(ENOUGH_LANES / Math.max(shader.lanes, WARP_LANES))}` : ""}
{
${lines.map((line) => (line.endsWith(":") ? line : `  ${line};`)).join("\n")}
}
`;
}
