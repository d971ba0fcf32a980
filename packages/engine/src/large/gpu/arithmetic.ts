/** Arithmetic modulo 2^p - 1 on a card. Its transform is exact, so it has no round-off and no use for `longerThan`. */
import { FIELDS, LEAST_EXPONENT, type Shape, shapeFor, twiddleTable } from "@mfleet/kernels/large/gpu";
import { InputError, nextTurn } from "@mfleet/math";
import type { KeptMemory } from "@mfleet/runtime";
import type { DispatchQueue } from "../../gpu/dispatch-queue.ts";
import { Pacer } from "../../gpu/pacer.ts";
import type { Throttle } from "../../throttle.ts";
import { bigintRegisters } from "../bigint-registers.ts";
import type { LargeArithmetic } from "../registers.ts";
import { CardRegisters, type InFields, type InTurns, registerBytesOf } from "./card-registers.ts";
import { OrderStream } from "./order-stream.ts";

export interface Card {
  readonly memory: KeptMemory;
  /** Trial factoring's too, so the two share the card's duty. */
  readonly queue: DispatchQueue;
  readonly throttle: Throttle;
  readonly dispatchMs: number;
}

/** The rest is for a desktop, for trial factoring, and for a second set. */
const SHARE_OF_MEMORY = 0.5;
/** The room for a product, and the twiddles. */
const HIDDEN_REGISTERS = 1.2;

/** `chooseShape` is for trying other shapes. */
export function cardArithmetic({ memory, queue, throttle, dispatchMs }: Card, chooseShape = shapeFor): LargeArithmetic {
  const pacers = new Map<Shape, Pacer>();
  /** Of the last shape, since one test opens registers for each of its steps. */
  let known: { readonly shape: Shape; readonly twiddles: InFields<Uint32Array> } | undefined;

  function shapeOf(p: number, withDifferences: boolean | undefined): Shape {
    const shape = chooseShape(Math.max(p, LEAST_EXPONENT), withDifferences);
    if (!shape) throw new InputError(`M${p} is too large for a card's longest transform`);
    return shape;
  }

  async function twiddlesOf(shape: Shape, inTurns: InTurns): Promise<InFields<Uint32Array>> {
    if (known?.shape === shape) return known.twiddles;
    const twiddles = [
      await inTurns(twiddleTable(shape, FIELDS[0])),
      await inTurns(twiddleTable(shape, FIELDS[1])),
    ] as const;
    known = { shape, twiddles };
    return twiddles;
  }

  return {
    async open(wanted, checkpoint) {
      const { p, count, withDifferences } = wanted;
      if (p < LEAST_EXPONENT) return bigintRegisters(wanted);
      const shape = shapeOf(p, withDifferences);
      const inTurns: InTurns = async (work) => {
        for (;;) {
          checkpoint();
          const step = work.next();
          if (step.done) return step.value;
          await nextTurn();
        }
      };
      const pacer = pacers.get(shape) ?? new Pacer(1, dispatchMs, throttle);
      pacers.set(shape, pacer);
      const stream = new OrderStream(memory, queue, pacer, checkpoint);
      const registers = new CardRegisters(p, { shape, memory, stream, inTurns });
      try {
        await registers.prepare(count, await twiddlesOf(shape, inTurns));
        return registers;
      } catch (error) {
        await registers.close();
        throw error;
      }
    },
    mostRegisters: (p) =>
      Math.max(
        0,
        Math.floor((SHARE_OF_MEMORY * memory.memoryBytes) / registerBytesOf(shapeOf(p, true)) - HIDDEN_REGISTERS),
      ),
  };
}
