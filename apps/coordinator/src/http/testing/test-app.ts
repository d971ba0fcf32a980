import { type Engine, openEngine } from "@mfleet/engine";
import pino from "pino";
import { afterAll } from "vitest";
import { openCoordinator } from "../../index.ts";
import { buildApp } from "../app.ts";

const opened = [];
let engine: Promise<Engine> | undefined;

/** One CPU engine for the whole test file. */
function sharedEngine() {
  engine ??= openEngine({ device: "cpu", threads: 1 });
  return engine;
}

afterAll(async () => {
  for (const part of opened.reverse()) await part.close();
  await (await engine)?.close();
});

/** A logger that keeps every line. */
export function recordingLog() {
  const lines = [];
  return { lines, log: pino({ level: "trace" }, { write: (line) => lines.push(JSON.parse(line)) }) };
}

/** A real coordinator: embedded, or with `redisUrl` a cluster that has no worker yet. It closes with the test file. */
export async function openTestCoordinator({ redisUrl, settings, dataDir } = {}) {
  const transport = redisUrl ? { redisUrl } : { engine: await sharedEngine() };
  const coordinator = await openCoordinator({ ...transport, settings, dataDir });
  opened.push(coordinator);
  return { coordinator, engine: sharedEngine };
}

/** The real app on a real coordinator. `get`, `post` and `upload` take paths below /api/v1. */
export async function openTestApp({ redisUrl, settings, dataDir, ...options } = {}) {
  const { lines, log } = recordingLog();
  const { coordinator, ...parts } = await openTestCoordinator({ redisUrl, settings, dataDir });
  const app = await buildApp({ coordinator, ...parts, log, ...options });
  opened.push(app);

  const get = (path) => app.inject(`/api/v1${path}`);
  const post = (path, payload, headers) => app.inject({ method: "POST", url: `/api/v1${path}`, payload, headers });
  const upload = (path, file, headers) => post(path, file, { "content-type": "text/plain", ...headers });
  /** Submits a search, waits for its end and returns its path. */
  async function finish(spec) {
    const { id } = (await post("/searches", spec)).json();
    await coordinator.searches.wait(id);
    return `/searches/${id}`;
  }
  return { app, coordinator, logLines: lines, get, post, upload, finish };
}

export const factorSpec = (from, to, fromBits, toBits, more = {}) => ({
  kind: "factor",
  exponents: { from: String(from), to: String(to) },
  bits: { from: fromBits, to: toBits },
  ...more,
});

/** Years of work, so it is still open whenever a test looks. */
export const endlessSpec = (more) => factorSpec(100000007, 100000007, 90, 91, more);
