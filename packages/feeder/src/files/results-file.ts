/** A results file may hold lines that are not sent yet, so lines are only ever added to it: whole, and under its lock. */

import { appendFileSync, closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync, statSync } from "node:fs";
import { LineSplitter } from "@mfleet/gimps/line-splitter";
import { withLock } from "./lock.ts";

const CHUNK_BYTES = 1 << 20;
/** Far longer than a result line. */
const TAIL_BYTES = 1 << 14;

/** A line less its user and computer, so that one result is not added twice under different names. */
const unsigned = (line: string): string => line.replace(/,"(?:user|computer)":"(?:[^"\\]|\\.)*"/g, "");

/** Deletes from `lines`, whose keys are `unsigned` lines, those that the file holds. It reads a chunk at a time. */
function forgetHeld(file: number, lines: Map<string, string>): void {
  const [chunk, decoder, splitter] = [Buffer.allocUnsafe(CHUNK_BYTES), new TextDecoder(), new LineSplitter()];
  for (let position = 0, length = 1; length > 0 && lines.size > 0; position += length) {
    length = readSync(file, chunk, 0, CHUNK_BYTES, position);
    const piece = decoder.decode(chunk.subarray(0, length), { stream: true });
    for (const line of splitter.split(piece)) lines.delete(unsigned(line));
  }
  lines.delete(unsigned(splitter.unended));
}

/** What follows the last newline. */
function unendedOf(file: number, size: number): Buffer {
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  readSync(file, tail, 0, tail.length, size - tail.length);
  return tail.subarray(tail.lastIndexOf("\n") + 1);
}

function append(file: number, lines: readonly string[]): void {
  let { size } = fstatSync(file);
  const unended = unendedOf(file, size);
  // A power cut can leave the front of a line. If it is of one of these, the whole line takes its place.
  const isTorn =
    unended.length > 0 && lines.some((line) => Buffer.from(line).subarray(0, unended.length).equals(unended));
  if (isTorn) size -= unended.length;
  try {
    if (isTorn) ftruncateSync(file, size);
    appendFileSync(file, `${unended.length > 0 && !isTorn ? "\n" : ""}${lines.join("\n")}\n`);
    fsyncSync(file);
  } catch (error) {
    ftruncateSync(file, size);
    throw error;
  }
}

/**
 * Gives the number of lines added, which are then on the disk. Throws `Locked`, or what a full disk throws, with the
 * file as it was. With `mayBeHeld`, it reads the file first, and leaves out the lines that are there.
 */
export function addResultLines(path: string, lines: readonly string[], mayBeHeld: boolean): number {
  const wanted = new Map(lines.map((line) => [unsigned(line), line]));
  if (wanted.size === 0) return 0;
  // Such as /dev/null, which can be neither locked nor cut.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    appendFileSync(path, `${[...wanted.values()].join("\n")}\n`);
    return wanted.size;
  }
  return withLock(path, () => {
    const file = openSync(path, "a+");
    try {
      if (mayBeHeld) forgetHeld(file, wanted);
      if (wanted.size > 0) append(file, [...wanted.values()]);
      return wanted.size;
    } finally {
      closeSync(file);
    }
  });
}
