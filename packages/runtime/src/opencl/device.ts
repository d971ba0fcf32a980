/** One OpenCL device with an in-order queue. The host never waits in the driver: it sleeps, and asks after an event. */
import { buffersOf, emitOpenCl, OPENCL_ENTRY, type OpenClDialect } from "@mfleet/codegen";
import type { GpuAbilities, Pass, Submission } from "../gpu-device.ts";
import { type Deliver, GuardedDevice, sumOf } from "../guarded-device.ts";
import { type Handle, type OpenCl, OpenClError, query, textOf } from "./api.ts";
import { missingCompiler } from "./nvidia.ts";
import { type Staging, StagingPool } from "./staging.ts";

const CONTEXT_PLATFORM = 0x1084n;
const QUEUE_PROFILING_ENABLE = 2;
const MEM_READ_WRITE = 1;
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
}

interface Compiled {
  readonly kernel: Handle;
  readonly lanes: number;
  readonly bufferNames: readonly string[];
}

export class OpenClDevice extends GuardedDevice<Handle> {
  private readonly cl: OpenCl;
  private readonly address: Address;
  private readonly context: Handle;
  private readonly queue: Handle;
  private readonly staging: StagingPool;
  private readonly compiled = new Map<string, Compiled>();
  /** The queue keeps order, so only the oldest submission is worth asking after. */
  private lastWait: Promise<unknown> = Promise.resolve();

  constructor(cl: OpenCl, address: Address) {
    super(address.abilities);
    this.cl = cl;
    this.address = address;
    const properties = BigUint64Array.of(CONTEXT_PLATFORM, address.platform, 0n);
    this.context = cl.clCreateContext(properties, 1, BigUint64Array.of(address.device), null, null);
    this.queue = cl.clCreateCommandQueue(this.context, address.device, QUEUE_PROFILING_ENABLE);
    this.staging = new StagingPool(cl, this.context, address.device);
  }

  protected async execute(submission: Submission, deliver: Deliver): Promise<void> {
    const events: Handle[] = [];
    try {
      const { staging, passEvents } = this.enqueue(submission, events);
      const wait = this.lastWait.then(() => this.waitFor(events));
      this.lastWait = wait.catch(() => {});
      await wait;
      try {
        deliver(staging.words, () => passEvents.map((event) => this.durationMs(event)));
      } finally {
        this.staging.giveBack(staging);
      }
    } catch (error) {
      if (!(error instanceof OpenClError)) throw error;
      // The staging memory is given up too, since commands that were queued may still use it.
      this.forgetBuffers();
      throw new Error(`the GPU failed: ${error.message}`);
    } finally {
      if (!this.isHung) for (const event of events) this.letGo(() => this.cl.clReleaseEvent(event));
    }
  }

  protected createBuffer(_: string, bytes: number): Handle {
    return this.cl.clCreateBuffer(this.context, MEM_READ_WRITE, bytes, null);
  }

  protected releaseBuffer(buffer: Handle): void {
    this.letGo(() => this.cl.clReleaseMemObject(buffer));
  }

  protected release(): void {
    this.forgetBuffers();
    this.letGo(() => {
      for (const { kernel } of this.compiled.values()) this.cl.clReleaseKernel(kernel);
      this.staging.close();
      this.cl.clReleaseCommandQueue(this.queue);
      this.cl.clReleaseContext(this.context);
    });
  }

  /** A lost device may refuse even this, which must not hide the first cause. */
  private letGo(release: () => void): void {
    try {
      release();
    } catch (error) {
      if (!(error instanceof OpenClError)) throw error;
    }
  }

  /** The staging memory holds the outputs, and after them the uploads. Every command adds its event to the list. */
  private enqueue(submission: Submission, events: Handle[]): { staging: Staging; passEvents: Handle[] } {
    const { cl, queue } = this;
    const command = (call: (...values: unknown[]) => void, ...values: unknown[]): Handle => {
      const event = new BigUint64Array(1);
      call(queue, ...values, 0, null, event);
      const [handle = 0n] = event;
      events.push(handle);
      return handle;
    };
    const passes = submission.passes.map((pass) => ({ ...pass, ...this.compile(pass) }));
    const uploads = this.uploadsFor(submission);
    let place = sumOf(Object.values(submission.outputs));
    const staging = this.staging.take(place + sumOf(uploads.map(([, words]) => words.length)));
    const transfer = (call: (...values: unknown[]) => void, buffer: Handle, wordCount: number): void => {
      command(call, buffer, 0, 0, 4 * wordCount, staging.address + BigInt(4 * place));
      place += wordCount;
    };

    for (const [buffer, words] of uploads) {
      staging.words.set(words, place);
      transfer(cl.clEnqueueWriteBuffer, buffer, words.length);
    }
    const passEvents = passes.map(({ kernel, lanes, bufferNames, workgroups: [x, y = 1] }) => {
      for (const [index, name] of bufferNames.entries()) {
        cl.clSetKernelArg(kernel, index, BigUint64Array.BYTES_PER_ELEMENT, BigUint64Array.of(this.bufferOf(name)));
      }
      const [global, local] = [BigUint64Array.from([x * lanes, y], BigInt), BigUint64Array.from([lanes, 1], BigInt)];
      return command(cl.clEnqueueNDRangeKernel, kernel, 2, null, global, local);
    });
    place = 0;
    for (const [name, wordCount] of Object.entries(submission.outputs)) {
      transfer(cl.clEnqueueReadBuffer, this.bufferOf(name), wordCount);
    }
    cl.clFlush(queue);
    return { staging, passEvents };
  }

  /** A command that fails leaves its context in an unknown state, so the device counts as lost. */
  private async waitFor(events: readonly Handle[]): Promise<void> {
    const status = new Int32Array(1);
    const isComplete = (event: Handle): boolean => {
      this.cl.clGetEventInfo(event, EVENT_EXECUTION_STATUS, status.byteLength, status, null);
      const [stage = COMPLETE] = status;
      if (stage < COMPLETE) throw new OpenClError("a command", stage);
      return stage === COMPLETE;
    };
    try {
      await this.pollUntil(() => events.every(isComplete));
    } catch (error) {
      this.fault ??= `the GPU was lost: ${(error as Error).message}`;
    }
    if (this.fault) throw new Error(this.fault);
  }

  private durationMs(event: Handle): number {
    const timeNs = (moment: number): bigint => {
      const answer = Buffer.alloc(8);
      this.cl.clGetEventProfilingInfo(event, moment, answer.length, answer, null);
      return answer.readBigUInt64LE();
    };
    return Number(timeNs(PROFILING.END) - timeNs(PROFILING.START)) / 1e6;
  }

  private compile({ name, shader: build }: Pass): Compiled {
    const known = this.compiled.get(name);
    if (known) return known;
    let compiled: Compiled;
    const { cl } = this;
    const { device, dialect } = this.address;
    const shader = build();
    const program = cl.clCreateProgramWithSource(this.context, 1, [emitOpenCl(shader, dialect)], null);
    try {
      cl.clBuildProgram(program, 1, BigUint64Array.of(device), BUILD_OPTIONS, null, null);
      const kernel = cl.clCreateKernel(program, OPENCL_ENTRY);
      compiled = { kernel, lanes: shader.lanes, bufferNames: buffersOf(shader).map((buffer) => buffer.name) };
    } catch (error) {
      const log = textOf(query(cl.clGetProgramBuildInfo, program, device, PROGRAM_BUILD_LOG));
      const unlogged = dialect === "ptx" && !log ? missingCompiler() : undefined;
      const reason = log.match(/.*error.*/i)?.[0] ?? unlogged ?? (error as Error).message;
      throw new Error(`the GPU failed: OpenCL could not build the kernel "${name}": ${reason}`, { cause: log });
    } finally {
      // Its kernel keeps it.
      this.letGo(() => cl.clReleaseProgram(program));
    }
    const excess = this.excessOf(compiled);
    if (excess) {
      this.letGo(() => cl.clReleaseKernel(compiled.kernel));
      throw new Error(`the GPU failed: the kernel "${name}" ${excess}`);
    }
    this.compiled.set(name, compiled);
    return compiled;
  }

  /** A kernel has limits of its own, and a driver need not check them before it loses the device over one. */
  private excessOf({ kernel, lanes }: Compiled): string | undefined {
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
