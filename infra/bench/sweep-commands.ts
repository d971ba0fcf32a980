/** The same sweep by a range, by `deepen` and from a file, each as a whole process on one thread, in alternating rounds. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { primesBetween } from "@mfleet/math";
import { scratchDir, startMfleet } from "../../test/testing/mfleet.ts";
import { peakBytes } from "./process-use.ts";

const [FROM, TO] = [100_000_000n, 118_500_000n];
/** About 10^4 k for each of those million exponents. */
const BITS = 41;
const ROUNDS = 3;
const TICKS_PER_SECOND = 100;

interface Run {
  readonly cpuSeconds: number;
  readonly megabytes: number;
  readonly stdout: string;
}

/** Of this process's children that have ended. */
function childrenCpuSeconds(): number {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ").slice(13, 15) ?? [];
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

async function run(command: string): Promise<Run> {
  const before = childrenCpuSeconds();
  const child = startMfleet(`${command} --device cpu --threads 1 --format csv`.split(" "));
  let bytes = 0;
  const watch = setInterval(() => {
    bytes = peakBytes(child.process.pid) || bytes;
  }, 50);
  child.process.once("exit", () => clearInterval(watch));
  const { status, stdout, stderr } = await child.ended;
  assert.equal(status, 0, stderr);
  return { cpuSeconds: childrenCpuSeconds() - before, megabytes: bytes / 1e6, stdout };
}

export async function measureCommands(report: (what: string, sample: number[], unit: string) => void): Promise<void> {
  const file = join(scratchDir(), "exponents.txt");
  writeFileSync(file, [...primesBetween(FROM, TO)].join("\n"));
  const depth = `--bits 1..${BITS} --stop-after level`;
  const commands = {
    "A range": `factor ${FROM}..${TO} ${depth}`,
    deepen: `deepen ${FROM}..${TO} --to-bits ${BITS}`,
    "A file": `factor --file ${file} ${depth}`,
  };
  // The first run compiles the kernels.
  await run(`factor ${FROM}..${FROM + 100_000n} ${depth}`);
  const rounds: Run[][] = [];
  while (rounds.length < ROUNDS) {
    const round: Run[] = [];
    for (const command of Object.values(commands)) round.push(await run(command));
    assert(new Set(round.map(({ stdout }) => stdout)).size === 1, "the commands found different factors");
    rounds.push(round);
  }
  for (const [index, name] of Object.keys(commands).entries()) {
    const figures = (of: (own: Run, range: Run) => number): number[] =>
      rounds.map((round) => of(round[index] as Run, round[0] as Run));
    report(
      `${name}: CPU time`,
      figures((own) => own.cpuSeconds),
      " s",
    );
    report(
      `${name}: its rate against the range's`,
      figures((own, range) => range.cpuSeconds / own.cpuSeconds),
      "",
    );
    report(
      `${name}: most memory`,
      figures((own) => own.megabytes),
      " MB",
    );
  }
}
