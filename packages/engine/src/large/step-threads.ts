import type { Engine } from "../threads/engine.ts";

/** How many steps an engine in Node computes at once, or `undefined` if it takes none, as WebGPU does. */
export const stepThreadsOf = ({ info, threads }: Engine): number | undefined =>
  info.target.split(", ").includes("wgsl") ? undefined : threads;
