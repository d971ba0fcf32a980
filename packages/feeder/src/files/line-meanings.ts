/** What each line of a watched work file means, and what to say of those that are not searched. */
import { type LargeJob, numberedLines, readLargeLine, readWorkLine, requireShort } from "@mfleet/gimps";
import { InputError, MERSENNE } from "@mfleet/math";
import type { Assignment } from "@mfleet/protocol";

const MAX_FAULTS_SHOWN = 5;

export const keyOf = (exponent: bigint | string, fromBits: number, toBits: number, aid = ""): string =>
  [exponent, fromBits, toBits, aid].join();

export const jsonOf = (value: unknown): string =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" ? `${each}` : each));

export const keyOfJob = (job: LargeJob): string => jsonOf(job);

/** `key` is the same for lines that mean the same. */
export type WorkLine = Assignment & { readonly key: string };

/** A comment has none of these. */
export interface Meaning {
  readonly work?: WorkLine;
  readonly large?: LargeJob;
  readonly isOtherWork?: boolean;
  /** What is wrong with it, in words that follow its line number. */
  readonly fault?: string;
}

/** Unless `takesLarge`, a PRP or P-1 line is other work. */
export function meaningOf(text: string, takesLarge: boolean): Meaning {
  try {
    const content = requireShort(numberedLines(text)[0]?.content ?? "");
    const line = readWorkLine(content, MERSENNE);
    const large = takesLarge && line.type === "other work" && readLargeLine(content);
    if (large) return { large };
    if (line.type === "unknown") return { fault: " is no known kind of work" };
    if (line.type !== "job") return { isOtherWork: line.type === "other work" };
    const { p, fromBits, toBits, aid } = line.job;
    return {
      work: { exponent: p, bits: { from: fromBits, to: toBits }, id: aid, key: keyOf(p, fromBits, toBits, aid) },
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { fault: `: ${error.message}` };
  }
}

export const faultOf = ({ fault }: Meaning, index: number): string[] => (fault ? [`line ${index + 1}${fault}`] : []);

/** For a whole file. */
export function noticesOf(meanings: readonly Meaning[], takesLarge: boolean): string[] {
  const faults = meanings.flatMap(faultOf);
  const untold = faults.length - MAX_FAULTS_SHOWN;
  const others = meanings.filter(({ isOtherWork }) => isOtherWork).length;
  return [
    ...faults.slice(0, MAX_FAULTS_SHOWN).map((fault) => `In worktodo.txt, ${fault}. It is left alone.`),
    untold > 0 && `Further lines that cannot be read, and are left alone: ${untold}.`,
    others > 0 &&
      `Lines of other work than trial factoring${takesLarge ? ", PRP and P-1" : ""}, which are left alone: ${others}.`,
  ].filter((notice) => notice !== false);
}
