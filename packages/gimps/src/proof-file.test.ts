import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { InputError } from "@mfleet/math";
import { expect, it } from "vitest";
import { proofFileBytesOf, proofFileOf, readProofFile } from "./proof-file.ts";

/** Its residues are full of line feeds. */
const FILE = `PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=2\nNUMBER=M23/47\n${"\n\xff\x01\r\n\0abc"}`;

async function read(file, chunkBytes = 7) {
  const bytes = Buffer.from(file, "latin1");
  const chunks = [];
  for (let start = 0; start < bytes.length; start += chunkBytes) chunks.push(bytes.subarray(start, start + chunkBytes));
  const { residues, ...header } = await readProofFile(Readable.from(chunks));
  return { header, residues: await Readable.from(residues).toArray() };
}

it.each([1, 7, 5000, 100_000])("reads what it writes, in chunks of %i bytes", async (chunkBytes) => {
  const header = { p: 19_937, power: 3, factors: [] };
  const residues = [0, 1, 2, 3].map((seed) => Buffer.from(Array.from({ length: 2493 }, (_, i) => i * 7 + seed)));
  const file = await buffer(Readable.from(proofFileOf(header, residues)));
  expect(file.length).toBe(proofFileBytesOf(header));
  expect(await read(file, chunkBytes)).toEqual({ header, residues });
});

it.each([FILE, FILE.replace("NUMBER", "BASE=3\nNUMBER")])("reads a cofactor's proof", async (file) => {
  const { header, residues } = await read(file);
  expect(header).toEqual({ p: 23, power: 2, factors: ["47"] });
  expect(residues.map((bytes) => bytes.toString("latin1"))).toEqual(["\n\xff\x01", "\r\n\0", "abc"]);
});

it.each([
  ["", "is empty"],
  ["PK\x03\x04", "no PRP proof"],
  [FILE.slice(0, 30), "cut short in its header"],
  [FILE.slice(0, -1), "cut short at 62 bytes: one of power 2 for M23 has 63 bytes"],
  [`${FILE}\0`, "too long"],
  [FILE.replaceAll("\n", "\r\n"), "CRLF"],
  [FILE.replace("VERSION=2", "VERSION=1"), 'only "VERSION=2"'],
  [FILE.replace("HASHSIZE=64", "HASHSIZE=32"), 'only "HASHSIZE=64"'],
  [FILE.replace("HASHSIZE=64", "\x1b[2J"), '"?[2J" where HASHSIZE= should be'],
  [FILE.replace("POWER=2", "POWER=7x2"), "several parts (POWER=7x2)"],
  [FILE.replace("POWER=2", "POWER=0"), "not from 1 to 12"],
  [FILE.replace("POWER=2", "POWER=13"), "not from 1 to 12"],
  [FILE.replace("NUMBER", "BASE=5\nNUMBER"), 'has "BASE=5", and only "BASE=3"'],
  [FILE.replace("M23/47", "(2^23+1)/3"), "not of a Mersenne number"],
  [FILE.replace("M23/47", "M23/"), "not of a Mersenne number"],
  [FILE.replace("M23/47", "M21"), "21 is not an odd prime"],
  [FILE.replace("M23/47", "M1000000007"), "too large"],
  [FILE.replace("/47", "/47".repeat(2000)), "header is longer than 4096"],
])("refuses flawed file %#", async (file, message) => {
  const error = await read(file).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});
