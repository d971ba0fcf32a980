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
  "square-110503",
  "square-1257787",
  "square-13466917",
  "square-136279841",
] as const;
export type WorkloadName = (typeof WORKLOAD_NAMES)[number];
