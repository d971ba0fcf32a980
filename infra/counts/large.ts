/** What one squaring modulo 2^p - 1 costs a card. The passes have no loops, so a listing is what a lane executes. */
import { buffersOf, type Shader, type Statement } from "@mfleet/codegen";
import { elementsOf, FIELDS, lengthOf, type Shape, shapeFor, twiddleWordsOf } from "@mfleet/kernels/large/gpu";
import { assert } from "@mfleet/math";
import { passesOf } from "../../packages/engine/src/large/gpu/passes.ts";

export interface PassCost {
  /** Of one lane. */
  readonly instructions: number;
  readonly registers: number;
  readonly stackBytes: number;
}

export interface SquaringCost {
  readonly length: number;
  /** Over all lanes. */
  readonly instructions: number;
  /** Each pass's whole buffers, once for reading and once for writing. What it reads twice is taken to be in the cache. */
  readonly movedMiB: number;
  /** The most of any pass. */
  readonly registers: number;
  readonly stackBytes: number;
}

const flatten = (body: readonly Statement[]): Statement[] =>
  body.flatMap((statement) => ("body" in statement ? flatten(statement.body) : [statement]));

function bytesOf(shape: Shape, buffer: string): number {
  const field = FIELDS.find(({ bits }) => buffer.endsWith(`${bits}`));
  if (!field || buffer.startsWith("twiddlesAgain")) return 0;
  if (buffer.startsWith("twiddles")) return 4 * twiddleWordsOf(shape, field);
  return 8 * field.longs * (buffer.startsWith("number") ? lengthOf(shape) / 2 : elementsOf(shape));
}

function movedBytesOf(shape: Shape, shader: Shader): number {
  const statements = flatten(shader.body);
  const moves = buffersOf(shader).flatMap((array) =>
    ["read", "write"]
      .filter((kind) => statements.some((each) => each.kind === kind && "array" in each && each.array === array))
      .map(() => bytesOf(shape, array.name)),
  );
  return moves.reduce((sum, bytes) => sum + bytes);
}

export function squaringCostOf(p: number, compile: (shader: Shader) => PassCost): SquaringCost {
  const shape = shapeFor(p);
  assert(shape, `no transform reaches M${p}`);
  const total = { length: lengthOf(shape), instructions: 0, movedMiB: 0, registers: 0, stackBytes: 0 };
  for (const pass of passesOf(shape, "square")) {
    const [shader, [x, y = 1]] = [pass.shader(), pass.workgroups];
    const { instructions, registers, stackBytes } = compile(shader);
    total.instructions += instructions * shader.lanes * x * y;
    total.movedMiB += movedBytesOf(shape, shader) / 2 ** 20;
    total.registers = Math.max(total.registers, registers);
    total.stackBytes = Math.max(total.stackBytes, stackBytes);
  }
  return total;
}
