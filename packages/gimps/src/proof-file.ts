/**
 * The file of a PRP test's proof: five lines of text, then B and a middle for each level, each of ceil(p / 8) bytes.
 * It is read and written a residue at a time. Whether the proof holds is not asked here.
 */
import { InputError, isPrime, MAX_LARGE_EXPONENT, MAX_PROOF_POWER, proofHeaderOf, residueBytesOf } from "@mfleet/math";

export interface ProofHeader {
  readonly p: number;
  readonly power: number;
  /** Those that 2^p - 1 is divided by, in the file's order. */
  readonly factors: readonly string[];
}

export interface ProofFile extends ProofHeader {
  /** B, then the middles. It throws before it gives the last if the file is too short or too long. */
  readonly residues: AsyncGenerator<Uint8Array>;
}

/** Room for factors of 13,000 bits in all. */
const MOST_HEADER_BYTES = 4096;
const FIRST_LINE = "PRP PROOF";

const quoted = (text: string): string =>
  JSON.stringify(text.slice(0, 40).replace(/[^ -~]/g, "?") + (text.length > 40 ? "..." : ""));

function numberOf(text: string): Pick<ProofHeader, "p" | "factors"> {
  const [, exponent, divisors = ""] = /^M([1-9]\d*)((?:\/[1-9]\d*)*)$/.exec(text) ?? [];
  if (!exponent) throw new InputError(`the proof is of ${quoted(text)}, and not of a Mersenne number or its cofactor`);
  const p = Number(exponent);
  if (p > MAX_LARGE_EXPONENT) {
    throw new InputError(`the proof's exponent ${quoted(exponent)} is too large: tests stop at ${MAX_LARGE_EXPONENT}`);
  }
  if (p === 2 || !isPrime(BigInt(p))) throw new InputError(`the proof's exponent ${p} is not an odd prime`);
  return { p, factors: divisors.split("/").slice(1) };
}

function powerOf(text: string): number {
  if (/^\d+x\d+$/.test(text)) {
    throw new InputError(
      `the proof is in several parts (POWER=${text}), as Prime95 may write it; only one can be read`,
    );
  }
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_PROOF_POWER) return Number(text);
  throw new InputError(`the proof's POWER is ${quoted(text)}, and not from 1 to ${MAX_PROOF_POWER}`);
}

/** `text` is the front of the file, a character for each byte. Gives the header and its length. */
function parseHeader(text: string): [ProofHeader, number] {
  if (text === "") throw new InputError("the proof's file is empty");
  if (!text.startsWith(FIRST_LINE))
    throw new InputError(`this is no PRP proof: it does not begin with "${FIRST_LINE}"`);
  if (text[FIRST_LINE.length] === "\r") {
    throw new InputError("the proof's line ends were changed to CRLF, which spoils it: copy it again as a binary file");
  }
  let position = 0;
  function line(start: string): string {
    const end = text.indexOf("\n", position);
    if (end < 0 && text.length < MOST_HEADER_BYTES) throw new InputError("the proof is cut short in its header");
    if (end < 0) throw new InputError(`the proof's header is longer than ${MOST_HEADER_BYTES} bytes`);
    const found = text.slice(position, end);
    if (!found.startsWith(start)) throw new InputError(`the proof has ${quoted(found)} where ${start} should be`);
    position = end + 1;
    return found.slice(start.length);
  }
  function requireLine(start: string, wanted: string): void {
    const found = line(start);
    if (found === wanted) return;
    throw new InputError(`the proof has ${quoted(start + found)}, and only "${start}${wanted}" can be verified`);
  }
  requireLine(FIRST_LINE, "");
  requireLine("VERSION=", "2");
  requireLine("HASHSIZE=", "64");
  const power = powerOf(line("POWER="));
  if (text.startsWith("BASE=", position)) requireLine("BASE=", "3");
  const number = numberOf(line("NUMBER="));
  return [{ ...number, power }, position];
}

/** Reads as far as the header. It is for the caller to close the source. Every flaw is an `InputError`. */
export async function readProofFile(chunks: AsyncIterable<Uint8Array>): Promise<ProofFile> {
  const source = chunks[Symbol.asyncIterator]();
  let unread: Uint8Array = new Uint8Array(0);
  /** Fewer only at the end of the file. */
  async function take(count: number): Promise<Buffer> {
    const bytes = Buffer.alloc(count);
    let filled = 0;
    while (filled < count) {
      if (unread.length === 0) {
        const next = await source.next();
        if (next.done) break;
        unread = next.value;
      }
      const piece = unread.subarray(0, count - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      unread = unread.subarray(piece.length);
    }
    return bytes.subarray(0, filled);
  }

  const front = await take(MOST_HEADER_BYTES);
  const [header, headerBytes] = parseHeader(front.toString("latin1"));
  unread = Buffer.concat([front.subarray(headerBytes), unread]);
  const size = residueBytesOf(header.p);
  const wanted = `one of power ${header.power} for M${header.p} has ${headerBytes + (header.power + 1) * size} bytes`;

  async function* residues(): AsyncGenerator<Uint8Array> {
    for (let index = 0; index <= header.power; index++) {
      const residue = await take(size);
      if (residue.length < size) {
        const length = headerBytes + index * size + residue.length;
        throw new InputError(`the proof is cut short at ${length} bytes: ${wanted}`);
      }
      if (index === header.power && (await take(1)).length > 0)
        throw new InputError(`the proof is too long: ${wanted}`);
      yield residue;
    }
  }
  return { ...header, residues: residues() };
}

/** The length of the file that `proofFileOf` gives. */
export const proofFileBytesOf = ({ p, power, factors }: ProofHeader): number =>
  proofHeaderOf(p, power, factors).length + (power + 1) * residueBytesOf(p);

/** The file, in pieces. */
export async function* proofFileOf(
  { p, power, factors }: ProofHeader,
  residues: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  yield Buffer.from(proofHeaderOf(p, power, factors));
  yield* residues;
}
