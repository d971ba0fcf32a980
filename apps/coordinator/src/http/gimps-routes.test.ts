import { beforeAll, describe, expect, test } from "vitest";
import { factorSpec, openTestApp } from "./testing/test-app.ts";

const AID = "0123456789ABCDEF0123456789ABCDEF";
const WORK_FILE = `\uFEFF[Worker #1]\r\nFactor=${AID},100043,1,30\r\nPRP=N/A,1,2,1000003,-1\r\nFactor=1000003,1,32\r\n`;

let api: Awaited<ReturnType<typeof openTestApp>>;
beforeAll(async () => {
  api = await openTestApp();
});

describe("a work file", () => {
  let search: { id: string };
  let path: string;
  beforeAll(async () => {
    search = (await api.upload("/worktodo?name=daily&priority=7", WORK_FILE, { "idempotency-key": "daily" })).json();
    path = `/searches/${search.id}`;
    await api.coordinator.searches.wait(search.id);
  });

  test("becomes one search, with a notice of the other work, even when sent twice", async () => {
    expect(search).toMatchObject({ name: "daily", priority: 7, notices: [expect.stringContaining("1 PRP")] });
    expect((await api.get(`${path}/results?format=csv`)).body).toBe(
      "exponent,factor\n100043,200087\n100043,9604129\n100043,47420383\n",
    );
    const again = await api.upload("/worktodo?name=daily&priority=7", WORK_FILE, { "idempotency-key": "daily" });
    expect(again.json().id).toBe(search.id);
  });

  test("reads the same in UTF-16 and under the type that curl gives it", async () => {
    const plain = await api.upload("/worktodo/estimate", WORK_FILE);
    const form = { "content-type": "application/x-www-form-urlencoded" };
    const wide = await api.upload("/worktodo/estimate", Buffer.from(WORK_FILE, "utf16le"), form);
    expect(plain.json().work).toBeGreaterThan(0);
    expect(wide.json()).toMatchObject({ work: plain.json().work, notices: plain.json().notices });
  });

  test("is exported as results.json.txt, the same bytes each time", async () => {
    const url = `${path}/results.json.txt?user=${encodeURIComponent('a"b\n')}&computer=rig1`;
    const { body, headers } = await api.get(url);
    expect(headers["content-disposition"]).toBe('attachment; filename="results.json.txt"');
    expect(body.trim().split("\n").map(JSON.parse)).toMatchObject([
      { exponent: 100043, status: "F", bithi: 30, aid: AID, user: 'a"b\n', computer: "rig1" },
      { exponent: 1000003, status: "NF", bitlo: 1, bithi: 32, rangecomplete: true, program: { name: "mfleet" } },
    ]);
    expect((await api.get(url)).body).toBe(body);
  });

  test.each([
    ["", "Factor=N/A,1000003,32,33\n"],
    ["?bits=40", "Factor=N/A,1000003,32,40\n"],
    ["?bits=32", ""],
    ["?type=prp", "PRP=N/A,1,2,1000003,-1,32,1\n"],
  ])("leaves its survivor as worktodo.txt%s", async (query, lines) => {
    const { statusCode, body } = await api.get(`${path}/worktodo.txt${query}`);
    expect([statusCode, body]).toEqual([200, lines]);
  });
});

test("a damaged or missing work file is refused before any work starts", async () => {
  const before = api.coordinator.searches.list().length;
  for (const [response, status, cause] of [
    [await api.upload("/worktodo", "Factor=11,1,12\nFactor=23,1\n"), 400, /line 2/i],
    [await api.upload("/worktodo", ""), 400, /no Factor= line/],
    [await api.post("/worktodo"), 400, /send the file/],
    [
      await api.upload("/worktodo", WORK_FILE, { "content-type": "multipart/form-data; boundary=x" }),
      415,
      /--data-binary/,
    ],
  ]) {
    expect([response.statusCode, response.json().error]).toEqual([status, expect.stringMatching(cause)]);
  }
  expect(api.coordinator.searches.list().length).toBe(before);
});

test("a range of k is refused as results.json.txt, and not as a broken download", async () => {
  const path = await api.finish(factorSpec(11, 11, 0, 0, { bits: undefined, k: { from: "1", to: "4" } }));
  const { statusCode, headers, body } = await api.get(`${path}/results.json.txt`);
  expect([statusCode, headers["content-disposition"], body]).toEqual([400, undefined, expect.stringContaining("bit")]);
});

test("known factors are verified, the false ones named, and the layout never guessed", async () => {
  expect((await api.upload("/imports?layout=p,k", "43,5\r\n43,6\r\n")).json()).toMatchObject({
    verified: 1,
    added: 1,
    rejected: [{ line: 2, reason: "517 is not a factor of M43" }],
  });
  expect((await api.upload("/imports?layout=p,q", "43,431\n")).json()).toMatchObject({ verified: 1, added: 0 });
  expect((await api.get("/exponents/43")).json()).toMatchObject({ factors: [{ factor: "431", searchId: null }] });
});
