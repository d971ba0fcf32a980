/** One CUDA device, with its primary context and one stream. */
import { at, emitPtx, localBytesOf, PTX_ENTRY, type Shader } from "@mfleet/codegen";
import { type Commands, DriverDevice, DriverError, type Handle, letGo, type Pinned, textOf } from "../driver-device.ts";
import type { GpuAbilities } from "../gpu-device.ts";
import { answerOf, type Cuda } from "./api.ts";

/** Where the driver does wait, as it may to load a module, it sleeps and spins no core. */
const CTX_SCHED_BLOCKING_SYNC = 4;
const STREAM_NON_BLOCKING = 1;
const JIT = { ERROR_LOG_BUFFER: 5, ERROR_LOG_BUFFER_SIZE_BYTES: 6 };
const FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

export class CudaDevice extends DriverDevice {
  private readonly cu: Cuda;
  private readonly device: number;
  private readonly context: Handle;
  private readonly stream: Handle;
  private readonly modules: Handle[] = [];
  /** CUDA counts no references, and may wait for the stream when it frees memory. So these wait for an idle stream. */
  private readonly frees: (() => void)[] = [];

  constructor(cu: Cuda, device: number, abilities: GpuAbilities) {
    super(abilities, Number(answerOf(cu.cuDeviceTotalMem_v2, device)));
    this.cu = cu;
    this.device = device;
    cu.cuDevicePrimaryCtxSetFlags_v2(device, CTX_SCHED_BLOCKING_SYNC);
    this.context = answerOf(cu.cuDevicePrimaryCtxRetain, device);
    cu.cuCtxSetCurrent(this.context);
    this.stream = answerOf(cu.cuStreamCreate, STREAM_NON_BLOCKING);
  }

  protected beginCommands(): Commands {
    const { cu, stream } = this;
    // A context is current on a thread, which may drive another card too.
    cu.cuCtxSetCurrent(this.context);
    if (this.frees.length > 0 && cu.cuStreamQuery(stream)) for (const free of this.frees.splice(0)) free();
    const events: Handle[] = [];
    const launches: [start: Handle, end: Handle][] = [];
    const mark = (): Handle => {
      const event = answerOf(cu.cuEventCreate, 0);
      events.push(event);
      cu.cuEventRecord(event, stream);
      return event;
    };
    return {
      upload: (buffer, firstByte, address, bytes) =>
        cu.cuMemcpyHtoDAsync_v2(buffer + BigInt(firstByte), address, bytes, stream),
      launch(kernels) {
        const start = events.at(-1) ?? mark();
        for (const { handle, shader, buffers, x, y } of kernels) {
          const [localBytes, parameters] = [
            localBytesOf(shader.arrays),
            buffers.map((each) => BigUint64Array.of(each)),
          ];
          // CUDA refuses an empty grid.
          if (x * y > 0) cu.cuLaunchKernel(handle, x, y, 1, shader.lanes, 1, 1, localBytes, stream, parameters, null);
        }
        launches.push([start, mark()]);
      },
      download: (buffer, firstByte, address, bytes) =>
        cu.cuMemcpyDtoHAsync_v2(address, buffer + BigInt(firstByte), bytes, stream),
      copy: (to, from, bytes) => cu.cuMemcpyDtoDAsync_v2(to, from, bytes, stream),
      flush() {
        mark();
        // Windows holds commands back until someone asks after them.
        cu.cuStreamQuery(stream);
      },
      areDone: () => cu.cuEventQuery(at(events, events.length - 1)),
      launchMs: () =>
        launches.map(([start, end]) => {
          const ms = new Float32Array(1);
          cu.cuEventElapsedTime(ms, start, end);
          return at(ms, 0);
        }),
      release() {
        for (const event of events) cu.cuEventDestroy_v2(event);
      },
    };
  }

  protected compile(name: string, shader: Shader): Handle {
    const { cu } = this;
    const log = Buffer.alloc(2 ** 14);
    const options = Int32Array.of(JIT.ERROR_LOG_BUFFER, JIT.ERROR_LOG_BUFFER_SIZE_BYTES);
    const values = [log, BigInt(log.length)];
    try {
      const module = answerOf(cu.cuModuleLoadDataEx, emitPtx(shader), options.length, options, values);
      this.modules.push(module);
      const kernel = answerOf(cu.cuModuleGetFunction, module, PTX_ENTRY);
      cu.cuFuncSetAttribute(kernel, FUNC_MAX_DYNAMIC_SHARED_SIZE_BYTES, localBytesOf(shader.arrays));
      return kernel;
    } catch (error) {
      if (!(error instanceof DriverError)) throw error;
      const reason = textOf(log).match(/.*error.*/i)?.[0] ?? error.message;
      throw new Error(`the GPU failed: CUDA could not build the kernel "${name}": ${reason}`, { cause: textOf(log) });
    }
  }

  protected pin(bytes: number): Pinned {
    const address = answerOf(this.cu.cuMemHostAlloc, bytes, 0);
    return { address, free: () => this.frees.push(() => this.cu.cuMemFreeHost(address)) };
  }

  protected createBuffer(_: string, bytes: number): Handle {
    this.cu.cuCtxSetCurrent(this.context);
    return answerOf(this.cu.cuMemAlloc_v2, bytes);
  }

  /** A busy stream might never be idle, and kept buffers are large. So here the driver may wait for a few dispatches. */
  protected releaseUnused(buffer: Handle): void {
    this.cu.cuCtxSetCurrent(this.context);
    this.cu.cuMemFree_v2(buffer);
  }

  protected releaseBuffer(buffer: Handle): void {
    this.frees.push(() => this.cu.cuMemFree_v2(buffer));
  }

  protected releaseContext(): void {
    const { cu } = this;
    letGo(() => {
      cu.cuCtxSetCurrent(this.context);
      for (const free of this.frees.splice(0)) free();
      for (const module of this.modules) cu.cuModuleUnload(module);
      cu.cuStreamDestroy_v2(this.stream);
    });
    cu.cuDevicePrimaryCtxRelease_v2(this.device);
  }
}
