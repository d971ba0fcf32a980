/**
 * `import { factor } from "mfleet"`. Whatever is exported here is kept for good.
 *
 * Each call loads what it needs, opens its own device, and closes it before it settles.
 */
import { InputError as OwnInputError } from "@mfleet/math";
import type {
  CallOptions,
  Client,
  DeviceOptions,
  EffortOptions,
  Factor,
  Factorization,
  FactorSearch,
  Hunt,
  Integer,
  LedgerOptions,
  PerfectNumber,
  Pminus1Search,
  Proof,
  PrpSearch,
  SearchStatus,
  Test,
} from "./types.ts";

export type {
  Client,
  Factor,
  Factorization,
  FactorSearch,
  Hunt,
  Integer,
  PerfectNumber,
  Pminus1Search,
  Progress,
  Proof,
  PrpSearch,
  SearchStatus,
  Test,
} from "./types.ts";

/** Bad input, a device that is not there, or a request that a coordinator refuses. */
export const InputError: new (message?: string) => Error = OwnInputError;

/** The prime factors q = 2kp + 1 of each 2^p - 1, by exponent and then by factor, searched on this machine. */
export async function factor(
  options: FactorSearch & DeviceOptions & LedgerOptions & CallOptions<SearchStatus>,
): Promise<Factor[]> {
  return (await import("./local.ts")).factorHere(options);
}

/** The prime factors that P-1 finds of each 2^p - 1, in the same order, searched on this machine. */
export async function pminus1(
  options: Pminus1Search & DeviceOptions & LedgerOptions & CallOptions<SearchStatus>,
): Promise<Factor[]> {
  return (await import("./local.ts")).pminus1Here(options);
}

/** Whether each 2^p - 1 is prime, by a PRP test on this machine whose proof is then verified. */
export async function prp(
  options: PrpSearch & DeviceOptions & LedgerOptions & CallOptions<SearchStatus>,
): Promise<Test[]> {
  return (await import("./local.ts")).prpHere(options);
}

/** What a proof in GIMPS's format proves. It rejects unless the proof is sound. */
export async function verify(
  proof: Proof,
  options?: DeviceOptions & LedgerOptions & CallOptions<SearchStatus>,
): Promise<Test> {
  return (await import("./local.ts")).verifyHere(proof, options);
}

/** The even perfect numbers of some exponents, hunted on this machine. Each other exponent gets a factor or a proof. */
export async function perfect(
  options: Hunt & DeviceOptions & LedgerOptions & CallOptions<SearchStatus>,
): Promise<PerfectNumber[]> {
  return (await import("./local.ts")).perfectHere(options);
}

/** For numbers below 2^128: exact below 2^64, and Baillie-PSW above. */
export async function isPrime(numbers: readonly Integer[], options?: DeviceOptions & CallOptions): Promise<boolean[]> {
  return (await import("./numbers.ts")).isPrime(numbers, options);
}

/** 2^e mod `modulus` for each exponent e. All are below 2^128. */
export async function pow2mod(
  exponents: readonly Integer[],
  options: { readonly modulus: Integer } & DeviceOptions & CallOptions,
): Promise<bigint[]> {
  return (await import("./numbers.ts")).pow2mod(exponents, options);
}

/** The order of 2 modulo each odd number below 2^128, or `undefined` where the effort does not settle it. */
export async function order(
  numbers: readonly Integer[],
  options?: EffortOptions & DeviceOptions & CallOptions,
): Promise<(bigint | undefined)[]> {
  return (await import("./numbers.ts")).order(numbers, options);
}

/** Each number from 1 to 2^128 - 1 as prime powers, by trial division and Pollard's rho. */
export async function factorize(
  numbers: readonly Integer[],
  options?: EffortOptions & DeviceOptions & CallOptions,
): Promise<Factorization[]> {
  return (await import("./numbers.ts")).factorize(numbers, options);
}

/** A client of the coordinator at `url`. `token` is its token, or a key. Nothing is sent until a method is called. */
export async function connect(url: string | URL, options?: { readonly token?: string | undefined }): Promise<Client> {
  return (await import("./remote.ts")).remoteClient(url, options);
}
