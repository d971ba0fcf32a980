/** Standard error: notices, and a progress bar when it is a terminal. */
import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { percent } from "./figures.ts";

const BAR_CELLS = 16;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

let barShown = false;
let drawnAtMs = -REDRAW_MS;

/** A terminal that has closed, or a pipe with no reader, must not end a command that still has results to save. */
export function outliveTerminal(): void {
  process.stderr.on("error", () => {});
  const terminals = [0, 1, 2].filter((descriptor) => isatty(descriptor));
  // As it exits, Node restores the settings of each terminal that is still open, and aborts if one has hung up.
  process.on("exit", () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}

/** Names and messages can come from other people, and a control character would be a command to the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

/** For JSON, which leaves DEL and the control characters after it as they are. Some terminals obey those too. */
export function escapeControls(json: string): string {
  return json.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

export function notice(line: string): void {
  clearProgress();
  process.stderr.write(`${printable(line)}\n`);
}

/** Draws `share` (0 to 1) and some words. Cheap enough to call for every batch. */
export function showProgress(share: number, detail = ""): void {
  const { isTTY, columns } = process.stderr;
  if (!isTTY || process.env.TERM === "dumb" || performance.now() - drawnAtMs < REDRAW_MS) return;
  const done = Math.min(Math.max(share, 0), 1);
  const bar = "█".repeat(Math.floor(done * BAR_CELLS)).padEnd(BAR_CELLS, "░");
  const line = `${bar} ${percent(done).padStart(6)}  ${printable(detail)}`;
  // A line that wraps cannot be redrawn in place.
  process.stderr.write(CLEAR_LINE + line.slice(0, (columns || 80) - 1));
  barShown = true;
  drawnAtMs = performance.now();
}

export function clearProgress(): void {
  if (barShown) process.stderr.write(CLEAR_LINE);
  barShown = false;
}
