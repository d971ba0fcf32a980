/** What B = 3^(2^p) says of N = (2^p - 1) / divisor, if its proof holds. */
import { isDeepStrictEqual } from "node:util";
import { at } from "@mfleet/codegen";
import { assert, bitLength, bytesOfResidue, FORMS, isKnownPrime, powMod, residueOfBytes } from "@mfleet/math";
import { isSame, lowHexOfBytes, reducedOf } from "./bytes.ts";
import { checkedSquarings } from "./checked-squarings.ts";
import { powerOfThree, raise } from "./powers.ts";
import { smallPartOfOrder } from "./small-orders.ts";
import { CheckFailed, type Workbench } from "./workbench.ts";

/**
 * A number of up to so many bits is tested again. That costs little, while a forgery would cost no more, and a true
 * composite's residue may have a small order.
 */
export const MOST_BITS_TESTED_AGAIN = 2048;

export interface Verdict {
  readonly isProbablePrime: boolean;
  readonly res64: string;
  readonly res2048: string;
}

/** N divides a number exactly when 2^p - 1 divides its product with the divisor. */
export const isMultipleOfN = (value: bigint, p: number, divisor: bigint): boolean =>
  reducedOf((value < 0n ? -value : value) * divisor, p) === 0n;

/** B / 9 modulo 2^p - 1. */
function fermatResidueOf(end: bigint, p: number): bigint {
  const mersenne = (1n << BigInt(p)) - 1n;
  const [endRest, mersenneRest] = [Number(end % 9n), Number(mersenne % 9n)];
  const times = [0, 1, 2, 3, 4, 5, 6, 7, 8].find((k) => (endRest + k * mersenneRest) % 9 === 0);
  assert(times !== undefined, `3 divides M${p}`);
  return (end + BigInt(times) * mersenne) / 9n;
}

/** N is a probable prime if B = `target` modulo it. */
function verdictBy(target: bigint, end: bigint, p: number, divisor: bigint): Verdict {
  const low = bytesOfResidue(BigInt.asUintN(2048, fermatResidueOf(end, p)), 2048);
  const isProbablePrime = isMultipleOfN(end - target, p, divisor);
  return { isProbablePrime, res64: lowHexOfBytes(low, 64), res2048: lowHexOfBytes(low, 2048) };
}

/** 3^(divisor + 1). The divisor divides 2^p - 1, so the same power modulo it checks the device's. */
async function targetOf(bench: Workbench, divisor: bigint): Promise<bigint> {
  if (divisor === 1n) return 9n;
  return bench.attempt({ count: 1 }, async (registers) => {
    await powerOfThree(registers, 0, divisor + 1n);
    const target = residueOfBytes(await registers.read(0));
    if (target % divisor !== powMod(3n, divisor + 1n, divisor)) throw new CheckFailed("a power of 3 came out wrong");
    return target;
  });
}

/** It is worked out from the bytes until two tries in a row agree, as one wrong bit would lose a prime. */
export async function verdictOf(bench: Workbench, end: Uint8Array, divisor: bigint): Promise<Verdict> {
  const workOut = async (): Promise<Verdict> =>
    verdictBy(await targetOf(bench, divisor), residueOfBytes(end), bench.p, divisor);
  for (let last = await workOut(), inARow = 1; ; inARow++) {
    const next = await workOut();
    if (isDeepStrictEqual(next, last)) return next;
    bench.countFault(inARow, new CheckFailed("a verdict came out in two ways"));
    last = next;
  }
}

async function hasSmallOrder(bench: Workbench, end: Uint8Array, divisor: bigint): Promise<boolean> {
  const exponent = await smallPartOfOrder(bench.p, divisor, bench.pause);
  return bench.attempt({ count: 3 }, async (registers) => {
    await registers.write(0, end);
    await raise(registers, 0, exponent, [1, 2]);
    await powerOfThree(registers, 1, (divisor + 1n) * exponent);
    const difference = residueOfBytes(await registers.read(0)) - residueOfBytes(await registers.read(1));
    return isMultipleOfN(difference, bench.p, divisor);
  });
}

/** Why B is not to be believed even if its proof holds. */
export async function forgeryIn(
  bench: Workbench,
  end: Uint8Array,
  divisor: bigint,
  { isProbablePrime }: Verdict,
): Promise<string | undefined> {
  const { p } = bench;
  if (p - bitLength(divisor) < MOST_BITS_TESTED_AGAIN) {
    const isRight = isSame(end, at(await checkedSquarings(bench, undefined, [p]), 0));
    return isRight ? undefined : "its last residue is not the one that the test gives";
  }
  if (isProbablePrime) return undefined;
  if (await hasSmallOrder(bench, end, divisor)) return "it is forged: its residue is a root of unity of small order";
  if (divisor === 1n && isKnownPrime(FORMS.mersenne, BigInt(p))) return "it calls a known prime composite";
  return undefined;
}
