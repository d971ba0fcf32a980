/**
 * Times mfleet beside the GMP baseline, GMP-ECM and PARI/GP, and prints the ratios as Markdown. It needs Linux, cc,
 * libgmp, ecm and gp.
 * It exits with 1 if a ratio has fallen, and with 2 if one had nothing to be compared with.
 *
 *     npm run bench:peers -- [--rounds N] [--against FILE] [WORD...]
 *
 * Words keep only the rows whose names contain one of them.
 */
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ROWS } from "./rows.ts";
import { figureOf, figuresIn, hasFallen, tableOf } from "./table.ts";

/** Enough of a row's work to compile its kernels. */
const WARM_UP_SHARE = 1 / 50;

const { values, positionals: words } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "7" }, against: { type: "string", default: "docs/performance.md" } },
});
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1)
  throw new Error(`--rounds takes a whole number from 1, not ${values.rounds}`);
const rows = ROWS.filter(({ name }) => words.length === 0 || words.some((word) => name.includes(word)));
if (rows.length === 0) throw new Error(`no row's name contains ${words.join(" or ")}`);

// A ratio holds for one design of processor. A virtual machine's name for it can be as vague as "AMD EPYC".
const cpuInfo = readFileSync("/proc/cpuinfo", "utf8");
const field = (name: string): string | undefined => cpuInfo.match(new RegExp(`^${name}\\s*: (.+)`, "m"))?.[1];
const processor = `${field("model name")}, family ${field("cpu family")}, model ${field("model")}`;
const earlier = figuresIn(readFileSync(values.against, "utf8")).get(processor);

for (const row of rows) row.ours(WARM_UP_SHARE);
// A shared machine drifts, so mfleet and its peer take turns, and a row's rounds are spread over the whole run.
const runs = Array.from({ length: rounds }, (_, round) =>
  rows.map((row) => {
    const [ours, peer] = [row.ours(1), row.peer()];
    if (!(ours > 0 && peer > 0)) throw new Error(`${row.name} gave no rate: ${ours} against ${peer}`);
    console.error(`Round ${round + 1}: ${row.name}: ${ours.toPrecision(3)} against ${peer.toPrecision(3)}`);
    return { row, ours, peer };
  }),
).flat();
const results = rows.map((row) => {
  const own = runs.filter((run) => run.row === row);
  const peerRate = figureOf(own.map(({ peer }) => peer / 1e6)).median;
  const ratio = figureOf(own.map(({ ours, peer }) => ours / peer));
  return { name: row.name, peer: `${row.peerName}, ${peerRate} million`, ratio };
});
console.log(tableOf(processor, results));

for (const { name, ratio } of results) {
  const before = earlier?.get(name);
  if (!before) {
    console.error(`Not compared: ${values.against} has no "${name}" for this processor`);
    process.exitCode ??= 2;
  } else if (hasFallen(before, ratio)) {
    console.error(`FALLEN: ${name}, from ${before.median} to ${ratio.median}`);
    process.exitCode = 1;
  }
}
