/**
 * Runs the same searches on a calm cluster and on one under a seeded series of faults, and compares all that they
 * report. The seed fixes the faults, their order, their victims and the coordinator's draws; the instant at which each lands is the machine's.
 */
import { createHash } from "node:crypto";
import { hasEnded } from "@mfleet/protocol";
import { expect, onTestFailed } from "vitest";
import { until } from "../../testing/until.ts";
import { AILMENTS, ailAndGetCaught } from "./ailing-worker.ts";
import { Cluster, type Delivery } from "./cluster.ts";
import { atFixedTime, resultLinesOf } from "./result-lines.ts";

const FAULTS_A_REPORT = 50;
const LINES_OF_LOG = 40;

const range = (from, to) => ({ from: `${from}`, to: `${to}` });

/** Batches of shallow exponents, slices of deep ones, early stops, kinds with no witnesses, and PRP tests of one step and of many. */
const SEARCHES = [
  { kind: "factor", exponents: range(138000000, 138020000), bits: { from: 1, to: 46 } },
  { kind: "factor", exponents: range(7027303, 7027303), k: range(2100000000, 2300000000) },
  { kind: "factor", exponents: range(100000, 100060), bits: { from: 1, to: 43 } },
  { kind: "factor", exponents: range(200000, 200200), bits: { from: 1, to: 42 }, stopAfter: "level" },
  { kind: "divisors", divisors: range(3, 2000000) },
  { kind: "cycles", divisors: range(1000000000, 1000020000) },
  { kind: "prp", exponents: range(2200, 2250) },
  { kind: "prp", exponents: range(19937, 19949) },
];

async function outcomeOf({ server }: Cluster, id: string) {
  const { state, error, spec, progress } = await server.ended(id);
  const outcome = { state, error, rows: await server.results(id) };
  // The work of a test depends on how it was cut into steps.
  if (spec.kind === "prp") return outcome;
  if (spec.kind !== "factor") return { ...outcome, work: progress.work };

  const survivors = await (await server.api(`/searches/${id}/survivors?format=csv`)).text();
  const lines = spec.bits && (await resultLinesOf(server, id)).map(atFixedTime);
  // How far a unit had run past a stop is a matter of timing.
  if (spec.stopAfter !== "never") return { ...outcome, survivors, lines };
  return { ...outcome, survivors, lines, work: progress.work, ghzDays: progress.ghzDays };
}

async function submitAll({ server }: Cluster): Promise<string[]> {
  const ids = [];
  for (const search of SEARCHES) ids.push((await server.json("/searches", search)).id);
  return ids;
}

const outcomesOf = (cluster, ids) => Promise.all(ids.map((id) => outcomeOf(cluster, id)));

async function calmOutcomes(seed) {
  const cluster = await Cluster.start(seed);
  const outcomes = await outcomesOf(cluster, await submitAll(cluster));
  await cluster.stop();
  for (const { state, rows } of outcomes) expect([state, rows.length > 1]).toEqual(["done", true]);
  expect(outcomes.filter(({ lines }) => lines?.length > 1)).toHaveLength(SEARCHES.filter(({ bits }) => bits).length);
  return outcomes;
}

function seededPicker(seed: string): (bound: number) => number {
  let draws = 0;
  return (bound) => createHash("sha256").update(`${seed}/${draws++}`).digest().readUInt32LE() % bound;
}

function faultsOf(
  cluster: Cluster,
  pick: (bound: number) => number,
  past: readonly Delivery[],
  watch: () => Promise<unknown>,
) {
  const anyWorker = () => pick(cluster.members.length);
  return {
    "kill a worker": () => cluster.killWorker(anyWorker()),
    "kill the worker that has a key": () => cluster.killKeyedWorker(),
    "freeze a worker": () => cluster.freezeWorker(anyWorker()),
    "restart a worker quickly": () => cluster.restartWorkerQuickly(anyWorker()),
    "let a worker go bad part-way": () => ailAndGetCaught(cluster, AILMENTS[pick(AILMENTS.length)], watch),
    "kill the coordinator": () => cluster.restartCoordinator("SIGKILL"),
    "restart the coordinator quickly": () => cluster.restartCoordinator("SIGTERM"),
    "cut the network silently": () => cluster.cutNetwork(),
    "fail over to a replica": () => cluster.endpoint.failOver(),
    "wipe Redis": () => cluster.redis.wipe(),
    "restart Redis": () => cluster.redis.restart(),
    "damage residues": () => cluster.damageResidues(),
    "deliver twice": () => cluster.redeliver(past.at(-1)),
    "deliver late": () => cluster.redeliver(past[pick(past.length)]),
  };
}

/** Faults come while searches are running, and no kind comes again until all have. By default each comes once. */
export async function expectCalmResultsThroughFaults(
  seed: string,
  faultCount?: number,
  endsAt = Number.POSITIVE_INFINITY,
): Promise<string> {
  const calm = await calmOutcomes(seed);
  const cluster = await Cluster.start(seed);
  const pick = seededPicker(seed);
  const past: Delivery[] = [];
  const suffered: string[] = [];
  onTestFailed(() => {
    const { process, stderr } = cluster.server.child;
    const state = process.exitCode ?? process.signalCode ?? "running";
    console.log(`seed ${seed}: ${suffered.length} faults, the last of them: ${suffered.slice(-5).join(", ")}`);
    console.log(`The coordinator (${state}) last said:\n${stderr.split("\n").slice(-LINES_OF_LOG).join("\n")}`);
  });
  const rounds = [await submitAll(cluster)];

  const searchesOf = (ids) => Promise.all(ids.map((id) => cluster.server.json(`/searches/${id}`)));
  const unitsDone = (searches) => searches.reduce((sum, { progress }) => sum + progress.unitsDone, 0);
  /** Each result line that a search has given so far. To GIMPS, one that changed later would be a second result. */
  const given = new Map<string, Set<string>>();
  const noteLines = async (ids, isWanted = (_line) => true) => {
    for (const id of ids.filter((_id, place) => SEARCHES[place].bits)) {
      const lines = (await resultLinesOf(cluster.server, id)).filter(isWanted);
      given.set(id, new Set([...(given.get(id) ?? []), ...lines]));
    }
  };
  const expectCalm = async (ids) =>
    expect(await outcomesOf(cluster, ids), `seed ${seed}, searches ${ids}, after ${suffered.slice(-5)}`).toEqual(calm);
  /** Gives the searches of the last round, or nothing if they have ended and another has begun. */
  const keepBusy = async () => {
    const searches = await searchesOf(rounds.at(-1));
    if (!searches.every(({ state }) => hasEnded(state))) return searches;
    await noteLines(rounds.at(-1));
    await expectCalm(rounds.at(-1));
    rounds.push(await submitAll(cluster));
  };
  // A bad worker's factors go out at once, and may be joined by one that it missed. Its "no factor" must not go out.
  const watch = () => keepBusy().then(() => noteLines(rounds.at(-1), (line) => !line.includes('"factors"')));
  const faults = faultsOf(cluster, pick, past, watch);
  // A unit must be recorded anew, so that a fault never lands on a cluster that is still stalled by the last.
  const workGoesOn = async () => {
    let before = Number.POSITIVE_INFINITY;
    await until(`work to go on after: ${suffered.slice(-5).join(", ")}`, async () => {
      const searches = await keepBusy();
      if (!searches) {
        before = 0;
        return false;
      }
      before = Math.min(before, unitsDone(searches));
      if (unitsDone(searches) === before) return false;
      past.push(...(await cluster.latestDeliveries()));
      return past.length > 0;
    });
  };

  for (let deck = []; suffered.length < (faultCount ?? Object.keys(faults).length) && Date.now() < endsAt; ) {
    if (deck.length === 0) deck = Object.keys(faults);
    const [fault] = deck.splice(pick(deck.length), 1);
    await noteLines(rounds.at(-1));
    await workGoesOn();
    suffered.push(fault);
    await faults[fault]();
    if (suffered.length % FAULTS_A_REPORT === 0) console.log(`seed ${seed}: ${suffered.length} faults so far`);
  }

  for (const ids of rounds) await expectCalm(ids);
  for (const [id, lines] of given) {
    const final = new Set(await resultLinesOf(cluster.server, id));
    expect(
      [...lines].filter((line) => !final.has(line)),
      `seed ${seed}, lines of search ${id} that changed`,
    ).toEqual([]);
  }
  const { workers } = await cluster.server.json("/overview");
  expect(workers.filter(({ state }) => state === "quarantined")).toEqual([]);
  expect(
    [cluster.keyed, ...cluster.members.map(({ child }) => child)]
      .filter(({ running }) => !running)
      .map(({ stderr }) => stderr),
  ).toEqual([]);
  const searches = await searchesOf(rounds.flat());
  await cluster.stop();
  return `seed ${seed}: ${suffered.length} faults, ${searches.length} searches, ${unitsDone(searches)} units`;
}
