import type { StepDone } from "@mfleet/protocol";

/** What an op has to say, with its residues as bytes. */
export type Computed = Omit<StepDone, "type" | "residues" | "faults" | "length"> & { readonly residues: Uint8Array[] };
