/** results.json.txt, as mfaktc 0.24 writes it: one JSON object a line. */
import { crc32 } from "node:zlib";
import { compare, InputError } from "@mfleet/math";

/** The outcome of 2^fromBits < q < 2^toBits for one exponent. A range of k has no line in this format. */
export interface LevelResult {
  readonly p: bigint;
  readonly fromBits: number;
  readonly toBits: number;
  /** False when the search stopped at a factor. */
  readonly rangeComplete: boolean;
  readonly factors: readonly bigint[];
  /** A stored time, not the clock: AutoPrimeNet takes a line that differs in any byte for a new result. */
  readonly finishedAt: Date;
  readonly aid?: string;
}

export interface Reporter {
  /** The version of mfleet that did the work. */
  readonly version: string;
  readonly user?: string;
  readonly computer?: string;
}

export interface Origin {
  readonly program: { name: string; version: string; kernel: string; details?: string };
  readonly os: { os: string; architecture: string };
  readonly timestamp: string;
}

export const MAX_REPORTER_LENGTH = 50;
const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { linux: "Linux", win32: "Windows", darwin: "macOS" };
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, string>> = { x64: "x86_64", ia32: "x86_32", arm64: "ARM64" };
export const OS = { os: SYSTEMS[process.platform] ?? "Unix", architecture: ARCHITECTURES[process.arch] ?? "" };

export const timestampOf = (time: Date): string => time.toISOString().slice(0, 19).replace("T", " ");
export const ascending = (factors: readonly bigint[]): string[] => factors.toSorted(compare).map(String);

/** Version 1: the CRC-32 of 16 fields. User, computer and assignment id are not among them. */
export function checksumOf(result: Omit<LevelResult, "finishedAt">, { program, os, timestamp }: Origin): string {
  const fields = [
    [result.p, "TF", ascending(result.factors).join(","), ""],
    [result.fromBits, result.toBits, result.rangeComplete ? 1 : 0, "", ""],
    [program.name, program.version, program.kernel, program.details ?? ""],
    [os.os, os.architecture, timestamp],
  ];
  return crc32(fields.flat().join(";")).toString(16).toUpperCase().padStart(8, "0");
}

export function checkReporter({ user, computer }: Omit<Reporter, "version">): void {
  for (const [field, name] of Object.entries({ user, computer })) {
    if (name && name.length > MAX_REPORTER_LENGTH) {
      throw new InputError(`The ${field} name is longer than the ${MAX_REPORTER_LENGTH} characters that GIMPS allows`);
    }
  }
}

/** One line, without its newline. */
export function resultLine(result: LevelResult, { version, user, computer }: Reporter): string {
  const factored = result.factors.length > 0;
  if (!factored && !result.rangeComplete) throw new Error(`M${result.p}: an unfinished range is not "no factor"`);
  checkReporter({ user, computer });

  // One exponent's units may run on many engines, so the kernel is named for the method that they share.
  const program = { name: "mfleet", version, kernel: "montgomery" };
  const timestamp = timestampOf(result.finishedAt);
  const members = JSON.stringify({
    worktype: "TF",
    status: factored ? "F" : "NF",
    bitlo: result.fromBits,
    bithi: result.toBits,
    rangecomplete: result.rangeComplete,
    factors: factored ? ascending(result.factors) : undefined,
    program,
    timestamp,
    user: user || undefined,
    computer: computer || undefined,
    aid: result.aid,
    os: OS,
    checksum: { version: 1, checksum: checksumOf(result, { program, os: OS, timestamp }) },
  });
  // The format wants the exponent as a JSON number, and JSON.stringify cannot write one past 2^53.
  return `{"exponent":${result.p},${members.slice(1)}`;
}
