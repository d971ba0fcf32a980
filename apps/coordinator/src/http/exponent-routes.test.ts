import { primesBetween } from "@mfleet/math";
import { MAX_ASSIGNMENTS, MAX_LISTED_REJECTIONS } from "@mfleet/protocol";
import { beforeAll, expect, test } from "vitest";
import { factorSpec, openTestApp } from "./testing/test-app.ts";

let api: Awaited<ReturnType<typeof openTestApp>>;
beforeAll(async () => {
  api = await openTestApp({ settings: { recheckShare: 0 } });
});

test("a range is imported, deepened, listed and handed off, and the search deleted", async () => {
  const imported = await api.upload(
    "/imports",
    "M1000003 no factor to 2^60\nM1000037 is not prime\nM1000039 has a factor: 5",
  );
  expect(imported.json()).toMatchObject({
    verified: 0,
    depths: 1,
    tests: 1,
    rejectedCount: 1,
    rejected: [{ line: 3 }],
  });
  const search = await api.finish({ kind: "deepen", exponents: { from: "1e6", to: "1000040" }, toBits: 30 });
  expect((await api.get(`${search}/results?format=csv`)).body).toBe("exponent,factor\n1000033,6000199\n");
  expect((await api.app.inject({ method: "DELETE", url: `/api/v1${search}` })).json()).toMatchObject({
    kind: "deepen",
  });
  expect((await api.get(search)).statusCode).toBe(404);

  const range = "/ranges/1e6..M1000040";
  expect((await api.get(range)).json().counts).toEqual({ open: 2, factored: 1, composite: 1, prime: 0 });
  expect((await api.get(`${range}/open?format=csv`)).body).toBe("exponent,bits\n1000003,60\n1000039,30\n");
  expect((await api.get(`${range}/open?limit=1`)).json()).toMatchObject({ rows: [{ bits: "60" }], next: "1000003" });
  expect((await api.get(`${range}/worktodo.txt?bits=40`)).body).toBe("Factor=N/A,1000039,30,40\n");
  expect((await api.get(`${range}/worktodo?type=prp`)).json()).toMatchObject({ lines: 2, shortOfTarget: 1 });
});

test("a range's factors are listed in order and in pages, however they came and however long they are", async () => {
  const long = (2n ** 241n - 1n) / 22000409n;
  await api.upload("/imports?layout=p,q", `241,${long}\n29,2089\n241,22000409\n`);
  await api.upload("/imports?layout=p,q&form=wagstaff", "29,59\n");
  await api.finish(factorSpec(23, 29, 1, 11));
  await api.finish(factorSpec(251, 251, 1, 10));
  const lines = ["23,47", "29,233", "29,1103", "29,2089", "241,22000409", `241,${long}`, "251,503"];
  expect((await api.get("/ranges/2..1000/factors?format=csv")).body).toBe(`exponent,factor\n${lines.join("\n")}\n`);
  const paged = [];
  for (let after = ""; after !== null; ) {
    const { rows, next } = (await api.get(`/ranges/29..251/factors?limit=1${after && `&after=${after}`}`)).json();
    paged.push(...rows.map(({ exponent, factor }) => `${exponent},${factor}`));
    after = next;
  }
  expect(paged).toEqual(lines.slice(1));
  expect((await api.get("/ranges/W3..2^64-1/factors?format=csv")).body).toBe("exponent,factor\n29,59\n");
});

test("a list of exponents is taken whole or in parts, any of which may come twice", async () => {
  const whole = (await api.upload("/selections", "My list\np\n43\nM11\n28..30\n")).json();
  expect(whole.notices).toEqual(["Took line 1 for a title."]);
  const send = (key, part, text) => api.upload(`/selections?key=${key}&part=${part}`, text);
  for (const [key, last] of [
    ["a", "11"],
    ["b", "11\n37"],
  ]) {
    for (const part of ["first", "first", "next"])
      expect((await send(key, part, "28..30\n43")).json().source).toBeUndefined();
    const { source } = (await send(key, "last", last)).json();
    expect((await send(key, "last", last)).json().source).toEqual(source);
    expect(source.selection.digest === whole.source.selection.digest).toBe(key === "a");
  }
  expect((await send("lost", "last", "11")).json().error).toContain("no first part");
  expect((await api.upload("/selections", "11\n15")).json().error).toBe("line 2: the exponent 15 is not prime");

  const search = await api.finish({ kind: "factor", ...whole.source, k: { from: 1, to: 5 } });
  expect((await api.get(`${search}/results?format=csv`)).body).toBe("exponent,factor\n11,23\n11,89\n29,233\n43,431\n");
});

test.each([
  ["9..2", "reversed"],
  ["2..2^64", "too large"],
  ["2..1e11", "too wide"],
  ["2..1e11/worktodo.txt", "too wide"],
  ["2..1e11/open?format=csv", "too wide"],
  ["x", "not a whole number"],
])("the range %s is refused", async (path, cause) => {
  const response = await api.get(`/ranges/${path}`);
  expect([response.statusCode, response.json().error]).toEqual([400, expect.stringContaining(cause)]);
});

test("an import counts every bad line and lists the first, and a file past the limit is refused", async () => {
  const { rejected, rejectedCount } = (await api.upload("/imports?layout=p,q", "11,25\n".repeat(1500))).json();
  expect([rejected.length, rejectedCount]).toEqual([MAX_LISTED_REJECTIONS, 1500]);
  expect((await api.upload("/imports", "11,23\n")).json().error).toContain("layout p,q");
  const small = await openTestApp({ maxBodyBytes: 100 });
  expect((await small.upload("/imports?layout=p,q", "11,23\n".repeat(20))).statusCode).toBe(413);
});

test("a work file that mfleet wrote runs as one search, however long it is", async () => {
  const AID = "00000000000000000000000000000ABC";
  const [from, to] = [200_000_000n, 201_000_000n];
  const primes = [...primesBetween(from, to)];
  expect(primes.length).toBeGreaterThan(MAX_ASSIGNMENTS);
  const exported = (await api.get(`/ranges/${from}..${to}/worktodo.txt?bits=31`)).body;
  const file = `Factor=${AID},1000099,22,24\n${exported}PRP=1,2,100000037,-1\n`;
  const estimate = (await api.upload("/worktodo/estimate", file)).json();
  const search = (await api.upload("/worktodo", file, { "idempotency-key": "long" })).json();
  expect(search.notices).toEqual(["Left other work alone: 1 PRP."]);
  const { progress } = await api.coordinator.searches.wait(search.id);
  expect(estimate.work / progress.work).toBeCloseTo(1, 6);

  const [listed, swept] = [`/searches/${search.id}`, await api.finish(factorSpec(from, to, 1, 31))];
  const linesOf = async (path) => (await api.get(path)).body.trimEnd().split("\n");
  expect(await linesOf(`${listed}/results?format=csv`)).toEqual(await linesOf(`${swept}/results?format=csv`));
  const [header, ...survivors] = await linesOf(`${swept}/survivors?format=csv`);
  expect((await linesOf(`${listed}/survivors?format=csv`)).join()).toBe([header, "1000099", ...survivors].join());
  const results = await linesOf(`${listed}/results.json.txt`);
  expect([results.length, JSON.parse(results[0])]).toMatchObject([
    primes.length + 1,
    { bitlo: 22, bithi: 24, aid: AID },
  ]);
  expect((await api.get("/exponents/1000099")).json()).toMatchObject({ bits: 24, reportedBits: 22 });
  expect((await api.get(`${listed}/map`)).json().levels.at(-1)).toBe(31);

  const forged = { kind: "factor", list: { ...search.spec.list, lines: 1 } };
  expect((await api.post("/searches", forged)).json().error).toContain("no such work file");
});

test("a perfect number is a download in decimal, and no other exponent has one", async () => {
  const { body, headers } = await api.get("/exponents/86243/perfect.txt");
  expect(BigInt(body)).toBe((2n ** 86243n - 1n) * 2n ** 86242n);
  expect(headers["content-disposition"]).toBe('attachment; filename="perfect-86243.txt"');
  await api.upload("/imports", "M86249 is prime!");
  const refused = await api.get("/exponents/86249/perfect.txt");
  expect([refused.statusCode, refused.json().error]).toEqual([400, expect.stringContaining("not known to be prime")]);
});

test("a funnel and a hunt's estimate put each exponent at its next stage, and say whose word they take", async () => {
  const p = [70_000_027, 70_000_037, 70_000_043, 70_000_057];
  const pminus1 = { exponent: p[1], worktype: "P-1", status: "NF", b1: 500_000, b2: 15_000_000 };
  const said = [
    `M${p[0]} no factor to 2^76`,
    `M${p[1]} no factor to 2^76`,
    JSON.stringify(pminus1),
    `M${p[2]} is not prime`,
  ];
  await api.upload("/imports", said.join("\n"));
  const { funnel } = (await api.get(`/ranges/${p[0]}..${p[3]}`)).json();
  expect(funnel.stages.map(({ removed, waiting }) => `${removed} ${waiting}`)).toEqual(["0 1", "0 1", "1 1", "0 0"]);
  expect(1 / funnel.chanceOfPrime / (70e6 / 1.781 / (76 + 76 + 28))).toBeCloseTo(1, 1);

  const exponents = { from: `${p[0]}`, to: `${p[3]}` };
  const { hunt, onWord, threadSeconds } = (await api.post("/estimates", { kind: "perfect", exponents })).json();
  expect(hunt.stages.map(({ waiting }) => waiting)).toEqual([1, 1, 1, 0]);
  expect(threadSeconds / funnel.threadSeconds).toBeCloseTo(1, 3);
  expect(onWord).toMatchObject([{ exponents: 3, isExact: true }]);
  expect((await api.get("/ranges/5..100?form=wagstaff")).json().funnel).toBeNull();
});
