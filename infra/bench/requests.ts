/** `npm run bench:requests`: what the hardest requests within the size limit cost a real server. Linux only. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { primesBetween } from "@mfleet/math";

const BODY_BYTES = 8_000_000;
/** Prints the most CPU time that the main thread has spent between two turns of its event loop, on SIGUSR2. */
const WATCHER = `data:text/javascript,import { readFileSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
  const cpuMs = () => parseInt(readFileSync("/proc/thread-self/schedstat", "utf8")) / 1e6;
  let [last, longest] = [cpuMs(), 0];
  if (isMainThread && !process.send) {
    setInterval(() => { longest = Math.max(longest, cpuMs() - last); last = cpuMs(); }, 1).unref();
    process.on("SIGUSR2", () => { console.log(Math.round(longest)); longest = 0; });
  }`;

const filled = (piece: string): string => piece.repeat(BODY_BYTES / piece.length);
const primesFrom = (first: bigint): bigint[] => [...primesBetween(first, first + 2_400_000n)].slice(0, 50_000);
const assignmentsFrom = (first: bigint): string =>
  JSON.stringify({
    kind: "factor",
    assignments: primesFrom(first).map((p) => ({ exponent: `${p}`, bits: { from: 90, to: 91 }, id: "A".repeat(32) })),
  });

const REQUESTS: Record<string, [path: string, body: () => string]> = {
  "8 MB of false factors": ["imports?layout=p,q", () => filled("11,5\n")],
  "8 MB of wide false factors": ["imports?layout=p,k", () => filled(`100000007,${2n ** 90n}\n`)],
  "JSON nested 4 million deep": ["searches", () => "[".repeat(BODY_BYTES / 2) + "]".repeat(BODY_BYTES / 2)],
  "JSON of 190,000 objects": ["searches", () => `{"kind":[[${'{"a":1},'.repeat(190_000)}1]]}`],
  "An 8 MB name": ["searches", () => JSON.stringify({ kind: "factor", name: filled("a") })],
  "50,000 wrong numbers": ["isprime", () => JSON.stringify({ numbers: Array(50_000).fill("x") })],
  "1,000 numbers of 8,000 digits": ["isprime", () => JSON.stringify({ numbers: Array(1000).fill("9".repeat(8000)) })],
  "A work file of 50,000 lines": [
    "worktodo",
    () =>
      primesFrom(10n ** 8n)
        .map((p) => `Factor=${p},90,91\n`)
        .join(""),
  ],
  "50,000 assignments as JSON": ["searches", () => assignmentsFrom(2n * 10n ** 8n)],
  "The same, of 64-bit exponents": ["estimates", () => assignmentsFrom(2n ** 63n)],
};

const rows = [];
for (const [request, [path, body]] of Object.entries(REQUESTS)) {
  const data = mkdtempSync(join(tmpdir(), "mfleet-bench-"));
  const serve = ["serve", "--port", "0", "--data", data, "--device", "cpu", "--threads", "1"];
  const server = spawn(process.execPath, [
    "--import",
    WATCHER,
    join(import.meta.dirname, "../../dist/mfleet.js"),
    ...serve,
  ]);
  const stalls = createInterface(server.stdout);
  const longestStallMs = async (): Promise<number> => {
    server.kill("SIGUSR2");
    return Number((await once(stalls, "line"))[0]);
  };
  let url: string | undefined;
  for await (const line of createInterface(server.stderr)) {
    url = /Listening on (http[^"]+)/.exec(line)?.[1];
    if (url) break;
  }
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: body() };
  await sleep(100);
  await longestStallMs();
  const startMs = performance.now();
  const response = await fetch(`${url}/api/v1/${path}`, init);
  const answerKB = Math.ceil((await response.text()).length / 1000);
  const seconds = Number(((performance.now() - startMs) / 1000).toFixed(1));
  await sleep(300);
  const peakMB = Math.round(
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1]) / 1024,
  );
  rows.push({ request, status: response.status, seconds, longestStallMs: await longestStallMs(), peakMB, answerKB });
  server.kill("SIGKILL");
  await once(server, "exit");
  rmSync(data, { recursive: true });
}
console.table(rows);
