import { createHash, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { DiskError } from "../errors.ts";
import { Ledger } from "../ledger/ledger.ts";
import { checkResidues } from "./check-residues.ts";
import { ResidueStore } from "./residue-store.ts";

const [P, SIZE] = [9689, 1212];
const idOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
afterAll(removeScratchDirs);
afterEach(() => vi.unstubAllEnvs());

function openStore() {
  const [dataDir, damaged, diskErrors] = [scratchDir(), [], []];
  const store = new ResidueStore(dataDir, (error) => diskErrors.push(error));
  store.onDamage = (file) => damaged.push(file);
  return { store, dataDir, folder: join(dataDir, "residues", `${P}`), damaged, diskErrors };
}

test("a residue is a file named by its SHA-256", async () => {
  const { store, folder } = openStore();
  const bytes = randomBytes(SIZE);
  const ids = await Promise.all([store.put(P, bytes), store.put(P, bytes)]);
  expect(ids).toEqual([idOf(bytes), idOf(bytes)]);
  expect(readdirSync(folder)).toEqual([ids[0]]);
  expect(await store.get(P, ids[0])).toEqual(bytes);
  expect([store.has(P, ids[0]), store.has(P + 2, ids[0]), store.exponents()]).toEqual([true, false, [P]]);
  await expect(store.put(P, bytes.subarray(1))).rejects.toThrow(/1212 bytes/);
});

test("a large residue is gone as soon as it is removed, and may be removed again", async () => {
  const [{ store }, p] = [openStore(), 8 * 2 ** 19];
  const id = await store.put(p, new Uint8Array(p / 8));
  store.remove(p, [id, id]);
  expect(store.has(p, id)).toBe(false);
  store.keepOnly(p, []);
  expect(store.exponents()).toEqual([]);
});

test.each([
  ["whole", (store, id) => store.get(P, id)],
  ["in pieces", (store, id) => store.readPiece({ p: P, id, offset: 0 }, 100)],
])("a damaged residue that is read %s is deleted and reads as missing", async (_, read) => {
  const { store, dataDir, folder, damaged } = openStore();
  const [good, flipped, short] = await Promise.all([1, 2, 3].map(() => store.put(P, randomBytes(SIZE))));
  const bytes = readFileSync(join(folder, flipped));
  bytes[SIZE - 1] ^= 1;
  writeFileSync(join(folder, flipped), bytes);
  writeFileSync(join(folder, short), bytes.subarray(1));
  const files = [flipped, short].map((id) => join(folder, id));
  expect(await checkResidues(dataDir)).toEqual({ count: 3, damaged: files.toSorted() });

  expect([await read(store, flipped), await read(store, short)]).toEqual([undefined, undefined]);
  expect(damaged).toEqual(files);
  expect(readdirSync(folder)).toEqual([good]);
});

test("pieces may come twice, after a gap or after a restart, and only the right whole takes the name", async () => {
  const { store, dataDir, folder } = openStore();
  const bytes = randomBytes(SIZE);
  const id = idOf(bytes);
  const send = (to, from, end, source = bytes) =>
    to.writePiece({ p: P, id, offset: from }, source.subarray(from, end), 1);
  expect([await send(store, 500, 600), await send(store, 0, 500), await send(store, 700, 800)]).toEqual([0, 500, 500]);
  expect(await send(store, 500, SIZE, randomBytes(SIZE))).toBe(0);
  expect(readdirSync(folder)).toEqual([]);

  expect([await send(store, 0, 500), await send(store, 500, 900), await send(store, 500, 600)]).toEqual([
    500, 900, 600,
  ]);
  expect(store.has(P, id)).toBe(false);
  const restarted = new ResidueStore(dataDir, () => {});
  expect([await send(restarted, 600, SIZE), await send(restarted, 600, SIZE)]).toEqual([SIZE, SIZE]);
  expect(await restarted.readPiece({ p: P, id, offset: 1200 }, 100)).toEqual(bytes.subarray(1200));
  expect(readdirSync(folder)).toEqual([id]);
});

test("keepOnly spares what is named or young, and leaves no empty folder", async () => {
  const { store, folder } = openStore();
  const [named, old, young] = await Promise.all([1, 2, 3].map(() => store.put(P, randomBytes(SIZE))));
  const partial = `${"0".repeat(64)}.1.partial`;
  await store.writePiece({ p: P, id: "0".repeat(64), offset: 0 }, randomBytes(10), 1);
  const age = (name) => utimesSync(join(folder, name), 0, 0);
  [named, old].forEach(age);
  store.keepOnly(P, [named], { olderThanMs: 600_000 });
  expect(readdirSync(folder).sort()).toEqual([named, young, partial].sort());
  store.keepOnly(P, []);
  expect(readdirSync(folder)).toEqual([partial]);
  age(partial);
  store.keepOnly(P, []);
  expect(store.exponents()).toEqual([]);
  expect(store.has(P, await store.put(P, randomBytes(SIZE)))).toBe(true);
});

test.runIf(existsSync("/dev/full"))("a full disk is a DiskError, and leaves no file", async () => {
  const { store, folder, diskErrors } = openStore();
  const first = await store.put(P, randomBytes(SIZE));
  const bytes = randomBytes(SIZE);
  symlinkSync("/dev/full", join(folder, `${idOf(bytes)}.own-1.partial`));
  await expect(store.put(P, bytes)).rejects.toThrow(DiskError);
  expect(diskErrors).toEqual([store.fault]);
  expect(readdirSync(folder)).toEqual([first]);
  expect(await store.put(P, bytes)).toBe(idOf(bytes));
});

test("a temporary ledger takes its residues along when it moves, even those being written, and leaves nothing", async () => {
  const [temporary, dataDir] = [scratchDir(), scratchDir()];
  vi.stubEnv("TMPDIR", temporary);
  const [moving, staying] = [new Ledger(), new Ledger()];
  onTestFinished(() => moving.close());
  expect(readdirSync(temporary)).toEqual([]);
  await staying.residues.put(P, randomBytes(SIZE));
  const puts = Array.from({ length: 40 }, () => moving.residues.put(P, randomBytes(SIZE)));
  await Promise.race(puts);
  moving.moveTo(dataDir);
  const ids = await Promise.all(puts);
  expect(readdirSync(join(dataDir, "residues", `${P}`)).sort()).toEqual(ids.sort());
  staying.close();
  expect(readdirSync(temporary)).toEqual([]);
});
