/** One CUDA device with one stream. The host never waits in the driver: it sleeps, and asks after an event. */
import { at, buffersOf, emitPtx, localBytesOf, PTX_ENTRY } from "@mfleet/codegen";
import koffi from "koffi";
import type { GpuAbilities, Pass, Submission } from "../gpu-device.ts";
import { type Deliver, GuardedDevice, roundUpBytes, sumOf } from "../guarded-device.ts";
import { answerOf, type Cuda, CudaError, type Handle, textOf } from "./api.ts";

/** Where the driver does wait, as it may to load a module, it sleeps and spins no core. */
const CTX_SCHED_BLOCKING_SYNC = 4;
const STREAM_NON_BLOCKING = 1;
const JIT = { ERROR_LOG_BUFFER: 5, ERROR_LOG_BUFFER_SIZE_BYTES: 6 };
const FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

interface Compiled {
  readonly kernel: Handle;
  readonly lanes: number;
  readonly localBytes: number;
  readonly bufferNames: readonly string[];
}

interface Staging {
  readonly address: Handle;
  readonly words: Uint32Array;
}

export class CudaDevice extends GuardedDevice<Handle> {
  private readonly cu: Cuda;
  private readonly device: number;
  private readonly context: Handle;
  private readonly stream: Handle;
  private readonly modules: Handle[] = [];
  private readonly compiled = new Map<string, Compiled>();
  private readonly unusedStaging: Staging[] = [];
  /** CUDA counts no references, and may wait for the stream when it frees memory. So these wait for an idle stream. */
  private readonly frees: (() => void)[] = [];
  private lastWait: Promise<unknown> = Promise.resolve();

  constructor(cu: Cuda, device: number, abilities: GpuAbilities) {
    super(abilities);
    this.cu = cu;
    this.device = device;
    cu.cuDevicePrimaryCtxSetFlags_v2(device, CTX_SCHED_BLOCKING_SYNC);
    this.context = answerOf(cu.cuDevicePrimaryCtxRetain, device);
    cu.cuCtxSetCurrent(this.context);
    this.stream = answerOf(cu.cuStreamCreate, STREAM_NON_BLOCKING);
  }

  protected async execute(submission: Submission, deliver: Deliver): Promise<void> {
    const events: Handle[] = [];
    try {
      const staging = this.enqueue(submission, events);
      const wait = this.lastWait.then(() => this.waitFor(at(events, events.length - 1)));
      this.lastWait = wait.catch(() => {});
      await wait;
      try {
        deliver(staging.words, () =>
          submission.passes.map((_, pass) => this.msBetween(at(events, pass), at(events, pass + 1))),
        );
      } finally {
        this.unusedStaging.push(staging);
      }
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
      this.forgetBuffers();
      throw new Error(`the GPU failed: ${error.message}`);
    } finally {
      if (!this.isHung) for (const event of events) this.letGo(() => this.cu.cuEventDestroy_v2(event));
    }
  }

  protected createBuffer(_: string, bytes: number): Handle {
    return answerOf(this.cu.cuMemAlloc_v2, bytes);
  }

  protected releaseBuffer(buffer: Handle): void {
    this.frees.push(() => this.cu.cuMemFree_v2(buffer));
  }

  protected release(): void {
    const { cu } = this;
    this.forgetBuffers();
    this.letGo(() => {
      cu.cuCtxSetCurrent(this.context);
      for (const free of this.frees.splice(0)) free();
      for (const { address } of this.unusedStaging) cu.cuMemFreeHost(address);
      for (const module of this.modules) cu.cuModuleUnload(module);
      cu.cuStreamDestroy_v2(this.stream);
    });
    this.letGo(() => cu.cuDevicePrimaryCtxRelease_v2(this.device));
  }

  private letGo(release: () => void): void {
    try {
      release();
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
    }
  }

  private takeStaging(wordCount: number): Staging {
    const last = this.unusedStaging.pop();
    if (last && last.words.length >= wordCount) return last;
    if (last) this.frees.push(() => this.cu.cuMemFreeHost(last.address));
    const bytes = roundUpBytes(4 * wordCount);
    const address = answerOf(this.cu.cuMemHostAlloc, bytes, 0);
    return { address, words: new Uint32Array(koffi.view(address, bytes)) };
  }

  private enqueue(submission: Submission, events: Handle[]): Staging {
    const { cu, stream } = this;
    const mark = (): void => {
      const event = answerOf(cu.cuEventCreate, 0);
      events.push(event);
      cu.cuEventRecord(event, stream);
    };
    cu.cuCtxSetCurrent(this.context);
    if (this.frees.length > 0 && cu.cuStreamQuery(stream)) for (const free of this.frees.splice(0)) free();
    const passes = submission.passes.map((pass) => ({ ...pass, ...this.compile(pass) }));
    const uploads = this.uploadsFor(submission);
    let place = sumOf(Object.values(submission.outputs));
    const staging = this.takeStaging(place + sumOf(uploads.map(([, words]) => words.length)));
    for (const [buffer, words] of uploads) {
      staging.words.set(words, place);
      cu.cuMemcpyHtoDAsync_v2(buffer, staging.address + BigInt(4 * place), 4 * words.length, stream);
      place += words.length;
    }
    mark();
    for (const { kernel, lanes, localBytes, bufferNames, workgroups } of passes) {
      const [x, y = 1] = workgroups;
      const parameters = bufferNames.map((name) => BigUint64Array.of(this.bufferOf(name)));
      // CUDA refuses an empty grid.
      if (x * y > 0) cu.cuLaunchKernel(kernel, x, y, 1, lanes, 1, 1, localBytes, stream, parameters, null);
      mark();
    }
    place = 0;
    for (const [name, wordCount] of Object.entries(submission.outputs)) {
      cu.cuMemcpyDtoHAsync_v2(staging.address + BigInt(4 * place), this.bufferOf(name), 4 * wordCount, stream);
      place += wordCount;
    }
    mark();
    return staging;
  }

  private async waitFor(event: Handle): Promise<void> {
    try {
      await this.pollUntil(() => this.cu.cuEventQuery(event));
    } catch (error) {
      this.fault ??= `the GPU was lost: ${(error as Error).message}`;
    }
    if (this.fault) throw new Error(this.fault);
  }

  private msBetween(start: Handle, end: Handle): number {
    const answer = new Float32Array(1);
    this.cu.cuEventElapsedTime(answer, start, end);
    return at(answer, 0);
  }

  private compile({ name, shader: build }: Pass): Compiled {
    let compiled = this.compiled.get(name);
    if (compiled) return compiled;
    const { cu } = this;
    const [shader, log] = [build(), Buffer.alloc(2 ** 14)];
    const options = Int32Array.of(JIT.ERROR_LOG_BUFFER, JIT.ERROR_LOG_BUFFER_SIZE_BYTES);
    try {
      const module = answerOf(cu.cuModuleLoadDataEx, emitPtx(shader), options.length, options, [
        log,
        BigInt(log.length),
      ]);
      this.modules.push(module);
      const [kernel, localBytes] = [answerOf(cu.cuModuleGetFunction, module, PTX_ENTRY), localBytesOf(shader.arrays)];
      cu.cuFuncSetAttribute(kernel, FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES, localBytes);
      compiled = { kernel, lanes: shader.lanes, localBytes, bufferNames: buffersOf(shader).map(({ name }) => name) };
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
      const reason = textOf(log).match(/.*error.*/i)?.[0] ?? error.message;
      throw new Error(`the GPU failed: CUDA could not build the kernel "${name}": ${reason}`, { cause: textOf(log) });
    }
    this.compiled.set(name, compiled);
    return compiled;
  }
}
