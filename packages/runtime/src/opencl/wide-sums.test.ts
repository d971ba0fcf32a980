// Some of Intel's GPUs get their own spelling of a wide sum, chosen by their compiler's macros. PoCL is given those.
import { buildShader, WIDE_GPU } from "@mfleet/codegen";
import { expect, onTestFinished, test, vi } from "vitest";
import { openCl } from "./api.ts";
import { listOffers, openDevice } from "./open.ts";

const AS_INTEL = "#define cl_intel_subgroups 1\n#undef cl_khr_fp64\n";
const EDGES = [0, 1, 2, 0x8000, 0x1_0001, 0x2000_0000, 0x2e37_79b9, 2 ** 30 - 1];
const CASES = EDGES.flatMap((a) => EDGES.flatMap((b) => EDGES.map((c) => [a, b, c])));
const EXPECTED = CASES.map((words) => words.map(BigInt)).map(([a, b, c]) => Number((a * b + c * c + a * c) >> 30n));

const shader = () =>
  buildShader(WIDE_GPU, 1, (group) => {
    const input = group.buffer("input", "read", 2 ** 30 - 1);
    const [a, b, c] = [0, 1, 2].map((field) => input.read(group.x.times(3).plus(field).wrapped()).value);
    const { code } = group;
    const sum = code.addProduct(a, c, code.addProduct(c, c, code.addProduct(a, b, code.add(0, 0))));
    group.buffer("output", "write").write(group.x, group.word(code.shiftRight(sum, 30)));
  });

async function sumsBy(edit) {
  const cl = openCl();
  const create = cl.clCreateProgramWithSource;
  const spy = vi.spyOn(cl, "clCreateProgramWithSource");
  spy.mockImplementation((context, count, [source], ...rest) => create(context, count, [edit(source)], ...rest));
  const device = openDevice(listOffers()[0]);
  onTestFinished(() => device.close());
  const submission = {
    buffers: { input: Uint32Array.from(CASES.flat()), output: CASES.length },
    passes: [{ name: "sums", shader, workgroups: [CASES.length] }],
    outputs: { output: CASES.length },
  };
  const sums = [];
  await device.submit(submission, (words) => sums.push(...words.subarray(0, CASES.length)));
  spy.mockRestore();
  return sums;
}

test("Intel's spelling gives the same sums, and needs its carry", async () => {
  expect(await sumsBy((source) => AS_INTEL + source)).toEqual(EXPECTED);
  expect(await sumsBy((source) => AS_INTEL + source.replace("s.y += s.x < p.x;", ""))).not.toEqual(EXPECTED);
});
