import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeLargeLedger } from "../apps/coordinator/src/testing/large-ledger.ts";
import { digestOf, ENDLESS_JOB, MAIN_JOB } from "./testing/cases.ts";
import { killChildren } from "./testing/child.ts";
import {
  csvLines,
  mfleet,
  type RunOptions,
  removeScratchDirs,
  scratchDir,
  startMfleet,
  startServer,
  type TestServer,
} from "./testing/mfleet.ts";

const TOKEN = "a-token-for-this-test-only";
let server: TestServer;
let remote: RunOptions;

beforeAll(async () => {
  server = await startServer({ env: { MFLEET_TOKEN: TOKEN }, args: ["--device", "cpu", "--threads", "1"] });
  remote = { env: { MFLEET_TOKEN: TOKEN, MFLEET_SERVER: server.url } };
});

afterAll(async () => {
  await killChildren();
  removeScratchDirs();
});

test("--server prints the rows that a local run prints, and needs the token", async () => {
  const [header, ...rows] = await csvLines(MAIN_JOB.command, remote);
  expect([header, digestOf(rows)]).toEqual(["exponent,factor", MAIN_JOB.digest]);
  const refused = await mfleet(`status --server ${server.url}`);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("MFLEET_TOKEN") });
  const mistaken = await mfleet("status", { env: { ...remote.env, MFLEET_TOKEN: "another" } });
  expect(mistaken).toMatchObject({ status: 2, stderr: expect.stringContaining("the token is wrong") });
});

test("a detached search is followed, paused, resumed and cancelled by its id", async () => {
  const id = (await mfleet(`${ENDLESS_JOB.command} --detach --name =deep`, remote)).stdout.trim();
  const follower = startMfleet(["results", id, "--wait", "--format", "csv"], remote);
  const stateAfter = async (verb) => JSON.parse((await mfleet(`${verb} ${id} --format json`, remote)).stdout)[0].state;
  expect(await stateAfter("pause")).toBe("paused");
  expect(await stateAfter("resume")).toMatch(/queued|running/);
  expect(await stateAfter("cancel")).toBe("cancelled");
  expect(await follower.ended).toMatchObject({ status: 1, stderr: expect.stringMatching(/cancelled.*partial/) });
  expect((await csvLines("status", remote))[1]).toMatch(new RegExp(`^${id},cancelled,.*,'=deep,$`));
});

test("a submit whose answer is lost is repeated without doubling the work", async () => {
  let posts = 0;
  const proxy = createServer(async (request, response) => {
    const { authorization, "content-type": type, "idempotency-key": key } = request.headers;
    const headers = { authorization, "content-type": type, "idempotency-key": key };
    const answer = await fetch(server.url + request.url, { method: "POST", headers, body: await text(request) });
    if (++posts === 1) request.socket.destroy();
    else response.writeHead(answer.status).end(await answer.text());
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const command = `factor 43 --bits 1..22 --name lost --detach --server 127.0.0.1:${proxy.address().port}`;
  const { stdout } = await mfleet(command, remote).finally(() => proxy.close());

  const { searches } = await server.json("/searches");
  expect(posts).toBe(2);
  expect(searches.filter(({ name }) => name === "lost").map(({ id }) => `${id}\n`)).toEqual([stdout]);
});

test("GIMPS files travel both ways", async () => {
  const known = await mfleet("import - --known-format p,k --format csv", {
    ...remote,
    input: "1000033,3\n1000033,4\n",
  });
  expect(known).toMatchObject({ status: 2, stdout: "verified,added,false\n1,1,1\n" });
  const input = "Factor=1000033,1,32\nFactor=1000003,1,32\n";
  const { stdout } = await mfleet("factor --worktodo - --skip-factored --format gimps --user a&b", {
    ...remote,
    input,
  });
  expect(JSON.parse(stdout)).toMatchObject({ exponent: 1000003, status: "NF", user: "a&b" });
});

test("a range is imported, counted, handed off and run on the server", async () => {
  const input = "p,bits,state\n2000003,40,\n2000029,,composite\n";
  expect(await mfleet("import -", { ...remote, input })).toMatchObject({ status: 0 });
  expect(await csvLines("range 2e6..2000040 --open", remote)).toEqual(["exponent,bits", "2000003,40", "2000039,0"]);
  const work = await mfleet("range 2e6..2020000 --format worktodo --next-bits 25", remote);
  expect(work.stderr).toMatch(/^1\d{3} lines\. Left out: 1 composite.*, 1 already that deep/);
  const id = (await mfleet("factor --worktodo - --detach", { ...remote, input: work.stdout })).stdout.trim();
  await server.ended(id);
  expect((await mfleet(`delete ${id}`, remote)).status).toBe(0);
  expect((await csvLines("range 2e6..2020000", remote)).join()).toMatch(
    /exponents,open,25,\d+,open,40,1,factored,,\d+,composite,,1$/,
  );
});

test("a backup of the live ledger restores elsewhere, and the server then stops cleanly", async () => {
  const { id } = await server.json("/searches", {
    kind: "factor",
    exponents: { from: 11, to: 11 },
    bits: { from: 1, to: 12 },
  });
  await server.ended(id);
  const cwd = scratchDir();
  expect((await mfleet(["backup", "copy.sqlite", "--data", server.data], { cwd })).status).toBe(0);
  expect((await mfleet(["restore", join(cwd, "copy.sqlite"), "--data", "restored"], { cwd })).status).toBe(0);
  expect(await csvLines(`results ${id} --data restored`, { cwd })).toEqual(["exponent,factor", "11,23", "11,89"]);

  const { status, stderr } = await server.child.stop();
  expect(status).toBe(0);
  expect(stderr).not.toContain(TOKEN);
});

test("release takes a quarantined key whose workers are forgotten", async () => {
  const data = scratchDir();
  writeLargeLedger(data, 1);
  expect(await csvLines(["workers", "forget", "rig-00000", "--data", data])).toHaveLength(2);
  expect(await mfleet(["release", "team-00000", "--data", data])).toMatchObject({ status: 0 });
  expect((await csvLines(["keys", "list", "--data", data]))[1]).toContain("active");
});
