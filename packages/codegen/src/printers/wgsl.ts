/** Prints a shader as WGSL, whose entry is `main`. Its buffers are bindings 0 and up of group 0. */
import { assert } from "@mfleet/math";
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

const mask = (condition: string): string => `select(0u, 0xffffffffu, ${condition})`;
/** By way of a signed word, which is the conversion that every processor has. */
const float = (word: string): string => `f32(i32(${word}))`;

const EXPRESSIONS: Expressions = {
  ...INFIX,
  shiftRightSigned: (a, b) => `bitcast<u32>(bitcast<i32>(${a}) >> ${b})`,
  lessThan: (a, b) => mask(`${a} < ${b}`),
  equal: (a, b) => mask(`${a} == ${b}`),
  select: (condition, a, b) => `select(${b}, ${a}, ${condition} != 0u)`,
  estimateQuotient: (x, y, z, s) => `u32(i32((${float(x)} * ${float(y)} + ${float(z)}) * (1.0 / ${float(s)})))`,
  minimum: (a, b) => `min(${a}, ${b})`,
  highestBit: (a) => `firstLeadingBit(${a})`,
  countOnes: (a) => `countOneBits(${a})`,
};

const nameOf = (value: Value): string => (isConstant(value) ? `${BigInt.asUintN(32, value.min)}u` : value.name);
const elementOf = ({ array, index, offset }: Element): string =>
  `${array.name}[${nameOf(index)}${offset ? ` + ${offset}u` : ""}]`;
const typeOf = ({ width, use }: ShaderArray): string =>
  width > 1 ? `vec${width}u` : use === "atomic" ? "atomic<u32>" : "u32";

function emit(statement: Statement): string {
  switch (statement.kind) {
    case "compute": {
      const { result, operation, operands } = statement;
      const render = EXPRESSIONS[operation];
      assert(render, `WGSL has no ${operation}`);
      return `${operation === "copy" ? "var" : "let"} ${result.name} = ${render(...operands.map(nameOf))};`;
    }
    case "assign":
      return `${statement.variable.name} = ${nameOf(statement.value)};`;
    case "read": {
      const { array, results } = statement;
      const [{ name }, element] = [at(results, 0), elementOf(statement)];
      if (array.width === 1) return `let ${name} = ${array.use === "atomic" ? `atomicLoad(&${element})` : element};`;
      const parts = results.map((result, part) => `let ${result.name} = ${name}s[${part}];`);
      return `let ${name}s = ${element}; ${parts.join(" ")}`;
    }
    case "write": {
      const [{ width, use }, values] = [statement.array, statement.values.map(nameOf).join(", ")];
      if (use === "atomic") return `atomicStore(&${elementOf(statement)}, ${values});`;
      return `${elementOf(statement)} = ${width > 1 ? `vec${width}u(${values})` : values};`;
    }
    case "atomic": {
      const { operation, before, value } = statement;
      return `let ${before.name} = ${{ add: "atomicAdd", or: "atomicOr" }[operation]}(&${elementOf(statement)}, ${nameOf(value)});`;
    }
    case "barrier":
      return "workgroupBarrier();";
    case "readShared":
      return `let ${statement.result.name} = workgroupUniformLoad(&${statement.array.name}[0]);`;
    case "loop":
      return braced("loop", statement.body.map(emit));
    case "when":
      return braced(`if (${nameOf(statement.condition)} != 0u)`, statement.body.map(emit));
    case "breakWhen":
      return `if (${nameOf(statement.condition)} != 0u) { break; }`;
    case "returnWhen":
      return `if (${nameOf(statement.condition)} != 0u) { return; }`;
    default:
      throw new Error(`WGSL has no ${statement.kind}`);
  }
}

export function emitWgsl(shader: Shader): string {
  const buffers = buffersOf(shader);
  const declarations = shader.arrays.map((array) => {
    if (array.localLength) return `var<workgroup> ${array.name}: array<${typeOf(array)}, ${array.localLength}>;`;
    const access = array.use === "read" ? "read" : "read_write";
    return `@group(0) @binding(${buffers.indexOf(array)}) var<storage, ${access}> ${array.name}: array<${typeOf(array)}>;`;
  });
  const main = braced("fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32)", [
    // A buffer that is never mentioned would be left out of the pipeline's layout.
    ...buffers.map(({ name }) => `_ = &${name};`),
    "let groupX = group.x;",
    "let groupY = group.y;",
    ...shader.body.map(emit),
  ]);
  return `${declarations.join("\n")}\n\n@compute @workgroup_size(${shader.lanes})\n${main}\n`;
}
