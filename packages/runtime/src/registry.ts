/**
 * Every runtime. The names that `--device` and `kernel --target` take, the probe, the engine and the coordinator's
 * estimates all follow from these entries, so a new GPU runtime needs its module, its printer and an entry here.
 */
import { emitOpenCl, emitPtx, emitWgsl, type Shader } from "@mfleet/codegen";
import type { GpuAbilities, GpuDevice, GpuOffer } from "./gpu-device.ts";

export interface Runtime {
  /** For people. */
  readonly title: string;
  /** What it compiles. An engine reports this, so no two runtimes share one. */
  readonly target: string;
  /** The k a second of a typical device, for estimates until a worker has been measured. */
  readonly nominalRate: number;
}

/** What the module of a GPU runtime exports. */
export interface GpuRuntimeModule {
  /** In order of preference. Where there is none, it throws an InputError that says why. */
  listOffers(): GpuOffer[] | Promise<GpuOffer[]>;
  /** The offer must have no obstacle, or this might open another card. */
  openDevice(offer: GpuOffer): GpuDevice | Promise<GpuDevice>;
}

/** A sort of card, for printing its kernels on a machine that has none. */
export interface TypicalCard extends Pick<GpuAbilities, "wideMultiply" | "localBytes"> {
  print(shader: Shader): string;
}

export interface GpuRuntime extends Runtime {
  /** `--device` calls its devices `prefix:N`. */
  readonly prefix: string;
  /** Whether it has the arithmetic modulo 2^p - 1 that primality tests and P-1 need. */
  readonly takesSteps: boolean;
  /** By the names that `kernel --target` takes. */
  readonly typicalCards: Readonly<Record<string, TypicalCard>>;
  /** Loaded only on demand: a driver's library is slow to load, and may crash the process. */
  load(): Promise<GpuRuntimeModule>;
}

const KIB = 1024;

/** In the order in which they are tried on a card. */
export const GPU_RUNTIMES: Readonly<Record<string, GpuRuntime>> = {
  cuda: {
    title: "CUDA",
    target: "ptx",
    nominalRate: 6e10,
    prefix: "cuda",
    takesSteps: true,
    typicalCards: { ptx: { wideMultiply: true, localBytes: 48 * KIB, print: emitPtx } },
    load: () => import("./cuda/open.ts"),
  },
  opencl: {
    title: "OpenCL",
    target: "opencl",
    nominalRate: 6e10,
    prefix: "opencl",
    takesSteps: true,
    typicalCards: {
      nvidia: { wideMultiply: true, localBytes: 48 * KIB, print: (shader) => emitOpenCl(shader, "ptx") },
      amd: { wideMultiply: true, localBytes: 64 * KIB, print: (shader) => emitOpenCl(shader, "plain") },
      opencl: { wideMultiply: true, localBytes: 32 * KIB, print: (shader) => emitOpenCl(shader, "plain") },
    },
    load: () => import("./opencl/open.ts"),
  },
  webgpu: {
    title: "WebGPU",
    target: "wgsl",
    nominalRate: 3e10,
    prefix: "gpu",
    takesSteps: false,
    typicalCards: { wgsl: { wideMultiply: false, localBytes: 16 * KIB, print: emitWgsl } },
    load: () => import("./dawn/open.ts"),
  },
};

const CPU_RUNTIMES: readonly Runtime[] = [
  { title: "native", target: "native", nominalRate: 1e9 },
  { title: "WASM", target: "wasm", nominalRate: 2e8 },
];

const gpuRuntimes = Object.values(GPU_RUNTIMES);

export const TYPICAL_CARDS: ReadonlyMap<string, TypicalCard> = new Map(
  gpuRuntimes.flatMap(({ typicalCards }) => Object.entries(typicalCards)),
);

/** What `--device` can say of one device, for help and messages. */
export const DEVICE_NAMES = `auto, cpu, ${gpuRuntimes.map(({ prefix, title }) => `${prefix}[:N] (${title})`).join(", ")} or card:ID`;

export function gpuRuntime(name: string): GpuRuntime {
  const runtime = Object.hasOwn(GPU_RUNTIMES, name) ? GPU_RUNTIMES[name] : undefined;
  if (!runtime) throw new Error(`there is no GPU runtime "${name}"`);
  return runtime;
}

export const isGpuTarget = (target: string): boolean => gpuRuntimes.some((runtime) => runtime.target === target);

/** `undefined` where a worker of a later release reports a runtime that this one lacks. */
export const runtimeOfTarget = (target: string): Runtime | undefined =>
  [...gpuRuntimes, ...CPU_RUNTIMES].find((runtime) => runtime.target === target);

export const openGpuDevice = async (offer: GpuOffer): Promise<GpuDevice> =>
  (await gpuRuntime(offer.runtime).load()).openDevice(offer);
