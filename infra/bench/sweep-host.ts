/**
 * `npm run bench:sweep-host`: the host's time for each exponent of a sweep on a card, from listing the primes to the
 * result's text. The card is a stand-in that computes nothing, but copies what it is sent as a runtime does.
 */
import { EXPONENT, RUN } from "@mfleet/kernels";
import { type Sweep, sweepSlicesOf } from "@mfleet/math";
import type { GpuDevice, Submission } from "@mfleet/runtime";
import { openCpuBackend } from "../../packages/engine/src/cpu/cpu-backend.ts";
import { sweepOn } from "../../packages/engine/src/factor/sweeps.ts";
import { backendOn } from "../../packages/engine/src/gpu/gpu-backend.ts";
import { defaultSettings } from "../../packages/engine/src/gpu/settings.ts";
import { LARGE_CARD, outputOf } from "../../packages/engine/src/gpu/testing/idle-card.ts";

const RUNS = 21;
const TARGET = { witnessBits: 20, salt: 1 };
/** Some 65,000 exponents, as in the largest unit. */
const EXPONENTS = { from: 1e8, to: 1.012e8 };

type KsOf = ReadonlyMap<number, readonly number[]>;

/** The strip and offset of each of these hits that the submission covers. Its numbers must fit their first digits. */
function hitsIn({ buffers }: Submission, ksOf: KsOf): number[] {
  const [exponents, runs] = [buffers.exponents as Uint32Array, buffers.runs as Uint32Array];
  const [place, first, length] = [
    EXPONENT.fields.indexOf("run"),
    RUN.fields.indexOf("firstK0"),
    RUN.fields.indexOf("length"),
  ];
  const hits: number[] = [];
  for (let strip = 0; ksOf.size > 0 && strip < exponents.length / EXPONENT.words; strip++) {
    const run = RUN.words * Number(exponents[EXPONENT.words * strip + place]);
    for (const k of ksOf.get(Number(exponents[EXPONENT.words * strip])) ?? []) {
      const offset = k - Number(runs[run + first]);
      if (offset >= 0 && offset < Number(runs[run + length])) hits.push(strip, offset);
    }
  }
  return hits;
}

async function microsecondsOf(sweep: Sweep, ksOf: KsOf): Promise<string> {
  const staging = new Uint32Array(2 ** 22);
  const sent = new WeakSet<Uint32Array>();
  let cardMs = 0;
  const card: GpuDevice = {
    abilities: LARGE_CARD,
    async submit(submission, read) {
      for (const words of Object.values(submission.buffers)) {
        if (typeof words === "number" || sent.has(words)) continue;
        staging.set(words);
        sent.add(words);
      }
      await undefined;
      const startMs = performance.now();
      const output = outputOf(submission, hitsIn(submission, ksOf));
      cardMs += performance.now() - startMs;
      read(output, { elapsedMs: 0, passMs: [] });
    },
    close: async () => {},
  };
  const backend = backendOn(card, defaultSettings(LARGE_CARD));
  const count = sweepSlicesOf(sweep).p.length;
  const times: number[] = [];
  while (times.length < RUNS) {
    const startMs = performance.now() - cardMs;
    await sweepOn(backend, { sweep, ...TARGET }, () => {});
    times.push((1000 * (performance.now() - cardMs - startMs)) / count);
  }
  return Number(times.sort((a, b) => a - b)[RUNS >> 1]).toFixed(3);
}

const cpu = await openCpuBackend();
console.log(`Microseconds for each exponent from ${EXPONENTS.from}, as the median of ${RUNS} units`);
for (const depth of [
  { unit: "k", from: 1, to: 10_000 },
  { unit: "bits", from: 1, to: 41 },
  { unit: "bits", from: 44, to: 45 },
] as const) {
  const sweep: Sweep = { ...EXPONENTS, depth, stops: [], stopAfter: "never" };
  const ksOf = new Map<number, number[]>();
  const hits = (await sweepOn(cpu, { sweep, ...TARGET }, () => {})).split(" ").slice(0, -1);
  for (const [p = 0, k = 0] of hits.map((hit) => hit.split(",").map(Number))) ksOf.set(p, [...(ksOf.get(p) ?? []), k]);
  const [bare, whole] = [await microsecondsOf(sweep, new Map()), await microsecondsOf(sweep, ksOf)];
  console.log(
    `${depth.unit} ${depth.from}..${depth.to}: ${bare} with no hits, ${whole} with its ${hits.length} true ones`,
  );
}
await cpu.close();
