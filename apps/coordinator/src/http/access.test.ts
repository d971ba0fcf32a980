import { beforeAll, describe, expect, test, vi } from "vitest";
import { factorSpec, openTestApp } from "./testing/test-app.ts";

const TOKEN = "correct-horse";
const bearer = { authorization: `Bearer ${TOKEN}` };
const statusOf = async (app, request) => (await app.inject(request)).statusCode;
const submit = (headers) => ({ method: "POST", url: "/api/v1/searches", payload: factorSpec(11, 11, 1, 12), headers });

describe("with a token", () => {
  let api: Awaited<ReturnType<typeof openTestApp>>;
  beforeAll(async () => {
    api = await openTestApp({ token: TOKEN });
  });

  async function signIn(app) {
    const response = await app.inject({ method: "POST", url: "/api/v1/session", payload: { token: TOKEN } });
    const [cookie] = response.cookies;
    return { cookie, headers: { cookie: `${cookie.name}=${cookie.value}` } };
  }

  test("every documented route but sign-in and health wants it, and so does the queue board", async () => {
    const { paths } = (await api.app.inject("/docs/json")).json();
    const open = [];
    for (const [path, methods] of Object.entries({ ...paths, "/queues": { get: {} } })) {
      for (const method of Object.keys(methods)) {
        const response = await api.app.inject({ method, url: path.replace(/\{\w+\}/, "1") });
        if (response.statusCode !== 401) open.push(path);
        else expect(response.headers["www-authenticate"]).toBe("Bearer");
      }
    }
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(["/metrics", "/api/v1/events", "/api/v1/searches"]));
    expect(new Set(open)).toEqual(new Set(["/healthz", "/readyz", "/api/v1/session"]));
  });

  test("only the whole token lets a request in, under any host name, and no attempt is logged", async () => {
    for (const authorization of ["Bearer correct-hors", "Bearer correct-horse1", "Bearer ", `Basic ${TOKEN}`]) {
      expect(await statusOf(api.app, submit({ authorization }))).toBe(401);
    }
    expect(await statusOf(api.app, `/api/v1/workers?token=${TOKEN}`)).toBe(401);
    expect((await api.post("/session", { token: "correct-hors" })).statusCode).toBe(401);
    expect(await statusOf(api.app, submit({ ...bearer, host: "rig1:8080" }))).toBe(201);
    expect(JSON.stringify(api.logLines)).not.toContain("correct-hors");
  });

  test("signing in gives a cookie that scripts and other sites cannot use, and that works over plain http", async () => {
    const { cookie, headers } = await signIn(api.app);
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Strict" });
    expect(cookie.secure).toBeUndefined();
    expect(cookie.value).not.toContain(TOKEN);
    expect(await statusOf(api.app, submit({ ...headers, host: "localhost:80", origin: "http://localhost" }))).toBe(201);
    expect(await statusOf(api.app, submit({ ...headers, origin: "http://localhost:3000" }))).toBe(403);
  });

  test("a cookie is void once it is altered, has expired, or the token has changed", async () => {
    const { headers } = await signIn(api.app);
    const read = (app, cookie) => statusOf(app, { url: "/api/v1/workers", headers: { cookie } });
    expect(await read(api.app, headers.cookie)).toBe(200);
    expect(await read(api.app, headers.cookie.replace("=", "=9"))).toBe(401);
    expect(await read((await openTestApp({ token: "another" })).app, headers.cookie)).toBe(401);

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31 * 86_400_000 });
    expect(await read(api.app, headers.cookie).finally(vi.useRealTimers)).toBe(401);
  });
});

describe("without a token", () => {
  let app: Awaited<ReturnType<typeof openTestApp>>["app"];
  beforeAll(async () => {
    ({ app } = await openTestApp());
  });

  test.each([
    [201, { host: "127.0.0.1:8080" }],
    [201, { host: "[::1]:8080", origin: "http://[::1]:8080" }],
    [201, { host: "localhost:8080", origin: "http://localhost:8080", "sec-fetch-site": "same-origin" }],
    [403, { host: "rebound.example:8080", origin: "http://rebound.example:8080", "sec-fetch-site": "same-origin" }],
    [403, { host: "127.0.0.1.example" }],
    [403, { host: "localhost:8080", origin: "https://foreign.example" }],
    [403, { host: "localhost:8080", origin: "null" }],
    [403, { host: "localhost:8080", "sec-fetch-site": "same-site", "sec-fetch-mode": "navigate" }],
  ])("a submission gets %i with %j", async (status, headers) => {
    expect(await statusOf(app, submit(headers))).toBe(status);
  });

  test("a link from another site opens, but that site cannot load or embed a route", async () => {
    const from = (mode) => ({ url: "/metrics", headers: { "sec-fetch-site": "cross-site", "sec-fetch-mode": mode } });
    expect([await statusOf(app, from("navigate")), await statusOf(app, from("no-cors"))]).toEqual([200, 403]);
  });

  test("pages may load nothing from elsewhere, and are not pushed to https", async () => {
    const { headers } = await app.inject("/docs");
    expect(headers["content-security-policy"]).toContain("default-src 'self'");
    expect(headers["content-security-policy"]).toContain("frame-ancestors 'self'");
    expect(headers["content-security-policy"]).not.toMatch(/upgrade-insecure-requests|https:/);
    expect(headers["strict-transport-security"]).toBeUndefined();
  });
});

test("a body past the limit is refused, with the limit", async () => {
  const { upload } = await openTestApp({ maxBodyBytes: 1000 });
  const response = await upload("/worktodo", "Factor=11,1,12\n".repeat(100));
  expect([response.statusCode, response.json().error]).toEqual([413, expect.stringContaining("1000 bytes")]);
});

test("the request limit counts wrong tokens, holds for each address, and spares the health checks", async () => {
  const { app } = await openTestApp({ token: TOKEN, requestsPerMinute: 2 });
  const request = { url: "/api/v1/workers", headers: bearer };
  expect([await statusOf(app, request.url), await statusOf(app, request)]).toEqual([401, 200]);
  const refused = await app.inject(request);
  expect([refused.statusCode, refused.json().error]).toEqual([429, expect.stringContaining("2 requests a minute")]);
  expect(Number(refused.headers["retry-after"])).toBeGreaterThan(0);
  expect(await statusOf(app, { ...request, remoteAddress: "127.0.0.2" })).toBe(200);
  expect(await statusOf(app, "/healthz")).toBe(200);
});
