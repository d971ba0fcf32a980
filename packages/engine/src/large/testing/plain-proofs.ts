/** PRP tests and their proofs in plain BigInt, straight from the definition and with no kept points. */
import { createHash } from "node:crypto";
import { bytesOfResidue, powMod } from "@mfleet/math";

export const mersenneOf = (p) => (1n << BigInt(p)) - 1n;
export const idOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function squared(value, times, p) {
  const [bits, mersenne] = [BigInt(p), mersenneOf(p)];
  for (let done = 0; done < times; done++) {
    value *= value;
    value = (value & mersenne) + (value >> bits);
    if (value >= mersenne) value -= mersenne;
  }
  return value;
}

/** The hash and the challenge that follow `middle`. */
export function hashed(hash, middle, p) {
  const next = createHash("sha3-256").update(hash).update(bytesOfResidue(middle, p)).digest();
  return [next, next.readBigUInt64LE()];
}

/** `alter(middle, level, hash)` may give another middle than the true one, and `end` another B. */
export function plainProof(p, power, { end = squared(3n, p, p), alter = (middle) => middle } = {}) {
  const [mersenne, proof] = [mersenneOf(p), [end]];
  let [start, span, hash] = [3n, p, createHash("sha3-256").update(bytesOfResidue(end, p)).digest()];
  for (let level = 0; level < power; level++) {
    span = Math.ceil(span / 2);
    const middle = alter(squared(start, span, p), level, hash);
    const [next, challenge] = hashed(hash, middle, p);
    [start, hash] = [(powMod(start, challenge, mersenne) * middle) % mersenne, next];
    proof.push(middle);
  }
  return proof.map((residue) => bytesOfResidue(residue, p));
}
