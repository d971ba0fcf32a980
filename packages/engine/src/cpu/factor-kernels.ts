/**
 * Compiles the CPU's trial factoring. The sieve comes at once, with the widest test, which can take any q. A narrower
 * test is compiled when a search first needs it, since most need one or two of the ten.
 */
import { at, type Routine } from "@mfleet/codegen";
import {
  type Layout,
  layoutsOf,
  MemoryMap,
  mapSieveMemory,
  mapSweepMemory,
  nameOfLayout,
  proveTest,
  sieveRoutines,
  sweepSieveRoutine,
  testRoutine,
} from "@mfleet/kernels";
import { assert } from "@mfleet/math";
import { type Machine, type Module, routineOf } from "@mfleet/runtime";
import { testFactoring, testLayout } from "../factor/self-test.ts";
import { bindSearch, type FactorSearch } from "./factor-search.ts";
import { cyclesAStepOf } from "./sieve-plan.ts";
import type { TestKernel } from "./test-kernel.ts";

/** Native code is vetted on a slice of 2^VETTING_BITS k before it enters the cache. */
export const VETTING_BITS = 24;
/** The tests take turns with this, for their blocks of candidates. */
const TEST_SCRATCH_BYTES = 2 ** 15;

export async function compileFactorSearch(machine: Machine, warn: (message: string) => void): Promise<FactorSearch> {
  const map = new MemoryMap();
  const [memory, sweep] = [mapSieveMemory(map, machine), mapSweepMemory(map)];
  const memoryBytes = map.bytes + TEST_SCRATCH_BYTES;
  const layouts = layoutsOf(machine.target);
  const widest = at(layouts, layouts.length - 1);

  function routineFor(layout: Layout): Routine {
    const scratch = new MemoryMap(map.bytes);
    const routine = testRoutine(machine, layout, memory, scratch);
    assert(scratch.bytes <= memoryBytes, "a test needs more scratch memory");
    return routine;
  }
  const kernelIn = (module: Module, layout: Layout): TestKernel => ({
    layout,
    test: routineOf(module, module.routines.length - 1),
    cyclesAStep: cyclesAStepOf(machine, layout),
  });

  const sieves = sieveRoutines(machine, memory);
  const bind = (module: Module): ReturnType<typeof bindSearch> =>
    bindSearch(machine, module, memory, sweep, {
      sieve: routineOf(module, sieves.length - 1),
      sweepSieve: routineOf(module, sieves.length),
    });
  const base = await machine.compile([...sieves, sweepSieveRoutine(machine, memory, sweep), routineFor(widest)], {
    memoryBytes,
    async vet(draft) {
      const kernel = kernelIn(draft, widest);
      const search = bind(draft)(async () => kernel);
      await testFactoring({ layouts: [widest], briefBits: VETTING_BITS, ...search }, () => {});
    },
  });
  const searchBy = bind(base);
  const fallback = kernelIn(base, widest);
  const kernels = new Map([[widest, fallback]]);

  async function compileKernel(layout: Layout): Promise<TestKernel> {
    try {
      const module = await machine.compile([routineFor(layout)], {
        memoryBytes,
        beside: base,
        vet(draft) {
          proveTest(machine, layout);
          const kernel = kernelIn(draft, layout);
          const { findHits } = searchBy(async () => kernel);
          return testLayout((task) => findHits(task, () => {}), layout);
        },
      });
      return kernelIn(module, layout);
    } catch (error) {
      warn(`the CPU's kernel ${nameOfLayout(layout)} gives way to a slower one: ${(error as Error).message}`);
      return fallback;
    }
  }

  return searchBy(async (firstBits, lastBits) => {
    const layout = layouts.find(({ bits, leastBits = 0 }) => leastBits < firstBits && lastBits <= bits);
    assert(layout, `no kernel reaches ${lastBits} bits`);
    const kernel = kernels.get(layout) ?? (await compileKernel(layout));
    kernels.set(layout, kernel);
    return kernel;
  });
}
