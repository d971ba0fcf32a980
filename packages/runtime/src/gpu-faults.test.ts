// Real devices, with the driver's report of each fault put in: causing them for real would endanger the machine.
// CUDA's is the stand-in driver, which has these faults built in.
import { buildShader, NARROW_GPU } from "@mfleet/codegen";
import koffi from "koffi";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { create } from "webgpu";
import * as cuda from "./cuda/open.ts";
import { standIn } from "./cuda/testing/stand-in.ts";
import { withoutSpinning } from "./dawn/polling.ts";
import { openCl, openClError } from "./opencl/api.ts";
import { OpenClDevice } from "./opencl/device.ts";
import { listOffers, openDevice } from "./opencl/open.ts";
import { WebGpuDevice } from "./webgpu/device.ts";

const dawn = create([]);

const shader = () =>
  buildShader(NARROW_GPU, 4, (group) => {
    const [input, output] = [group.buffer("input", "read", 100), group.buffer("output", "write")];
    output.write(group.lane, input.read(group.lane).times(3));
  });
const INPUT = Uint32Array.of(1, 2, 3, 4);
const TRIPLED = [3, 6, 9, 12];

async function triple(device) {
  let output = [];
  const submission = {
    buffers: { input: INPUT, output: 4 },
    passes: [{ name: "triple", shader, workgroups: [1] }],
    outputs: { output: 4 },
  };
  await device.submit(submission, (words) => {
    output = [...words.subarray(0, 4)];
  });
  return output;
}

async function openWebGpu() {
  const raw = await (await dawn.requestAdapter()).requestDevice();
  let wait = withoutSpinning;
  return {
    device: new WebGpuDevice(raw, true, (pending) => wait(pending)),
    lose: () => raw.destroy(),
    hang() {
      wait = (pending) => withoutSpinning(pending).then(() => new Promise(() => {}));
    },
    exhaust() {
      const popErrorScope = raw.popErrorScope.bind(raw);
      vi.spyOn(raw, "popErrorScope").mockImplementationOnce(() =>
        popErrorScope().then(() => ({ message: "Out of memory" })),
      );
    },
  };
}

function openOpenCl() {
  const cl = openCl();
  const report = (stage) =>
    vi.spyOn(cl, "clGetEventInfo").mockImplementation((_event, _what, _size, status) => status.fill(stage));
  return {
    device: openDevice(listOffers()[0]),
    lose: () => report(-5),
    hang: () => report(1),
    exhaust: () =>
      vi.spyOn(cl, "clEnqueueWriteBuffer").mockImplementationOnce(() => {
        throw openClError("clEnqueueWriteBuffer", -4);
      }),
  };
}

function openCuda() {
  const driver = standIn();
  onTestFinished(() => driver.hang(false));
  return {
    device: cuda.openDevice(cuda.listOffers()[0]),
    lose: () => driver.loseContexts(),
    hang: () => driver.hang(true),
    exhaust: () => driver.failAllocations(1),
  };
}

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe.each([
  ["WebGPU", openWebGpu],
  ["OpenCL", openOpenCl],
  ["CUDA", openCuda],
])("%s", (_, open) => {
  test("a failed allocation is an error, and the next submission is sent its buffers again", async () => {
    const { device, exhaust } = await open();
    onTestFinished(() => device.close());
    exhaust();
    await expect(triple(device)).rejects.toThrow(/^the GPU failed: .*(Out of memory|ALLOCATION_FAILURE|OUT_OF_MEMORY)/);
    expect(await triple(device)).toEqual(TRIPLED);
  });

  test("a lost device fails that submission and every later one", async () => {
    const { device, lose } = await open();
    onTestFinished(() => device.close());
    expect(await triple(device)).toEqual(TRIPLED);
    const pending = triple(device);
    lose();
    await expect(pending).rejects.toThrow(/^the GPU (was lost|failed)/);
    vi.restoreAllMocks();
    await expect(triple(device)).rejects.toThrow("the GPU was lost");
  });

  test("a device that never answers fails its submissions at the deadline, and can be closed", async () => {
    const { device, hang } = await open();
    expect(await triple(device)).toEqual(TRIPLED);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    hang();
    const outcomes = Promise.allSettled([triple(device), triple(device)]);
    const closed = device.close();
    vi.advanceTimersByTime(120_000);
    expect((await outcomes).map(({ reason }) => reason.message)).toEqual(
      Array(2).fill("the GPU has not answered for 120 s"),
    );
    await closed;
    expect(vi.getTimerCount()).toBe(0);
  });
});

describe("OpenCL", () => {
  const cl = openCl();
  /** Makes a clGet...Info call give this answer to one question. */
  function answer(call, question, bytes) {
    const real = cl[call];
    vi.spyOn(cl, call).mockImplementation((...values) => {
      const [what, , into, size] = values.slice(-4);
      if (what !== question) return real(...values);
      into?.set(bytes);
      size?.fill(BigInt(bytes.length));
    });
  }
  function open(dialect = "plain") {
    const device = openDevice(listOffers()[0]);
    const posing = new OpenClDevice(cl, { ...device.address, dialect });
    onTestFinished(() => Promise.all([device.close(), posing.close()]));
    return posing;
  }
  const amount = (n) => new Uint8Array(BigUint64Array.of(n).buffer);

  test("a profile that cannot be read fails nothing", async () => {
    vi.spyOn(cl, "clGetEventProfilingInfo").mockImplementation(() => {
      throw openClError("clGetEventProfilingInfo", -7);
    });
    expect(await triple(open())).toEqual(TRIPLED);
  });

  test.each([
    [0x11b0, 2n, /"triple" has 4 lanes, and its driver allows it 2/],
    [0x11b2, 2n ** 40n, /"triple" needs \d+ bytes of local memory/],
  ])("a kernel past its own limit %i is not launched", async (question, limit, message) => {
    answer("clGetKernelWorkGroupInfo", question, amount(limit));
    const launch = vi.spyOn(cl, "clEnqueueNDRangeKernel");
    await expect(triple(open())).rejects.toThrow(message);
    expect(launch).not.toHaveBeenCalled();
  });

  test("a build that NVIDIA's driver fails with no log is put down to its compiler, where that is missing", async () => {
    vi.spyOn(cl, "clBuildProgram").mockImplementation(() => {
      throw openClError("clBuildProgram", -11);
    });
    answer("clGetProgramBuildInfo", 0x1183, Buffer.from("\n\0"));
    const load = vi.spyOn(koffi, "load").mockImplementation(() => {
      throw new Error("no such file");
    });
    await expect(triple(open("ptx"))).rejects.toThrow("libnvidia-nvvm.so.4, is missing");
    await expect(triple(open("plain"))).rejects.toThrow("CL_BUILD_PROGRAM_FAILURE");
    load.mockImplementation(() => ({}));
    await expect(triple(open("ptx"))).rejects.toThrow("CL_BUILD_PROGRAM_FAILURE");
  });
});
