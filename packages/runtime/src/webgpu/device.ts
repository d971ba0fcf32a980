/**
 * A ready WebGPU device, from Dawn or from a browser.
 *
 * WebGPU throws nothing for a bad command, a failed allocation or a lost device: the output just stays as it was,
 * which would read as "no factor". So every submission is watched for all three.
 */
import { buffersOf, emitWgsl } from "@mfleet/codegen";
import { type GpuAbilities, MAX_PASSES, type Pass, type Submission } from "../gpu-device.ts";
import { type Deliver, GuardedDevice, roundUpBytes, sumOf } from "../guarded-device.ts";

/** The standard's values. Dawn puts no such globals in place. */
const USAGE = { MAP_READ: 1, COPY_SRC: 4, COPY_DST: 8, STORAGE: 0x80, QUERY_RESOLVE: 0x200 };
const MAP_MODE_READ = 1;

/** WebGPU's default limits, which every adapter grants. */
export const webGpuAbilities = (software: boolean): GpuAbilities => ({
  software,
  wideMultiply: false,
  localBytes: 16_384,
  workgroupLanes: 256,
  bufferWords: 2 ** 25,
});

const ERROR_FILTERS: GPUErrorFilter[] = ["validation", "internal", "out-of-memory"];
const TIMESTAMPS = "timestamps";
const TIMESTAMP_BYTES = 2 * MAX_PASSES * BigUint64Array.BYTES_PER_ELEMENT;

type Wait = <Result>(pending: Promise<Result>) => Promise<Result>;

interface Compiled {
  readonly pipeline: GPUComputePipeline;
  readonly bufferNames: readonly string[];
}

export class WebGpuDevice extends GuardedDevice<GPUBuffer> {
  private readonly device: GPUDevice;
  private readonly wait: Wait;
  private readonly timestamps: GPUQuerySet | undefined;
  private readonly compiled = new Map<string, Compiled>();
  private readonly idleReadbacks: GPUBuffer[] = [];

  /** `wait` is how this host awaits the device without spinning. */
  constructor(device: GPUDevice, software: boolean, wait: Wait) {
    super(webGpuAbilities(software));
    this.device = device;
    this.wait = wait;
    void device.lost.then(({ message }) => {
      this.fault ??= `the GPU was lost: ${message}`;
    });
    if (device.features.has("timestamp-query")) {
      this.timestamps = device.createQuerySet({ type: "timestamp", count: 2 * MAX_PASSES });
    }
  }

  protected async execute(submission: Submission, deliver: Deliver): Promise<void> {
    const bytes = TIMESTAMP_BYTES + 4 * sumOf(Object.values(submission.outputs));
    const { result: readback, errors } = this.watchErrors(() => this.enqueue(submission, bytes));
    const mapFailure = readback.mapAsync(MAP_MODE_READ, 0, bytes).catch((error: Error) => error);
    const failure = (await this.wait(Promise.all([...errors, mapFailure]))).find(Boolean);
    if (failure) {
      readback.destroy();
      this.forgetBuffers();
      this.compiled.clear();
      const cause = failure.message.trim();
      throw new Error(this.fault ?? `the GPU failed: ${cause.split("\n")[0]}`, { cause });
    }
    try {
      if (this.fault) throw new Error(this.fault);
      const mapped = readback.getMappedRange(0, bytes);
      const ticksNs = Array.from(new BigUint64Array(mapped, 0, 2 * MAX_PASSES));
      const passMs = Array.from({ length: this.timestamps ? submission.passes.length : 0 }, (_, pass) => {
        const [start = 0n, end = 0n] = ticksNs.slice(2 * pass);
        return Number(end - start) / 1e6;
      });
      deliver(new Uint32Array(mapped, TIMESTAMP_BYTES), () => passMs);
    } finally {
      readback.unmap();
      this.idleReadbacks.push(readback);
    }
  }

  protected createBuffer(label: string, size: number): GPUBuffer {
    const usage = label === TIMESTAMPS ? USAGE.QUERY_RESOLVE : USAGE.STORAGE | USAGE.COPY_DST;
    return this.device.createBuffer({ label, size, usage: usage | USAGE.COPY_SRC });
  }

  protected releaseBuffer(buffer: GPUBuffer): void {
    buffer.destroy();
  }

  protected release(): void {
    this.device.destroy();
  }

  /** The errors come with the likeliest first cause in front: a failed allocation makes later commands invalid. */
  private watchErrors<Result>(act: () => Result): { result: Result; errors: Promise<GPUError | Error | null>[] } {
    const pop = (): Promise<GPUError | Error | null> => this.device.popErrorScope().catch((error: Error) => error);
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
    try {
      return { result: act(), errors: ERROR_FILTERS.map(pop) };
    } catch (error) {
      ERROR_FILTERS.forEach(pop);
      this.forgetBuffers();
      throw error;
    }
  }

  /** Gives the buffer that will hold the timestamps and then the outputs. */
  private enqueue(submission: Submission, bytes: number): GPUBuffer {
    const { device, timestamps: querySet } = this;
    for (const [buffer, words] of this.uploadsFor(submission)) {
      device.queue.writeBuffer(buffer, 0, words.buffer, words.byteOffset, words.byteLength);
    }
    const encoder = device.createCommandEncoder();
    for (const [index, pass] of submission.passes.entries()) {
      const { pipeline, bufferNames } = this.compile(pass);
      const entries = bufferNames.map((name, binding) => ({ binding, resource: { buffer: this.bufferOf(name) } }));
      const commands = encoder.beginComputePass(
        querySet
          ? { timestampWrites: { querySet, beginningOfPassWriteIndex: 2 * index, endOfPassWriteIndex: 2 * index + 1 } }
          : {},
      );
      commands.setPipeline(pipeline);
      commands.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
      commands.dispatchWorkgroups(pass.workgroups[0], pass.workgroups[1] ?? 1);
      commands.end();
    }

    const readback = this.readback(bytes);
    if (querySet) {
      const resolved = this.bufferOf(TIMESTAMPS, TIMESTAMP_BYTES / 4);
      encoder.resolveQuerySet(querySet, 0, 2 * submission.passes.length, resolved, 0);
      encoder.copyBufferToBuffer(resolved, 0, readback, 0, TIMESTAMP_BYTES);
    }
    let offset = TIMESTAMP_BYTES;
    for (const [name, words] of Object.entries(submission.outputs)) {
      encoder.copyBufferToBuffer(this.bufferOf(name), 0, readback, offset, 4 * words);
      offset += 4 * words;
    }
    device.queue.submit([encoder.finish()]);
    return readback;
  }

  private compile({ name: label, shader: build }: Pass): Compiled {
    let compiled = this.compiled.get(label);
    if (compiled) return compiled;
    const shader = build();
    const module = this.device.createShaderModule({ label, code: emitWgsl(shader) });
    const pipeline = this.device.createComputePipeline({ label, layout: "auto", compute: { module } });
    compiled = { pipeline, bufferNames: buffersOf(shader).map(({ name }) => name) };
    this.compiled.set(label, compiled);
    return compiled;
  }

  private readback(bytes: number): GPUBuffer {
    const idle = this.idleReadbacks.pop();
    if (idle && idle.size >= bytes) return idle;
    idle?.destroy();
    return this.device.createBuffer({ size: roundUpBytes(bytes), usage: USAGE.MAP_READ | USAGE.COPY_DST });
  }
}
