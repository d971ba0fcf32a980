import { LEAST_THREADED_EXPONENT } from "@mfleet/protocol";
import { kindOf, type Speeds } from "@mfleet/searches";
import { type Member, takersOf } from "../dispatch/member.ts";
import { bestChainRateOf } from "../dispatch/step-shape.ts";

/** See `Size.cost`. */
export const ONE_THREAD: Speeds = { factoring: 1e9, steps: 1e9 };

export interface FleetSpeeds extends Speeds {
  /** Of the work on one exponent, which has one worker at a time. */
  ofOneChain(p: number): number;
}

/** Of some workers together, or `undefined` if there are none. */
export function speedsOf(workers: readonly Member[]): FleetSpeeds | undefined {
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
  const [whole, rates] = [steps || ONE_THREAD.steps, new Map<boolean, number>()];
  function ofOneChain(p: number): number {
    const isThreaded = p >= LEAST_THREADED_EXPONENT;
    const rate = rates.get(isThreaded) ?? bestChainRateOf(hunt, [...testers], BigInt(Math.round(p)));
    rates.set(isThreaded, rate);
    return rate || whole;
  }
  return { factoring: factoring || ONE_THREAD.factoring, steps: whole, ofOneChain };
}
