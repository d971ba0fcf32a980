/** PRP tests and proofs as users meet them: by command, API and library. */
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { powMod } from "@mfleet/math";
import { afterAll, expect, test } from "vitest";
import { connect, InputError, prp, verify } from "../dist/library.js";
import { ON_CPU, workFolder } from "./feeds/testing/folder.ts";
import { killChildren } from "./testing/child.ts";
import { csvLines, mfleet, removeScratchDirs, scratchDir, startServer } from "./testing/mfleet.ts";

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

const CPU = { device: "cpu", threads: 1 };
const md5Of = (path) => createHash("md5").update(readFileSync(path)).digest("hex");

function res64Of(p) {
  const number = 2n ** BigInt(p) - 1n;
  return BigInt.asUintN(64, powMod(3n, number - 1n, number))
    .toString(16)
    .toUpperCase()
    .padStart(16, "0");
}

test("prp gives verdicts, proofs and result lines, and verify takes a proof only as it was written", async () => {
  const folder = workFolder();
  const rows = [`2203,prime,${res64Of(2203)}`, `2207,composite,${res64Of(2207)}`];
  expect(await csvLines("prp 2203..2207 --power 3 --proof proof --results results.json.txt", folder)).toEqual([
    "exponent,result,res64",
    ...rows,
  ]);
  expect(folder.results().sort((a, b) => a.exponent - b.exponent)).toMatchObject([
    { worktype: "PRP-3", status: "P", proof: { power: 3, md5: md5Of(folder.path("proof/2203.proof")) } },
    { status: "C", res64: res64Of(2207), proof: { md5: md5Of(folder.path("proof/2207.proof")) } },
  ]);
  expect((await csvLines("verify proof/2207.proof", folder))[1]).toBe(rows[1]);

  const bytes = readFileSync(folder.path("proof/2207.proof"));
  bytes[bytes.length - 9] ^= 1;
  const { status, stdout } = await mfleet("verify - --format csv", { ...folder, input: bytes });
  expect([status, stdout.includes("2207")]).toEqual([1, false]);
});

test("WebGPU is refused by name", async () => {
  const { status, stderr } = await mfleet("prp 2203 --device cpu,gpu:0");
  expect([status, stderr]).toEqual([2, expect.stringContaining("WebGPU does no primality tests")]);
});

test("a proof goes from the library to a server and back, and none is given before it is verified", async () => {
  const [server, proof] = [await startServer({ env: ON_CPU }), scratchDir()];
  const tested = { exponent: 1277n, result: "composite", res64: res64Of(1277) };
  const exponents = { from: 1277, to: 1277n };
  expect(await prp({ exponents, proof, ...CPU })).toEqual([tested]);
  const path = join(proof, "1277.proof");
  const bytes = readFileSync(path);

  const fleet = await connect(server.url);
  expect(await fleet.verify(path)).toEqual(tested);
  expect(Buffer.from(await (await server.api("/searches/1/proofs/1277")).arrayBuffer())).toEqual(bytes);
  await expect(server.api("/searches/1/results.json.txt")).rejects.toThrow("400");

  const forged = Buffer.from(bytes).fill(7, bytes.length - 9, bytes.length - 5);
  await expect(fleet.verify(forged)).rejects.toThrow("search 2 failed");
  await expect(server.api("/searches/2/proofs/1277")).rejects.toThrow("no verified proof");
  await expect(fleet.verify(bytes.subarray(0, -1))).rejects.toThrow("cut short");

  writeFileSync(path, "");
  await expect(verify(path, CPU)).rejects.toThrow(InputError);
  expect(await fleet.prp({ exponents, proof })).toEqual([tested]);
  expect(readFileSync(path)).toEqual(bytes);
});
