/** The calls of CUDA's driver API that mfleet makes. The card's driver has them all, so no toolkit is needed. */
import { InputError } from "@mfleet/math";
import koffi from "koffi";
import { DriverError } from "../driver-device.ts";

/** WSL2 has the same name as Linux. */
const LIBRARY = process.platform === "win32" ? "nvcuda.dll" : "libcuda.so.1";

/** Each letter is an argument: a handle, address or size; a 32-bit number; a pointer; a string; a list of pointers. */
const TYPES = { h: "uint64_t", n: "uint32_t", p: "void *", s: "const char *", l: "void **" };

/** By their symbols, the newest of which came with driver 470. All return a status. */
const COMMANDS = {
  cuInit: "n",
  cuDriverGetVersion: "p",
  cuDeviceGetCount: "p",
  cuDeviceGet: "pn",
  cuDeviceGetName: "pnn",
  cuDeviceGetUuid_v2: "pn",
  cuDeviceGetAttribute: "pnn",
  cuDeviceTotalMem_v2: "pn",
  cuDevicePrimaryCtxSetFlags_v2: "nn",
  cuDevicePrimaryCtxRetain: "pn",
  cuDevicePrimaryCtxRelease_v2: "n",
  cuCtxSetCurrent: "h",
  cuStreamCreate: "pn",
  cuStreamQuery: "h",
  cuStreamDestroy_v2: "h",
  cuModuleLoadDataEx: "psnpl",
  cuModuleGetFunction: "phs",
  cuModuleUnload: "h",
  cuFuncSetAttribute: "hnn",
  cuMemAlloc_v2: "ph",
  cuMemFree_v2: "h",
  cuMemHostAlloc: "phn",
  cuMemFreeHost: "h",
  cuMemcpyHtoDAsync_v2: "hhhh",
  cuMemcpyDtoHAsync_v2: "hhhh",
  cuMemcpyDtoDAsync_v2: "hhhh",
  cuLaunchKernel: "hnnnnnnnhlp",
  cuEventCreate: "pn",
  cuEventRecord: "hh",
  cuEventQuery: "h",
  cuEventElapsedTime: "phh",
  cuEventDestroy_v2: "h",
};

export const STATUS = { SUCCESS: 0, NO_DEVICE: 100, NOT_READY: 600 };

/** A call gives false where the work that it asks after is not ready, and throws a DriverError where it fails. */
export type Cuda = Record<keyof typeof COMMANDS, (...values: unknown[]) => boolean>;

function loadDriver(): ReturnType<typeof koffi.load> {
  try {
    return koffi.load(LIBRARY);
  } catch (cause) {
    throw new InputError(`${LIBRARY} could not be loaded; it comes with NVIDIA's driver`, { cause });
  }
}

function callOf(
  driver: ReturnType<typeof koffi.load>,
  symbol: string,
  types: string[],
): (...values: unknown[]) => number {
  try {
    return driver.func(symbol, "int32_t", types);
  } catch (cause) {
    throw new InputError(`NVIDIA's driver is too old, as it lacks ${symbol}; install version 470 or later`, { cause });
  }
}

function bind(): Cuda {
  const driver = loadDriver();
  const getErrorName = driver.func("int cuGetErrorName(int status, _Out_ const char **name)");
  const commands = Object.entries(COMMANDS).map(([symbol, letters]) => {
    const types = Array.from(letters, (letter) => TYPES[letter as keyof typeof TYPES]);
    const call = callOf(driver, symbol, types);
    const checked = (...values: unknown[]): boolean => {
      const status = call(...values);
      if (status === STATUS.SUCCESS || status === STATUS.NOT_READY) return status === STATUS.SUCCESS;
      const name: [string | null] = [null];
      getErrorName(status, name);
      throw new DriverError(symbol, status, name[0] ?? `CUDA error ${status}`);
    };
    return [symbol, checked];
  });
  return Object.fromEntries(commands);
}

let bound: Cuda | undefined;

/** Throws an InputError where there is no driver. */
export function cuda(): Cuda {
  bound ??= bind();
  return bound;
}

/** What a call writes through its first argument. Hosts are little-endian, so a 32-bit answer reads the same. */
export function answerOf(call: Cuda[keyof Cuda], ...values: unknown[]): bigint {
  const answer = Buffer.alloc(8);
  call(answer, ...values);
  return answer.readBigUInt64LE();
}
