/** Standard error: notices, and a progress bar or a panel when it is a terminal. */
import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { percent } from "./figures.ts";

const BAR_CELLS = 16;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";
const CLEAR_BELOW = "\r\x1b[J";

let barShown = false;
let panel: readonly string[] = [];
let drawnAtMs = -REDRAW_MS;

/** A terminal that has closed, or a pipe with no reader, must not end a command that still has results to save. */
export function outliveTerminal(): void {
  process.stderr.on("error", () => {});
  const terminals = [0, 1, 2].filter((descriptor) => isatty(descriptor));
  // As it exits, Node restores the settings of each terminal that is still open, and aborts if one has hung up.
  process.on("exit", () => {
    showPanel([]);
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
  process.stderr.write(`${panel.length > 0 ? CLEAR_BELOW : ""}${printable(line)}\n`);
  if (panel.length > 0) showPanel(panel);
}

/** Whether standard error is a terminal that can be drawn on. */
export const isLive = (): boolean => process.stderr.isTTY && process.env.TERM !== "dumb";

/** The most lines that `showPanel` draws. */
export const panelHeight = (): number => (process.stderr.rows || 24) - 2;

/**
 * Keeps these lines below the notices, in place of the last ones; none removes them. The cursor waits above them, so
 * what a driver prints meanwhile is not erased, and a window that is resized does not lose the place.
 */
export function showPanel(lines: readonly string[]): void {
  if (lines.length + panel.length === 0) return;
  panel = lines;
  const width = (process.stderr.columns || 80) - 1;
  const drawn = lines.slice(0, panelHeight()).map((line) => `\n${printable(line).slice(0, width)}`);
  process.stderr.write(CLEAR_BELOW + (drawn.length > 0 ? `${drawn.join("")}\r\x1b[${drawn.length}A` : ""));
}

/** Draws `share` (0 to 1) and some words. Cheap enough to call for every batch. */
export function showProgress(share: number, detail = ""): void {
  const { columns } = process.stderr;
  if (!isLive() || performance.now() - drawnAtMs < REDRAW_MS) return;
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
