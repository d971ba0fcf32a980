/** What to do about a kernel that a driver refuses, on any runtime: find which it is, and ask for less. */
import type { GpuDevice, Submission } from "@mfleet/runtime";
import type { KernelSet } from "./kernel-set.ts";
import { type GpuSettings, INTERLEAVES, SEGMENT_KIB, SIEVE_LANES, WORKGROUP_SIZES, withSegment } from "./settings.ts";

/** The device takes a submission up to this pass, but not with it. */
export class KernelRefusal extends Error {
  readonly pass: string;

  constructor(pass: string, { message, cause }: Error) {
    super(message.includes(`"${pass}"`) ? message : `${message}, for the kernel "${pass}"`, { cause });
    this.pass = pass;
  }
}

/** A failure that comes with no pass at all, or not again, is of the device or its memory and not of a kernel. */
async function refusedPass(device: GpuDevice, submission: Submission): Promise<string | undefined> {
  for (let count = 0; count <= submission.passes.length; count++) {
    const passes = submission.passes.slice(0, count);
    try {
      await device.submit({ ...submission, passes }, () => {});
    } catch {
      return passes.at(-1)?.name;
    }
  }
  return undefined;
}

/** The same device, which throws a KernelRefusal where that is the cause. Drivers seldom say, so it is found by trial. */
export function namingRefusals(device: GpuDevice): GpuDevice {
  return {
    abilities: device.abilities,
    async submit(submission, read) {
      let hasRun = false;
      try {
        await device.submit(submission, (words, timing) => {
          hasRun = true;
          read(words, timing);
        });
      } catch (error) {
        const pass = hasRun ? undefined : await refusedPass(device, submission);
        throw pass ? new KernelRefusal(pass, error as Error) : error;
      }
    },
    close: () => device.close(),
  };
}

/** The next settings under which that pass needs less local memory, fewer registers or fewer lanes, if there are any. */
export function stepDown(kernels: KernelSet, pass: string): GpuSettings | undefined {
  const { settings, deepShape, layouts } = kernels;
  const changed = (name: keyof GpuSettings, value: number, choices: readonly number[]): GpuSettings | undefined =>
    choices.includes(value) ? { ...settings, [name]: value } : undefined;
  if (pass === kernels.sieve(deepShape).name) {
    const smaller = SEGMENT_KIB.findLast((size) => size < settings.segmentKiB);
    return smaller ? withSegment(settings, smaller) : changed("sieveLanes", deepShape.lanes / 2, SIEVE_LANES);
  }
  if (!layouts.some((layout) => pass === kernels.test(layout).name)) return undefined;
  return (
    changed("interleave", settings.interleave - 1, INTERLEAVES) ??
    changed("workgroupSize", settings.workgroupSize / 2, WORKGROUP_SIZES)
  );
}
