/** Registers in a card's memory. docs/kernels.md#large-numbers-on-a-card describes the passes. */
import { at } from "@mfleet/codegen";
import { elementsOf, type LineWork, lengthOf, type Shape, termsFor } from "@mfleet/kernels/large/gpu";
import { assert } from "@mfleet/math";
import type { KeptBuffer, KeptMemory, Launch, Pass } from "@mfleet/runtime";
import type { AfterSquaring, Register, Registers } from "../registers.ts";
import type { OrderStream } from "./order-stream.ts";
import { bytesOfPairs, pairsOfBytes } from "./pairs.ts";
import { passesOf } from "./passes.ts";

/** Something for each field: that of 61 bits, and that of 31. */
export type InFields<Item> = readonly [long: Item, short: Item];

/** Runs the host's share of an operation, with pauses in which the thread may do other things. */
export type InTurns = <Result>(work: Generator<void, Result>) => Promise<Result>;

export interface Parts {
  readonly shape: Shape;
  readonly memory: KeptMemory;
  readonly stream: OrderStream;
  readonly inTurns: InTurns;
}

type Buffers = Launch["buffers"];

/** NVIDIA's driver gives out all but small buffers in pages of 2 MiB. */
const inPages = (bytes: number): number => (bytes > 2 ** 20 ? Math.ceil(bytes / 2 ** 21) * 2 ** 21 : bytes);

export const registerBytesOf = (shape: Shape): number =>
  inPages(16 * elementsOf(shape)) + inPages(8 * elementsOf(shape));

const named = (name: string, [long, short]: InFields<KeptBuffer>): Buffers => ({
  [`${name}61`]: long,
  [`${name}31`]: short,
});

export class CardRegisters implements Registers {
  readonly p: number;
  readonly length: number;
  private readonly parts: Parts;
  private readonly allocated: KeptBuffer[] = [];
  private readonly registers: InFields<KeptBuffer>[] = [];
  /** The card's memory starts with any contents, so a register is cleared if it is used before it is set. */
  private readonly areSet = new Set<Register>();
  /** The twiddles, and the room in which a product is made. */
  private shared: Buffers = {};
  /** Plain, tripled, less 2, and both. */
  private readonly terms: KeptBuffer[] = [];
  private readonly passes = new Map<LineWork, readonly Pass[]>();

  constructor(p: number, parts: Parts) {
    this.p = p;
    this.length = lengthOf(parts.shape);
    this.parts = parts;
  }

  /** If it fails, `close` frees what it has taken. */
  async prepare(count: number, twiddles: InFields<Uint32Array>): Promise<void> {
    const { shape } = this.parts;
    const room = (): InFields<KeptBuffer> => [
      this.allocate(4 * elementsOf(shape)),
      this.allocate(2 * elementsOf(shape)),
    ];
    while (this.registers.length < count) this.registers.push(room());
    const tables = [await this.filledWith(twiddles[0]), await this.filledWith(twiddles[1])] as const;
    this.shared = { ...named("transform", room()), ...named("twiddles", tables), ...named("twiddlesAgain", tables) };
    for (const subtrahend of [0, 2]) {
      for (const factor of [1, 3]) this.terms.push(await this.filledWith(termsFor(shape, this.p, factor, subtrahend)));
    }
  }

  async write(to: Register, bytes: Uint8Array): Promise<void> {
    const { shape, stream, inTurns } = this.parts;
    assert(bytes.length <= Math.ceil(this.p / 8), `${bytes.length} bytes are too many for a residue of M${this.p}`);
    const [pairs, carries] = this.target(to);
    await stream.transfer("upload", pairs, await inTurns(pairsOfBytes(shape, this.p, bytes)));
    await stream.transfer("upload", carries, new Uint32Array(this.length));
  }

  async read(from: Register): Promise<Uint8Array> {
    const { shape, stream, inTurns } = this.parts;
    const buffers = await this.source(from);
    const [pairs, carries] = [new Uint32Array(2 * this.length), new Uint32Array(this.length)];
    await stream.transfer("download", buffers[0], pairs);
    await stream.transfer("download", buffers[1], carries);
    await stream.finish();
    return inTurns(bytesOfPairs(shape, this.p, new Int32Array(pairs.buffer), new Int32Array(carries.buffer)));
  }

  async copy(to: Register, from: Register): Promise<void> {
    const source = await this.source(from);
    if (to === from) return;
    for (const [field, buffer] of this.target(to).entries()) await this.parts.stream.copy(buffer, at(source, field));
  }

  async square(register: Register, times: number, { triples, minusTwo }: AfterSquaring = {}): Promise<void> {
    const number = named("number", await this.source(register));
    const first = minusTwo ? 2 : 0;
    const squarings = [first, first + 1].map((terms) => this.launchesOf("square", number, terms));
    for (let done = 0; done < times; done++) await this.parts.stream.launch(at(squarings, triples?.[done] ? 1 : 0));
  }

  async toMultiplier(to: Register, from: Register): Promise<void> {
    const number = named("number", await this.source(from));
    await this.parts.stream.launch(this.launchesOf("keep", { ...number, ...named("multiplier", this.target(to)) }));
  }

  async multiply(register: Register, by: Register, minus?: Register): Promise<void> {
    const buffers = {
      ...named("number", await this.source(register)),
      ...named("multiplier", await this.source(by)),
      ...(minus !== undefined && named("minus", await this.source(minus))),
    };
    await this.parts.stream.launch(this.launchesOf(minus === undefined ? "multiply" : "multiplyDifference", buffers));
  }

  async close(): Promise<void> {
    await this.parts.stream.abandon();
    await this.parts.memory.free(this.allocated.splice(0));
  }

  private launchesOf(work: LineWork, own: Buffers, terms = 0): Launch[] {
    const passes = this.passes.get(work) ?? passesOf(this.parts.shape, work);
    this.passes.set(work, passes);
    const buffers = { ...this.shared, ...own, terms: this.terms[terms] };
    return passes.map((pass) => ({ pass, buffers }));
  }

  private target(register: Register): InFields<KeptBuffer> {
    this.areSet.add(register);
    return at(this.registers, register);
  }

  private async source(register: Register): Promise<InFields<KeptBuffer>> {
    if (this.areSet.has(register)) return at(this.registers, register);
    const buffers = this.target(register);
    for (const buffer of buffers) await this.parts.stream.transfer("upload", buffer, new Uint32Array(buffer.words));
    return buffers;
  }

  private allocate(words: number): KeptBuffer {
    const buffer = this.parts.memory.allocate(words);
    this.allocated.push(buffer);
    return buffer;
  }

  private async filledWith(words: Uint32Array): Promise<KeptBuffer> {
    const buffer = this.allocate(words.length);
    await this.parts.stream.transfer("upload", buffer, words);
    return buffer;
  }
}
