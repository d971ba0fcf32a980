import { beforeAll, expect, test } from "vitest";
import { startMfleet, startServer } from "../testing/mfleet.ts";
import {
  button,
  card,
  ENDLESS,
  field,
  fill,
  MARKUP,
  ONE_THREAD,
  openDashboard,
  page,
  press,
  saysOf,
  sees,
  seesNo,
  visit,
} from "./testing/dashboard.ts";

const TOKEN = "correct-horse";
let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer({ args: ONE_THREAD, env: { MFLEET_TOKEN: TOKEN } });
});

async function signIn(secret) {
  await openDashboard(server.url, "/#/workers");
  await fill({ Token: secret });
  await press("Sign in");
  await button("Sign out").waitFor();
}

test("a key's line starts a worker, which is paused, resumed, shut out and forgotten", async () => {
  await signIn(TOKEN);
  await press("Make key");
  await saysOf("Name of the key", "needs a name");
  await fill({ "Name of the key": MARKUP });
  await press("Make key");
  const [, key, url] = /^MFLEET_KEY=(\S+) mfleet worker --server '(.+)'$/.exec(
    await field("Line to paste").inputValue(),
  );
  expect(await field("Invitation link, for a browser").inputValue()).toBe(`${server.url}/join#${key}`);
  const worker = startMfleet(["worker", "--server", url, ...ONE_THREAD], { env: { MFLEET_KEY: key } });

  const row = page.getByRole("row").filter({ hasText: `key: ${MARKUP}` });
  await press("Pause", row);
  await worker.printed(/Paused by an operator/);
  await press("Resume", row);
  await worker.printed(/Resumed/);
  await press("Revoke", card("Keys"));
  await sees("revoked", card("Keys"));
  expect((await worker.ended).status).toBe(2);
  await press("Forget", row);
  await row.waitFor({ state: "detached" });
});

test("a quarantined key is released after its workers are forgotten, and its revocation raises no alarm", async () => {
  const { key } = await server.json("/keys", { name: "bob", role: "worker" });
  const join = () => startMfleet(["worker", "--server", server.url, ...ONE_THREAD], { env: { MFLEET_KEY: key } });
  const worker = join();
  const row = page.getByRole("row").filter({ hasText: "key: bob" });
  const keyRow = card("Keys").getByRole("row").filter({ hasText: "bob" });
  await press("Quarantine", row);
  await sees("quarantined", row);
  await worker.stop("SIGTERM");
  await press("Forget", row);
  await row.waitFor({ state: "detached" });
  await press("Release", keyRow);
  await sees("active", keyRow);

  join();
  await sees("idle", row);
  await fetch(`${server.url}/api/v1/keys/bob?redo=true`, {
    method: "DELETE",
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  await sees("its key is revoked", row);
  await sees("offline", row);
  await visit("");
  await sees("Queue depth");
  expect(await page.getByRole("alert").count()).toBe(0);
  expect((await server.json("/overview")).fleet).toMatchObject({ workersQuarantined: 0, workers: { quarantined: 0 } });
});

test("a viewer sees the fleet and no controls, until its key is revoked", async () => {
  const { key } = await server.json("/keys", { name: "ann", role: "viewer" });
  const { id } = await server.json("/searches", ENDLESS);
  await server.json(`/searches/${id}/pause`, {});
  await signIn(key);
  await page.getByRole("cell", { name: /cpu/ }).first().waitFor();
  expect(await page.locator("main button").count()).toBe(0);
  await visit(`searches/${id}`);
  await sees("paused");
  expect(await button("Resume").count()).toBe(0);
  expect(await field("Priority").count()).toBe(0);
  for (const [path, content] of [
    ["range/1000..2000", "GHz-days left"],
    ["exponents/1009", "Searched ranges"],
    ["searches?state=failed", "There is no failed search"],
    ["searches/99", "all searches"],
    ["factors", "None has been found yet"],
    ["new", "A viewer cannot start a search"],
  ]) {
    await visit(path);
    await sees(content);
    expect(await page.locator('a[href^="#/new"], input[type=file], input[type=radio]').count(), path).toBe(0);
  }

  await fetch(`${server.url}/api/v1/keys/ann`, { method: "DELETE", headers: { authorization: `Bearer ${TOKEN}` } });
  await button("Sign in").waitFor();
});

test("signing out says so if it fails, and otherwise ends a second window too", async () => {
  await signIn(TOKEN);
  await page.route("**/api/v1/session", (route) => route.abort(), { times: 1 });
  await press("Sign out");
  await sees("You are still signed in");

  // The other window, which has the same cookie.
  await page.request.delete("/api/v1/session");
  await button("Sign in").waitFor();
  await seesNo("GHz-days a day");

  await fill({ Token: (await server.json("/keys", { name: "eve", role: "worker" })).key });
  await press("Sign in");
  await saysOf("Token", "worker's key cannot sign in");
});
