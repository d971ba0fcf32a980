/** What one step has of a device: registers, and the rules for doing work again when it has gone wrong. */
import { InputError } from "@mfleet/math";
import type { Backend, Checkpoint } from "../backend.ts";
import { givesKnownAnswer, KNOWN_ANSWER_REGISTERS } from "./known-answer.ts";
import { type LargeArithmetic, type Registers, type RegistersWanted, RoundOffError } from "./registers.ts";

/** A check has shown that the device computed wrongly. */
export class CheckFailed extends Error {
  override readonly name = "CheckFailed";
}

/** The checks of one step have failed too often for it to go on. */
export class Faulty extends Error {
  override readonly name = "Faulty";
}

/** The same work may fail twice by chance. After that the transform is suspected, and then the device. */
const FAULTS_BEFORE_LONGER = 2;
const MOST_FAULTS_IN_A_ROW = 4;
const MOST_FAULTS = 32;
/** A residue whose words repeat may need many longer transforms in a row. Round-off that outlasts these is a fault. */
const MOST_EXCHANGES = 25;
/** A flipped bit can look like round-off, so a bad device must not lengthen an exponent's transform for ever. */
const MOST_EXCHANGES_REMEMBERED = 2;

/** What a thread has learnt of its device. */
interface Experience {
  /** By exponent, the lengths whose round-off was too large, ascending. */
  readonly tooShort: Map<number, readonly number[]>;
  /** The lengths that have given the known answer. Each has kernels of its own. */
  readonly tested: Set<number>;
}

const experiences = new WeakMap<LargeArithmetic, Experience>();

export function largeOf(backend: Backend): Promise<LargeArithmetic> {
  if (backend.large) return backend.large();
  throw new InputError("WebGPU takes no primality tests and no P-1: name cpu, cuda or opencl with --device");
}

export interface WorkbenchSetup {
  readonly arithmetic: LargeArithmetic;
  readonly p: number;
  readonly threads: number;
  readonly checkpoint: Checkpoint;
  /** Long work that is not on registers awaits this often. It throws once the caller has given up. */
  readonly pause: () => unknown;
}

export class Workbench {
  readonly p: number;
  readonly arithmetic: LargeArithmetic;
  readonly pause: () => unknown;
  readonly checkpoint: Checkpoint;
  /** Times that a check has failed. */
  faults = 0;
  /** Of the last transform. */
  length = 0;
  readonly #setup: WorkbenchSetup;
  readonly #experience: Experience;
  #longerThan: number | undefined;
  #exchanges = 0;

  constructor(setup: WorkbenchSetup) {
    ({ p: this.p, arithmetic: this.arithmetic, pause: this.pause, checkpoint: this.checkpoint } = setup);
    this.#setup = setup;
    this.#experience = experiences.get(this.arithmetic) ?? { tooShort: new Map(), tested: new Set() };
    experiences.set(this.arithmetic, this.#experience);
    this.#longerThan = this.#experience.tooShort.get(this.p)?.at(-1);
  }

  /**
   * Runs `work` on fresh registers until it ends without round-off and without `CheckFailed`, or else throws `Faulty`.
   * So `work` starts from bytes, ends in bytes, and changes nothing outside itself before its checks have passed.
   */
  async attempt<Result>(
    { count, withDifferences }: Pick<RegistersWanted, "count" | "withDifferences">,
    work: (registers: Registers) => Promise<Result>,
  ): Promise<Result> {
    const { p, threads, checkpoint } = this.#setup;
    const wanted = { p, threads, withDifferences, count: Math.max(count, KNOWN_ANSWER_REGISTERS) };
    for (let inARow = 0; ; ) {
      const registers = await this.arithmetic.open({ ...wanted, longerThan: this.#longerThan }, checkpoint);
      this.length = registers.length;
      try {
        await this.#testOnce(registers);
        return await work(registers);
      } catch (error) {
        if (!(error instanceof RoundOffError || error instanceof CheckFailed)) throw error;
        if (error instanceof RoundOffError && this.#exchanges < MOST_EXCHANGES) this.#exchange();
        else this.countFault(++inARow, error);
      } finally {
        await registers.close();
      }
    }
  }

  /** For a check outside `attempt`. Throws `Faulty` if there have been too many. */
  countFault(inARow: number, cause: Error): void {
    this.faults++;
    if (inARow >= MOST_FAULTS_IN_A_ROW || this.faults >= MOST_FAULTS) throw new Faulty(cause.message, { cause });
    if (inARow === FAULTS_BEFORE_LONGER && this.length > 0) this.#longerThan = this.length;
  }

  async #testOnce(registers: Registers): Promise<void> {
    const { tested } = this.#experience;
    if (registers.length === 0 || tested.has(registers.length)) return;
    if (!(await givesKnownAnswer(registers))) throw new CheckFailed("a known product came out wrong");
    tested.add(registers.length);
  }

  #exchange(): void {
    this.#exchanges++;
    this.#longerThan = this.length;
    const { tooShort } = this.#experience;
    const known = tooShort.get(this.p) ?? [];
    if (known.length < MOST_EXCHANGES_REMEMBERED) tooShort.set(this.p, [...known, this.length]);
  }
}
