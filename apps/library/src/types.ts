/** The library's types. They ship as they stand, so this file imports nothing. */

/** A `number` must be below 2^53. A string may be written as on the command line, such as `"2^61-1"`. */
export type Integer = bigint | number | string;

/** Both ends are included. */
export interface Range {
  readonly from: Integer;
  readonly to: Integer;
}

/** The primes of a range, or a list of primes and ranges in any order. */
export type Exponents = Range | readonly (Integer | Range)[];

/** What to search: some prime exponents p, to a depth in either `bits` or `k`. */
export type FactorSearch = {
  readonly exponents: Exponents;
  /** `mersenne`, the default, is 2^p - 1; `wagstaff` is (2^p + 1) / 3. */
  readonly form?: "mersenne" | "wagstaff" | undefined;
  /** Leaves an exponent after its first factor, or after that factor's bit level. By default, `never`. */
  readonly stopAfter?: "never" | "level" | "factor" | undefined;
} & (
  | {
      /** 2^from < q < 2^to, as in GIMPS. */
      readonly bits: { readonly from: number | bigint; readonly to: number | bigint };
      readonly k?: undefined;
    }
  | {
      /** q = 2kp + 1. */
      readonly k: Range;
      readonly bits?: undefined;
    }
);

export interface Factor {
  readonly exponent: bigint;
  readonly factor: bigint;
}

/** P-1 of 2^p - 1 for primes p up to 6 x 10^8. A bound that is left out is chosen to save the most testing. */
export interface Pminus1Search {
  readonly exponents: Exponents;
  readonly b1?: Integer | undefined;
  /** At or below `b1` there is no stage 2. */
  readonly b2?: Integer | undefined;
}

/** PRP tests of 2^p - 1 for primes p up to 10^9. */
export interface PrpSearch {
  readonly exponents: Exponents;
  /** Tests what the ledger's factors leave of each number. On this machine that ledger is `data`. */
  readonly cofactor?: boolean | undefined;
  /** Of the proofs, from 1 to 12. By default the cheapest that fits the disk. */
  readonly power?: number | undefined;
  /** A folder for the proof files. */
  readonly proof?: string | undefined;
}

/** The path of a proof file, or its bytes. */
export type Proof = string | Uint8Array;

/** The outcome of a PRP test whose proof has been verified. */
export interface Test {
  readonly exponent: bigint;
  /** `prime` is confirmed by Lucas-Lehmer, which cannot be done for a cofactor. */
  readonly result: "composite" | "probable-prime" | "prime";
  /** The low 64 bits of 3^(M - 1) mod M, in 16 capital hex digits. */
  readonly res64: string;
}

/** The hunt among primes p up to 10^9. */
export interface Hunt {
  readonly exponents: Exponents;
}

/** 2^(p - 1) (2^p - 1), where p is `exponent`. */
export interface PerfectNumber {
  readonly exponent: bigint;
  /** Its length in decimal. */
  readonly digits: number;
}

export interface LedgerOptions {
  /** A folder for the ledger, so that the same call resumes an interrupted search. */
  readonly data?: string | undefined;
}

export interface Factorization {
  /** In rising order. */
  readonly factors: readonly { readonly prime: bigint; readonly power: number }[];
  /** What the effort did not split; 1 if the factorization is complete. */
  readonly cofactor: bigint;
}

export interface Progress {
  /** From 0 to 1. */
  readonly share: number;
}

export interface SearchStatus extends Progress {
  readonly id: string;
  readonly state: "queued" | "running" | "paused" | "done" | "cancelled" | "failed";
  /** Factors, tests or perfect numbers so far. */
  readonly found: number;
  readonly secondsLeft: number | null;
  /** Why it failed. */
  readonly error: string | null;
}

export interface CallOptions<Report = Progress> {
  /** The call then rejects with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** Called now and then, and at the end. If it throws, the call rejects. */
  readonly onProgress?: ((progress: Report) => void) | undefined;
}

export interface DeviceOptions {
  /** As `--device` takes it: `auto` (the default), `all`, one device such as `cpu` or `cuda:1`, or a list such as `cuda:0,cpu`. */
  readonly device?: string | undefined;
  /** For the CPU; by default one for each core. */
  readonly threads?: number | undefined;
  /** The percentage of the time in which to compute, from 1 to 100, to keep a desktop usable. */
  readonly duty?: number | undefined;
}

export interface EffortOptions {
  /** Steps of Pollard's rho on one composite; 2^24 by default. A factor near f takes about 2 sqrt(f). */
  readonly effort?: number | undefined;
}

/** A coordinator's searches. It keeps no connection open, so it needs no closing. */
export interface Client {
  /** Submits a search and waits for its factors. Giving up on it, by the signal or otherwise, cancels it. */
  factor(options: FactorSearch & CallOptions<SearchStatus>): Promise<Factor[]>;
  /** The same for P-1. */
  pminus1(options: Pminus1Search & CallOptions<SearchStatus>): Promise<Factor[]>;
  /** The same for PRP tests. */
  prp(options: PrpSearch & CallOptions<SearchStatus>): Promise<Test[]>;
  /** The same for a proof, which is uploaded. It rejects unless the proof is sound. */
  verify(proof: Proof, options?: CallOptions<SearchStatus>): Promise<Test>;
  /** The same for a hunt. */
  perfect(options: Hunt & CallOptions<SearchStatus>): Promise<PerfectNumber[]>;
  /** Submits a search and leaves it running. */
  submit(options: FactorSearch & Pick<CallOptions, "signal">): Promise<SearchStatus>;
  status(id: string, options?: Pick<CallOptions, "signal">): Promise<SearchStatus>;
  /** Waits for a search's factors, and rejects if it fails or is cancelled. The signal ends only the wait. */
  results(id: string, options?: CallOptions<SearchStatus>): Promise<Factor[]>;
  cancel(id: string, options?: Pick<CallOptions, "signal">): Promise<SearchStatus>;
}
