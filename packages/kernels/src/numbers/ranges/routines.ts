import type { Routine, Target } from "@mfleet/codegen";
import { listCandidatesRoutine, mergeRoutine, sieveChunkRoutine, sortRestsRoutine } from "./cycle-routines.ts";
import { factorRoutines } from "./factor-routines.ts";
import type { RangeMemory } from "./memory.ts";
import { questionRoutines } from "./question-routines.ts";

/** The routines that the host calls. */
export type RangeRoutineName =
  | "merge"
  | "sieve_chunk"
  | "sort_rests"
  | "list_candidates"
  | "factor_group"
  | "start_orders"
  | "pose_quotients"
  | "pose_factors"
  | "keep_ones"
  | "divide_orders"
  | "keep_from_wide";

/** The module that sieves ranges of divisors. All of it is scalar, for a CPU. */
export function rangeRoutines(target: Target, memory: RangeMemory): Routine[] {
  const merge = mergeRoutine(target, memory);
  return [
    merge,
    sieveChunkRoutine(target, memory, merge),
    sortRestsRoutine(target, memory),
    listCandidatesRoutine(target, memory),
    ...factorRoutines(target, memory),
    ...questionRoutines(target, memory),
  ];
}
