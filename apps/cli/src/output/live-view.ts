/** What a coordinator is doing now, in a few lines: each device, each feed and open search, and the latest results. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "@mfleet/client";
import { FORMS } from "@mfleet/math";
import type { AssignmentView, FeedView, Overview, SearchView, WorkerView } from "@mfleet/protocol";
import { chainFacts, duration, percent, rate, rounded, timeOfDay } from "./figures.ts";
import { type Cells, tableLines } from "./rows.ts";

const REFRESH_MS = 1000;
const LATEST_SHOWN = 5;
const NOTICES_SHOWN = 3;
/** A feed is worked oldest first, so the devices are on the first few. */
const FRONT_LENGTH = 16;
/** A device that has gone stays in view for this long. */
const OFFLINE_SHOWN_MS = 3_600_000;
const COLUMNS = ["device", "work", "bits", "done", "rate", "left", "adapter"];

export interface Activity {
  readonly overview: Overview;
  /** By the id of their feed. */
  readonly assignments: ReadonlyMap<string, readonly AssignmentView[]>;
}

async function activityOf(service: Service): Promise<Activity> {
  const overview = await service.overview();
  const assignments = new Map<string, AssignmentView[]>();
  for (const { id, inHand } of overview.feeds)
    if (inHand > 0) assignments.set(id, await service.feeds.assignments(Number(id), FRONT_LENGTH));
  return { overview, assignments };
}

/** The share and the time left are those of the assignment, or else of the search, and all its devices work them off. */
function deviceRow(worker: WorkerView, { overview, assignments }: Activity, isOneHost: boolean): Cells {
  const { name, host, state, reason, engine, ghzDaysPerDay, rates, currentUnits } = worker;
  const device = isOneHost && name.startsWith(`${host}/`) ? name.slice(host.length + 1) : name;
  const adapter = reason ?? engine?.name ?? null;
  const [unit] = currentUnits;
  if (!unit) return [device, state, null, null, rate(ghzDaysPerDay, rates), null, adapter];

  const { searchId, summary, exponent, level } = unit;
  const progress = overview.feeds.some(({ id }) => id === searchId)
    ? assignments.get(searchId)?.find((assignment) => assignment.exponent === exponent)
    : overview.searches.find(({ id }) => id === searchId)?.progress;
  return [
    device,
    summary.split(",")[0] ?? null,
    level && `${level - 1}..${level}`,
    progress ? percent(progress.share) : null,
    rate(ghzDaysPerDay, rates),
    progress?.secondsLeft ? duration(progress.secondsLeft) : null,
    adapter,
  ];
}

function feedLines({ name, state, inHand, ghzDaysInHand, secondsLeft, results, ...feed }: FeedView): string[] {
  const waiting = results.held + results.ready + results.sent;
  const facts = [
    state !== "running" && state,
    !feed.hasFeeder && "no command runs it",
    `${inHand} in hand`,
    inHand > 0 && `${rounded(ghzDaysInHand)} GHz-days`,
    inHand > 0 && secondsLeft !== null && `${duration(secondsLeft)} left`,
    `${results.acknowledged} ${feed.source === "folder" ? "written" : "handed in"}`,
    feed.factored > 0 && `${feed.factored} factored`,
    waiting > 0 && `${waiting} waiting`,
    results.refused > 0 && `${results.refused} refused`,
  ];
  const warnings = [feed.problem, ...feed.notices.slice(0, NOTICES_SHOWN)].flatMap((text) => (text ? `! ${text}` : []));
  return [`Feed ${name}: ${facts.filter(Boolean).join(", ")}`, ...warnings];
}

function searchLine(search: SearchView): string {
  const { id, state, summary, rowCount, progress } = search;
  const left = state === "running" && progress.secondsLeft ? `${duration(progress.secondsLeft)} left` : state;
  const facts = [percent(progress.share), left, `${rowCount} found`, ...chainFacts(search)];
  return `Search ${id}: ${facts.join(", ")} (${summary})`;
}

/** A feed's results, and the factors that were found here and are not among those. Newest first. */
function latestLines({ feeds, factors }: Overview): string[] {
  const results = feeds.flatMap(({ latest }) => latest);
  const found = factors.filter(({ searchId, factor }) => searchId && !results.some((r) => r.factors.includes(factor)));
  const events = [
    ...results.map(({ at, exponent, fromBits, toBits, factors }) => {
      const finding = factors.length > 0 ? `the factor ${factors.join(" and ")}` : "no factor";
      return { at, text: `M${exponent} has ${finding} from 2^${fromBits} to 2^${toBits}` };
    }),
    ...found.map(({ foundAt, form, exponent, factor }) => ({
      at: foundAt,
      text: `${FORMS[form].letter}${exponent} has the factor ${factor}`,
    })),
  ];
  const latest = events.sort((a, b) => b.at.localeCompare(a.at)).slice(0, LATEST_SHOWN);
  return latest.map(({ at, text }) => `  ${timeOfDay(new Date(at))}  ${text}`);
}

/** Devices are left out, the last first, where the lines would be more than `height`. */
export function linesOf(activity: Activity, height = Number.POSITIVE_INFINITY): string[] {
  const { at, readiness, workers, feeds, searches } = activity.overview;
  const latest = latestLines(activity.overview);
  const below = [
    "",
    ...readiness.reasons.map((reason) => `! ${reason}`),
    ...feeds.flatMap(feedLines),
    ...searches.filter(({ kind, finishedAt }) => kind !== "feed" && finishedAt === null).map(searchLine),
    ...(latest.length > 0 ? ["Latest results:", ...latest] : []),
  ];
  const present = workers.filter(
    ({ state, lastSeenAt }) => state !== "offline" || Date.parse(at) - Date.parse(lastSeenAt) < OFFLINE_SHOWN_MS,
  );
  const isOneHost = new Set(present.map(({ host }) => host)).size === 1;
  const room = Math.max(2, height - below.length - 1);
  const shown = present.length > room ? present.slice(0, room - 1) : present;
  const rows = shown.map((worker) => deviceRow(worker, activity, isOneHost));
  const hidden = Math.max(present.length, activity.overview.fleet.workersOnline) - shown.length;
  return [...tableLines(COLUMNS, rows), ...(hidden > 0 ? [`and ${hidden} more`] : []), ...below];
}

/** Gives what it is doing each second, until `stop` aborts. */
export async function* watchActivity(service: Service, stop: AbortSignal): AsyncGenerator<Activity> {
  // A server that is down is asked again for minutes, and a stop must not wait for that.
  const stopped = new Promise<void>((resolve) => stop.addEventListener("abort", () => resolve(), { once: true }));
  while (!stop.aborted) {
    const activity = await Promise.race([activityOf(service), stopped]);
    if (activity) yield activity;
    await sleep(REFRESH_MS, undefined, { signal: stop }).catch(() => {});
  }
}
