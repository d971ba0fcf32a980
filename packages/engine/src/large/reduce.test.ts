import { createHash } from "node:crypto";
import { bytesOfResidue, powMod, primesBelow, proofHeaderOf, residueOfBytes } from "@mfleet/math";
import { describe, expect, it } from "vitest";
import { openCpuBackend } from "../cpu/cpu-backend.ts";
import { smallOrderBoundOf, smallPartOfOrder } from "./small-orders.ts";
import { hashed, idOf, mersenneOf, plainProof, squared } from "./testing/plain-proofs.ts";
import { flipBit, SPOILERS, spoiltDevice } from "./testing/spoilt-device.ts";

const cpu = await openCpuBackend();
const honest = await spoiltDevice(cpu, () => {});
/** They leave a prime of M2699. */
const FACTORS = ["5399", "307687", "1187561", "7570504839257", "1987104667810711"];
const productOf = (factors) => factors.reduce((all, factor) => all * BigInt(factor), 1n);

/** The verdict, or why there is none. */
async function judge(p, proof, factors = [], device = honest) {
  const { claim, refusal, residues, type } = await device.run({ op: "reduce", p, proof: [], factors }, proof);
  if (!claim) return refusal ?? type;
  const end = bytesOfResidue(squared(residueOfBytes(residues[0]), claim.squarings, p), p);
  if (idOf(end) !== claim.expected) return "does not hold";
  return `${claim.isProbablePrime ? "probable prime" : "composite"} ${claim.res64}`;
}

/** The check that a proof's format asks for, and no more. */
function passesPlainCheck(p, proof) {
  const [mersenne, [first, ...middles]] = [mersenneOf(p), proof.map(residueOfBytes)];
  let [start, end, span, hash, challenge] = [3n, first, p, createHash("sha3-256").update(proof[0]).digest(), 0n];
  for (const middle of middles) {
    [hash, challenge] = hashed(hash, middle, p);
    end = (powMod(middle, challenge, mersenne) * end ** BigInt(1 + (span % 2))) % mersenne;
    [start, span] = [(powMod(start, challenge, mersenne) * middle) % mersenne, Math.ceil(span / 2)];
  }
  return squared(start, span, p) === end;
}

/** A proof that B is `root` times what it is. It tries multiples of the first middle until a challenge cancels that. */
function forged(p, root, order) {
  const [mersenne, half] = [mersenneOf(p), BigInt(Math.ceil(p / 2))];
  for (let power = 1n; power < order; power++) {
    const end = (squared(3n, p, p) * powMod(root, power, mersenne)) % mersenne;
    let isFound = false;
    const alter = (middle, level, hash) => {
      for (let tried = 0n, each = middle; level === 0 && tried < order; tried++, each = (each * root) % mersenne) {
        isFound = (tried * (hashed(hash, each, p)[1] - powMod(2n, half, order)) + 2n * power) % order === 0n;
        if (isFound) return each;
      }
      return middle;
    };
    const proof = plainProof(p, 2, { end, alter });
    if (isFound) return proof;
  }
  throw new Error("no challenge cancels this root");
}

/** A root of unity modulo 2^p - 1 that has this order modulo the prime that the factors leave. */
function rootOf(p, factors, order) {
  const divisor = productOf(factors);
  const prime = mersenneOf(p) / divisor;
  const roots = [5n, 7n, 11n].values();
  let root = 1n;
  while (root === 1n) root = powMod(roots.next().value, (prime - 1n) / order, prime);
  return 1n + divisor * (((root - 1n) * powMod(divisor, prime - 2n, prime)) % prime);
}

const [PRIME, COFACTOR] = [plainProof(2203, 3), plainProof(2699, 3)];
const RES64 = BigInt.asUintN(64, powMod(3n, mersenneOf(2699) - 1n, mersenneOf(2699)))
  .toString(16)
  .toUpperCase();

describe("a sound proof", () => {
  it("gives its verdict, for a cofactor too", async () => {
    expect(await judge(2203, PRIME)).toBe("probable prime 0000000000000001");
    expect(await judge(2699, COFACTOR)).toBe(`composite ${RES64}`);
    expect(await judge(2699, COFACTOR, FACTORS.slice(0, 4))).toBe(`composite ${RES64}`);
    expect(await judge(2699, COFACTOR, FACTORS)).toBe(`probable prime ${RES64}`);
    expect(await judge(11, plainProof(11, 1), ["23"])).toMatch("probable prime");
  });

  it("is believed of a tiny composite that large factors leave", async () => {
    const large = `${mersenneOf(2699) / 5399n / 307687n}`;
    expect(await judge(2699, COFACTOR, [large])).toBe(`composite ${RES64}`);
  });

  it("gives its file's MD5, and another claim each time", async () => {
    const reduce = () => honest.run({ op: "reduce", p: 2699, proof: [], factors: FACTORS }, COFACTOR);
    const [{ claim }, again] = [await reduce(), await reduce()];
    const file = Buffer.concat([Buffer.from(proofHeaderOf(2699, 3, FACTORS)), ...COFACTOR]);
    expect(claim.md5).toBe(createHash("md5").update(file).digest("hex"));
    expect(claim.expected).not.toBe(again.claim.expected);
  });

  it.each(Object.keys(SPOILERS))("gives no wrong verdict after %s in the verifier", async (fault) => {
    const verdicts = new Set();
    for (let spoilt = 0; spoilt < 24; spoilt++) {
      const device = await spoiltDevice(cpu, ({ call }) => call === spoilt && SPOILERS[fault]);
      verdicts.add(await judge(2699, COFACTOR, FACTORS, device));
    }
    expect([...verdicts].filter((verdict) => /^(probable|composite)/.test(verdict))).toEqual([
      `probable prime ${RES64}`,
    ]);
  });
});

describe("a false proof", () => {
  it.each([0, 1, 2, 3])("does not hold with a bit of residue %i flipped", async (index) => {
    expect(await judge(2699, COFACTOR.with(index, flipBit(COFACTOR[index], 1000)))).toBe("does not hold");
  });

  it.each([
    [127, [], "not the one that the test gives"],
    [2203, [], "root of unity"],
    [2699, FACTORS, "root of unity"],
  ])("is refused with -B, for p = %i", async (p, factors, reason) => {
    const proof = plainProof(p, 2, { end: mersenneOf(p) - squared(3n, p, p) });
    expect(passesPlainCheck(p, proof)).toBe(true);
    expect(await judge(p, proof, factors)).toMatch(reason);
  });

  it.each([
    [2203, 3n, []],
    [2203, 7n, []],
    [2203, 2203n, []],
    [2699, 2699n, FACTORS],
  ])("is refused for p = %i with a root of order %i", async (p, order, factors) => {
    const proof = forged(p, rootOf(p, factors, order), order);
    expect(passesPlainCheck(p, proof)).toBe(true);
    expect(await judge(p, proof, factors)).toMatch("root of unity");
  });

  it("is refused with a middle that is 0 modulo the cofactor", async () => {
    const [mersenne, divisor] = [mersenneOf(2699), productOf(FACTORS)];
    const end = (squared(3n, 2699, 2699) + divisor) % mersenne;
    const proof = plainProof(2699, 1, { end, alter: () => 0n });
    const prime = mersenne / divisor;
    const orderBelow = productOf(FACTORS.map((factor) => BigInt(factor) - 1n));
    // 1 modulo the factors, and 0 modulo the prime.
    const mask = powMod(prime, orderBelow, mersenne);
    proof[1] = bytesOfResidue((squared(3n, 1350, 2699) * mask) % mersenne, 2699);
    expect(passesPlainCheck(2699, proof)).toBe(true);
    expect(await judge(2699, proof, FACTORS)).toMatch("a multiple of the number tested");
  });

  it("is refused whatever its order if it calls a known prime composite", async () => {
    expect(await judge(2203, PRIME.with(0, flipBit(PRIME[0], 1000)))).toMatch("known prime");
  });

  it.each([
    [COFACTOR.with(2, bytesOfResidue(0n, 2699)), [], "is 0"],
    [COFACTOR.with(0, bytesOfResidue(mersenneOf(2699), 2699)), [], "not below M2699"],
    [COFACTOR.with(1, flipBit(COFACTOR[1], 2699)), [], "not below M2699"],
    [COFACTOR.slice(0, 1), [], "no middle"],
    [COFACTOR, ["5401"], "do not divide"],
    [COFACTOR, ["5399", "5399"], "do not divide"],
    [COFACTOR, ["1"], "no number above 1"],
    [COFACTOR, ["0x10"], "no number above 1"],
    [COFACTOR, [`${mersenneOf(2699)}`], "leave nothing"],
  ])("is refused for flaw %#", async (proof, factors, reason) => {
    expect(await judge(2699, proof, factors)).toMatch(reason);
  });
});

it.each([
  [2281, []],
  [2699, FACTORS],
  [2699, ["5399"]],
])("finds every small prime power in N - 1, for p = %i", async (p, factors) => {
  let [rest, part] = [mersenneOf(p) / productOf(factors) - 1n, 1n];
  for (const q of Array.from(primesBelow(smallOrderBoundOf(p)), BigInt)) for (; rest % q === 0n; rest /= q) part *= q;
  expect(await smallPartOfOrder(p, productOf(factors), () => {})).toBe(part);
});
