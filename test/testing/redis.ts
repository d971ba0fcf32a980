/** A real Redis: from Testcontainers where a Docker engine answers, and otherwise this machine's redis-server. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { Redis } from "ioredis";
import { Child } from "./child.ts";
import { freePort } from "./ports.ts";

const IMAGE = "redis:7-alpine";
const NO_PERSISTENCE = ["--save", "", "--appendonly", "no", "--maxmemory-policy", "noeviction"];

export interface TestRedis {
  readonly url: string;
  readonly port: number;
  /** Runs one command as the default user, on a connection of its own. */
  call(command: string, ...args: (string | number)[]): Promise<unknown>;
  /** Deletes every key and script. Connections stay open. */
  wipe(): Promise<void>;
  /** Ends the server, and its data with it. Safe to call twice. */
  stop(): Promise<void>;
  /** Stops the server if it runs, and starts an empty one at the same URL. */
  restart(): Promise<void>;
}

/** MFLEET_TEST_DOCKER=0 keeps the tests away from an engine. None is asked unless one is configured. */
export function dockerAnswers(): boolean {
  const { DOCKER_HOST, MFLEET_TEST_DOCKER } = process.env;
  if (MFLEET_TEST_DOCKER === "0" || !(DOCKER_HOST || existsSync("/var/run/docker.sock"))) return false;
  return spawnSync("docker", ["info"], { stdio: "ignore", timeout: 10_000 }).status === 0;
}

type Stop = () => Promise<unknown>;

async function launchContainer(port: number, args: readonly string[]): Promise<Stop> {
  const { GenericContainer, Wait } = await import("testcontainers");
  const container = await new GenericContainer(IMAGE)
    .withCommand(["redis-server", ...args])
    .withExposedPorts({ container: 6379, host: port })
    .withWaitStrategy(Wait.forLogMessage("Ready to accept connections"))
    .start();
  return () => container.stop();
}

async function launchProcess(port: number, args: readonly string[]): Promise<Stop> {
  const server = new Child("redis-server", ["--port", `${port}`, "--bind", "127.0.0.1", ...args], { cwd: tmpdir() });
  await server.printed(/Ready to accept connections/);
  return () => server.stop("SIGKILL");
}

interface RedisOptions {
  /** More arguments for redis-server. */
  readonly args?: readonly string[];
  /** Never a container: for arguments that name this machine's files or ports. */
  readonly local?: boolean;
}

export async function startRedis({ args = [], local = false }: RedisOptions = {}): Promise<TestRedis> {
  const inContainer = !local && dockerAnswers();
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const launch = (): Promise<Stop> =>
    (inContainer ? launchContainer : launchProcess)(port, [...NO_PERSISTENCE, ...args]);
  let stopServer: Stop | undefined = await launch();

  const redis: TestRedis = {
    url,
    port,
    async call(command, ...commandArgs) {
      const client = new Redis(url, { retryStrategy: null });
      try {
        return await client.call(command, ...commandArgs);
      } finally {
        client.disconnect();
      }
    },
    async wipe() {
      await redis.call("flushall");
      await redis.call("script", "flush");
    },
    async stop() {
      await stopServer?.();
      stopServer = undefined;
    },
    async restart() {
      await redis.stop();
      stopServer = await launch();
    },
  };
  return redis;
}
