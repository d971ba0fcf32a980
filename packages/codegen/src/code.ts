/**
 * Builds a kernel while proving that it does not overflow.
 *
 * Every value carries its least and greatest possible integer. Sums and products may wrap, since the machine
 * stays right modulo 2^wordBits. Whatever looks at a word's high bits (a right shift, a comparison, a store)
 * asserts that the bounds fit one word, so an overflow stops the generator and never reaches a device.
 *
 * A mask is -1 or 0. Unless the target's lanes branch apart, they all take the same path and differ through `select`.
 */
import { assert, bitLength, max, min } from "@mfleet/math";
import { type Bounds, corners, isWithin, MASK, productOf, sumOf, unsigned, upTo } from "./bounds.ts";
import {
  at,
  type ElementBits,
  type FloatOperation,
  FUSED_OPERATIONS,
  isConstant,
  type Operation,
  type Routine,
  type Statement,
  type Value,
} from "./program.ts";
import type { Target } from "./target.ts";

export type Operand = Value | number | bigint;

export function toValue(operand: Operand): Value {
  if (typeof operand === "object") return operand;
  return { name: "constant", shape: "scalar", min: BigInt(operand), max: BigInt(operand) };
}

const isExactly = (value: Value, n: bigint): boolean => value.min === n && value.max === n;

export class Code {
  readonly target: Target;
  readonly body: Statement[] = [];
  protected block = this.body;
  private valueCount = 0;

  constructor(target: Target) {
    this.target = target;
  }

  /** Whether one word, read as signed or as unsigned, holds every integer within the bounds. */
  fits(bounds: Bounds): boolean {
    const half = 1n << BigInt(this.target.wordBits - 1);
    return isWithin(bounds, { min: 0n, max: 2n * half - 1n }) || isWithin(bounds, { min: -half, max: half - 1n });
  }

  /** Whether `accumulate` and `addProduct` can hold a sum within the bounds. */
  fitsSum(bounds: Bounds): boolean {
    return this.target.multiplier === "wide" ? isWithin(bounds, unsigned(2 * this.target.wordBits)) : this.fits(bounds);
  }

  /** A parameter. The caller answers for its bounds. */
  input(name: string, bounds: Bounds, shape: Value["shape"] = "scalar"): Value {
    return { name, shape, min: bounds.min, max: bounds.max };
  }

  /** Narrows bounds by an argument that intervals cannot follow. The caller states that argument. */
  assume(value: Value, bounds: Bounds): Value {
    return { ...value, min: max(value.min, bounds.min), max: min(value.max, bounds.max) };
  }

  add(left: Operand, right: Operand): Value {
    const [a, b] = [toValue(left), toValue(right)];
    if (isExactly(a, 0n)) return b;
    return isExactly(b, 0n) ? a : this.compute("add", [a, b], sumOf(a, b));
  }

  subtract(left: Operand, right: Operand): Value {
    const [a, b] = [toValue(left), toValue(right)];
    return isExactly(b, 0n) ? a : this.compute("subtract", [a, b], { min: a.min - b.max, max: a.max - b.min });
  }

  /** left * right + addend. A CPU's lanes multiply only factors below 2^32. */
  multiply(left: Operand, right: Operand, addend: Operand = 0): Value {
    const [a, b, c] = [toValue(left), toValue(right), toValue(addend)];
    if (isExactly(a, 0n) || isExactly(b, 0n)) return c;
    if (!this.target.lanesBranchApart && (a.shape === "lanes" || b.shape === "lanes")) {
      assert(isWithin(a, unsigned(32)) && isWithin(b, unsigned(32)), "a lane's factor passes 32 bits");
    }
    return this.compute("multiplyAdd", [a, b, c], sumOf(productOf(a, b), c));
  }

  /** `multiply`, with a result of two words where the target has them and one would not do. */
  addProduct(a: Value, b: Value, sum: Value): Value {
    const bounds = sumOf(productOf(a, b), sum);
    if (!this.needsTwoWords(bounds) || isExactly(a, 0n) || isExactly(b, 0n)) return this.multiply(a, b, sum);
    assert(isWithin(a, this.word) && isWithin(b, this.word), "a factor passes a word");
    return this.computeWide("multiplyAddWide", [a, b, this.whole(sum)], bounds);
  }

  /** `add`, likewise. */
  accumulate(sum: Value, value: Value): Value {
    const bounds = sumOf(sum, value);
    if (!this.needsTwoWords(bounds) || isExactly(sum, 0n) || isExactly(value, 0n)) return this.add(sum, value);
    return this.computeWide("addWide", [this.whole(sum), this.whole(value)], bounds);
  }

  /** Some word that equals left * right + addend in its low limb, whatever the sizes of the operands. */
  multiplyLow(left: Operand, right: Operand, addend: Operand = 0): Value {
    const [a, b, c] = [toValue(left), toValue(right), toValue(addend)];
    if (isConstant(a) && isConstant(b)) return this.add(a.min * b.min, c);
    if (this.target.multiplier !== "split") return this.compute("multiplyAdd", [a, b, c], this.word);
    return this.compute("addLowHalf", [a, b, c], sumOf(unsigned(this.splitBits), c));
  }

  /** The bounds of the two halves into which a `split` multiplier cuts a product. */
  halvesOf(a: Bounds, b: Bounds): { low: Bounds; high: Bounds } {
    const limb = unsigned(this.splitBits);
    assert(isWithin(a, limb) && isWithin(b, limb), "a factor passes the multiplier's width");
    return { low: upTo(min(a.max * b.max, limb.max)), high: upTo((a.max * b.max) >> BigInt(this.splitBits)) };
  }

  addHalf(half: "low" | "high", a: Value, b: Value, addend: Value): Value {
    const bounds = sumOf(this.halvesOf(a, b)[half], addend);
    return this.compute(half === "low" ? "addLowHalf" : "addHighHalf", [a, b, addend], bounds);
  }

  and(left: Operand, right: Operand): Value {
    const [a, b] = [toValue(left), toValue(right)];
    if (isConstant(a) && isConstant(b)) return toValue(a.min & b.min);
    if (isWithin(a, MASK) && isWithin(b, MASK)) return this.compute("and", [a, b], MASK);
    return this.compute("and", [a, b], upTo(min(this.asWord(a).max, this.asWord(b).max)));
  }

  or(left: Operand, right: Operand): Value {
    return this.merge("or", toValue(left), toValue(right));
  }

  xor(left: Operand, right: Operand): Value {
    return this.merge("xor", toValue(left), toValue(right));
  }

  not(mask: Value): Value {
    return this.xor(mask, -1);
  }

  /** The same number, by an instruction from which a compiler can tell how few bits it has. */
  showBounds(value: Value): Value {
    return this.assume(this.and(value, unsigned(bitLength(this.unsignedWord(value).max)).max), value);
  }

  /** value mod 2^bits, which wrapping does not disturb. */
  lowBits(value: Value, bits: number): Value {
    assert(bits <= this.target.wordBits);
    return isWithin(value, unsigned(bits)) ? value : this.and(value, unsigned(bits).max);
  }

  /** What `lowBits` has just cut this value from, or else the value. Either has the same low `bits`. */
  uncut(value: Value, bits: number): Value {
    const sourceOf = ({ name }: Value) =>
      this.block.filter((line) => line.kind === "compute").find(({ result }) => result.name === name);
    const cut = sourceOf(value);
    if (cut?.operation !== "and" || !isExactly(at(cut.operands, 1), unsigned(bits).max)) return value;
    const whole = at(cut.operands, 0);
    // A variable may have changed since.
    return (sourceOf(whole)?.operation ?? "copy") === "copy" ? value : whole;
  }

  shiftLeft(operand: Operand, count: Operand): Value {
    const [value, by] = [toValue(operand), this.shiftCount(count)];
    if (isExactly(by, 0n)) return value;
    if (isExactly(by, 1n)) return this.add(value, value);
    const bounds = corners(value, by, (x, y) => x << y);
    return this.compute("shiftLeft", [value, by], bounds);
  }

  /** CPU only. A 0 or a 1, shifted left by `place` modulo the width of a word, which is one instruction. */
  placeBit(operand: Operand, place: Value): Value {
    const bit = this.unsignedWord(operand);
    assert(bit.max <= 1n, "placeBit needs a bit");
    return this.compute("placeBit", [bit, this.unsignedWord(place)], this.word);
  }

  /** Rounds down, so that a negative sum borrows. */
  shiftRight(operand: Operand, count: Operand): Value {
    const [value, by] = [toValue(operand), this.shiftCount(count)];
    if (isExactly(by, 0n)) return value;
    const bounds = corners(value, by, (x, y) => x >> y);
    // A carry stays wide even where it is short: its high word then costs a shift, which never delays a multiply.
    if (value.wide) return this.computeWide("shiftRightWide", [value, by], bounds);
    assert(this.fits(value), `overflow: ${value.min}..${value.max} does not fit a word`);
    return this.compute(value.min < 0n ? "shiftRightSigned" : "shiftRight", [value, by], bounds);
  }

  lessThan(left: Operand, right: Operand): Value {
    const [a, b] = [toValue(left), toValue(right)];
    // WASM and AVX2 compare only signed lanes.
    const hasLanes = a.shape === "lanes" || b.shape === "lanes";
    const comparable = this.target.wordBits === 64 && hasLanes ? unsigned(63) : this.word;
    assert(isWithin(a, comparable) && isWithin(b, comparable), "overflow in a comparison");
    if (a.max < b.min) return toValue(-1);
    return a.min >= b.max ? toValue(0) : this.compute("lessThan", [a, b], MASK);
  }

  equal(left: Operand, right: Operand): Value {
    const [a, b] = [toValue(left), toValue(right)];
    assert(this.fits({ min: min(a.min, b.min), max: max(a.max, b.max) }), "overflow in a comparison");
    if (a.max < b.min || b.max < a.min) return toValue(0);
    return isConstant(a) && isConstant(b) ? toValue(-1) : this.compute("equal", [a, b], MASK);
  }

  isNegative(value: Value): Value {
    return value.min >= 0n ? toValue(0) : this.shiftRight(value, this.target.wordBits - 1);
  }

  select(mask: Value, ifSet: Operand, ifClear: Operand): Value {
    const [a, b] = [toValue(ifSet), toValue(ifClear)];
    assert(isWithin(mask, MASK), "select needs a mask");
    if (isConstant(mask)) return mask.min === 0n ? b : a;
    return this.compute("select", [mask, a, b], { min: min(a.min, b.min), max: max(a.max, b.max) });
  }

  /** A mask that any target can branch on. Lanes that did not ask for the branch must be unharmed by it. */
  anyLane(mask: Value): Value {
    assert(isWithin(mask, MASK), "anyLane needs a mask");
    return this.canVary(mask) ? mask : this.define(this.fresh("scalar", MASK), "anyLane", [mask]);
  }

  divide(dividend: Operand, divisor: Operand): Value {
    const [a, b] = [this.unsignedWord(dividend), this.unsignedWord(divisor)];
    assert(b.min > 0n, "division by zero");
    return this.compute("divide", [a, b], { min: a.min / b.max, max: a.max / b.min });
  }

  remainder(dividend: Operand, divisor: Operand): Value {
    const [a, b] = [this.unsignedWord(dividend), this.unsignedWord(divisor)];
    assert(b.min > 0n, "division by zero");
    if (isConstant(a) && isConstant(b)) return toValue(a.min % b.min);
    return a.max < b.min ? a : this.compute("remainder", [a, b], upTo(b.max - 1n));
  }

  countOnes(value: Value): Value {
    return this.compute("countOnes", [this.unsignedWord(value)], upTo(this.target.wordBits));
  }

  /** Lanes of doubles, of which nothing is known here: `Floats` proves what they hold. */
  float(operation: FloatOperation, ...operands: Value[]): Value {
    const isFused = FUSED_OPERATIONS.some((fused) => fused === operation);
    assert(isFused ? this.target.hasFloats : this.target.wordBits === 64, `this target has no ${operation}`);
    return this.define(this.fresh("lanes", this.word), operation, operands);
  }

  /** CPU only. Lane i of each vector is lane `picks[i]` of `low` followed by `high`. */
  shuffle(low: Value, high: Value, picks: readonly number[]): Value {
    const result = this.fresh("lanes", { min: min(low.min, high.min), max: max(low.max, high.max) });
    this.block.push({ kind: "shuffle", result, low, high, picks });
    return result;
  }

  /** CPU only. Asks for the line at this address, which is soon to be read. */
  prefetch(address: Operand): void {
    this.block.push({ kind: "prefetch", address: this.unsignedWord(address) });
  }

  /** A value that `assign` may change. A use sees what it holds at that point; `copy` keeps an older state. */
  variable(initial: Operand, bounds: Bounds, shape = toValue(initial).shape): Value {
    const value = toValue(initial);
    assert(isWithin(value, bounds), `${value.min}..${value.max} passes its variable's bounds`);
    assert(shape === "lanes" || value.shape === "scalar", "a scalar cannot hold lanes");
    return this.define(this.fresh(shape, bounds), "copy", [value]);
  }

  copy(value: Value): Value {
    return this.variable(value, value);
  }

  assign(variable: Value, operand: Operand): void {
    const value = toValue(operand);
    assert(isWithin(value, variable), `${value.min}..${value.max} passes its variable's bounds`);
    assert(variable.shape === "lanes" || value.shape === "scalar", "a scalar cannot hold lanes");
    if (!isConstant(variable)) this.block.push({ kind: "assign", variable, value });
  }

  /** Repeats until a `breakWhen`. */
  loop(build: () => void): void {
    this.block.push({ kind: "loop", body: this.nested(build) });
  }

  breakWhen(mask: Value): void {
    assert(this.canVary(mask), "these lanes cannot branch apart");
    this.block.push({ kind: "breakWhen", condition: mask });
  }

  when(mask: Value, build: () => void): void {
    assert(this.canVary(mask), "these lanes cannot branch apart");
    this.block.push({ kind: "when", condition: mask, body: this.nested(build) });
  }

  /** Counts from `start` while below `end`. Returns the counter, which then holds the first value left out. */
  count(start: Operand, end: Operand, step: Operand, build: (index: Value) => void): Value {
    const [first, limit, stride] = [toValue(start), toValue(end), toValue(step)];
    const counter = this.variable(first, upTo(max(first.max, limit.max + stride.max)));
    const isPastEnd = (): Value => this.not(this.lessThan(counter, limit));
    // Testing at the bottom leaves one branch a turn; V8 does not rotate a loop by itself.
    this.when(this.lessThan(counter, limit), () =>
      this.loop(() => {
        const index = this.assume(counter, upTo(max(limit.max - 1n, 0n)));
        build(index);
        this.assign(counter, this.add(index, stride));
        this.breakWhen(isPastEnd());
      }),
    );
    return counter;
  }

  /** CPU only. The address counts bytes. */
  load(address: Operand, bits: ElementBits, shape: Value["shape"] = "scalar"): Value {
    const result = this.fresh(shape, unsigned(bits));
    this.block.push({ kind: "load", result, address: this.unsignedWord(address), bits });
    return result;
  }

  store(address: Operand, bits: ElementBits, operand: Operand, shape = toValue(operand).shape): void {
    const value = toValue(operand);
    assert(isWithin(value, unsigned(bits)), `overflow: ${value.min}..${value.max} stored in ${bits} bits`);
    this.block.push({ kind: "store", value, shape, address: this.unsignedWord(address), bits });
  }

  /** CPU only. Each operand must be within the bounds that its parameter was built for. */
  call({ name, parameters, result: returned }: Routine, ...given: Operand[]): Value {
    const operands = parameters.map((parameter, index) => {
      const operand = this.unsignedWord(at(given, index));
      assert(isWithin(operand, parameter), `${operand.min}..${operand.max} passes ${parameter.name} of ${name}`);
      return operand;
    });
    const result = this.fresh("scalar", returned);
    this.block.push({ kind: "call", result, routine: name, operands });
    return result;
  }

  private get word(): Bounds {
    return unsigned(this.target.wordBits);
  }

  private get splitBits(): number {
    assert(this.target.multiplier === "split");
    return Math.max(...this.target.limbBits);
  }

  private asWord(value: Value): Bounds {
    return isWithin(value, this.word) ? value : this.word;
  }

  private merge(operation: "or" | "xor", a: Value, b: Value): Value {
    if (isConstant(a) && isConstant(b)) return toValue(operation === "or" ? a.min | b.min : a.min ^ b.min);
    if (isExactly(a, 0n)) return b;
    if (isExactly(b, 0n)) return a;
    if (isWithin(a, MASK) && isWithin(b, MASK)) return this.compute(operation, [a, b], MASK);
    return this.compute(operation, [a, b], unsigned(bitLength(this.asWord(a).max | this.asWord(b).max)));
  }

  /** Whether the value may steer a branch, a shift, a division or an address. */
  private canVary({ shape }: Value): boolean {
    return shape === "scalar" || this.target.lanesBranchApart === true;
  }

  protected unsignedWord(operand: Operand): Value {
    const value = toValue(operand);
    assert(this.canVary(value), "needs a scalar");
    assert(isWithin(value, this.word), `overflow: ${value.min}..${value.max} is no unsigned word`);
    return value;
  }

  private needsTwoWords(bounds: Bounds): boolean {
    return this.target.multiplier === "wide" && bounds.min >= 0n && !this.fits(bounds);
  }

  /** A value that has lost nothing by wrapping. */
  private whole(value: Value): Value {
    return value.wide ? value : this.unsignedWord(value);
  }

  private computeWide(operation: Operation, operands: Value[], bounds: Bounds): Value {
    assert(this.fitsSum(bounds), `overflow: ${bounds.min}..${bounds.max} does not fit two words`);
    return this.compute(operation, operands, bounds, true);
  }

  private shiftCount(count: Operand): Value {
    const value = this.unsignedWord(count);
    assert(value.max < this.target.wordBits, "a shift passes the word");
    return value;
  }

  protected fresh(shape: Value["shape"], bounds: Bounds): Value {
    return this.input(`v${this.valueCount++}`, bounds, shape);
  }

  protected compute(operation: Operation, operands: Value[], bounds: Bounds, wide = false): Value {
    if (isConstant(bounds)) return toValue(bounds.min);
    const shape = operands.some((operand) => operand.shape === "lanes") ? "lanes" : "scalar";
    return this.define({ ...this.fresh(shape, bounds), wide }, operation, operands);
  }

  private define(result: Value, operation: Operation, operands: Value[]): Value {
    this.block.push({ kind: "compute", result, operation, operands });
    return result;
  }

  private nested(build: () => void): Statement[] {
    const [outer, inner] = [this.block, [] as Statement[]];
    this.block = inner;
    build();
    this.block = outer;
    return inner;
  }
}
