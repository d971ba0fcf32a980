/** What a GPU adds to the builder: a few instructions, arrays, and barriers that are proven to reach every lane. */
import { assert, min } from "@mfleet/math";
import { type Bounds, isWithin, unsigned, upTo } from "../bounds.ts";
import { Code, type Operand } from "../code.ts";
import type { Operation, ShaderArray, Value } from "../program.ts";

/** Single precision holds these exactly, and errs by at most 5.5 parts in 2^23 over a product, a sum and a division. */
const ESTIMATE_OPERAND = upTo(2 ** 22);
/** How far `estimateQuotient` may be from the true quotient rounded down, either way. */
export const ESTIMATE_ERROR = 3;

export class GpuCode extends Code {
  /** Whether some lanes of the workgroup may be elsewhere. */
  private isApart = false;
  private hasLostLanes = false;

  override when(mask: Value, build: () => void): void {
    this.scoped(() => {
      this.isApart ||= mask.shape === "lanes";
      super.when(mask, build);
    });
  }

  override loop(build: () => void): void {
    this.scoped(() => super.loop(build));
  }

  override breakWhen(mask: Value): void {
    this.isApart ||= mask.shape === "lanes";
    super.breakWhen(mask);
  }

  returnWhen(mask: Value): void {
    this.hasLostLanes ||= this.isApart || mask.shape === "lanes";
    this.block.push({ kind: "returnWhen", condition: mask });
  }

  minimum(left: Operand, right: Operand): Value {
    const [a, b] = [this.unsignedWord(left), this.unsignedWord(right)];
    return this.compute("minimum", [a, b], { min: min(a.min, b.min), max: min(a.max, b.max) });
  }

  highestBit(value: Value): Value {
    return this.compute("highestBit", [this.unsignedWord(value)], upTo(31));
  }

  /** (x * y + z) / divisor, within ESTIMATE_ERROR. The caller answers for a quotient of at most 2^22. */
  estimateQuotient(x: Operand, y: Operand, z: Operand, divisor: Operand): Value {
    const operands = [x, y, z, divisor].map((operand) => this.unsignedWord(operand));
    const areExact = operands.every((operand) => isWithin(operand, ESTIMATE_OPERAND));
    assert(areExact, "an operand of an estimate passes 2^22");
    return this.compute("estimateQuotient", operands, upTo(2 ** 22 + ESTIMATE_ERROR));
  }

  /** An operation of `Long`, which proves the bounds. */
  computeLong(operation: Operation, operands: Value[], bounds: Bounds, words: 1 | 2): Value {
    assert(this.target.multiplier === "wide", "this target has no integers of two words");
    return this.compute(operation, operands, bounds, words === 2);
  }

  /** The caller answers for the bounds, one for each word of the element. */
  read(array: ShaderArray, index: Operand, bounds: readonly Bounds[], offset = 0): Value[] {
    const place = this.placeIn(array, index, offset);
    const results = bounds.map((each) => this.fresh(array.use === "read" ? place.shape : "lanes", each));
    this.block.push({ kind: "read", results, array, index: place, offset });
    return results;
  }

  write(array: ShaderArray, index: Operand, operands: readonly Operand[], offset = 0): void {
    assert(array.use !== "read", `${array.name} is only for reading`);
    const values = operands.map((operand) => this.unsignedWord(operand));
    this.block.push({ kind: "write", values, array, index: this.placeIn(array, index, offset), offset });
  }

  /** Gives what the word held before. */
  atomic(operation: "add" | "or", array: ShaderArray, index: Operand, operand: Operand): Value {
    assert(array.use === "atomic", `${array.name} is not atomic`);
    const [before, value] = [this.fresh("lanes", unsigned(32)), this.unsignedWord(operand)];
    this.block.push({ kind: "atomic", operation, before, value, array, index: this.placeIn(array, index) });
    return before;
  }

  /** No lane goes on until all have come, and each then sees what the others did to local memory. */
  barrier(): void {
    this.requireEveryLane();
    this.block.push({ kind: "barrier" });
  }

  /** The first word of a local array once every lane has come. It is a scalar, so it may lead to barriers. */
  readShared(array: ShaderArray, bounds: Bounds): Value {
    this.requireEveryLane();
    const result = this.fresh("scalar", bounds);
    this.block.push({ kind: "readShared", result, array });
    return result;
  }

  private requireEveryLane(): void {
    assert(!this.isApart && !this.hasLostLanes, "some lanes may miss a barrier");
  }

  private placeIn({ name, localLength }: ShaderArray, index: Operand, offset = 0): Value {
    const place = this.unsignedWord(index);
    const last = Number(place.max) + offset;
    assert(!localLength || last < localLength, `an index of up to ${last} passes the end of ${name}`);
    return place;
  }

  private scoped(build: () => void): void {
    const wasApart = this.isApart;
    build();
    this.isApart = wasApart;
  }
}
