import { expect, onTestFinished, test } from "vitest";
import { startRedis } from "../../../../test/testing/redis.ts";
import { until } from "../../../../test/testing/until.ts";
import { startServer } from "./index.ts";
import { factorSpec, openTestApp, openTestCoordinator, recordingLog } from "./testing/test-app.ts";

async function listening(port = 0) {
  const parts = await openTestCoordinator();
  const { lines, log } = recordingLog();
  const server = await startServer({ ...parts, log, host: "127.0.0.1", port, dataDir: "unused" });
  onTestFinished(server.close);
  return { ...server, logLines: lines };
}

test("a port in use is an InputError", async () => {
  const { port } = new URL((await listening()).url);
  await expect(listening(Number(port))).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining("in use"),
  });
});

test("the event stream tells of a search's end, and does not keep the server from closing", async () => {
  const { url, close, logLines } = await listening();
  await (await fetch(`${url}/api/v1/events`)).body.cancel();
  const response = await fetch(`${url}/api/v1/events`);
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify(factorSpec(11, 11, 1, 12, { name: "two\n\nlines" }));
  await fetch(`${url}/api/v1/searches`, { method: "POST", headers, body });

  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  const latest = () => JSON.parse([...text.matchAll(/^event: overview\ndata: (.*)\n\n/gm)].at(-1)?.[1] ?? "{}");
  while (latest().searches?.[0]?.state !== "done") text += (await reader.read()).value;
  expect(latest()).toMatchObject({ searches: [{ name: "two\n\nlines" }], fleet: { factorCount: 2 } });

  await close();
  expect(logLines.filter(({ level, reqId }) => level > (reqId ? 30 : 40))).toEqual([]);
});

test("workers are listed, quarantined and released, and the metrics follow", async () => {
  const { app, get, post, finish } = await openTestApp();
  await finish(factorSpec(11, 11, 1, 12));
  const [{ id }] = (await get("/workers")).json().workers;
  const order = async (verb) => (await post(`/workers/${encodeURIComponent(id)}/${verb}`)).json().state;

  expect(await order("quarantine")).toBe("quarantined");
  const metrics = (await app.inject("/metrics")).body.split("\n");
  expect(metrics).toEqual(expect.arrayContaining(["mfleet_workers_quarantined 1", "mfleet_factors 2"]));
  expect(metrics).toContainEqual(expect.stringMatching(/^mfleet_units_total\{outcome="recorded"\} [1-9]/));
  expect(metrics).toContainEqual(expect.stringMatching(/^mfleet_http.*route="\/api\/v1\/workers\/:id\/quarantine"/));
  expect(await order("release")).not.toBe("quarantined");
  expect((await post("/workers/nobody/release")).statusCode).toBe(404);
  expect((await app.inject("/queues")).json().error).toContain("without Redis");
});

test("with Redis there is a queue board; with Redis down the API answers and /readyz says why", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const { app, post } = await openTestApp({ redisUrl: redis.url });
  await until("readiness", async () => (await app.inject("/readyz")).statusCode === 200);
  expect((await app.inject("/queues")).body).toContain("mfleet queues");
  expect((await app.inject("/queues/api/queues")).json().queues).toEqual([]);

  await redis.stop();
  await until("the loss to be noticed", async () => (await app.inject("/readyz")).statusCode === 503);
  expect((await app.inject("/readyz")).json()).toEqual({ ready: false, reasons: [expect.stringMatching(/Redis/)] });
  expect((await app.inject("/queues")).json().error).toContain("Redis");
  expect((await app.inject("/healthz")).statusCode).toBe(200);
  expect((await post("/searches", factorSpec(11, 11, 1, 12))).json().state).toBe("queued");
});

test("the queue board refuses in the same words as the API", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const { app } = await openTestApp({ redisUrl: redis.url, token: "correct-horse" });
  for (const path of ["/queues", "/queues/api/queues"]) {
    const response = await app.inject(path);
    expect([response.statusCode, response.json().error]).toEqual([401, expect.stringContaining("token is required")]);
  }
});

test("OpenAPI is generated from the schemas that the routes enforce", async () => {
  const { app, post } = await openTestApp();
  const { paths } = (await app.inject("/docs/json")).json();
  const { requestBody, responses } = paths["/api/v1/searches"].post;
  expect(requestBody.content["application/json"].schema.oneOf[0].properties.bits.properties.to.maximum).toBe(128);
  expect((await post("/estimates", requestBody.content["application/json"].schema.example)).statusCode).toBe(200);
  expect(responses[201].content["application/json"].schema.properties.state.enum).toContain("cancelled");
  expect(Object.keys(paths["/api/v1/worktodo"].post.requestBody.content)).toEqual(["text/plain"]);
});
