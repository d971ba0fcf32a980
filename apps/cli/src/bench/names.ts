/** Apart from the workloads, so that the help can list them without loading a kernel. */
export const WORKLOAD_NAMES = [
  "deep-60",
  "deep-74",
  "deep-80",
  "deep-95",
  "deep-127",
  "shallow",
  "cycles",
  "orders",
  "primality",
] as const;
export type WorkloadName = (typeof WORKLOAD_NAMES)[number];
