/** The calls of OpenCL 1.2 that mfleet makes, bound to the system's loader. A failure is a DriverError. */
import { InputError } from "@mfleet/math";
import koffi from "koffi";
import { DriverError, type Handle } from "../driver-device.ts";
import { withUnlistedDriver } from "./nvidia.ts";

const LOADER = process.platform === "win32" ? "OpenCL.dll" : "libOpenCL.so.1";

/** Each letter is an argument: a handle, size or bit field; a 32-bit number; a pointer; a string; a list of strings. */
const TYPES = { h: "uint64_t", n: "uint32_t", p: "void *", s: "const char *", l: "const char **" };

/** These return a status. */
const COMMANDS = {
  clGetPlatformIDs: "npp",
  clGetPlatformInfo: "hnhpp",
  clGetDeviceIDs: "hhnpp",
  clGetDeviceInfo: "hnhpp",
  clBuildProgram: "hnpspp",
  clGetProgramBuildInfo: "hhnhpp",
  clGetKernelWorkGroupInfo: "hhnhpp",
  clSetKernelArg: "hnhp",
  clEnqueueWriteBuffer: "hhnhhhnpp",
  clEnqueueReadBuffer: "hhnhhhnpp",
  clEnqueueCopyBuffer: "hhhhhhnpp",
  clEnqueueNDRangeKernel: "hhnpppnpp",
  clEnqueueUnmapMemObject: "hhhnpp",
  clFlush: "h",
  clGetEventInfo: "hnhpp",
  clGetEventProfilingInfo: "hnhpp",
  clReleaseEvent: "h",
  clReleaseMemObject: "h",
  clReleaseKernel: "h",
  clReleaseProgram: "h",
  clReleaseCommandQueue: "h",
  clReleaseContext: "h",
};

/** These return a handle or an address, and their status through one more argument. */
const MAKERS = {
  clCreateContext: "pnppp",
  clCreateCommandQueue: "hhh",
  clCreateBuffer: "hhhp",
  clCreateProgramWithSource: "hnlp",
  clCreateKernel: "hs",
  clEnqueueMapBuffer: "hhnhhhnpp",
};

export const STATUS = {
  CL_DEVICE_NOT_FOUND: -1,
  CL_DEVICE_NOT_AVAILABLE: -2,
  CL_COMPILER_NOT_AVAILABLE: -3,
  CL_MEM_OBJECT_ALLOCATION_FAILURE: -4,
  CL_OUT_OF_RESOURCES: -5,
  CL_OUT_OF_HOST_MEMORY: -6,
  CL_BUILD_PROGRAM_FAILURE: -11,
  CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: -14,
  CL_INVALID_VALUE: -30,
  CL_INVALID_CONTEXT: -34,
  CL_INVALID_COMMAND_QUEUE: -36,
  CL_INVALID_WORK_GROUP_SIZE: -54,
  CL_INVALID_BUFFER_SIZE: -61,
  CL_PLATFORM_NOT_FOUND_KHR: -1001,
};

export function openClError(call: string, status: number): DriverError {
  const name = Object.entries(STATUS).find(([, value]) => value === status)?.[0];
  return new DriverError(call, status, name ?? `OpenCL error ${status}`);
}

export type OpenCl = Record<keyof typeof COMMANDS, (...values: unknown[]) => void> &
  Record<keyof typeof MAKERS, (...values: unknown[]) => Handle>;

function loadLoader(): ReturnType<typeof koffi.load> {
  try {
    return koffi.load(LOADER);
  } catch (cause) {
    const source = process.platform === "win32" ? "the card's driver" : "the package ocl-icd-libopencl1";
    throw new InputError(`its loader, ${LOADER}, could not be loaded; install ${source}`, { cause });
  }
}

function bind(): OpenCl {
  const loader = loadLoader();
  const typesOf = (letters: string): string[] => Array.from(letters, (letter) => TYPES[letter as keyof typeof TYPES]);
  withUnlistedDriver(() => loader.func("clGetPlatformIDs", "int32_t", typesOf("npp"))(0, null, new Uint32Array(1)));
  const check = (name: string, status = 0): void => {
    if (status !== 0) throw openClError(name, status);
  };
  const commands = Object.entries(COMMANDS).map(([name, letters]) => {
    const call = loader.func(name, "int32_t", typesOf(letters));
    return [name, (...values: unknown[]): void => check(name, call(...values))];
  });
  const makers = Object.entries(MAKERS).map(([name, letters]) => {
    const call = loader.func(name, "uint64_t", typesOf(`${letters}p`));
    const make = (...values: unknown[]): Handle => {
      const status = new Int32Array(1);
      const handle = BigInt(call(...values, status));
      check(name, status[0]);
      return handle;
    };
    return [name, make];
  });
  return Object.fromEntries([...commands, ...makers]);
}

let bound: OpenCl | undefined;

/** Throws an InputError where there is no loader. */
export function openCl(): OpenCl {
  bound ??= bind();
  return bound;
}

/** The answer of one of the clGet...Info calls, whose last three arguments are always the same. */
export function query(get: (...values: unknown[]) => void, ...subject: unknown[]): Buffer {
  const size = new BigUint64Array(1);
  get(...subject, 0, null, size);
  const answer = Buffer.alloc(Number(size[0]));
  if (answer.length > 0) get(...subject, answer.length, answer, null);
  return answer;
}
