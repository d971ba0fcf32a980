/** The hunt for perfect numbers, stage by stage: what is left of it, and what it has done. */
import { z } from "zod";

/** In the order in which an exponent meets them. */
export const HuntStage = z.enum(["trial factoring", "P-1", "PRP test", "Lucas-Lehmer"]);
export type HuntStage = z.output<typeof HuntStage>;

const StageOutlook = z.object({
  stage: HuntStage,
  waiting: z.int().describe("The open exponents whose next stage it is"),
  expected: z.number().describe("Those, and the others that are likely to reach it"),
  threadSeconds: z.number().describe("Roughly, for one CPU thread"),
  seconds: z.number().nullable().describe("With the present workers to itself; null if there are none"),
});

export const HuntOutlook = z.object({
  stages: z.array(StageOutlook),
  expectedPrimes: z.number().describe("Among the open exponents, by Wagstaff's heuristic"),
  chanceOfPrime: z.number().describe("Of at least one, from 0 to 1"),
  ...StageOutlook.pick({ threadSeconds: true, seconds: true }).shape,
});
export type HuntOutlook = z.output<typeof HuntOutlook>;

export const Funnel = HuntOutlook.extend({
  stages: z.array(
    StageOutlook.extend({
      removed: z.int().describe("The exponents that it has settled. An imported factor counts as trial factoring's."),
    }),
  ),
});
export type Funnel = z.output<typeof Funnel>;
