/** Compares any device's arithmetic modulo 2^p - 1 with `bigintRegisters`. */
import { deepStrictEqual } from "node:assert";
import { createHash } from "node:crypto";
import { bytesOfResidue } from "@mfleet/math";
import { bigintRegisters } from "../bigint-registers.ts";
import type { LargeArithmetic, Registers, RegistersWanted } from "../registers.ts";

/** The bytes of a number below 2^p that looks random, and is the same for the same seed. */
export function seededResidue(p: number, seed: number): Uint8Array {
  const outputLength = Math.ceil(p / 8);
  const bytes = new Uint8Array(createHash("shake128", { outputLength }).update(`${p} ${seed}`).digest());
  return bytes.fill((bytes.at(-1) ?? 0) >> (8 * outputLength - p), -1);
}

/** Numbers whose words are all alike, or whose carries run far. The fourth is M, which `write` takes as 0. */
export function structuredResidues(p: number): Uint8Array[] {
  const mersenne = (1n << BigInt(p)) - 1n;
  const half = BigInt(p >> 1);
  const values = [0n, 1n, mersenne - 1n, mersenne, 3n, mersenne ^ (1n << half), 1n << BigInt(p - 1), (1n << half) - 1n];
  return [...values.map((value) => bytesOfResidue(value & mersenne, p)), Uint8Array.of(2), new Uint8Array(0)];
}

export interface Comparison extends Omit<RegistersWanted, "count"> {
  readonly seed?: number;
  /** In each run. By default 3; about 5 times as many products are made in all. */
  readonly squarings?: number;
  /** Also tries each of `structuredResidues`, for 40 more products, and the first squarings of 3 and of 4. */
  readonly structured?: boolean;
}

/** Runs every operation, and gives what it read after each, by name. */
async function exercise(registers: Registers, comparison: Comparison): Promise<Map<string, string>> {
  const { p, seed = 1, squarings = 3, structured, withDifferences } = comparison;
  const seen = new Map<string, string>();
  const note = async (name: string, register: number): Promise<void> => {
    const bytes = await registers.read(register);
    seen.set(name, `${bytes.length} bytes, ${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}`);
  };
  for (const register of [0, 1, 2]) await registers.write(register, seededResidue(p, 3 * seed + register));
  await note("write", 0);
  await registers.square(0, squarings);
  await note("square", 0);
  await registers.copy(3, 0);
  await registers.square(3, 0);
  await registers.square(0, squarings, { triples: Uint8Array.from({ length: squarings }, (_, at) => +(at % 3 !== 1)) });
  await note("square and triple", 0);
  await note("copy", 3);
  await registers.square(3, squarings, { minusTwo: true });
  await note("square minus two", 3);
  await registers.toMultiplier(1, 1);
  await registers.multiply(0, 1);
  await registers.multiply(0, 1);
  await note("multiply twice", 0);
  await registers.toMultiplier(3, 2);
  await note("the source of a multiplier", 2);
  await registers.copy(2, 3);
  await registers.multiply(0, 2);
  await note("multiply by a copied multiplier", 0);
  if (withDifferences) {
    await registers.multiply(0, 1, 3);
    await note("multiply by a difference", 0);
    await registers.multiply(0, 2, 3);
    await note("multiply by a difference of 0", 0);
  }
  if (!structured) return seen;

  for (const [index, bytes] of structuredResidues(p).entries()) {
    await registers.write(0, bytes);
    await note(`write structured ${index}`, 0);
    await registers.copy(2, 0);
    await registers.multiply(2, 1);
    await note(`multiply structured ${index}`, 2);
    await registers.copy(2, 0);
    await registers.square(2, 2, { minusTwo: true });
    await note(`square structured ${index} minus two`, 2);
    await registers.square(0, 1, { triples: Uint8Array.of(1) });
    await note(`square and triple structured ${index}`, 0);
  }
  for (const start of [3, 4]) {
    await registers.write(0, Uint8Array.of(start));
    await registers.square(0, Math.ceil(Math.log2(p)) + 2, { minusTwo: start === 4 });
    await note(`the first squarings of ${start}`, 0);
  }
  return seen;
}

/** Throws at a difference, and names the operations that differ. Gives the length of the transform. */
export async function compareWithBigint(arithmetic: LargeArithmetic, comparison: Comparison): Promise<number> {
  const wanted = { ...comparison, count: 4 };
  const registers = await arithmetic.open(wanted, () => {});
  try {
    const [found, expected] = [
      await exercise(registers, comparison),
      await exercise(bigintRegisters(wanted), comparison),
    ];
    const wrong = [...expected.keys()].filter((name) => found.get(name) !== expected.get(name));
    deepStrictEqual(wrong, [], `p = ${wanted.p} at length ${registers.length} is wrong after: ${wrong.join("; ")}`);
    return registers.length;
  } finally {
    await registers.close();
  }
}
