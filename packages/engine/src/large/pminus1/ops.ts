/** The steps of P-1. */
import { MAX_DIVISOR_BITS } from "@mfleet/math";
import type { StepOf } from "@mfleet/protocol";
import { isSame, isZero, leastOf } from "../bytes.ts";
import type { Computed } from "../computed.ts";
import { CheckFailed, type Workbench } from "../workbench.ts";
import { digitsOf, exponentBetween } from "./exponent.ts";
import { certifiedGcd } from "./gcd.ts";
import { gcdInThread } from "./gcd-threads.ts";
import { load, multiplyByAll } from "./loading.ts";
import { shapeFor } from "./pairing.ts";
import { powerOfResidue, powerOfThree, STAGE1_REGISTERS, windowFor } from "./stage1.ts";
import { STAGE2_REGISTERS, stage2Product } from "./stage2.ts";

type Inputs = readonly Uint8Array[];

const leastOfAll = (inputs: Inputs, p: number): [Uint8Array, ...Uint8Array[]] =>
  inputs.map((bytes) => leastOf(bytes, p)) as [Uint8Array, ...Uint8Array[]];

export async function stage1(step: StepOf<"stage1">, inputs: Inputs, bench: Workbench): Promise<Computed> {
  const start = leastOfAll(inputs, step.p).at(0);
  // The check cannot tell a true 0 from a fault. It is passed on, and the gcd refuses it.
  if (start && isZero(start)) return { residues: [start] };
  const digits = await digitsOf(step, bench.pause);
  const power = await bench.attempt({ count: STAGE1_REGISTERS }, (registers) => powerOfThree(registers, start, digits));
  return { residues: [power] };
}

export async function extend({ p, from, to }: StepOf<"extend">, inputs: Inputs, bench: Workbench): Promise<Computed> {
  const [base] = leastOfAll(inputs, p);
  if (isZero(base)) return { residues: [base] };
  const digits = (await exponentBetween(from, to, bench.pause)).toString(2);
  const { width, count } = windowFor(digits.length, bench.arithmetic.mostRegisters(p));
  return { residues: [await bench.attempt({ count }, (registers) => powerOfResidue(registers, base, digits, width))] };
}

/** It is made twice, as the work of many steps may be in it. */
function joined(bench: Workbench, product: Uint8Array, others: Inputs): Promise<Uint8Array> {
  return bench.attempt({ count: 2 }, async (registers) => {
    async function multiplied(): Promise<Uint8Array> {
      await load(registers, 0, product);
      await multiplyByAll(registers, 0, 1, others);
      return registers.read(0);
    }
    const first = await multiplied();
    if (!isSame(first, await multiplied())) throw new CheckFailed("one product gave two results");
    return first;
  });
}

export async function stage2({ p, from, to }: StepOf<"stage2">, inputs: Inputs, bench: Workbench): Promise<Computed> {
  const [x, ...onto] = leastOfAll(inputs, p);
  const shape = shapeFor(from, to, bench.arithmetic.mostRegisters(p) - STAGE2_REGISTERS);
  const wanted = { count: STAGE2_REGISTERS + shape.babies.length, withDifferences: true };
  const product = await bench.attempt(wanted, (registers) => stage2Product(registers, x, shape, from, to));
  return { residues: [onto.length > 0 ? await joined(bench, product, onto) : product] };
}

export async function gcd({ p, b1, b2 }: StepOf<"gcd">, inputs: Inputs, bench: Workbench): Promise<Computed> {
  const [x, ...products] = leastOfAll(inputs, p);
  if (isZero(x) && p > 2) return { residues: [], refusal: "stage 1 ended in 0" };
  const { split } = await certifiedGcd(bench, x, products, (y) => gcdInThread({ p, y, b1, b2 }, bench.checkpoint));
  if (!split) return { residues: [], refusal: `the gcd has over ${MAX_DIVISOR_BITS} bits` };
  return { residues: [], factors: split.primes.map(String), ...(split.rest > 1n && { composite: `${split.rest}` }) };
}
