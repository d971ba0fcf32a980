/** The verifier's part of a proof: it reduces the test's p squarings to a claim of about p / 2^power. */
import { createHash, generatePrimeSync } from "node:crypto";
import { at } from "@mfleet/codegen";
import { bitLength, isPrime, powMod, proofHeaderOf, proofSpansOf, residueOfBytes } from "@mfleet/math";
import type { Claim } from "@mfleet/protocol";
import { isLeast, isZero } from "./bytes.ts";
import { multiplyBy, raise, type Scratch } from "./powers.ts";
import { challengesOf } from "./proof.ts";
import type { Registers } from "./registers.ts";
import { forgeryIn, isMultipleOfN, verdictOf } from "./verdict.ts";
import type { Workbench } from "./workbench.ts";

const [START, END, MIDDLE] = [0, 1, 2];
const SCRATCH: Scratch = [3, 4];

export type Reduced =
  { readonly residues: [Uint8Array]; readonly claim: Claim } | { readonly residues: []; readonly refusal: string };

/** What is wrong on the face of it. */
function flawIn(p: number, proof: readonly Uint8Array[], factors: readonly string[]): string | undefined {
  if (p === 2 || !isPrime(BigInt(p))) return `its exponent ${p} is not an odd prime`;
  if (proof.length < 2) return "it has no middle";
  if (!proof.every((residue) => isLeast(residue, p))) return `one of its residues is not below M${p}`;
  if (proof.some(isZero)) return "one of its residues is 0";
  if (!factors.every((factor) => /^(?!1$)[1-9]\d*$/.test(factor))) return "one of its factors is no number above 1";
  if (factors.length === 0) return undefined;
  const divisor = productOf(factors);
  if (powMod(2n, BigInt(p), divisor) !== 1n) return `its factors do not divide M${p}`;
  return bitLength(divisor) === p ? `its factors leave nothing of M${p}` : undefined;
}

const productOf = (factors: readonly string[]): bigint => factors.reduce((all, factor) => all * BigInt(factor), 1n);

/** A start, and the end that it reaches in the last span if the proof holds. */
async function halveAll(registers: Registers, proof: readonly Uint8Array[]): Promise<[Uint8Array, Uint8Array]> {
  const spans = [registers.p, ...proofSpansOf(registers.p, proof.length - 1)];
  await registers.write(START, Uint8Array.of(3));
  await registers.write(END, at(proof, 0));
  for (const [level, challenge] of challengesOf(proof).entries()) {
    if (at(spans, level) % 2 === 1) await registers.square(END, 1);
    await registers.write(MIDDLE, at(proof, level + 1));
    await raise(registers, START, challenge, SCRATCH);
    await multiplyBy(registers, START, MIDDLE, SCRATCH[0]);
    await raise(registers, MIDDLE, challenge, SCRATCH);
    await multiplyBy(registers, END, MIDDLE, MIDDLE);
  }
  // A prime, since a power would cancel any error whose order divides it.
  const secret = generatePrimeSync(64, { bigint: true });
  await raise(registers, START, secret, SCRATCH);
  await raise(registers, END, secret, SCRATCH);
  return [await registers.read(START), await registers.read(END)];
}

/** A fault of the device here may spoil the claim or refuse a sound proof. It cannot change the verdict. */
export async function reduce(
  bench: Workbench,
  proof: readonly Uint8Array[],
  factors: readonly string[],
): Promise<Reduced> {
  const { p } = bench;
  const flaw = flawIn(p, proof, factors);
  if (flaw) return { residues: [], refusal: flaw };
  const [power, divisor] = [proof.length - 1, productOf(factors)];
  const verdict = await verdictOf(bench, at(proof, 0), divisor);
  const forgery = await forgeryIn(bench, at(proof, 0), divisor, verdict);
  if (forgery) return { residues: [], refusal: forgery };

  const [start, end] = await bench.attempt({ count: 5 }, (registers) => halveAll(registers, proof));
  // Modulo the number that is tested, 0 squared would vouch for any B.
  if (isMultipleOfN(residueOfBytes(start), p, divisor)) {
    return { residues: [], refusal: "one of its residues is a multiple of the number tested" };
  }
  const file = createHash("md5").update(proofHeaderOf(p, power, factors));
  for (const residue of proof) file.update(residue);
  const squarings = at(proofSpansOf(p, power), power - 1);
  const expected = createHash("sha256").update(end).digest("hex");
  return { residues: [start], claim: { ...verdict, md5: file.digest("hex"), squarings, expected } };
}
