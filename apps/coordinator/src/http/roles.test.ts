// Every role against every route that the app really has. A route that is opened to a role must be added here.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startRedis } from "../../../../test/testing/redis.ts";
import { openTestApp } from "./testing/test-app.ts";

const TOKEN = "correct-horse";
const WORK = ["POST /api/v1/work", "POST /api/v1/work/results", "POST /api/v1/work/residues"];
const isPublic = (route) => /^\w+ \/(healthz|readyz|docs(\/.*)?|api\/v1\/session)$/.test(route);
const READABLE =
  /^(GET|HEAD) \/(metrics|api\/v1\/(overview|events|rates|workers|feeds|sources|searches|exponents|ranges|cycles)(\/.*)?)$/;
const NEW_ROUTES = ["GET /api/v1/new", "POST /api/v1/new"];

const routes = [];
const credentials = {};
let app: Awaited<ReturnType<typeof openTestApp>>["app"];
let redis: Awaited<ReturnType<typeof startRedis>>;

beforeAll(async () => {
  redis = await startRedis();
  const watch = ({ fastify }) => {
    fastify.addHook("onRoute", ({ method, url }) => routes.push(...[method].flat().map((verb) => `${verb} ${url}`)));
  };
  subscribe("fastify.initialization", watch);
  const api = await openTestApp({ token: TOKEN, redisUrl: redis.url, requestsPerMinute: 0 });
  unsubscribe("fastify.initialization", watch);
  app = api.app;
  for (const route of NEW_ROUTES) app.route({ method: route.split(" ")[0], url: "/api/v1/new", handler: () => ({}) });
  // A request that gets this far was let in, and must change nothing.
  app.addHook("preParsing", async ({ url }, reply) =>
    url.endsWith("?signing-in") ? undefined : reply.code(299).send(),
  );

  const { keys } = api.coordinator;
  const keyOf = (name, role) => keys.add({ name, role }).key;
  const secrets = { token: TOKEN, viewer: keyOf("ann", "viewer"), worker: keyOf("bob", "worker") };
  for (const [name, token] of Object.entries({ ...secrets, revoked: keyOf("eve", "viewer") })) {
    credentials[name] = { authorization: `Bearer ${token}` };
    const [cookie] = (await api.post("/session?signing-in", { token })).cookies;
    credentials[`${name}'s cookie`] = cookie ? { cookie: `${cookie.name}=${cookie.value}` } : {};
  }
  keys.revoke("eve");
  credentials.nobody = {};
});
afterAll(() => redis.stop());

test("the table holds the API, the queue board and the routes that were added last", () => {
  expect(routes).toEqual(expect.arrayContaining([...WORK, ...NEW_ROUTES, "GET /api/v1/keys", "GET /queues"]));
});

const operator = (route) => !WORK.includes(route);
const viewer = (route) => READABLE.test(route);
const nothing = () => false;

test.each([
  ["token", operator, 403],
  ["token's cookie", operator, 403],
  ["viewer", viewer, 403],
  ["viewer's cookie", viewer, 403],
  ["worker", (route) => WORK.includes(route), 403],
  ["worker's cookie", nothing, 401],
  ["revoked", nothing, 401],
  ["revoked's cookie", nothing, 401],
  ["nobody", nothing, 401],
])("%s reaches its own routes and no others", async (who, mayCall, refusal) => {
  const [got, wanted] = [{}, {}];
  for (const route of routes) {
    const [method, pattern] = route.split(" ");
    const url = pattern.replace(/:\w+|\*/g, "1");
    got[route] = (await app.inject({ method, url, headers: credentials[who] })).statusCode;
    wanted[route] = isPublic(route) || mayCall(route) ? 299 : refusal;
  }
  expect(got).toEqual(wanted);
});
