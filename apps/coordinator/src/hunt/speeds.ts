import { kindOf, type Speeds } from "@mfleet/searches";
import { type Member, takersOf } from "../dispatch/member.ts";

/** See `Size.cost`. */
export const ONE_THREAD: Speeds = { factoring: 1e9, steps: 1e9 };

/** Of some workers together, or `undefined` if there are none. */
export function speedsOf(workers: readonly Member[]): Speeds | undefined {
  if (workers.length === 0) return undefined;
  const [deepen, hunt] = [kindOf("deepen"), kindOf("perfect")];
  const testers = new Set(takersOf(hunt, workers));
  let [factoring, steps] = [0, 0];
  for (const worker of workers) {
    const rates = [worker.likelyRate(deepen), testers.has(worker) ? worker.likelyRate(hunt) : 0] as const;
    // A measured rate beside a guess would say that it is far better at one than at the other.
    const [isFactoringKnown, areStepsKnown] = [worker.isMeasured(deepen), worker.isMeasured(hunt)];
    factoring += areStepsKnown && !isFactoringKnown ? rates[1] : rates[0];
    steps += testers.has(worker) && isFactoringKnown && !areStepsKnown ? rates[0] : rates[1];
  }
  // The coordinator takes the steps that no worker can.
  return { factoring: factoring || ONE_THREAD.factoring, steps: steps || ONE_THREAD.steps };
}
