/** What every GPU runtime shares: a deadline on its waits, a fault that lasts, and buffers that are kept by name. */
import { nextTurn } from "@mfleet/math";
import type { GpuAbilities, GpuDevice, Submission, Timing } from "./gpu-device.ts";

/** A dispatch takes a fraction of a second, but a software adapter compiles a shader when it first runs it. */
const DEADLINE_SECONDS = 120;

/** A timer takes a millisecond, or 15.6 on Windows. So for this long a card is polled without one. */
export const EAGER_MS = 1;
const LONGEST_NAP_MS = 4;

/** `readPassMs` asks the device's own clock, and may throw. */
export type Deliver = (words: Uint32Array, readPassMs: () => readonly number[]) => void;

/** The work is sound whatever its profile says, so one that cannot be read, or cannot be true, is only left out. */
function passMsFrom(read: () => readonly number[], mostMs: number): readonly number[] {
  try {
    const passMs = read();
    return passMs.every((ms) => ms >= 0) && sumOf(passMs) <= mostMs ? passMs : [];
  } catch {
    return [];
  }
}

/** Sizes are few, so that a buffer is soon large enough for good. */
export const roundUpBytes = (bytes: number): number => Math.max(256, 2 ** Math.ceil(Math.log2(bytes)));

export const sumOf = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

export abstract class GuardedDevice<Buffer> implements GpuDevice {
  readonly abilities: GpuAbilities;
  /** Once set, nothing more runs and no output is believed. */
  protected fault: string | undefined;
  protected isHung = false;
  private readonly buffers = new Map<string, { buffer: Buffer; bytes: number; contents?: Uint32Array }>();
  private readonly running = new Map<Promise<void>, (error: Error) => void>();
  private watchdog: ReturnType<typeof setInterval> | undefined;
  /** Releasing twice would crash the process. */
  private closing: Promise<void> | undefined;
  private secondsWaited = 0;
  private lastEndMs = 0;

  constructor(abilities: GpuAbilities) {
    this.abilities = abilities;
  }

  /** Queues the submission before it first waits, so that submissions keep their order. */
  protected abstract execute(submission: Submission, deliver: Deliver): Promise<void>;
  protected abstract createBuffer(name: string, bytes: number): Buffer;
  /** Work that is already queued must still be able to use it. */
  protected abstract releaseBuffer(buffer: Buffer): void;
  protected abstract release(): void;

  submit(submission: Submission, read: (words: Uint32Array, timing: Timing) => void): Promise<void> {
    return this.guarding((deliver) => this.execute(submission, deliver), read);
  }

  /** Times the work, and gives it up if the device hangs. */
  protected async guarding(
    execute: (deliver: Deliver) => Promise<void>,
    read: (words: Uint32Array, timing: Timing) => void,
  ): Promise<void> {
    if (this.fault) throw new Error(this.fault);
    const startMs = performance.now();
    const execution = execute((words, readPassMs) => {
      if (this.fault) throw new Error(this.fault);
      const endMs = performance.now();
      const elapsedMs = endMs - Math.max(submittedMs, this.lastEndMs);
      this.lastEndMs = endMs;
      read(words, { elapsedMs, passMs: passMsFrom(readPassMs, 2 * (endMs - startMs)) });
    });
    const submittedMs = performance.now();
    // Ticks are counted, so a machine that wakes from sleep has used only one of them.
    this.watchdog ??= setInterval(() => ++this.secondsWaited >= DEADLINE_SECONDS && this.giveUp(), 1000);
    let abandon = (_: Error): void => {};
    const outcome = new Promise<void>((resolve, reject) => {
      abandon = reject;
      execution.then(resolve, reject);
    });
    this.running.set(outcome, abandon);
    try {
      await outcome;
    } finally {
      this.running.delete(outcome);
      this.secondsWaited = 0;
      if (this.running.size === 0) this.watchdog = void clearInterval(this.watchdog);
    }
  }

  close(): Promise<void> {
    this.fault ??= "the GPU is closed";
    this.closing ??= Promise.allSettled(this.running.keys()).then(() => {
      // A driver waits for its queue before it lets go.
      if (!this.isHung) this.release();
    });
    return this.closing;
  }

  /** Ends early if the device is given up as hung. */
  protected async pollUntil(isDone: () => boolean): Promise<void> {
    const startMs = performance.now();
    // A software adapter needs the core itself.
    const eagerMs = this.abilities.software ? 0 : EAGER_MS;
    while (!this.isHung && !isDone()) {
      const waitedMs = performance.now() - startMs;
      // A short wait stays quick, and a long one is late by an eighth at most.
      const napMs = Math.min(waitedMs / 8, LONGEST_NAP_MS);
      await (waitedMs < eagerMs ? nextTurn() : new Promise((resolve) => setTimeout(resolve, napMs)));
    }
  }

  /** The buffer of this name, replaced by a larger one if need be. Submissions in flight share it, in their order. */
  protected bufferOf(name: string, words = 0): Buffer {
    let kept = this.buffers.get(name);
    if (!kept || kept.bytes < 4 * words) {
      this.forgetBuffer(name);
      const bytes = roundUpBytes(4 * words);
      kept = { buffer: this.createBuffer(name, bytes), bytes };
      this.buffers.set(name, kept);
    }
    return kept.buffer;
  }

  /** Sizes the submission's buffers, and gives those that have to be filled. */
  protected uploadsFor({ buffers, outputs }: Submission): [Buffer, Uint32Array][] {
    const uploads: [Buffer, Uint32Array][] = [];
    for (const [name, contents] of Object.entries(buffers)) {
      const buffer = this.bufferOf(
        name,
        Math.max(typeof contents === "number" ? contents : contents.length, outputs[name] ?? 0),
      );
      const kept = this.buffers.get(name);
      if (!kept || typeof contents === "number" || contents.length === 0 || kept.contents === contents) continue;
      kept.contents = contents;
      uploads.push([buffer, contents]);
    }
    return uploads;
  }

  /** After a failure any of them may be invalid or unfilled, which would spoil every later submission too. */
  protected forgetBuffers(): void {
    for (const name of this.buffers.keys()) this.forgetBuffer(name);
  }

  private forgetBuffer(name: string): void {
    const kept = this.buffers.get(name);
    this.buffers.delete(name);
    if (kept) this.releaseBuffer(kept.buffer);
  }

  private giveUp(): void {
    this.isHung = true;
    this.fault = `the GPU has not answered for ${DEADLINE_SECONDS} s`;
    for (const abandon of this.running.values()) abandon(new Error(this.fault));
  }
}
