import { createHash } from "node:crypto";
import { MAX_ASSIGNMENTS } from "@mfleet/protocol";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { StorageError } from "../errors.ts";
import { endlessSpec, factorSpec, openTestApp } from "./testing/test-app.ts";

let api: Awaited<ReturnType<typeof openTestApp>>;
beforeAll(async () => {
  api = await openTestApp({ settings: { maxUnitCost: 1e8 } });
});

describe("a finished search", () => {
  let submitted: Awaited<ReturnType<typeof api.post>>;
  let path: string;
  beforeAll(async () => {
    submitted = await api.post("/searches", factorSpec(138000000, 138010000, 1, 48, { name: '=1+1"\r\nx: y' }));
    path = `/searches/${submitted.json().id}`;
    await api.coordinator.searches.wait(submitted.json().id);
  });

  test("was answered with 201, its id, its state and its place", async () => {
    expect(submitted.statusCode).toBe(201);
    expect(submitted.json().state).toMatch(/^(queued|running)$/);
    expect(submitted.headers.location).toBe(`/api/v1${path}`);
    expect((await api.get(path)).json()).toMatchObject({ state: "done", rowCount: 259, progress: { share: 1 } });
  });

  test("gives the command's rows as CSV, with its name in no header or cell", async () => {
    const { body, headers } = await api.get(`${path}/results?format=csv`);
    expect(headers["content-type"]).toBe("text/csv; charset=utf-8");
    expect(headers["content-disposition"]).toMatch(/^attachment; filename="search-\w+-results\.csv"$/);
    expect(body).toMatch(/^exponent,factor\n138000001,1209708008767\n/);
    expect(createHash("sha256").update(body.replace(/^.*\n/, "").trimEnd()).digest("hex")).toBe(
      "8d16fef64254fb44a3a64ee98bd377fb52d29eb5d3252fc9b2613f56317150d9",
    );
  });

  test.each(["results", "survivors"])("gives the same %s in pages of JSON", async (list) => {
    const lines = [];
    for (let after = ""; after !== null; ) {
      const page = (await api.get(`${path}/${list}?limit=100${after && `&after=${after}`}`)).json();
      expect(page.rows.length).toBeLessThanOrEqual(100);
      lines.push(...page.rows.map((row) => page.columns.map((column) => row[column]).join(",")));
      after = page.next;
    }
    expect(lines.length).toBeGreaterThan(200);
    expect(lines).toEqual((await api.get(`${path}/${list}?format=csv`)).body.trim().split("\n").slice(1));
  });

  test("shows on its map and on its exponents", async () => {
    const { levels, columns } = (await api.get(`${path}/map`)).json();
    const cells = columns.flatMap((column) => column.cells).filter(Boolean);
    expect(levels.at(-1)).toBe(48);
    expect(new Set(cells.map((cell) => cell.done))).toEqual(new Set([1]));
    expect(cells.reduce((sum, cell) => sum + cell.factors, 0)).toBe(259);
    expect((await api.get("/exponents/M138_000_001")).json()).toMatchObject({
      exponent: "138000001",
      factors: [{ factor: "1209708008767", k: "4383" }],
      searchedToBits: 48,
    });
  });

  test.each([
    ["results?limit=0", /^limit: /],
    ["results?fromat=csv", /^fromat: unknown field/],
    ["results?format=xml", /^format: .*csv/],
    ["results?after=nonsense", /after|cursor/],
    ["survivors?after=nonsense", /after|cursor/],
  ])("refuses %s", async (query, cause) => {
    const response = await api.get(`${path}/${query}`);
    expect([response.statusCode, response.json().error]).toEqual([400, expect.stringMatching(cause)]);
  });
});

test("a search with no factor still has its CSV header", async () => {
  const path = await api.finish(factorSpec(2, 7, 1, 8));
  expect((await api.get(`${path}/results?format=csv`)).body).toBe("exponent,factor\n");
  expect((await api.get(`${path}/survivors?format=csv`)).body).toBe("exponent\n2\n3\n5\n7\n");
});

test("a search is paused, reprioritized, resumed and cancelled, and then stays cancelled", async () => {
  const path = `/searches/${(await api.post("/searches", endlessSpec())).json().id}`;
  const declaredEmpty = { "content-type": "application/json" };
  expect((await api.post(`${path}/pause`, "", declaredEmpty)).json().state).toBe("paused");
  const patched = await api.app.inject({ method: "PATCH", url: `/api/v1${path}`, payload: { priority: 9 } });
  expect(patched.json()).toMatchObject({ state: "paused", priority: 9 });
  expect((await api.post(`${path}/resume`)).json().state).toMatch(/^(queued|running)$/);
  expect((await api.post(`${path}/cancel`)).json().state).toBe("cancelled");
  const refused = await api.post(`${path}/resume`);
  expect([refused.statusCode, refused.json().error]).toEqual([409, expect.stringContaining("cancelled")]);
});

test("an Idempotency-Key makes one search, and is refused for another", async () => {
  const send = (to) => api.post("/searches", factorSpec(11, to, 1, 12), { "idempotency-key": "once" });
  const [first, second, other] = [await send(11), await send(11), await send(23)];
  expect([first.statusCode, second.statusCode, other.statusCode]).toEqual([201, 201, 409]);
  expect(second.json().id).toBe(first.json().id);
  expect([first.headers["idempotent-replayed"], second.headers["idempotent-replayed"]]).toEqual([undefined, "true"]);
});

test("searches are listed newest first, in pages, and an estimate adds none", async () => {
  const { get, post, finish } = await openTestApp();
  for (const name of ["a", "b", "c"]) await finish(factorSpec(11, 11, 1, 12, { name }));
  const estimate = await post("/estimates", factorSpec(100000007, 100000007, 74, 75));
  expect(estimate.json().ghzDays).toBeCloseTo(38.26, 1);

  const first = (await get("/searches?limit=2")).json();
  const second = (await get(`/searches?limit=2&after=${first.next}`)).json();
  expect([...first.searches, ...second.searches].map(({ name }) => name)).toEqual(["c", "b", "a"]);
  expect(second.next).toBeNull();
  expect((await get("/searches?state=paused")).json().searches).toEqual([]);
});

test("past the limit of open searches, the answer is 429", async () => {
  const { post, coordinator } = await openTestApp({ settings: { maxOpenSearches: 1 } });
  coordinator.searches.pause((await post("/searches", endlessSpec())).json().id);
  const refused = await post("/searches", endlessSpec());
  expect([refused.statusCode, refused.json().error]).toEqual([429, expect.stringContaining("open")]);
});

test.each([
  ["a JSON number past 2^53", { exponents: { from: 2 ** 60, to: "2^61" } }, "exponents.from", /2\^53/],
  ["a reversed range", { exponents: { from: "2000", to: "1000" } }, "exponents", /2000\.\.1000 is reversed/],
  ["a lone composite", { exponents: { from: "1000001", to: "1000001" } }, "exponents", /not prime/],
  ["more than 128 bits", { bits: { from: 128, to: 129 } }, "bits.to", /128/],
  ["an overlong number", { exponents: { from: "1", to: "9".repeat(1e6) } }, "exponents.to", /characters/],
  ["a misspelt field", { bits: { from: 1, too: 40 } }, "bits.too", /unknown field/],
  ["an unknown kind", { kind: "ecm" }, "kind", /factor/],
])("%s is a 400 that names the field and the cause", async (_, change, path, cause) => {
  const response = await api.post("/searches", factorSpec(1000, 2000, 1, 40, change));
  expect(response.statusCode).toBe(400);
  expect(response.json().error).toMatch(new RegExp(`^${path}: .*${cause.source}`));
  expect(response.json().issues).toContainEqual({ path, message: expect.stringMatching(cause) });
  expect(response.body.length).toBeLessThan(1000);
});

test("other mistakes get their status and cause, and none is logged as a warning or worse", async () => {
  const json = { "content-type": "application/json" };
  const mistakes = [
    [api.post("/searches", "{", json), 400, /not valid JSON/],
    [api.post("/searches"), 400, /^body: /],
    [api.post("/searches", "{}", { "content-type": "text/plain" }), 415, /application\/json/],
    [api.post("/searches", { kind: "factor", assignments: Array(MAX_ASSIGNMENTS + 1).fill(0) }), 400, /past the limit/],
    [api.get("/searches/999"), 404, /999/],
    [api.get("/searches/x%22%0d%0a/results?format=csv"), 404, /search/],
    [api.get("/searches/%zz"), 400, /url/i],
    [api.get("/exponents/1000001"), 400, /prime/],
    [api.get("/nowhere"), 404, /\/docs/],
  ];
  for (const [pending, status, cause] of mistakes) {
    const response = await pending;
    expect([response.statusCode, response.json().error]).toEqual([status, expect.stringMatching(cause)]);
  }
  expect(api.logLines.filter(({ level, reqId }) => reqId && level > 30)).toEqual([]);
});

test.each([
  [new StorageError("the disk is full"), 507, /^the disk is full$/],
  [new Error("a detail for the log alone"), 500, /^internal error: see req-\w+ in the coordinator's log$/],
])("the coordinator's own failure (%s) is a %i, and is logged as an error", async (failure, status, message) => {
  const { coordinator, post, logLines } = await openTestApp();
  vi.spyOn(coordinator.searches, "submit").mockImplementation(() => {
    throw failure;
  });
  const response = await post("/searches", endlessSpec());
  expect([response.statusCode, response.json().error]).toEqual([status, expect.stringMatching(message)]);
  expect(logLines.at(-1)).toMatchObject({ level: 50, err: { message: failure.message } });
});
