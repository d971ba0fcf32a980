/** What `bench --report` does with one device. Each finding is sent as it comes, so a crash loses only the rest. */
import { selfTest, tune, withEngine } from "@mfleet/engine";
import type { Cells } from "../output/rows.ts";
import { COLUMNS, measure, suitedTo } from "./measure.ts";
import type { WorkloadName } from "./names.ts";

const REPORTED: readonly WorkloadName[] = ["deep-74", "deep-80", "deep-95", "deep-127", "shallow", "primality"];

export type Finding =
  | { readonly sentence: string }
  | { readonly columns: readonly string[] }
  | { readonly cells: Cells }
  /** `log` is the driver's. */
  | { readonly fault: string; readonly log?: string };

export interface Examination {
  readonly device: string;
  readonly only?: readonly WorkloadName[];
  readonly seconds: number;
}

/** The tuner's three searches of a variant then take about as long as one timed run. */
const TRIAL_MS_A_SECOND = 350;
const LONGEST_TRIAL_MS = 700;

export async function examine(
  { device, only = REPORTED, seconds }: Examination,
  tell: (finding: Finding) => void,
): Promise<void> {
  const options = { device, callerTests: true };
  try {
    await withEngine(options, async (engine) => {
      const { knownFactors, residues, widths } = await selfTest(engine);
      tell({
        sentence: `The self-test passed: ${knownFactors} known factors, and ${residues} residues at ${widths} widths.`,
      });
      const { trials, best } = await tune(engine, { trialMs: Math.min(TRIAL_MS_A_SECOND * seconds, LONGEST_TRIAL_MS) });
      tell({ columns: [...Object.keys(best.settings), "k a second", "outcome"] });
      for (const trial of trials) {
        const outcome = trial.fault ?? (trial === best ? "saved" : "");
        tell({ cells: [...Object.values(trial.settings), Number(trial.kPerSecond.toPrecision(3)), outcome] });
      }
    });
    // An engine reads the saved settings when it opens.
    await withEngine(options, async (engine) => {
      tell({ columns: COLUMNS });
      for (const workload of suitedTo(engine, only)) tell({ cells: await measure(engine, workload, seconds) });
    });
  } catch (error) {
    const { message, cause } = error as Error;
    tell({ fault: message, log: typeof cause === "string" ? cause : undefined });
  }
}
