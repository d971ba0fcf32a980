/** The `PRP-3` and `P-1` lines of results.json.txt, with the members that AutoPrimeNet reads from Prime95 and PRPLL. */
import type { LargeJob } from "./large-work.ts";
import { ascending, checkReporter, OS, type Reporter, timestampOf } from "./results.ts";

interface LargeResult {
  readonly p: bigint;
  /** Words of the transform, or 0 if there was none. */
  readonly length: number;
  /** A stored time, as for any result line. */
  readonly finishedAt: Date;
}

interface PrpResult extends LargeResult {
  readonly isProbablePrime: boolean;
  readonly res64: string;
  readonly res2048: string;
  /** With any, the test was of the cofactor. */
  readonly knownFactors: readonly bigint[];
  /** Times that Gerbicz's check failed. */
  readonly faults: number;
  readonly proof: { readonly power: number; readonly md5: string };
}

interface Pminus1Result extends LargeResult {
  readonly b1: number;
  readonly b2: number;
  readonly factors: readonly bigint[];
}

const listOf = (factors: readonly bigint[]): string[] | undefined =>
  factors.length > 0 ? ascending(factors) : undefined;

function lineOf({ p, length, finishedAt }: LargeResult, members: object, reporter: Reporter): string {
  checkReporter(reporter);
  const { version, user, computer } = reporter;
  return JSON.stringify({
    exponent: Number(p),
    ...members,
    "fft-length": length || undefined,
    program: { name: "mfleet", version },
    timestamp: timestampOf(finishedAt),
    user: user || undefined,
    computer: computer || undefined,
    os: OS,
  });
}

export function prpResultLine(result: PrpResult, reporter: Reporter): string {
  const { isProbablePrime, res64, res2048, knownFactors, faults, proof } = result;
  const members = {
    worktype: "PRP-3",
    status: isProbablePrime ? "P" : "C",
    "known-factors": listOf(knownFactors),
    res64,
    res2048,
    "residue-type": knownFactors.length > 0 ? 5 : 1,
    errors: { gerbicz: faults },
    proof: { version: 2, power: proof.power, hashsize: 64, md5: proof.md5 },
  };
  return lineOf(result, members, reporter);
}

export function pminus1ResultLine(result: Pminus1Result, reporter: Reporter): string {
  const { b1, b2, factors } = result;
  const status = factors.length > 0 ? "F" : "NF";
  const members = { worktype: "P-1", status, factors: listOf(factors), b1, b2: b2 > b1 ? b2 : undefined };
  return lineOf(result, members, reporter);
}

/**
 * One of those lines as the answer to a work line: it gets that line's id. P-1 also finds again the factors that the
 * work line names, and those are no news.
 */
export function answerTo({ aid, factors: known }: LargeJob, line: string): { line: string; newFactors: bigint[] } {
  const result = JSON.parse(line);
  const newFactors = ((result.factors ?? []) as string[]).map(BigInt).filter((factor) => !known.includes(factor));
  const changes = result.worktype === "P-1" && {
    status: newFactors.length > 0 ? "F" : "NF",
    factors: listOf(newFactors),
    "known-factors": listOf(known),
  };
  return { line: JSON.stringify({ ...result, ...changes, aid }), newFactors };
}
