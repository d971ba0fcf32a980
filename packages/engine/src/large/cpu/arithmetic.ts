/** A CPU's arithmetic modulo 2^p - 1: it chooses a length and the threads, and finds the memory. */
import { availableParallelism, totalmem } from "node:os";
import type { Machine } from "@mfleet/runtime";
import type { Throttle } from "../../throttle.ts";
import { bigintRegisters } from "../bigint-registers.ts";
import type { LargeArithmetic, Registers, RegistersWanted } from "../registers.ts";
import { layOut, registerBytesOf } from "./layout.ts";
import { mostBitsOf, shapeFor } from "./lengths.ts";
import { blocksOf, type Shape } from "./shape.ts";
import { TeamPool } from "./team-pool.ts";
import { TransformRegisters } from "./transform-registers.ts";

/** Below this a whole test in BigInt takes a millisecond, and needs no compiler. */
export const LEAST_TRANSFORMED_P = 1000;
/** With fewer, the carry that wraps round would not die out within two words. */
const LEAST_BITS = 5;
/** This far below a length's limit the errors are 30% smaller, so a wrong word would need twice the worst that was seen. */
const NEAR_LIMIT_BITS = 0.25;
/** A thread with fewer words would spend more on waiting than it saves. */
const LEAST_WORDS_A_THREAD = 2 ** 15;
/** A shorter register stays within the second cache. */
const LEAST_PREFETCHED_LENGTH = 2 ** 17;
/** The routines' addresses have 32 bits. */
const MOST_BYTES = 2 ** 32 - 2 ** 20;
/** What a test needs, which is granted however small the machine. */
const FEWEST_REGISTERS = 6;

export class CpuArithmetic implements LargeArithmetic {
  private readonly machine: Machine;
  private readonly throttle: Throttle;
  private readonly pool: TeamPool;

  constructor(machine: Machine, throttle: Throttle) {
    this.machine = machine;
    this.throttle = throttle;
    this.pool = new TeamPool(machine);
  }

  async open(wanted: RegistersWanted, checkpoint: () => void): Promise<Registers> {
    if (wanted.p < LEAST_TRANSFORMED_P) return bigintRegisters(wanted);
    const shape = this.shapeOf(wanted);
    return wanted.p < LEAST_BITS * shape.length ? bigintRegisters(wanted) : this.openShape(shape, wanted, checkpoint);
  }

  /** In any shape whose words have from 5 to 24 bits, however its round-off turns out. */
  async openShape(shape: Shape, wanted: RegistersWanted, checkpoint: () => void): Promise<TransformRegisters> {
    const { p, count, withDifferences, threads: mostThreads = 1 } = wanted;
    const { machine, throttle } = this;
    const threads = Math.max(
      1,
      Math.min(mostThreads, Math.floor(shape.length / LEAST_WORDS_A_THREAD), blocksOf(shape)),
    );
    const layout = layOut(p, shape, count, threads);
    const { bytes } = layout.tables;
    if (bytes > MOST_BYTES)
      throw new RangeError(`${count} registers for M${p} would pass the 4 GiB that a CPU's set may have`);
    const prefetches = machine.kind === "native" && shape.length >= LEAST_PREFETCHED_LENGTH;
    return new TransformRegisters({
      p,
      layout,
      loan: await this.pool.borrow({ bytes, threads, prefetches }),
      isNearLimit: p / shape.length > mostBitsOf(machine, shape.length, withDifferences) - NEAR_LIMIT_BITS,
      pause() {
        checkpoint();
        return throttle.pause();
      },
    });
  }

  /** Every core may be at work on a set of its own, and together they get half of the machine's memory. */
  mostRegisters(p: number): number {
    const memoryBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    const bytes = Math.min(MOST_BYTES, memoryBytes / 2 / availableParallelism());
    // A tenth is left for a longer transform, and one register for the tables.
    const registerBytes = 1.1 * registerBytesOf(this.shapeOf({ p, withDifferences: true }));
    return Math.max(FEWEST_REGISTERS, Math.floor(bytes / registerBytes) - 1);
  }

  private shapeOf(wanted: Omit<RegistersWanted, "count">): Shape {
    const shape = shapeFor(this.machine, wanted);
    if (!shape) throw new RangeError(`no transform on a CPU is long enough for M${wanted.p}`);
    return shape;
  }
}
