/**
 * A GPU behind a driver's C interface, with one queue that keeps order: what CUDA and OpenCL share. The host never
 * waits in the driver, which would spin a core and could not be given up. It sleeps, and asks whether the work is done.
 */
import { at, buffersOf, type Shader } from "@mfleet/codegen";
import { assert } from "@mfleet/math";
import koffi from "koffi";
import type { GpuAbilities, KeptBuffer, KeptMemory, Launch, Order, Pass, Submission, Timing } from "./gpu-device.ts";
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

export interface BoundKernel extends Kernel {
  readonly buffers: readonly Handle[];
  readonly x: number;
  readonly y: number;
}

/** One submission's commands, which are queued in the order of these calls. */
export interface Commands {
  upload(buffer: Handle, firstByte: number, address: Handle, bytes: number): void;
  /** One or more. They are timed as one, since marks between them would cost as much as the launches. */
  launch(kernels: readonly BoundKernel[]): void;
  download(buffer: Handle, firstByte: number, address: Handle, bytes: number): void;
  copy(to: Handle, from: Handle, bytes: number): void;
  /** There are no more. */
  flush(): void;
  /** Throws if one has failed. */
  areDone(): boolean;
  /** The time of each call of `launch`, by the device's clock. */
  launchMs(): number[];
  release(): void;
}

const stagedWordsOf = (order: Order): number => ("words" in order ? order.words.length : 0);

export abstract class DriverDevice extends GuardedDevice<Handle> {
  readonly kept: KeptMemory;
  protected readonly kernels = new Map<string, Kernel>();
  private readonly keptHandles = new Map<KeptBuffer, Handle>();
  private readonly unusedStaging: Staging[] = [];
  /** The queue keeps order, so only the oldest submission is worth asking after. */
  private lastWait: Promise<unknown> = Promise.resolve();

  constructor(abilities: GpuAbilities, memoryBytes: number) {
    super(abilities);
    this.kept = {
      memoryBytes,
      allocate: (words) => this.allocate(words),
      free: (buffers) => this.free(buffers),
      carryOut: (orders) => this.carryOut(orders),
    };
  }

  /** Is called first for each submission. */
  protected abstract beginCommands(): Commands;
  /** No queued work uses it. */
  protected abstract releaseUnused(buffer: Handle): void;
  protected abstract compile(name: string, shader: Shader): Handle;
  protected abstract pin(bytes: number): Pinned;
  /** Releases the kernels, the queue and the context, once every buffer has been given up. */
  protected abstract releaseContext(): void;

  protected execute(submission: Submission, deliver: Deliver): Promise<void> {
    return this.perform((commands) => this.enqueue(submission, commands), deliver);
  }

  private async perform(enqueue: (commands: Commands) => Staging, deliver: Deliver): Promise<void> {
    const commands = this.reportingFailure(() => this.beginCommands());
    try {
      const staging = this.reportingFailure(() => enqueue(commands));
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
    for (const handle of this.keptHandles.values()) this.releaseBuffer(handle);
    this.keptHandles.clear();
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
      commands[way](buffer, 0, staging.address + BigInt(4 * place), 4 * wordCount);
      place += wordCount;
    };

    for (const [buffer, words] of uploads) {
      staging.words.set(words, place);
      transfer("upload", buffer, words.length);
    }
    for (const { kernel, workgroups } of passes) {
      const buffers = buffersOf(kernel.shader).map(({ name }) => this.bufferOf(name));
      commands.launch([{ ...kernel, buffers, x: workgroups[0], y: workgroups[1] ?? 1 }]);
    }
    place = 0;
    for (const [name, words] of Object.entries(submission.outputs)) transfer("download", this.bufferOf(name), words);
    commands.flush();
    return staging;
  }

  private allocate(words: number): KeptBuffer {
    if (this.fault) throw new Error(this.fault);
    const buffer = { words };
    const handle = this.reportingFailure(() => this.createBuffer("kept", 4 * words));
    this.keptHandles.set(buffer, handle);
    return buffer;
  }

  private async free(buffers: readonly KeptBuffer[]): Promise<void> {
    try {
      // The queue keeps order, so this ends after all else, even after the part of a dispatch that failed halfway.
      await this.carryOut([]);
    } catch {
      // Closing releases what a failed device still has.
      return;
    }
    for (const buffer of buffers) {
      const handle = this.keptHandles.get(buffer);
      this.keptHandles.delete(buffer);
      if (handle) letGo(() => this.releaseUnused(handle));
    }
  }

  private handleOf(buffer: KeptBuffer | undefined, words = 0): Handle {
    const handle = buffer && this.keptHandles.get(buffer);
    assert(buffer && handle && words <= buffer.words, "a kept buffer is missing, freed or too short");
    return handle;
  }

  private async carryOut(orders: readonly Order[]): Promise<Timing> {
    let timing: Timing = { elapsedMs: 0, passMs: [] };
    await this.guarding(
      (deliver) => this.perform((commands) => this.enqueueOrders(orders, commands), deliver),
      (staged, measured) => {
        let place = 0;
        for (const order of orders) {
          if (order.kind === "download") order.words.set(staged.subarray(place, place + order.words.length));
          place += stagedWordsOf(order);
        }
        timing = measured;
      },
    );
    return timing;
  }

  private enqueueOrders(orders: readonly Order[], commands: Commands): Staging {
    // Whatever must be compiled comes first, so that the device's time is of the work alone.
    const bound = orders.map((order) => (order.kind === "launch" ? order.launches.map((each) => this.bind(each)) : []));
    const staging = this.takeStaging(sumOf(orders.map(stagedWordsOf)));
    let place = 0;
    for (const [index, order] of orders.entries()) {
      if (order.kind === "launch") commands.launch(at(bound, index));
      else if (order.kind === "copy") {
        commands.copy(this.handleOf(order.to, order.from.words), this.handleOf(order.from), 4 * order.from.words);
      } else {
        const { kind, buffer, first, words } = order;
        if (kind === "upload") staging.words.set(words, place);
        const address = staging.address + BigInt(4 * place);
        commands[kind](this.handleOf(buffer, first + words.length), 4 * first, address, words.byteLength);
      }
      place += stagedWordsOf(order);
    }
    commands.flush();
    return staging;
  }

  private bind({ pass, buffers }: Launch): BoundKernel {
    const { handle, shader } = this.kernelOf(pass);
    const handles = buffersOf(shader).map(({ name }) => this.handleOf(buffers[name]));
    return { handle, shader, buffers: handles, x: pass.workgroups[0], y: pass.workgroups[1] ?? 1 };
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
