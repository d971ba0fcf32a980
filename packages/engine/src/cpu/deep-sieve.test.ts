// The sieve at its greatest depth, which only a search too long for a test would choose. Its survivors are read directly.
import { layoutsOf, MemoryMap, mapSieveMemory, mapSweepMemory, SEGMENT_BITS, sieveRoutines } from "@mfleet/kernels";
import { primesBelow } from "@mfleet/math";
import { openNativeMachine } from "@mfleet/runtime/native";
import { openWasmMachine } from "@mfleet/runtime/wasm";
import { expect, test } from "vitest";
import { bindSearch } from "./factor-search.ts";

/** A large sieve prime itself, which must be left out. */
const P = 1_000_151n;
const PRIMES = primesBelow(2 ** 22).subarray(1);

function inverseOf(n, prime) {
  let [a, b, x, y] = [prime, n, 0, 1];
  while (b > 1) [a, b, x, y] = [b, a % b, y, x - Math.floor(a / b) * y];
  return (y + prime) % prime;
}

/** The offsets whose q is 1 or 7 (mod 8), and has no prime factor below `depth`. */
function survivorsOf(firstK, length, depth) {
  const isStruck = new Uint8Array(length);
  for (const prime of PRIMES.filter((each) => each < depth && each !== Number(P))) {
    const first = (2 * prime - (firstK % prime) - inverseOf(Number(2n * P) % prime, prime)) % prime;
    for (let offset = first; offset < length; offset += prime) isStruck[offset] = 1;
  }
  const survivors = [];
  for (let offset = 0; offset < length; offset++) {
    if (!isStruck[offset] && (((firstK + offset) % 4) * Number(2n * P) + 2) % 8 < 4) survivors.push(offset);
  }
  return Uint32Array.from(survivors);
}

/** Classes of two segments and a bit, so that the least large primes are sure to strike twice. */
const DEEP = { firstK: 2 ** 44 + 7, length: 60 * (2 * SEGMENT_BITS + 9001) + 31 };
const EXPECTED = survivorsOf(DEEP.firstK, DEEP.length, 2 ** 22);

test.each([
  ["WASM", () => openWasmMachine("it is under test")],
  ["native code", () => openNativeMachine("cc -march=native")],
])("in %s, the deepest sieve is exact, whatever it sieved before", async (_, open) => {
  const machine = await open();
  const map = new MemoryMap();
  const [memory, sweep] = [mapSieveMemory(map, machine), mapSweepMemory(map)];
  const module = await machine.compile(sieveRoutines(machine, memory), { memoryBytes: map.bytes });
  const searchBy = bindSearch(machine, module, memory, sweep, { sieve: module.routines.at(-1) });
  async function sieve({ firstK, length }, pause = () => {}) {
    const lists = [];
    const test = (count) => lists.push(memory.survivors.wordsIn(module).slice(0, count)) && 0;
    const { findHits } = searchBy(async () => ({ layout: layoutsOf(machine.target).at(-1), test, cyclesAStep: 1e9 }));
    const slices = [{ p: P, firstK: BigInt(firstK), lastK: BigInt(firstK + length - 1) }];
    await findHits({ slices, witnessBits: 0, salt: 1 }, pause);
    return new Uint32Array(
      Uint8Array.from(Buffer.concat(lists.map(({ buffer }) => Buffer.from(buffer)))).buffer,
    ).sort();
  }

  // This leaves the inverses, and the strikes of half a class.
  await expect(sieve({ ...DEEP, firstK: 2 ** 45 }, () => Promise.reject(new Error("enough")))).rejects.toThrow(
    "enough",
  );
  const found = await sieve(DEEP);
  expect([found.length, found.findIndex((offset, index) => offset !== EXPECTED[index])]).toEqual([EXPECTED.length, -1]);

  // The first q is 2P + 1, a prime, which is among those that are prepared and must not strike itself.
  const low = new Set(await sieve({ firstK: 1, length: 60 * SEGMENT_BITS }));
  expect(survivorsOf(1, 100_000, 2 * Number(P)).filter((offset) => !low.has(offset))).toHaveLength(0);
});
