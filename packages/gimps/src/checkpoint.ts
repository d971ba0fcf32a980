/** A progress file in the shape of mfaktc's checkpoint, for AutoPrimeNet to read. Nothing resumes from it. */
import { crc32 } from "node:zlib";

/** Neither 420 nor 4620: AutoPrimeNet then takes classes for equal parts, and mfaktc never takes the file for its own. */
const CLASSES = 10_000;

export const CHECKPOINT_NAME = new RegExp(String.raw`^M\d+_\d+-\d+_${CLASSES}\.ckp$`);

export interface RunningAssignment {
  readonly exponent: string;
  readonly fromBits: number;
  readonly toBits: number;
  readonly share: number;
  /** How long all of the assignment takes at the present rate, or 0 if that is not known. */
  readonly wholeMs: number;
}

export function checkpointOf(assignment: RunningAssignment, version: string): { name: string; text: string } {
  const { exponent, fromBits, toBits, share, wholeMs } = assignment;
  const classesDone = Math.max(1, Math.floor(share * CLASSES));
  const elapsedMs = BigInt(Math.round((wholeMs * classesDone) / CLASSES));
  const fields = `M${exponent} ${fromBits} ${toBits} ${CLASSES} mfleet-${version}: ${classesDone - 1} 0 0 ${elapsedMs}`;
  return {
    name: `M${exponent}_${fromBits}-${toBits}_${CLASSES}.ckp`,
    text: `${fields} ${crc32(fields).toString(16).toUpperCase().padStart(8, "0")}`,
  };
}
