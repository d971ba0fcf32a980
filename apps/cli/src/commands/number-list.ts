/** Reads a list of numbers, and prints a row for each. */
import type { Engine } from "@mfleet/engine";
import { DEFAULT_EFFORT, InputError, MAX_EFFORT, parseInteger } from "@mfleet/math";
import type { Option } from "commander";
import { Command } from "../command.ts";
import { withEngine } from "../engine.ts";
import { nameOfInput, readInput } from "../input.ts";
import {
  addComputeOptions,
  type DeviceOptions,
  type FormatOptions,
  named,
  parsedOption,
  wholeNumber,
} from "../options/common.ts";
import { type Cells, printRows } from "../output/rows.ts";
import { notice, showProgress } from "../output/terminal.ts";

/** Numbers for each of the engine's threads between one batch of rows and the next. */
const BATCH_LENGTH = 1 << 14;

export interface ListOptions extends FormatOptions, DeviceOptions {
  readonly file?: string;
}

export interface ListJob {
  readonly columns: readonly string[];
  /** Returns a number that the command takes, and throws `InputError` for any other. */
  check(n: bigint): bigint;
  /** For each number, the cells that follow it in its row. */
  answer(engine: Engine, numbers: bigint[]): Promise<Cells[]>;
}

export function listCommand(name: string, noun: string, meaning: string): Command {
  const command = new Command(name)
    .argument(`[${noun}...]`, `${meaning}; with none, they are read from standard input`)
    .option("--file <file>", `read the ${noun} from a file, one a line; - is standard input`);
  return addComputeOptions(command);
}

export function effortOption(): Option {
  const description = "steps of Pollard's rho on one composite; a factor near f takes about 2 * sqrt(f)";
  return parsedOption("--effort <steps>", description, wholeNumber(0, MAX_EFFORT)).default(DEFAULT_EFFORT, "2^24");
}

function parseLine(content: string): bigint {
  // A column saved as CSV may be quoted.
  const text = content.replace(/^"(.*)"$/, "$1");
  if (/^[\d.]+E\+\d+$/.test(text)) {
    throw new InputError(`${text} is how a spreadsheet shows a number that it has rounded: format the column as text`);
  }
  return parseInteger(text);
}

/** Reads all of it first, so that a bad line stops the command before any row is printed. */
async function readNumbers(path: string, check: ListJob["check"]): Promise<bigint[]> {
  const { decodeText, numberedLines } = await import("@mfleet/gimps");
  const source = nameOfInput(path);
  const numbers: bigint[] = [];
  for (const { line, content } of numberedLines(decodeText(await readInput(path)))) {
    if (content.startsWith("#")) continue;
    numbers.push(named(`${source}: line ${line}`, (text) => check(parseLine(text)))(content));
  }
  if (numbers.length === 0) notice(`${source} holds no numbers`);
  return numbers;
}

async function numbersOf(words: readonly string[], file: string | undefined, job: ListJob): Promise<bigint[]> {
  if (words.length > 0 && file) throw new InputError("give numbers or --file, not both");
  if (words.length > 0 && words.join() !== "-") return words.map((word) => job.check(parseInteger(word)));
  if (words.length === 0 && !file && process.stdin.isTTY) {
    throw new InputError("give some numbers, or --file FILE, or pipe them in");
  }
  return readNumbers(file ?? "-", job.check);
}

export async function runList(words: readonly string[], options: ListOptions, job: ListJob): Promise<void> {
  const numbers = await numbersOf(words, options.file, job);
  async function* batches(engine: Engine): AsyncGenerator<Cells[]> {
    const length = BATCH_LENGTH * engine.threads;
    for (let start = 0; start < numbers.length; start += length) {
      if (start > 0) showProgress(start / numbers.length, `${start} of ${numbers.length}`);
      const batch = numbers.slice(start, start + length);
      yield (await job.answer(engine, batch)).map((cells, index) => [batch[index] ?? null, ...cells]);
    }
  }
  await withEngine(options, (engine) => printRows(options.format, job.columns, batches(engine)));
}
