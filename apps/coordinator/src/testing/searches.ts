import { Readable } from "node:stream";
import { sweepOn } from "@mfleet/engine";
import { ImportReader } from "@mfleet/gimps";
import {
  divisorOf,
  formOf,
  isFactor,
  isMersenneFactor,
  knownFactorsOf,
  lastPossibleK,
  MERSENNE,
  primesBetween,
} from "@mfleet/math";
import { parseInput, SearchSpec } from "@mfleet/protocol";
import { openCoordinator } from "../coordinator.ts";

const opened = [];

/** A coordinator that `closeCoordinators` closes. */
export async function open(options) {
  const coordinator = await openCoordinator(options);
  opened.push(coordinator);
  return coordinator;
}

export const closeCoordinators = () => Promise.all(opened.splice(0).map((coordinator) => coordinator.close()));

export const range = (from, to = from) => ({ from: `${from}`, to: `${to}` });
export const bits = (from, to) => ({ from, to });
export const specOf = (fields) => parseInput(SearchSpec, { kind: "factor", ...fields });

export const submit = (coordinator, fields, options) => coordinator.searches.submit(specOf(fields), options).search.id;
export const run = (coordinator, fields) => coordinator.searches.wait(submit(coordinator, fields));

export async function collect(lists) {
  const all = [];
  for await (const list of lists) all.push(...(list.rows ?? list));
  return all;
}

export const linesOf = async (coordinator, id, table = "rows") =>
  (await collect(coordinator.searches.pages(id, table))).map(String);

/** What the ledger says of a range. The funnel's forecasts are left out, as they follow the workers' measured rates. */
export async function rangeOnRecord(coordinator, exponents, form) {
  const { funnel, ...view } = await coordinator.exponents.range(exponents, undefined, form);
  return { ...view, removed: funnel?.stages.map(({ removed }) => removed) };
}

export const streamOf = (text) => Readable.from([Buffer.from(text)]);

/** Gives the number of new factors, and fails on any line that is rejected. */
export async function importText(coordinator, text, { name = "test", ...options } = {}) {
  const onRejected = ({ line, reason }) => {
    throw new Error(`line ${line}: ${reason}`);
  };
  const reader = new ImportReader({ format: "p,q", formatOption: "", onRejected, ...options });
  return (await coordinator.sources.import(reader.readAll(streamOf(text)), { form: MERSENNE, name })).added;
}

/** A hand-off's lines, with what it says of them. */
export async function handedOff(coordinator, source, wanted) {
  const file = coordinator.exponents.handOff(source, wanted);
  for (let text = ""; ; ) {
    const { done, value } = await file.next();
    if (done) return { ...value, count: value.lines, lines: text.split("\n").slice(0, -1) };
    text += value;
  }
}

/** By testing every k. */
export function referenceFactors(from, to, lastK) {
  const factors = [];
  for (const p of primesBetween(BigInt(from), BigInt(to))) {
    for (let k = 1n; k <= lastK && k <= lastPossibleK(p); k++) {
      const q = divisorOf({ p, k });
      if ((q % 8n === 1n || q % 8n === 7n) && isMersenneFactor(p, q)) factors.push({ p, k, q });
    }
  }
  return factors;
}

/** The engine, with `tamper(task, honest)` in charge of each search for witnesses. */
export const tampered = (engine, tamper) => ({
  ...engine,
  run(operation, input, signal) {
    const ask = (name, given) => tamper(given, (task = given) => engine.run(name, task, signal), signal);
    if (operation !== "sweep") return ask(operation, input);
    return sweepOn({ findHits: (task) => ask("findWitnesses", task) }, input, () => {});
  },
});

export const FAULTS = {
  "all hits": async () => [],
  "every factor": async (_task, honest) => (await honest()).filter((hit) => !isMersenneFactor(hit.p, divisorOf(hit))),
  "half of its hits": async (_task, honest) => (await honest()).filter(({ k }) => (k / 4n) % 2n === 1n),
  "a tenth of its k": (task, honest) => {
    const slices = task.slices.map((slice) => ({
      ...slice,
      firstK: slice.firstK + (slice.lastK - slice.firstK) / 10n,
    }));
    return honest({ ...task, slices });
  },
};

/** It keeps back each factor that `isWithheld(q, p)`, and is too clever to keep back one that mfleet lists. */
export const withholding = (engine, isWithheld = () => true, isSpared = () => false) =>
  tampered(engine, async (task, honest) => {
    const form = formOf(task);
    const isLost = (p, q) =>
      isFactor(form, p, q) && isWithheld(q, p) && !knownFactorsOf(form).some(([, one]) => one === q);
    return (await honest()).filter((hit) => isSpared(task) || !isLost(hit.p, divisorOf(hit)));
  });

/** The same, and it answers truly whatever the coordinator would compute again, so that no check can catch it. */
export const passingChecks = (engine, isWithheld) =>
  withholding(
    engine,
    isWithheld,
    ({ slices }) => slices.reduce((sum, { firstK, lastK }) => sum + lastK - firstK + 1n, 0n) <= 16_384n,
  );

export const untilAborted = (signal) =>
  new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** Whether a task is a short check, which alone has slices of this length beside others. */
export const isCheck = ({ slices }) =>
  slices.length > 1 && slices.some(({ firstK, lastK }) => lastK - firstK === 4095n);
