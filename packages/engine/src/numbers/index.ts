export { factorize, findOrders, powersOfTwo, testPrimality } from "./batches.ts";
export { CycleCache } from "./cycle-cache.ts";
export { type CycleRun, findCycles } from "./cycles.ts";
export { findFactorsByDivisor } from "./divisors.ts";
export type { MersenneFactor } from "./operations/divisors.ts";
export type { Factorization } from "./operations/factoring.ts";
