/** The ratios as a Markdown table under the name of a processor, as docs/performance.md keeps them. */

export interface Figure {
  readonly median: number;
  readonly least: number;
  readonly most: number;
}

/** What one sitting's rounds do not show: the drift of a machine from day to day. */
const DRIFT = 0.05;

const rounded = (value: number): number => Number(value.toPrecision(3));

export function figureOf(values: readonly number[]): Figure {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1);
  const median = middle.reduce((sum, value) => sum + value) / middle.length;
  return { median: rounded(median), least: rounded(Math.min(...values)), most: rounded(Math.max(...values)) };
}

export function tableOf(processor: string, rows: readonly { name: string; peer: string; ratio: Figure }[]): string {
  const lines = rows.map(
    ({ name, peer, ratio }) => `| ${name} | ${peer} | ${ratio.median} | ${ratio.least} to ${ratio.most} |`,
  );
  return [
    `### ${processor}`,
    "",
    "| Work | Peer, and its rate a second | Ratio | Range |",
    "|---|---|---|---|",
    ...lines,
  ].join("\n");
}

/** By processor, and then by row. */
export function figuresIn(markdown: string): Map<string, Map<string, Figure>> {
  const sections = markdown.split(/^(?=#+ )/m).filter((section) => section.startsWith("### "));
  return new Map(
    sections.map((section) => {
      const rows = section.replaceAll("**", "").matchAll(/^\| (.+?) \|.+\| ([\d.]+) \| ([\d.]+) to ([\d.]+) \|$/gm);
      const figures = Array.from(rows, ([, name = "", median, least, most]): [string, Figure] => [
        name,
        { median: Number(median), least: Number(least), most: Number(most) },
      ]);
      return [section.slice(4, section.indexOf("\n")).trim(), new Map(figures)];
    }),
  );
}

/**
 * Whether even the best round is below the earlier median, by more than that figure's noise. The noise is taken from its
 * best round, because a slow one may hold a second run of a unit, which costs a quarter of so short a search.
 */
export const hasFallen = (before: Figure, now: Figure): boolean =>
  now.most < (1 - DRIFT) * before.median - (before.most - before.median);
