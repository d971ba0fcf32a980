// The worker's side against the real desk and store, over a line that the test can spoil. The ledger's units are stand-ins.
import { createHash, randomBytes } from "node:crypto";
import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  Exchange,
  LEAST_EXCHANGE_BYTES,
  MOST_EXCHANGE_BYTES,
  MOST_MESSAGE_BYTES,
  packMessage,
  STEPS_JOB,
  unpackMessage,
} from "@mfleet/protocol";
import { afterAll, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../test/testing/mfleet.ts";
import { until } from "../../../test/testing/until.ts";
import { ResidueDesk } from "../../coordinator/src/residues/residue-desk.ts";
import { ResidueStore } from "../../coordinator/src/residues/residue-store.ts";
import { RemoteResidues } from "./remote-residues.ts";
import { Transfers } from "./transfers.ts";
import { Abandoned } from "./units.ts";

const [SMALL, LARGE] = [9689, 24036583];
const SESSION = "the-session";
const residueOf = (p) => randomBytes(Math.ceil(p / 8));
const idOf = (bytes) => createHash("sha256").update(bytes).digest("hex");
afterAll(removeScratchDirs);

/** `spoil(count, deliver)` stands for the line, and gives the reply to the exchange of that number. */
function openDesk(spoil = (_count, deliver) => deliver()) {
  const dataDir = scratchDir();
  const [store, units, account] = [new ResidueStore(dataDir, () => {}), new Map(), { quarantine: null }];
  const ledger = {
    residues: store,
    work: { unit: (id) => units.get(id), isOpen: (id) => units.has(id) },
    workers: { get: () => account },
    searches: { plan: () => ({ kind: { job: { name: STEPS_JOB } } }) },
  };
  const seen = { sizes: [], warnings: [], allowedMs: 0 };
  const caller = { id: 1, allowMore: (ms) => (seen.allowedMs += ms) };
  const desk = new ResidueDesk(ledger, () => caller);
  const exchange = (packed) =>
    spoil(seen.sizes.length, async () => {
      const place = seen.sizes.push(packed.length) - 1;
      const reply = packMessage(await desk.answer(unpackMessage(Exchange, packed)));
      seen.sizes[place] += reply.length;
      return reply;
    });
  const log = { warn: ({ reason }) => seen.warnings.push(reason) };
  const remote = new RemoteResidues(new Transfers({ exchange }, SESSION, log, new AbortController().signal));
  function open(steps, session = SESSION) {
    const id = `unit-${units.size}`;
    units.set(id, { session, unit: JSON.stringify({ steps }) });
    return { protocol: 0, id, kind: STEPS_JOB, unit: { steps } };
  }
  const run = (job, compute, signal = new AbortController().signal) => remote.during(job, signal, compute);
  return { store, desk, account, seen, open, run, fileOf: (p, name = "") => join(dataDir, "residues", `${p}`, name) };
}

const squaring = (p, start, count = 1) => ({ op: "square", p, start, runs: Array(count).fill(1) });

test("a large residue goes both ways in growing pieces, through lost and damaged replies", async () => {
  const { store, seen, open, run } = openDesk(async (count, deliver) => {
    const reply = await deliver();
    if (count === 2) reply[reply.length - 1] ^= 1;
    if (count % 11 === 10) throw new Error("cut");
    return reply;
  });
  const [input, output] = [residueOf(LARGE), residueOf(LARGE)];
  const start = await store.put(LARGE, input);
  const id = await run(open([squaring(LARGE, start)]), async (residues) => {
    expect(idOf(await residues.get(LARGE, start))).toBe(start);
    return residues.put(LARGE, output);
  });
  expect(idOf(await store.get(LARGE, id))).toBe(idOf(output));
  expect(seen.warnings.toSorted()).toEqual(["a residue was damaged on its way", "cut"]);
  expect(seen.sizes[0]).toBeLessThan(LEAST_EXCHANGE_BYTES + 100);
  expect(Math.max(...seen.sizes)).toBeGreaterThan(4 * LEAST_EXCHANGE_BYTES);
  expect(Math.max(...seen.sizes)).toBeLessThan(MOST_MESSAGE_BYTES);
  expect(seen.allowedMs).toBeGreaterThan(0);
});

test("small residues share exchanges, are on disk when their unit ends, and are not fetched back", async () => {
  const { store, seen, open, run } = openDesk();
  const outputs = Array.from({ length: 60 }, () => residueOf(SMALL));
  await run(open([squaring(SMALL, undefined, outputs.length)]), async (residues) => {
    for (const bytes of outputs) await residues.put(SMALL, bytes);
  });
  expect(outputs.filter((bytes) => !store.has(SMALL, idOf(bytes)))).toEqual([]);
  const { length: exchanges } = seen.sizes;
  expect(exchanges).toBeLessThan(outputs.length);

  const start = idOf(outputs[0]);
  expect(idOf(await run(open([squaring(SMALL, start)]), (residues) => residues.get(SMALL, start)))).toBe(start);
  expect(seen.sizes).toHaveLength(exchanges);
});

test("a residue that is damaged or gone is missing", async () => {
  const { store, open, run, fileOf } = openDesk();
  const p = 216091;
  const [damaged, gone] = [await store.put(p, residueOf(p)), idOf("")];
  writeFileSync(fileOf(p, damaged), residueOf(p));
  const job = open([squaring(p, damaged), squaring(p, gone)]);
  const got = await run(job, (residues) => Promise.all([damaged, gone].map((id) => residues.get(p, id))));
  expect(got).toEqual([undefined, undefined]);
});

test("a worker reads only what its own units read, and stores only about what they give", async () => {
  const { store, account, open, run, fileOf } = openDesk();
  const [input, proof] = [await store.put(SMALL, residueOf(SMALL)), await store.put(SMALL, residueOf(SMALL))];
  const [own, others] = [open([squaring(SMALL, input)]), open([squaring(SMALL, proof)], "another-session")];
  await expect(run(own, (residues) => residues.get(SMALL, proof))).rejects.toThrow(/no step of its unit reads/);
  await expect(run(others, (residues) => residues.get(SMALL, proof))).rejects.toThrow(Abandoned);
  await expect(run(own, (residues) => residues.put(11213, residueOf(11213)))).rejects.toThrow(/no more residues/);
  await expect(run(own, (residues) => residues.put(SMALL, residueOf(11213)))).rejects.toThrow(/has 1212 bytes/);
  const store1 = () => run(own, (residues) => residues.put(SMALL, residueOf(SMALL)));
  for (let tries = 0; tries < 3; tries++) await store1();
  await expect(store1()).rejects.toThrow(/no more residues/);
  expect(readdirSync(fileOf(SMALL))).toHaveLength(5);

  account.quarantine = "it lied";
  await expect(run(own, (residues) => residues.get(SMALL, input))).rejects.toThrow(Abandoned);
});

test("a worker waits out a full disk, unless its unit is abandoned", async () => {
  const { store, seen, open, run, fileOf } = openDesk();
  await store.put(SMALL, residueOf(SMALL));
  const bytes = residueOf(SMALL);
  const partial = fileOf(SMALL, `${idOf(bytes)}.1.partial`);
  symlinkSync("/dev/full", partial);
  const abandoning = new AbortController();
  const [kept, abandoned] = [undefined, abandoning.signal].map((signal) =>
    run(open([squaring(SMALL)]), (residues) => residues.put(SMALL, bytes), signal),
  );
  await until("a warning", () => seen.warnings.length);
  expect(store.fault.message).toMatch(/no space left/);
  abandoning.abort();
  await expect(abandoned).rejects.toThrow(Abandoned);
  rmSync(partial);
  expect(store.has(SMALL, await kept)).toBe(true);
});

test("exchanges shrink as more workers move residues, and none may be larger than the limit", async () => {
  const { store, desk, open } = openDesk();
  const id = await store.put(LARGE, residueOf(LARGE));
  const ask = (session, length) => {
    const { id: unit } = open([squaring(LARGE, id)], session);
    return desk.answer({ session, pieces: [{ op: "get", unit, p: LARGE, id, offset: 1, length }] });
  };
  expect((await ask("greedy", MOST_EXCHANGE_BYTES + 1)).pieces[0].type).toBe("refused");
  const replies = await Promise.all(Array.from({ length: 256 }, (_, worker) => ask(`${worker}`, 1)));
  const sizes = replies.map(({ mostBytes }) => mostBytes);
  expect([Math.max(...sizes), Math.min(...sizes)]).toEqual([MOST_EXCHANGE_BYTES, MOST_EXCHANGE_BYTES / 4]);
});
