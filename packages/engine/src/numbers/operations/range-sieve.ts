/** The host's side of the module that sieves ranges. It runs on the CPU: a GPU's thread has it as WASM. */
import { at } from "@mfleet/codegen";
import {
  GCD_TABLE_END,
  MemoryMap,
  mapRangeMemory,
  type ProvenArray,
  RANGE_SIEVE_END,
  RANGE_TRIAL_PRIMES,
  type RangeMemory,
  type RangeRoutineName,
  rangeRoutines,
} from "@mfleet/kernels";
import { squareRoot } from "@mfleet/math";
import type { Callable, Machine, Module } from "@mfleet/runtime";
import type { Backend } from "../../backend.ts";
import type { Device } from "./items.ts";
import { oddPrimesUpTo } from "./small-primes.ts";

/** The first prime past the sieve's. */
const PRIME_AFTER_SIEVE = 1_048_583;

export class RangeSieve {
  readonly memory: RangeMemory;
  readonly routines: Readonly<Record<RangeRoutineName, Callable>>;
  /** The cycles of the odd numbers below this are in `memory.known`. */
  knownEnd = 2;
  private readonly module: Module;

  constructor(memory: RangeMemory, module: Module, names: readonly string[]) {
    this.memory = memory;
    this.module = module;
    this.routines = Object.fromEntries(names.map((name, index) => [name, at(module.routines, index)])) as never;

    const primes = oddPrimesUpTo(RANGE_SIEVE_END);
    this.words(memory.sievePrimes).fill(PRIME_AFTER_SIEVE).set(primes);
    const trialTable = this.numbers(memory.trialTable);
    for (const [index, prime] of Array.from(primes.subarray(0, RANGE_TRIAL_PRIMES), BigInt).entries()) {
      trialTable.set([inverseOf(prime), 2n ** 64n / prime + 1n], 2 * index);
    }
    const gcds = module.memory.subarray(memory.gcds.array.address);
    for (let divisor = 1; divisor < GCD_TABLE_END; divisor++) {
      for (let a = divisor; a < GCD_TABLE_END; a += divisor) {
        for (let b = 0; b < GCD_TABLE_END; b += divisor) gcds[a * GCD_TABLE_END + b] = divisor;
      }
    }
    this.words(memory.known)[0] = 1;
  }

  get wide(): bigint {
    return at(this.numbers(this.memory.wide), 0);
  }

  set wide(value: bigint) {
    this.numbers(this.memory.wide)[0] = value;
  }

  words({ array }: ProvenArray): Uint32Array {
    return array.wordsIn(this.module);
  }

  /** For an array of 64 bits. */
  numbers(array: ProvenArray): BigUint64Array {
    const { buffer, byteOffset, length } = this.words(array);
    return new BigUint64Array(buffer, byteOffset, length / 2);
  }
}

/** Modulo 2^64. An odd number is its own inverse to three bits, and each Newton step doubles that. */
function inverseOf(odd: bigint): bigint {
  let inverse = odd;
  for (let known = 3; known < 64; known *= 2) inverse = BigInt.asUintN(64, inverse * (2n - odd * inverse));
  return inverse;
}

/** How to sieve numbers up to `last`. `isComplete` says that what the sieve leaves of each is 1 or a prime. */
export function depthFor(last: bigint): { bound: number; primeCount: number; isComplete: boolean } {
  const root = Number(squareRoot(last));
  const bound = Math.min(root, RANGE_SIEVE_END - 1);
  return { bound, primeCount: oddPrimesUpTo(bound).length, isComplete: bound === root };
}

async function hostOf({ machine }: Backend): Promise<Machine> {
  return machine ?? (await import("@mfleet/runtime/wasm")).openWasmMachine("it serves a GPU");
}

async function compile(backend: Backend): Promise<RangeSieve> {
  const [machine, map] = [await hostOf(backend), new MemoryMap()];
  const memory = mapRangeMemory(map);
  const routines = rangeRoutines(machine.target, memory);
  const names = routines.map(({ name }) => name);
  return new RangeSieve(memory, await machine.compile(routines, { memoryBytes: map.bytes }), names);
}

const sieves = new WeakMap<Backend, { readonly sieve: Promise<RangeSieve>; lastUse: Promise<unknown> }>();

/** A use keeps its state in the module's memory while it waits for the device, so uses take turns. */
export function withRangeSieve<Result>(device: Device, use: (sieve: RangeSieve) => Promise<Result>): Promise<Result> {
  const shared = sieves.get(device.backend) ?? { sieve: compile(device.backend), lastUse: Promise.resolve() };
  sieves.set(device.backend, shared);
  const result = shared.lastUse.then(async () => {
    const sieve = await shared.sieve;
    device.checkpoint();
    return use(sieve);
  });
  shared.lastUse = result.catch(() => {});
  return result;
}
