import type { Assignment, WorkList } from "@mfleet/protocol";
import type { Cut, Depth, History, Region, Size } from "../kind.ts";
import { lengthOf, mergeRanges } from "../ranges.ts";
import { MAX_REGIONS } from "./cut.ts";
import { bitLevels } from "./depth.ts";
import { addSize, NO_SIZE, sizeOf } from "./size.ts";

/** A longer file is worked by exponent, as its order would have all of its lines pending at once. */
const MAX_LINES_IN_ORDER = 50_000;

/** What the lines of one exponent ask for, lowest first. Those that touch or overlap become one. */
export function depthsOfLines(lines: readonly Pick<Assignment, "bits">[]): Depth[] {
  const levels = mergeRanges(lines.map(({ bits }) => ({ from: BigInt(bits.from + 1), to: BigInt(bits.to) })));
  return levels.map(({ from, to }) => bitLevels(from - 1n, to));
}

export function regionsOfAssignments(assignments: readonly Assignment[]): Region[] {
  const byExponent = new Map<bigint, Assignment[]>();
  for (const line of assignments) if (!byExponent.get(line.exponent)?.push(line)) byExponent.set(line.exponent, [line]);
  return [...byExponent].flatMap(([p, lines]) => depthsOfLines(lines).map((depth) => ({ from: p, to: p, depth })));
}

export const sizeOfLines = (lines: readonly Assignment[]): Required<Size> =>
  regionsOfAssignments(lines).reduce((sum, region) => addSize(sum, sizeOf(region)), NO_SIZE);

/** As if the lines lay evenly. */
export const sizeOfListed = ({ size, exponents }: WorkList, region: Region): Required<Size> =>
  addSize(NO_SIZE, size, Number(lengthOf(region)) / Number(lengthOf(exponents)));

/**
 * Turns the next lines into regions of their own. With their places in the file they wait behind the rest of the list,
 * until all of it is unfolded.
 */
export function unfoldList(list: WorkList, region: Region, history: History): Cut {
  const lines = history.listed(region, MAX_REGIONS);
  const last = lines.at(-1)?.exponent ?? region.to;
  const positions = new Map(
    list.lines > MAX_LINES_IN_ORDER ? [] : lines.toReversed().map((line) => [line.exponent, line.position]),
  );
  const regions = regionsOfAssignments(lines).map((part) => ({ ...part, position: positions.get(part.from) }));
  return {
    taken: [],
    rest: [...regions, ...(last < region.to ? [{ from: last + 1n, to: region.to }] : [])],
  };
}
