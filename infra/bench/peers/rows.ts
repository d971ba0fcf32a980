/** What mfleet and its peers are timed on. The work is fixed, so that start-up is the same share of it in every run. */
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { lastKBelow, primeOffsets } from "@mfleet/math";

export interface Row {
  readonly name: string;
  readonly peerName: string;
  /** Each gives work a second. `share` is the part of the work to do. */
  ours(share: number): number;
  peer(): number;
}

type Environment = Record<string, string>;

const pathTo = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const EXPONENT = 66_362_159n;
const TICKS_A_SECOND = 100;

/** With no certificates, which Node would read at each start. */
function run(program: string, args: readonly string[], env: Environment = {}, keepsOutput = true): string {
  return execFileSync(program, args, {
    encoding: "utf8",
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, MFLEET_SERVER: undefined, MFLEET_CC: undefined, ...env },
    stdio: ["ignore", keepsOutput ? "pipe" : "ignore", "pipe"],
  });
}

/** Of all the children that have ended, and of theirs: fields 16 and 17 of proc_pid_stat(5). */
function childCpuSeconds(): number {
  const fromThird = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)?.split(" ") ?? [];
  return (Number(fromThird[13]) + Number(fromThird[14])) / TICKS_A_SECOND;
}

const wallSeconds = (): number => performance.now() / 1000;
const MFLEET = pathTo("../../../apps/cli/bin/mfleet.js");

/** The whole process, from its start to its end. */
function secondsOf(command: string, env: Environment, clock = childCpuSeconds): number {
  const start = clock();
  run(process.execPath, [MFLEET, ...command.split(" "), "--format", "csv"], env, false);
  return clock() - start;
}

function builtOnGmp(name: string): string {
  const binary = pathTo(`../../../.cache/${name}`);
  mkdirSync(pathTo("../../../.cache"), { recursive: true });
  run("cc", ["-O2", "-o", binary, pathTo(`${name}.c`), "-lgmp"]);
  return binary;
}

function baselineRate(bits: number): number {
  // Eight whole segments for each of its classes, so that none is sieved in vain.
  const count = 60n * 8n * 2n ** 18n;
  const output = run(builtOnGmp("gmp-tf"), [`${EXPONENT}`, `${lastKBelow(EXPONENT, bits) - count}`, `${count}`]);
  return Number(output.match(/k_per_cpu_second (\S+)/)?.[1]);
}

function pariRate(call: string): number {
  const input = `${readFileSync(pathTo("pari.gp"), "utf8")}\n${call};`;
  return Number(execFileSync("gp", ["-q", "-f", "-s", "1G"], { input, encoding: "utf8" }));
}

const ONE_THREAD = "--device cpu --threads 1";
const AVX2: Environment = { MFLEET_CC: "cc -march=native -mno-avx512f" };

/** In k a second, for the last `count` k below 2^bits. */
function deepRate(bits: number, count: number, device: string, env: Environment, clock?: () => number): number {
  const lastK = lastKBelow(EXPONENT, bits);
  return count / secondsOf(`factor ${EXPONENT} --k ${lastK - BigInt(count - 1)}..${lastK} ${device}`, env, clock);
}

const deep = (bits: number, engine: string, count: number, env: Environment, device = ONE_THREAD): Row => ({
  name: `${bits} bits, ${engine}`,
  peerName: "GMP baseline",
  ours: (share) => deepRate(bits, count * share, device, env),
  peer: () => baselineRate(bits),
});

const sweep: Row = {
  name: "Sweep from 10^8, AVX2",
  peerName: "PARI, stepping k mod 4",
  ours(share) {
    const [first, last] = [10n ** 8n, 10n ** 8n + BigInt(1e7 * share)];
    const k = 1e4 * primeOffsets(first, last).length;
    return k / secondsOf(`factor ${first}..${last} --k 1..10000 ${ONE_THREAD}`, AVX2);
  },
  peer: () => pariRate("shallow(10^8, 10^8 + 20000)"),
};

function ranged(command: "cycles" | "divisors", zeros: number, count: number, peerCount: number): Row {
  const first = 10n ** BigInt(zeros);
  return {
    name: `\`${command}\` from 10^${zeros}, AVX2`,
    peerName: "PARI `znorder`",
    ours: (share) =>
      (count * share) / secondsOf(`${command} ${first}..${first + BigInt(count * share)} ${ONE_THREAD}`, AVX2),
    peer: () => pariRate(`${command === "cycles" ? "cycles" : "bydivisor"}(${first}, ${peerCount})`),
  };
}

/** By `mfleet bench`, since a command would spend its time reading the numbers, which the peer does not. */
const batch = (work: string, peerName: string): Row => ({
  name: `\`${work}\`, in memory`,
  peerName,
  ours(share) {
    const command = `bench --only ${work} --seconds ${Math.ceil(3 * share)} --format json ${ONE_THREAD}`;
    return JSON.parse(run(process.execPath, [MFLEET, ...command.split(" ")]))[0].per_cpu_second;
  },
  peer: () => pariRate(`${work}()`),
});

/** In bits of stage 1's exponent a second. Both times hold the start and the gcd. */
function stage1(p: number, b1: number): Row {
  const bits = Math.LOG2E * b1;
  return {
    name: `P-1 stage 1 of M${p} to ${b1}, AVX2`,
    peerName: "GMP-ECM `-pm1`",
    ours(share) {
      const bound = Math.ceil(b1 * share);
      return (bits * share) / secondsOf(`pminus1 ${p} --b1 ${bound} --b2 ${bound} ${ONE_THREAD}`, AVX2);
    },
    peer() {
      const start = childCpuSeconds();
      execFileSync("ecm", ["-q", "-pm1", "-x0", "3", "-go", `${2 * p}`, `${b1}`, "1"], {
        input: `2^${p}-1`,
        stdio: "pipe",
      });
      return bits / (childCpuSeconds() - start);
    },
  };
}

/** In bits squared a second. */
const squaringRate = (p: number, count: number, device: string, env: Environment, clock?: () => number): number =>
  (p * count) / secondsOf(`prp ${p} --squarings ${Math.ceil(count)} ${device}`, env, clock);

/** mfleet is charged its start, its conversions and its checks. GMP is charged only its full-size squarings. */
const squaring = (p: number, engine: string, count: number, env: Environment): Row => ({
  name: `Squaring M${p}, ${engine}`,
  peerName: "GMP",
  ours: (share) => squaringRate(p, count * share, ONE_THREAD, env),
  peer() {
    const peerCount = Math.ceil(Math.log2(p) + 4 + 5e8 / p);
    const [, ms] = run(builtOnGmp("gmp-square"), [`${p}`, `${peerCount}`]).split(" ");
    return (1000 * p) / Number(ms);
  },
});

/** By exponent. Each run takes about ten seconds, or the last forty, since Gerbicz's check adds 2.5 sqrt(N) to N. */
const SQUARINGS = [
  [110_503, 600_000],
  [1_257_787, 60_000],
  [13_466_917, 5000],
  [136_279_841, 1000],
] as const;

const squaringOnTwo: Row = {
  name: "Squaring M136279841, two threads, by the clock",
  peerName: "One thread",
  ours: (share) => squaringRate(136_279_841, 1000 * share, "--device cpu --threads 2", {}, wallSeconds),
  peer: () => squaringRate(136_279_841, 1000, ONE_THREAD, {}, wallSeconds),
};

const twoThreads: Row = {
  name: "74 bits, two threads, by the clock",
  peerName: "One thread",
  ours: (share) => deepRate(74, 1e10 * share, "--device cpu --threads 2", {}, wallSeconds),
  peer: () => deepRate(74, 1e10, ONE_THREAD, {}, wallSeconds),
};

export const ROWS: readonly Row[] = [
  deep(74, "native", 2e10, {}),
  deep(74, "AVX2", 1e10, AVX2),
  deep(77, "AVX2", 1e10, AVX2),
  deep(80, "AVX2", 1e10, AVX2),
  deep(74, "SSE4.2", 3e9, { MFLEET_CC: "cc -march=nehalem" }),
  deep(74, "WASM", 2e9, { MFLEET_CC: "none" }),
  deep(74, "WGSL on lavapipe", 1e9, { LP_NUM_THREADS: "1" }, "--device gpu"),
  deep(74, "OpenCL on PoCL", 1e9, { POCL_MAX_PTHREAD_COUNT: "1" }, "--device opencl"),
  sweep,
  ranged("cycles", 9, 4e7, 6e5),
  ranged("cycles", 15, 3e6, 6e4),
  ranged("divisors", 9, 1e8, 1e7),
  ranged("divisors", 15, 1e8, 3e6),
  batch("orders", "PARI `znorder`"),
  batch("primality", "PARI `isprime`"),
  stage1(1_257_787, 10_000),
  ...SQUARINGS.flatMap(([p, count]) => [squaring(p, "native", count, {}), squaring(p, "AVX2", count, AVX2)]),
  squaring(1_257_787, "WASM", 10_000, { MFLEET_CC: "none" }),
  twoThreads,
  squaringOnTwo,
];
