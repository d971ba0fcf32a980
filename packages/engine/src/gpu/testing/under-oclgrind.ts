// A process of its own, since Oclgrind is chosen and reports through the real environment and standard error.
// Its argument, if any, is a pass and the number of the barrier to take out of it.
import { referenceWitnesses } from "@mfleet/math";
import { witnessesOn } from "../../factor/witnesses.ts";
import { DispatchCutter, sievePrimes } from "../dispatch-cutter.ts";
import { KernelSet } from "../kernel-set.ts";
import { tableOfSlices } from "../slice-table.ts";
import { goOn, openGpu, withEdit } from "./open-gpu.ts";

const [pass, barrier] = process.argv.slice(2);
const sliceOf = (p, firstK, count) => ({ p, firstK, lastK: firstK + BigInt(count - 1) });
const mutate = (shader, name) =>
  pass && name.startsWith(pass)
    ? withEdit(
        shader,
        ({ kind }) => kind === "barrier",
        () => [],
        Number(barrier),
      )
    : shader;

const SEARCHES = [
  // One class, with p among the small, the medium and the large primes, and a last word that is partly filled.
  {
    sieveDepth: 4_000_000,
    slices: [61n, 521n, 1_009n].slice(0, pass ? 1 : 3).map((p) => sliceOf(p, 100_000n, 41_001)),
  },
  // Two classes, with so many survivors that a block takes two rounds.
  { sieveDepth: 1_000, slices: [sliceOf(29n, 1_000n, 123_000)] },
  // The shallow shape.
  { sieveDepth: 1_000, slices: [sliceOf(1_000_003n, 1n, 300), sliceOf(11n, 1n, 5)] },
];

const report = [];
for (const { sieveDepth, slices } of pass ? SEARCHES.slice(0, 1) : SEARCHES) {
  const settings = { sieveDepth, patternDepth: 128, workgroupSize: 64 };
  const backend = await openGpu("opencl", { settings, mutate });
  const kernels = new KernelSet(backend.gpu.device.abilities, backend.gpu.settings);
  const { runs } = new DispatchCutter(tableOfSlices(slices), kernels).next(2 ** 30);
  const found = await witnessesOn(backend, { slices, witnessBits: 3, salt: 1 }, goOn).catch(() => []);
  const listOf = (witnesses) =>
    witnesses
      .map(({ p, k }) => `${p} ${k}`)
      .sort()
      .join();
  report.push({
    isRight: found.length > 0 && listOf(found) === listOf(referenceWitnesses(slices, 3, 1)),
    depth: Math.min(...runs.map(({ strip }) => sievePrimes()[strip.primeCount - 1])),
  });
  await backend.close();
}
console.log(JSON.stringify(report));
