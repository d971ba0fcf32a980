/** PrimeNet's v5 protocol, for exponents below 10^9. */

import { createHash, randomBytes } from "node:crypto";
import { availableParallelism, cpus, totalmem } from "node:os";
import { ghzDaysOfLevels } from "@mfleet/gimps";
import type { FeedAnswer, FeedResult } from "@mfleet/protocol";
import { detailOf, request } from "./request.ts";
import {
  type Job,
  type Machine,
  type Memo,
  type ProgressReport,
  Refusal,
  readJob,
  type ServerOptions,
  Unavailable,
  UnknownUser,
  type WorkServer,
} from "./work-server.ts";

const ORIGIN = "https://v5.mersenne.org";
/** Every program but Prime95 sends these placeholders for a signature. */
const COMMON = { px: "GIMPS", v: "0.95", ss: 19191919, sh: "ABCD".repeat(8) };
const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = {
  linux: "Linux64",
  win32: "Windows64",
  darwin: "Mac OS X 64-bit",
};

const WORK = { factoring: 2, factoringOnGpu: 12 };
const RESULT = { factor: 1, noFactor: 4 };

const BUSY = [3, 11, 13];
const UNREGISTERED = 30;
const STALE_DETAILS = [32, 34];
const NO_ASSIGNMENT = 40;
/** No assignment; a bad id; no longer needed. A result that the server has already gets one of these too. */
const GONE = [NO_ASSIGNMENT, 43, 47];
/** A bad type of result; a bad residue. These find fault with what mfleet sends, so the next result would fare no better. */
const BAD_RESULT = [45, 48];

/** As AutoPrimeNet assumes, until there is a rate. */
const UNKNOWN_SECONDS_LEFT = 7 * 86_400;
/** Bounds the requests that one wrong count can cause. */
const MAX_RECOVERED = 10_000;
/** Each is a request of its own, and none is worked on until all have come. */
const FETCHED_AT_ONCE = 50;
const MAX_USER_LENGTH = 20;

type Query = Record<string, string | number | undefined>;

interface Reply {
  readonly code: number;
  /** The server's words, behind the code if it is an error. */
  readonly detail: string;
  /** Whole, whereas `detail` is cut to fit a log. */
  readonly fields: ReadonlyMap<string, string>;
}

/** A field ends only at a line feed that the next key follows. The detail has lines of its own, parted by LF or a bare CR. */
function readReply(text: string): Reply | undefined {
  const end = text.indexOf("==END==");
  const fields = new Map<string, string>();
  for (const field of text.slice(0, end).split(/\n(?=\w+=)/)) {
    const [, key = "", line = "", laterLines = ""] = /^(\w+)=([^\n]*)(.*)/s.exec(field) ?? [];
    fields.set(key, (key === "pnErrorDetail" ? line + laterLines : line).trim());
  }
  const code = Number(fields.get("pnErrorResult") || Number.NaN);
  if (end < 0 || !Number.isInteger(code)) return undefined;
  const words = detailOf(fields.get("pnErrorDetail") ?? "");
  const detail = code === 0 ? words : `error ${code} (${words})`;
  if (BUSY.includes(code)) throw new Unavailable(`busy, ${detail}`);
  return { code, detail, fields };
}

function fieldsOf({ code, detail, fields }: Reply, deed: string): Reply["fields"] {
  if (code !== 0) throw new Refusal(`PrimeNet would not ${deed}: ${detail}`);
  return fields;
}

function creditOf(fields: Reply["fields"]): number {
  const credit = /(\d[\d,]{0,11}(?:\.\d{1,20})?(?:e[+-]?\d\d?)?)\s*GHz-days/i.exec(fields.get("pnErrorDetail") ?? "");
  return Number(credit?.[1]?.replaceAll(",", "") ?? 0);
}

function jobOf(fields: Reply["fields"]): Job | undefined {
  if (!Object.values(WORK).includes(Number(fields.get("w")))) return undefined;
  const job = readJob(`Factor=${["k", "n", "sf", "ef"].map((key) => fields.get(key))}`);
  return job?.aid ? job : undefined;
}

export class PrimeNet implements WorkServer {
  readonly name = "PrimeNet";
  readonly whomToAsk = "PrimeNet's administrators, on the PrimeNet forum of mersenneforum.org";
  readonly maxInHand = 1000;
  readonly resultsPerRequest = 1;
  readonly resultGapMs = 0;
  readonly #options: ServerOptions;
  /** `guid` names this machine, and `details` is what the server was last told of it. */
  #memo: Memo;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#memo = options.memo;
  }

  /** Those that came before a failure are left for `recover`. */
  async fetch(count: number, ghzDays = 0): Promise<{ jobs: Job[]; detail?: string }> {
    await this.#keepRegistered();
    const jobs: Job[] = [];
    let ghzDaysLeft = ghzDays;
    do {
      const { job, detail } = await this.#fetchOne();
      if (!job) return { jobs, detail };
      jobs.push(job);
      ghzDaysLeft -= ghzDaysOfLevels(job.p, job.fromBits, job.toBits);
    } while (ghzDaysLeft > 0 && jobs.length < Math.min(count, FETCHED_AT_ONCE));
    return { jobs };
  }

  async #fetchOne(): Promise<{ job?: Job; detail?: string }> {
    const { exponents, bits } = this.#options;
    const wishes = { min: exponents?.from.toString(), max: exponents?.to.toString(), sf: bits?.from, ef: bits?.to };
    const reply = await this.#ask({ t: "ga", c: 0, ...wishes }, true);
    if (reply.code === NO_ASSIGNMENT) return { detail: reply.detail };
    const fields = fieldsOf(reply, "give an assignment");
    const job = jobOf(fields);
    if (job) return { job };
    await this.#release(fields.get("k"));
    return { detail: "it gave work that is not trial factoring, which was given back" };
  }

  async recover(): Promise<Job[]> {
    await this.#keepRegistered();
    const held = async (a: number): Promise<Reply["fields"] | undefined> => {
      const reply = await this.#ask({ t: "ga", c: 0, a });
      return reply.code === NO_ASSIGNMENT ? undefined : fieldsOf(reply, "list our assignments");
    };
    const count = Math.min(MAX_RECOVERED, Number((await held(0))?.get("a")));
    const jobs: Job[] = [];
    for (let a = 1; a <= count; a++) {
      const fields = await held(a);
      if (!fields) break;
      jobs.push(...[jobOf(fields) ?? []].flat());
    }
    return jobs;
  }

  async submit(results: readonly FeedResult[]): Promise<FeedAnswer[]> {
    const verdicts: FeedAnswer[] = [];
    for (const result of results) verdicts.push(await this.#submit(result));
    return verdicts;
  }

  async report({ aid, fromBits, share, secondsLeft }: ProgressReport, nextReportSeconds: number): Promise<boolean> {
    const e = Math.min(2 ** 31 - 1, Math.ceil(secondsLeft ?? UNKNOWN_SECONDS_LEFT));
    const progress = { p: (100 * share).toFixed(4), d: nextReportSeconds, e, stage: `TF${fromBits}` };
    const reply = await this.#ask({ t: "ap", k: aid, c: 0, ...progress });
    if (GONE.includes(reply.code)) return false;
    fieldsOf(reply, "take a report of progress");
    return true;
  }

  async giveBack(known: readonly Pick<Job, "aid">[]): Promise<number> {
    let count = 0;
    for (const aid of new Set([...known, ...(await this.recover())].map(({ aid }) => aid))) {
      if (await this.#release(aid)) count++;
    }
    return count;
  }

  /** Gives false if the server did not hold it for us. */
  async #release(aid: string | undefined): Promise<boolean> {
    if (!aid) return false;
    const reply = await this.#ask({ t: "au", k: aid });
    if (GONE.includes(reply.code)) return false;
    fieldsOf(reply, "take an assignment back");
    return true;
  }

  async #submit({ id, exponent, aid, line, mayHaveArrived }: FeedResult): Promise<FeedAnswer> {
    const { bitlo, bithi, rangecomplete, factors } = JSON.parse(line);
    const { code, detail, fields, wasRepeated } = await this.#ask({
      t: "ar",
      // An incomplete line is of an assignment that has ended, or was dropped.
      k: (rangecomplete && aid) || 0,
      n: exponent,
      r: factors ? RESULT.factor : RESULT.noFactor,
      sf: bitlo,
      ef: rangecomplete ? bithi : undefined,
      f: factors?.join(),
      d: 1,
      m: line,
    });
    if (code === 0) return { id, outcome: "accepted", detail, ghzDays: creditOf(fields) };
    if (GONE.includes(code))
      return { id, outcome: mayHaveArrived || wasRepeated ? "arrivedEarlier" : "expired", detail };
    return { id, outcome: BAD_RESULT.includes(code) ? "refusedForGood" : "refused", detail };
  }

  /** A transaction of a registered machine. If the server has forgotten the machine, it is told once more. */
  async #ask(query: Query, takesWork = false): Promise<Reply & { wasRepeated: boolean }> {
    if (!this.#memo.details) await this.#keepRegistered();
    const first = await this.#send(query, takesWork);
    if (first.code !== UNREGISTERED && !STALE_DETAILS.includes(first.code)) return first;
    await this.#remember(first.code === UNREGISTERED ? {} : { guid: this.#memo.guid ?? "" });
    await this.#keepRegistered();
    const second = await this.#send(query, takesWork);
    return { ...second, wasRepeated: first.wasRepeated || second.wasRepeated };
  }

  async #send(query: Query, takesWork = false): Promise<Reply & { wasRepeated: boolean }> {
    const { reply, wasRepeated } = await request(this.#options, {
      url: `${this.#options.origin ?? ORIGIN}/v5server/`,
      query: { ...COMMON, g: this.#memo.guid, ...query },
      takesWork,
      read: readReply,
    });
    return { ...reply, wasRepeated };
  }

  async #remember(memo: Memo): Promise<void> {
    await this.#options.remember(memo);
    this.#memo = memo;
  }

  /** Registers, unless the server knows all of this already. */
  async #keepRegistered(): Promise<void> {
    const { user, computer, version, days, giveBack } = this.#options;
    const machine = await this.#options.machine();
    const detailsFor = (owner: string): string =>
      JSON.stringify({ owner, computer, version, days, gpu: machine.isGpu });
    if (this.#memo.details === detailsFor(user)) return;
    // The id is kept before it is used, so that a crash cannot leave a second machine on the user's account. The old
    // details are forgotten, since the server may take the new ones even if this goes no further.
    await this.#remember({ guid: this.#memo.guid || randomBytes(16).toString("hex") });

    let owner = user;
    const describe = async (): Promise<Reply> => {
      const reply = await this.#send({ t: "uc", ...this.#descriptionOf(machine) });
      // An unknown id is no error to PrimeNet, which gives the machine to ANONYMOUS.
      const named = (reply.code === 0 && reply.fields.get("u")) || user;
      owner = named.toLowerCase() === user.toLowerCase() ? user : detailOf(named).slice(0, MAX_USER_LENGTH);
      if (owner === user || giveBack) return reply;
      throw new UnknownUser(`PrimeNet does not know the user "${user}", and would credit the work to "${owner}"`);
    };
    let reply = await describe();
    if (reply.code === UNREGISTERED) await this.#remember({ guid: randomBytes(16).toString("hex") });
    if (reply.code === UNREGISTERED || STALE_DETAILS.includes(reply.code)) reply = await describe();
    const guid =
      /^[\da-f]{32}$/i.exec(fieldsOf(reply, "register this machine").get("g") ?? "")?.[0] ?? this.#memo.guid ?? "";
    if (guid !== this.#memo.guid) await this.#remember({ guid });

    const w = machine.isGpu ? WORK.factoringOnGpu : WORK.factoring;
    const prefer = (): Promise<Reply> => this.#send({ t: "po", c: "", w, nw: 1, DaysOfWork: Math.ceil(days) || 1 });
    reply = await prefer();
    if ([UNREGISTERED, ...STALE_DETAILS].includes(reply.code) && (await describe()).code === 0) reply = await prefer();
    fieldsOf(reply, "set this machine's options");
    await this.#remember({ guid, details: detailsFor(owner) });
  }

  #descriptionOf({ model }: Machine): Query {
    const { user, computer, version } = this.#options;
    return {
      hg: createHash("md5").update(`${this.#memo.guid}`).digest("hex"),
      wg: "",
      a: `${SYSTEMS[process.platform] ?? "Unix"},mfleet,v${version}`,
      c: model.slice(0, 64),
      f: "",
      // Required, and of no meaning for a fleet: nominal sizes, in KiB. The optional L3 is left out.
      ...{ L1: 8, L2: 512 },
      np: availableParallelism(),
      hp: 1,
      m: Math.round(totalmem() / 2 ** 20),
      s: cpus()[0]?.speed || 1000,
      h: 24,
      r: 1000,
      u: user,
      cn: computer,
    };
  }
}
