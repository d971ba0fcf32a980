/**
 * The ledger at size: bytes for each factor, the time of its answers, and the longest that a request holds the event
 * loop. `npm run bench:ledger -- [real] [stored] [import] [feed]` runs those parts, and by default all.
 */
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openCoordinator } from "@mfleet/coordinator";
import { startServer } from "@mfleet/coordinator/http";
import { openEngine } from "@mfleet/engine";
import { divisorOf, lastKBelow, primeOffsets, primesBetween } from "@mfleet/math";
import { type FeedAnswer, MAX_FEED_BATCH, SearchSpec } from "@mfleet/protocol";
import type { Row } from "@mfleet/searches";
import pino from "pino";
import { Ledger } from "../../apps/coordinator/src/ledger/ledger.ts";

const MFLEET = join(import.meta.dirname, "../../dist/mfleet.js");
const FIRST = 100_000_000n;
/** There are just over 10^7 primes from `FIRST` to here. */
const LAST = 290_500_000n;
const STORED_FACTORS = 10_000_000;
const BITS = 55;
/** About the width of one unit of a sweep. */
const BATCH_WIDTH = 160_000n;

const folder = mkdtempSync(join(tmpdir(), "mfleet-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
const bytesOf = (data: string): number => statSync(join(folder, data, "ledger.db")).size;

function mfleet(command: string): { stdout: string; cpuSeconds: number; peakMB: number } {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
  const args = ["--import", report, MFLEET, ...command.split(" ")];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(stderr);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.trimEnd().split("\n").at(-1) ?? "");
  return { stdout, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, peakMB: usage.maxRSS / 1024 };
}

/** True factors, found and imported by the command. The empty ledger's own pages are counted too. */
function real(): void {
  const options = "--format csv --device cpu --threads 1";
  const sweep = mfleet(`factor 4e9..4.01e9 --bits 1..48 --data sweep ${options}`).stdout;
  const deepened = mfleet(`deepen 4e9..4.004e9 --to-bits 51 --data deepen ${options}`).stdout;
  writeFileSync(join(folder, "factors.csv"), sweep);
  mfleet("import factors.csv --data import");
  for (const [data, rows] of Object.entries({ sweep, deepen: deepened, import: sweep })) {
    const count = rows.split("\n").length - 2;
    console.log(`${data}: ${count} factors, ${(bytesOf(data) / count).toFixed(1)} bytes each`);
  }
}

/** Finding 10^7 factors takes hours, so these are drawn from Wagstaff's distribution, and recorded as a sweep's are. */
function fill(): void {
  let seed = 1;
  const random = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const ledger = new Ledger(join(folder, "stored"));
  const spec = SearchSpec.parse({
    kind: "factor",
    exponents: { from: `${FIRST}`, to: "5e8" },
    bits: { from: 1, to: BITS },
  });
  const id = ledger.createSearch(spec);
  for (let from = FIRST; ledger.arrivals.last().total < STORED_FACTORS; from += BATCH_WIDTH) {
    const region = { from, to: from + BATCH_WIDTH - 1n, depth: { unit: "bits", from: 1n, to: BigInt(BITS) } } as const;
    const rows: Row[] = [];
    for (const p of primesBetween(region.from, region.to)) {
      // ln ln q grows by an exponential step from one factor to the next.
      for (let logQ = Math.log(2 * Number(p)) / random(); logQ < BITS * Math.LN2; logQ /= random()) {
        const k = BigInt(Math.ceil(Math.exp(logQ) / (2 * Number(p))));
        if (k <= lastKBelow(p, BITS)) rows.push([p, divisorOf({ p, k })]);
      }
    }
    ledger.transaction(() => {
      ledger.addFindings(id, { rows, factors: rows });
      ledger.mersenne.coverage.add(id, region);
    });
  }
  const { total } = ledger.arrivals.last();
  ledger.work.removeAllOf(id);
  ledger.searches.setState(id, "done");
  ledger.close();
  console.log(`stored: ${total} factors, ${(bytesOf("stored") / total).toFixed(1)} bytes each`);
}

const cpuMs = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

/** CPU time is the whole process's, client and garbage collector included. A turn is the lesser of that and the clock. */
async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
  const [startedAt, startCpuMs] = [performance.now(), cpuMs()];
  let [turnAt, turnCpuMs, longestMs] = [startedAt, startCpuMs, 0];
  function endTurn(): void {
    longestMs = Math.max(longestMs, Math.min(performance.now() - turnAt, cpuMs() - turnCpuMs));
    [turnAt, turnCpuMs] = [performance.now(), cpuMs()];
  }
  const timer = setInterval(endTurn, 1);
  await work();
  clearInterval(timer);
  endTurn();
  const [wall, cpu] = [performance.now() - startedAt, cpuMs() - startCpuMs];
  console.log(`${name}: ${wall.toFixed(0)} ms, ${cpu.toFixed(0)} ms of CPU, longest turn ${longestMs.toFixed(0)} ms`);
}

async function stored(): Promise<void> {
  fill();
  const dataDir = join(folder, "stored");
  const coordinator = await openCoordinator({ dataDir });
  const engine = (): Promise<never> => Promise.reject(new Error("the benchmark computes nothing"));
  const log = pino({ level: "silent" });
  const server = await startServer({ coordinator, engine, dataDir, log, host: "127.0.0.1", port: 0 });
  async function ask(path: string, body?: string | object, method = body ? "POST" : "GET"): Promise<void> {
    const isJson = typeof body === "object";
    const headers = { "content-type": isJson ? "application/json" : "text/plain" };
    const request = body ? { headers, body: isJson ? JSON.stringify(body) : body } : {};
    const response = await fetch(`${server.url}/api/v1${path}`, { method, ...request });
    if (!response.ok) throw new Error(await response.text());
    await response.body?.pipeTo(new WritableStream());
  }
  const range = `/ranges/${FIRST}..${LAST}`;
  const primes = [...primesBetween(FIRST, FIRST + 6_500_000n)];
  const scattered = Array.from({ length: 100_000 }, (_, index) => {
    const from = FIRST + ((BigInt(index) * 1_000_003n) % (LAST - FIRST));
    return `${from + BigInt(primeOffsets(from, from + 400n)[0] ?? 0)},70\n`;
  });
  const deepen = { kind: "deepen", exponents: { from: `${FIRST}`, to: `${LAST}` } };
  const workFile = primes.map((p) => `Factor=N/A,${p},55,56\n`);

  await ask("/overview");
  console.log(
    `exponents in the range: ${Object.values((await coordinator.exponents.range({ from: FIRST, to: LAST })).counts).reduce((a, b) => a + b)}`,
  );
  for (let round = 0; round < 3; round++) await measure("range", () => ask(range));
  await measure("1,000 exponents, one at a time", async () => {
    for (let index = 0; index < 1000; index++) await ask(`/exponents/${primes[index * 331]}`);
  });
  await measure("open exponents as CSV", () => ask(`${range}/open?format=csv`));
  await measure("PRP lines of the range", () => ask(`${range}/worktodo.txt?type=prp`));
  await measure("a page of 10,000 survivors", () => ask("/searches/1/survivors?limit=10000"));
  await measure("a page of 10,000 results", () => ask("/searches/1/results?limit=10000"));
  await measure("the map", () => ask("/searches/1/map"));
  await measure("an estimate of deepening", () => ask("/estimates", deepen));
  await measure("deepening every exponent below 2^64", () =>
    ask("/searches", { ...deepen, exponents: { from: "2", to: "2^64-1" } }),
  );
  for (const lines of [workFile.length, 50_000, 500]) {
    const file = workFile.slice(0, lines).join("");
    await measure(`a work file of ${lines} lines`, () => ask("/worktodo", file));
  }
  const depths = `exponent,bits\n${scattered.join("")}`;
  await measure("an import of 100,000 scattered depths", () => ask("/imports", depths));
  await measure("deleting the sweep", () => ask("/searches/1", undefined, "DELETE"));
  await server.close();
  await coordinator.close();
}

/** Memory is flat if the peak is the same for 10^6 lines and for 10^7. */
async function imports(): Promise<void> {
  for (const [data, last] of [
    ["million", FIRST + 18_510_000n],
    ["tenMillion", LAST],
  ] as const) {
    const file = join(folder, `${data}.csv`);
    let lines = 0;
    writeFileSync(file, "exponent,bits\n");
    for (let from = FIRST; from <= last; from += 10_000n) {
      const primes = [...primesBetween(from, from + 9999n)];
      appendFileSync(file, primes.map((p) => `${p},${70n + (p % 7n)}\n`).join(""));
      lines += primes.length;
    }
    const { cpuSeconds, peakMB } = mfleet(`import ${data}.csv --data ${data}`);
    const size = `${(bytesOf(data) / lines).toFixed(1)} bytes each`;
    console.log(`import of ${lines} depths: ${cpuSeconds.toFixed(0)} s of CPU, peak ${peakMB.toFixed(0)} MB, ${size}`);
  }
  const coordinator = await openCoordinator({ dataDir: join(folder, "tenMillion") });
  for (let round = 0; round < 3; round++) {
    await measure("range, with a reported depth for each exponent", () =>
      coordinator.exponents.range({ from: FIRST, to: LAST }),
    );
  }
  await coordinator.close();
}

/** Opening a ledger, as a feed hands in ever more assignments. They are real, and shallow. */
async function feed(): Promise<void> {
  const dataDir = join(folder, "feed");
  const engine = await openEngine({ device: "cpu", threads: 1 });
  const primes = primesBetween(FIRST, LAST)[Symbol.iterator]();
  let offered = 0;
  for (const total of [0, 15_000, 150_000]) {
    const coordinator = await openCoordinator({ dataDir, engine });
    let view = coordinator.feeds.open({ name: "bench", source: "primenet", holder: "bench" }).feed;
    for (let answers: FeedAnswer[] = []; view.results.acknowledged < total; await sleep(1)) {
      const length = Math.min(total - offered, view.inHand < MAX_FEED_BATCH ? MAX_FEED_BATCH : 0);
      const assignments = Array.from({ length }, () => ({
        exponent: primes.next().value as bigint,
        bits: { from: 33, to: 34 },
        id: randomBytes(16).toString("hex").toUpperCase(),
      }));
      offered += length;
      const reply = coordinator.feeds.exchange(1, { holder: "bench", answers, assignments, take: MAX_FEED_BATCH });
      [view, answers] = [reply.feed, reply.results.map(({ id }) => ({ id, outcome: "accepted" }))];
    }
    await coordinator.close();
    console.log(`${total} finished assignments: ${bytesOf("feed")} bytes`);
    for (let round = 0; round < 3; round++) await measure("opening", async () => new Ledger(dataDir).close());
  }
  await engine.close();
}

const asked = process.argv.slice(2);
for (const [name, part] of Object.entries({ real, stored, import: imports, feed })) {
  if (asked.length === 0 || asked.includes(name)) await part();
}
