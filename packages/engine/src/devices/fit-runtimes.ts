/** Which GPU runtimes an engine may use. All can trial-factor, but not all can take the steps of a test or of P-1. */
import { InputError } from "@mfleet/math";
import { GPU_RUNTIMES, gpuRuntime } from "@mfleet/runtime/registry";
import { type Survey, survey } from "./survey.ts";

interface Wanted {
  readonly device: string;
  readonly forSteps?: boolean | undefined;
}

const unfitFor = ({ forSteps }: Wanted): string[] =>
  Object.keys(GPU_RUNTIMES).filter((runtime) => forSteps && !gpuRuntime(runtime).takesSteps);

const whyUnfit = (runtime: string): string => `${gpuRuntime(runtime).title} does no primality tests or P-1`;

export function refuseUnfit(wanted: Wanted): void {
  const prefixes = wanted.device.split(",").map((name) => name.trim().split(":")[0]);
  const named = unfitFor(wanted).find((runtime) => prefixes.includes(gpuRuntime(runtime).prefix));
  if (named) throw new InputError(`${whyUnfit(named)}: choose the device cpu, cuda or opencl, not ${wanted.device}`);
}

/** Of the runtimes that are fit. The others count as absent. */
export async function surveyFor(wanted: Wanted, environment?: Readonly<Record<string, string>>): Promise<Survey> {
  const unfit = unfitFor(wanted);
  const fit = Object.keys(GPU_RUNTIMES).filter((runtime) => !unfit.includes(runtime));
  const { offers, absences } = await survey(fit, environment);
  return { offers, absences: [...absences, ...unfit.map(whyUnfit)] };
}
