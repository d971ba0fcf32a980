/** One OpenCL device, with its context and an in-order queue. */
import { at, emitOpenCl, OPENCL_ENTRY, type OpenClDialect, type Shader } from "@mfleet/codegen";
import { type Commands, DriverDevice, type Handle, letGo, type Pinned, textOf } from "../driver-device.ts";
import type { GpuAbilities } from "../gpu-device.ts";
import { type OpenCl, openClError, query } from "./api.ts";
import { missingCompiler } from "./nvidia.ts";

const CONTEXT_PLATFORM = 0x1084n;
const QUEUE_PROFILING_ENABLE = 2;
const MEM_READ_WRITE = 1;
const MEM_ALLOC_HOST_PTR = 1 << 4;
const MAP_READ_AND_WRITE = 3;
const PROGRAM_BUILD_LOG = 0x1183;
const KERNEL = { WORK_GROUP_SIZE: 0x11b0, LOCAL_MEM_SIZE: 0x11b2 };
const EVENT_EXECUTION_STATUS = 0x11d3;
const PROFILING = { START: 0x1282, END: 0x1283 };
/** Statuses above this are stages on the way, and those below it errors. */
const COMPLETE = 0;
const BUILD_OPTIONS = "-cl-std=CL1.2 -w";

interface Address {
  readonly platform: Handle;
  readonly device: Handle;
  readonly dialect: OpenClDialect;
  readonly abilities: GpuAbilities;
  readonly memoryBytes: number;
}

export class OpenClDevice extends DriverDevice {
  private readonly cl: OpenCl;
  private readonly address: Address;
  private readonly context: Handle;
  private readonly queue: Handle;
  /** Holds no work, so mapping on it waits for none. */
  private readonly idleQueue: Handle;

  constructor(cl: OpenCl, address: Address) {
    super(address.abilities, address.memoryBytes);
    this.cl = cl;
    this.address = address;
    const properties = BigUint64Array.of(CONTEXT_PLATFORM, address.platform, 0n);
    this.context = cl.clCreateContext(properties, 1, BigUint64Array.of(address.device), null, null);
    this.queue = cl.clCreateCommandQueue(this.context, address.device, QUEUE_PROFILING_ENABLE);
    this.idleQueue = cl.clCreateCommandQueue(this.context, address.device, 0);
  }

  protected beginCommands(): Commands {
    const { cl, queue } = this;
    const [events, launches] = [[] as Handle[], [] as Handle[][]];
    const command = (call: (...values: unknown[]) => void, ...values: unknown[]): Handle => {
      const event = new BigUint64Array(1);
      call(queue, ...values, 0, null, event);
      const [handle = 0n] = event;
      events.push(handle);
      return handle;
    };
    let done = 0;
    return {
      upload: (buffer, firstByte, address, bytes) =>
        command(cl.clEnqueueWriteBuffer, buffer, 0, firstByte, bytes, address),
      launch(kernels) {
        const ends: Handle[] = [];
        /** A kernel keeps its arguments. */
        const given = new Map<Handle, readonly Handle[]>();
        for (const [place, { handle, shader, buffers, x, y }] of kernels.entries()) {
          for (const [index, buffer] of buffers.entries()) {
            if (given.get(handle)?.[index] === buffer) continue;
            cl.clSetKernelArg(handle, index, BigUint64Array.BYTES_PER_ELEMENT, BigUint64Array.of(buffer));
          }
          given.set(handle, buffers);
          const lanes = BigInt(shader.lanes);
          const range = [
            handle,
            2,
            null,
            BigUint64Array.of(BigInt(x) * lanes, BigInt(y)),
            BigUint64Array.of(lanes, 1n),
          ];
          if (place === 0 || place === kernels.length - 1) ends.push(command(cl.clEnqueueNDRangeKernel, ...range));
          else cl.clEnqueueNDRangeKernel(queue, ...range, 0, null, null);
        }
        launches.push(ends);
      },
      download: (buffer, firstByte, address, bytes) =>
        command(cl.clEnqueueReadBuffer, buffer, 0, firstByte, bytes, address),
      copy: (to, from, bytes) => command(cl.clEnqueueCopyBuffer, from, to, 0, 0, bytes),
      flush: () => cl.clFlush(queue),
      areDone: () => {
        while (done < events.length && this.isComplete(at(events, done))) done++;
        return done === events.length;
      },
      launchMs: () => launches.map((ends) => this.durationMs(at(ends, 0), at(ends, ends.length - 1))),
      release() {
        for (const event of events) letGo(() => cl.clReleaseEvent(event));
      },
    };
  }

  protected compile(name: string, shader: Shader): Handle {
    const { cl } = this;
    const { device, dialect } = this.address;
    const program = cl.clCreateProgramWithSource(this.context, 1, [emitOpenCl(shader, dialect)], null);
    let kernel: Handle;
    try {
      cl.clBuildProgram(program, 1, BigUint64Array.of(device), BUILD_OPTIONS, null, null);
      kernel = cl.clCreateKernel(program, OPENCL_ENTRY);
    } catch (error) {
      const log = textOf(query(cl.clGetProgramBuildInfo, program, device, PROGRAM_BUILD_LOG));
      const unlogged = dialect === "ptx" && !log ? missingCompiler() : undefined;
      const reason = log.match(/.*error.*/i)?.[0] ?? unlogged ?? (error as Error).message;
      throw new Error(`the GPU failed: OpenCL could not build the kernel "${name}": ${reason}`, { cause: log });
    } finally {
      // Its kernel keeps it.
      letGo(() => cl.clReleaseProgram(program));
    }
    const excess = this.excessOf(kernel, shader.lanes);
    if (excess) {
      letGo(() => cl.clReleaseKernel(kernel));
      throw new Error(`the GPU failed: the kernel "${name}" ${excess}`);
    }
    return kernel;
  }

  protected pin(bytes: number): Pinned {
    const { cl, idleQueue } = this;
    const buffer = cl.clCreateBuffer(this.context, MEM_ALLOC_HOST_PTR, bytes, null);
    const address = cl.clEnqueueMapBuffer(idleQueue, buffer, 1, MAP_READ_AND_WRITE, 0, bytes, 0, null, null);
    const free = (): void => {
      cl.clEnqueueUnmapMemObject(idleQueue, buffer, address, 0, null, null);
      cl.clFlush(idleQueue);
      cl.clReleaseMemObject(buffer);
    };
    return { address, free };
  }

  protected createBuffer(_: string, bytes: number): Handle {
    return this.cl.clCreateBuffer(this.context, MEM_READ_WRITE, bytes, null);
  }

  protected releaseBuffer(buffer: Handle): void {
    letGo(() => this.cl.clReleaseMemObject(buffer));
  }

  protected releaseUnused(buffer: Handle): void {
    this.releaseBuffer(buffer);
  }

  protected releaseContext(): void {
    const { cl } = this;
    for (const { handle } of this.kernels.values()) cl.clReleaseKernel(handle);
    for (const queue of [this.idleQueue, this.queue]) cl.clReleaseCommandQueue(queue);
    cl.clReleaseContext(this.context);
  }

  private isComplete(event: Handle): boolean {
    const status = new Int32Array(1);
    this.cl.clGetEventInfo(event, EVENT_EXECUTION_STATUS, status.byteLength, status, null);
    const [stage = COMPLETE] = status;
    if (stage < COMPLETE) throw openClError("a command", stage);
    return stage === COMPLETE;
  }

  private durationMs(first: Handle, last: Handle): number {
    const timeNs = (event: Handle, moment: number): bigint => {
      const answer = Buffer.alloc(8);
      this.cl.clGetEventProfilingInfo(event, moment, answer.length, answer, null);
      return answer.readBigUInt64LE();
    };
    return Number(timeNs(last, PROFILING.END) - timeNs(first, PROFILING.START)) / 1e6;
  }

  /** A kernel has limits of its own, and a driver need not check them before it loses the device over one. */
  private excessOf(kernel: Handle, lanes: number): string | undefined {
    const { device, dialect, abilities } = this.address;
    const ask = (what: number): number =>
      Number(query(this.cl.clGetKernelWorkGroupInfo, kernel, device, what).readBigUInt64LE());
    const [mostLanes, localBytes] = [ask(KERNEL.WORK_GROUP_SIZE), ask(KERNEL.LOCAL_MEM_SIZE)];
    // NVIDIA's figure can be lower than what it runs, so there the launch decides.
    if (lanes > mostLanes && dialect !== "ptx") return `has ${lanes} lanes, and its driver allows it ${mostLanes}`;
    if (localBytes <= abilities.localBytes) return undefined;
    return `needs ${localBytes} bytes of local memory, and there are ${abilities.localBytes}`;
  }
}
