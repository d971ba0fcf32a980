/** The built command, run as a user runs it. `npm run build` comes first. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Child, type Outcome } from "./child.ts";
import { until } from "./until.ts";

export const MFLEET = fileURLToPath(new URL("../../dist/mfleet.js", import.meta.url));

export interface RunOptions {
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** Standard input. */
  readonly input?: string | Uint8Array;
}

const scratchDirs: string[] = [];

/** An empty folder, until `removeScratchDirs`. */
export function scratchDir(): string {
  const dir = mkdtempSync(join(tmpdir(), "mfleet-test-"));
  scratchDirs.push(dir);
  return dir;
}

export function removeScratchDirs(): void {
  for (const dir of scratchDirs.splice(0)) rmSync(dir, { recursive: true, force: true });
}

export function environmentOf(env: RunOptions["env"]): NodeJS.ProcessEnv {
  // The developer's own settings could point a test at a real server or ledger.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("MFLEET_"));
  // A slow test that kills its search must not leave it for another to resume.
  return { ...Object.fromEntries(inherited), MFLEET_KEEP_AFTER: "86400", ...env };
}

export function startMfleet(args: readonly string[], { env, cwd, input }: RunOptions = {}): Child {
  const child = new Child(process.execPath, [MFLEET, ...args], { cwd, env: environmentOf(env) });
  // A command that refuses its arguments ends without reading.
  child.process.stdin.on("error", () => {}).end(input);
  return child;
}

/** Runs a command to its end. A string is split at its spaces. */
export function mfleet(args: string | readonly string[], options?: RunOptions): Promise<Outcome> {
  return startMfleet(typeof args === "string" ? args.split(" ") : args, options).ended;
}

/** The lines that a command prints as CSV, header first. Fails unless it exits with 0. */
export async function csvLines(args: string | readonly string[], options?: RunOptions): Promise<string[]> {
  const words = typeof args === "string" ? args.split(" ") : args;
  const { status, stdout, stderr } = await mfleet([...words, "--format", "csv"], options);
  if (status !== 0) throw new Error(`mfleet ${words.join(" ")} exited with ${status}: ${stderr}`);
  return stdout.trimEnd().split("\n");
}

export interface TestServer {
  readonly child: Child;
  readonly url: string;
  readonly port: number;
  readonly data: string;
  /** A request below /api/v1, with the token if there is one: POST with a body, otherwise GET. Fails unless 2xx. */
  api(path: string, body?: unknown): Promise<Response>;
  /** The same, parsed. */
  json(path: string, body?: unknown): ReturnType<Response["json"]>;
  /** Waits until a search has ended, in whatever state, and returns it. */
  ended(id: string | number): ReturnType<Response["json"]>;
  /** A search's rows as CSV lines, header first. */
  results(id: string | number): Promise<string[]>;
}

interface ServerOptions extends RunOptions {
  /** Without one, the server is embedded. */
  readonly redis?: string;
  /** To start again where an earlier server was, give its `data` and `port`. */
  readonly data?: string;
  readonly port?: number;
  readonly args?: readonly string[];
}

/** `mfleet serve`, once it listens. */
export async function startServer(options: ServerOptions = {}): Promise<TestServer> {
  const { redis, data = scratchDir(), port = 0, args = [], env } = options;
  const transport = redis ? ["--redis", redis] : [];
  const child = startMfleet(["serve", "--port", `${port}`, "--data", data, ...transport, ...args], options);
  const listeningPort = Number((await child.printed(/Listening on http:\/\/\S+:(\d+)/))[1]);
  const url = `http://127.0.0.1:${listeningPort}`;
  const authorization = env?.MFLEET_TOKEN ? { authorization: `Bearer ${env.MFLEET_TOKEN}` } : undefined;

  const api: TestServer["api"] = async (path, body) => {
    const request =
      body === undefined
        ? { headers: authorization }
        : {
            method: "POST",
            headers: { ...authorization, "content-type": "application/json" },
            body: JSON.stringify(body),
          };
    const response = await fetch(`${url}/api/v1${path}`, request);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response;
  };
  const json: TestServer["json"] = async (path, body) => (await api(path, body)).json();
  return {
    child,
    url,
    port: listeningPort,
    data,
    api,
    json,
    ended: (id) =>
      until(`search ${id} to end`, async () => {
        const search = await json(`/searches/${id}`);
        return ["done", "cancelled", "failed"].includes(search.state) && search;
      }),
    results: async (id) => (await (await api(`/searches/${id}/results?format=csv`)).text()).trimEnd().split(/\r?\n/),
  };
}

interface WorkerOptions extends RunOptions {
  readonly redis: string;
  readonly name?: string;
  readonly device?: string;
  readonly args?: readonly string[];
}

/** `mfleet worker` on one thread, once it has passed its self-test and waits for units. */
export async function startWorker(options: WorkerOptions): Promise<Child> {
  const { redis, name, device = "cpu", args = [] } = options;
  const named = name ? ["--name", name] : [];
  const child = startMfleet(
    ["worker", "--redis", redis, "--device", device, "--threads", "1", ...named, ...args],
    options,
  );
  await child.printed(/Ready for work/);
  return child;
}
