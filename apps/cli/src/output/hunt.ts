/** A hunt's stages as a table. */
import type { Funnel, HuntOutlook } from "@mfleet/protocol";
import { duration, rough } from "./figures.ts";
import { type Format, printRows } from "./rows.ts";

export const timeOf = ({ seconds, threadSeconds }: Pick<HuntOutlook, "seconds" | "threadSeconds">): string =>
  seconds === null ? `${duration(threadSeconds)} of one CPU thread` : `${duration(seconds)} on its workers`;

export const chanceOf = ({ chanceOfPrime, expectedPrimes }: HuntOutlook): string =>
  `The chance of a prime is ${rough(100 * chanceOfPrime)}%, with ${rough(expectedPrimes)} expected.`;

/** The last row is of all stages together. */
export function printStages(format: Format, hunt: HuntOutlook | Funnel): Promise<void> {
  const { stages, chanceOfPrime } = hunt;
  const removed = stages.flatMap((stage) => ("removed" in stage ? stage.removed : []));
  const sum = (counts: readonly number[]): number => counts.reduce((a, b) => a + b, 0);
  const open = sum(stages.map(({ waiting }) => waiting));
  const all = { ...hunt, stage: "all", waiting: open, expected: open };
  const removedColumn = removed.length > 0 ? [...removed, sum(removed)] : [];
  const rows = [...stages, all].map(({ stage, waiting, expected, threadSeconds, seconds }, place) => [
    ...[stage, ...removedColumn.slice(place, place + 1), waiting, rough(expected), rough(threadSeconds)],
    ...[seconds && rough(seconds), stage === "all" ? rough(chanceOfPrime) : null],
  ]);
  const columns = ["waiting", "expected", "threadSeconds", "seconds", "chanceOfPrime"];
  return printRows(format, ["stage", ...(removed.length > 0 ? ["removed"] : []), ...columns], [rows]);
}
