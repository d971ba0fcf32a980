/**
 * Arithmetic modulo M = 2^p - 1, as a few operations on numbered registers. The primality tests, their proofs and P-1
 * are written once above this, for every device.
 *
 * Await each call before the next. A card only queues the work, so an error may come from any later call, and from
 * `read` at the latest. After an error the registers hold nothing of use.
 */

/** From 0 to below the count that was asked for. */
export type Register = number;

/** What follows each squaring of a run. */
export interface AfterSquaring {
  /** One for each squaring, in order: where it is 1, the square is tripled. */
  readonly triples?: Uint8Array;
  /** Subtracts 2, as Lucas-Lehmer does. */
  readonly minusTwo?: boolean;
}

export interface Registers {
  readonly p: number;
  /** Words of the transform, or 0 where there is none. */
  readonly length: number;
  /** `bytes` are little-endian, at most ceil(p / 8) of them, and below 2^p. */
  write(to: Register, bytes: Uint8Array): Promise<void>;
  /** The least residue, in ceil(p / 8) little-endian bytes. */
  read(from: Register): Promise<Uint8Array>;
  copy(to: Register, from: Register): Promise<void>;
  square(register: Register, times: number, after?: AfterSquaring): Promise<void>;
  /** Sets `to` to the transform of `from`, which may be itself. A *multiplier* serves only `multiply`, any number of times. */
  toMultiplier(to: Register, from: Register): Promise<void>;
  /** Multiplies by a multiplier, or by the difference of two, for about the cost of one squaring. */
  multiply(register: Register, by: Register, minus?: Register): Promise<void>;
  /** Frees the memory, or keeps it for the next of the same shape. */
  close(): Promise<void>;
}

export interface RegistersWanted {
  readonly p: number;
  readonly count: number;
  /** The transform is to be longer than this one, whose round-off was too large. */
  readonly longerThan?: number | undefined;
  /** `multiply` will be given differences, whose words are a bit longer. */
  readonly withDifferences?: boolean | undefined;
  /** How many of a CPU's threads may share each operation. By default one. */
  readonly threads?: number | undefined;
}

/** A device's side of it. Several sets of registers may be open at once. */
export interface LargeArithmetic {
  /** Long operations call `checkpoint` every few tens of milliseconds, and obey the device's throttle. */
  open(wanted: RegistersWanted, checkpoint: () => void): Promise<Registers>;
  /** How many registers one set may have without crowding the device's memory. */
  mostRegisters(p: number): number;
}

/** A transform in doubles came too near to rounding a word wrongly. The work is done again with a longer one. */
export class RoundOffError extends Error {
  override readonly name = "RoundOffError";
}
