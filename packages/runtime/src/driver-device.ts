/**
 * A GPU behind a driver's C interface, with one queue that keeps order: what CUDA and OpenCL share. The host never
 * waits in the driver, which would spin a core and could not be given up. It sleeps, and asks whether the work is done.
 */
import { buffersOf, type Shader } from "@mfleet/codegen";
import koffi from "koffi";
import type { Pass, Submission } from "./gpu-device.ts";
import { type Deliver, GuardedDevice, roundUpBytes, sumOf } from "./guarded-device.ts";

/** An object of the driver's, or an address. Hosts are 64-bit. */
export type Handle = bigint;

export class DriverError extends Error {
  readonly status: number;

  constructor(call: string, status: number, statusName: string) {
    super(`${call} gave ${statusName}`);
    this.status = status;
  }
}

/** A string that a driver has written into zeroed memory. */
export const textOf = (bytes: Buffer): string => bytes.toString().replaceAll("\0", "").trim();

/** A lost device may refuse even to release something, which must not hide the first cause. */
export function letGo(release: () => void): void {
  try {
    release();
  } catch (error) {
    if (!(error instanceof DriverError)) throw error;
  }
}

/**
 * Host memory that the driver has allocated and pinned, through which a submission's data goes both ways. A transfer
 * with any other memory may wait for the queue, and must outlive a hung device.
 */
export interface Pinned {
  readonly address: Handle;
  free(): void;
}

interface Staging extends Pinned {
  readonly words: Uint32Array;
}

export interface Kernel {
  readonly handle: Handle;
  readonly shader: Shader;
}

/** One submission's commands, which are queued in the order of these calls. */
export interface Commands {
  upload(buffer: Handle, address: Handle, bytes: number): void;
  launch(kernel: Kernel, buffers: readonly Handle[], x: number, y: number): void;
  download(buffer: Handle, address: Handle, bytes: number): void;
  /** There are no more. */
  flush(): void;
  /** Throws if one has failed. */
  areDone(): boolean;
  /** The time of each launch, by the device's clock. */
  launchMs(): number[];
  release(): void;
}

export abstract class DriverDevice extends GuardedDevice<Handle> {
  protected readonly kernels = new Map<string, Kernel>();
  private readonly unusedStaging: Staging[] = [];
  /** The queue keeps order, so only the oldest submission is worth asking after. */
  private lastWait: Promise<unknown> = Promise.resolve();

  /** Is called first for each submission. */
  protected abstract beginCommands(): Commands;
  protected abstract compile(name: string, shader: Shader): Handle;
  protected abstract pin(bytes: number): Pinned;
  /** Releases the kernels, the queue and the context, once every buffer has been given up. */
  protected abstract releaseContext(): void;

  protected async execute(submission: Submission, deliver: Deliver): Promise<void> {
    const commands = this.reportingFailure(() => this.beginCommands());
    try {
      const staging = this.reportingFailure(() => this.enqueue(submission, commands));
      const wait = this.lastWait.then(() => this.waitFor(commands));
      this.lastWait = wait.catch(() => {});
      await wait;
      try {
        deliver(staging.words, () => commands.launchMs());
      } finally {
        this.unusedStaging.push(staging);
      }
    } finally {
      if (!this.isHung) letGo(() => commands.release());
    }
  }

  protected release(): void {
    this.forgetBuffers();
    for (const { free } of this.unusedStaging.splice(0)) letGo(free);
    letGo(() => this.releaseContext());
  }

  private reportingFailure<Result>(act: () => Result): Result {
    try {
      return act();
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      // The staging memory is given up too, since commands that were queued may still use it.
      this.forgetBuffers();
      throw new Error(`the GPU failed: ${error.message}`);
    }
  }

  private kernelOf({ name, shader: build }: Pass): Kernel {
    const known = this.kernels.get(name);
    if (known) return known;
    const shader = build();
    const kernel = { handle: this.compile(name, shader), shader };
    this.kernels.set(name, kernel);
    return kernel;
  }

  private takeStaging(wordCount: number): Staging {
    const last = this.unusedStaging.pop();
    if (last && last.words.length >= wordCount) return last;
    last?.free();
    const bytes = roundUpBytes(4 * wordCount);
    const pinned = this.pin(bytes);
    return { ...pinned, words: new Uint32Array(koffi.view(pinned.address, bytes)) };
  }

  /** The staging memory holds the outputs, and after them the uploads. */
  private enqueue(submission: Submission, commands: Commands): Staging {
    const passes = submission.passes.map((pass) => ({ ...pass, kernel: this.kernelOf(pass) }));
    const uploads = this.uploadsFor(submission);
    let place = sumOf(Object.values(submission.outputs));
    const staging = this.takeStaging(place + sumOf(uploads.map(([, words]) => words.length)));
    const transfer = (way: "upload" | "download", buffer: Handle, wordCount: number): void => {
      commands[way](buffer, staging.address + BigInt(4 * place), 4 * wordCount);
      place += wordCount;
    };

    for (const [buffer, words] of uploads) {
      staging.words.set(words, place);
      transfer("upload", buffer, words.length);
    }
    for (const { kernel, workgroups } of passes) {
      const buffers = buffersOf(kernel.shader).map(({ name }) => this.bufferOf(name));
      commands.launch(kernel, buffers, workgroups[0], workgroups[1] ?? 1);
    }
    place = 0;
    for (const [name, words] of Object.entries(submission.outputs)) transfer("download", this.bufferOf(name), words);
    commands.flush();
    return staging;
  }

  /** A command that fails leaves its context in an unknown state, so the device counts as lost. */
  private async waitFor(commands: Commands): Promise<void> {
    try {
      await this.pollUntil(() => commands.areDone());
    } catch (error) {
      this.fault ??= `the GPU was lost: ${(error as Error).message}`;
    }
    if (this.fault) throw new Error(this.fault);
  }
}
