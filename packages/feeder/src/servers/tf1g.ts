/** mersenne.ca's trial factoring of exponents from 10^9. Its assignments have no ids, and its replies are counts. */

import { randomBytes } from "node:crypto";
import { numberedLines } from "@mfleet/gimps";
import type { FeedAnswer, FeedResult } from "@mfleet/protocol";
import { type Call, detailOf, request } from "./request.ts";
import { type Job, Refusal, readJob, type ServerOptions, UnknownUser, type WorkServer } from "./work-server.ts";

const ORIGIN = "https://www.mersenne.ca";
const TF1G_EXPONENTS = { from: 1_000_000_000n, to: 9_999_999_999n };

/** This server names no user in its replies, and has no error codes. Only its words can tell these cases. */
const UNKNOWN_USER =
  /\b(unknown|invalid|unrecogni[sz]ed|no such) (gimps[ _])?(user|login)|(user ?(name|id)?|login)( \S+)? (is |was )?(not found|unknown|invalid|does not exist)/i;
const UNWANTED = /not needed|no longer|expired/i;

type Fields = Record<string, string | number | undefined>;

/** The parts of a reply that are read. PHP writes an empty object as a list. */
interface Receipt {
  readonly user_message?: unknown;
  readonly error?: unknown;
  readonly unreserved_count?: unknown;
  readonly results?: Readonly<Record<"unknown" | "rejected" | "accepted" | "ghd", unknown>>;
  readonly lines?: { readonly rejected?: object };
}

function readJson(text: string): Receipt | undefined {
  try {
    const json = JSON.parse(text);
    return json?.results || json?.error || json?.unreserved_count !== undefined ? json : undefined;
  } catch {
    return undefined;
  }
}

/** A count, or counts by kind. */
const totalOf = (counts: unknown): number =>
  typeof counts === "object"
    ? Object.values(counts ?? {}).reduce((sum, n) => sum + totalOf(n), 0)
    : Number(counts) || 0;

function readJobs(text: string): { jobs: Job[]; detail: string } | undefined {
  if (text.trimStart().startsWith("<")) return undefined;
  const jobs = numberedLines(text).flatMap(({ content }) => readJob(content) ?? []);
  return { jobs, detail: jobs.length > 0 ? "" : detailOf(text) };
}

/** The server may quote a line in its own spelling, so a line is known by its exponent and its lower level. */
function reasonFor({ exponent, fromBits }: FeedResult, { lines }: Receipt): string | undefined {
  const isQuoted = (quote: unknown): boolean => {
    const text = typeof quote === "string" ? quote : JSON.stringify(quote);
    return (
      new RegExp(`(?<!\\d)${exponent}(?!\\d)`).test(text) &&
      (/"bitlo":\s*(\d+)/.exec(text)?.[1] ?? `${fromBits}`) === `${fromBits}`
    );
  };
  return Object.entries(lines?.rejected ?? {}).find(([, quotes]) => Object.values(quotes ?? {}).some(isQuoted))?.[0];
}

export class Tf1g implements WorkServer {
  readonly name = "mersenne.ca";
  readonly whomToAsk = "mersenne.ca's administrator, on the mersenne.ca forum of mersenneforum.org";
  readonly maxInHand = 10_000;
  readonly resultsPerRequest = 250;
  readonly resultGapMs = 10_000;
  readonly #options: ServerOptions;
  #guid: string | undefined;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#guid = options.memo.guid;
  }

  fetch(count: number): Promise<{ jobs: Job[]; detail?: string }> {
    const { exponents = TF1G_EXPONENTS, bits } = this.#options;
    const wishes = {
      min_exponent: `${exponents.from}`,
      max_exponent: `${exponents.to}`,
      tf_min: bits?.from,
      tf_limit: bits?.to,
    };
    // An assignment gets one result line, however many levels it has: in mfaktc's terms, no stages.
    const fields = { ...wishes, max_assignments: count, download_worktodo: 1, stages: 0 };
    return this.#jobs(fields, true);
  }

  async recover(): Promise<Job[]> {
    return (await this.#jobs({ myassignments: 1 })).jobs;
  }

  async giveBack(): Promise<number> {
    const { error, unreserved_count } = await this.#post({ "unreserve-all": this.#options.user }, { read: readJson });
    if (error) throw new Refusal(`mersenne.ca would not take the assignments back: ${detailOf(`${error}`)}`);
    return totalOf(unreserved_count);
  }

  async submit(results: readonly FeedResult[]): Promise<FeedAnswer[]> {
    const { origin = ORIGIN, user } = this.#options;
    const body = new FormData();
    body.set("gimps_login", user);
    body.set("results_file", new Blob(results.map(({ line }) => `${line}\n`)), "results.json.txt");
    const call = { url: `${origin}/submit-results.php`, query: { json: 1 }, body, read: readJson };
    const { reply, wasRepeated } = await request(this.#options, call);
    const [accepted = 0, unknown = 0, rejected = 0, ghzDays = 0] = (
      ["accepted", "unknown", "rejected", "ghd"] as const
    ).map((key) => totalOf(reply.results?.[key]));
    const message = detailOf(`${reply.error ?? reply.user_message ?? ""}`);
    const accept = ({ id }: FeedResult): FeedAnswer => ({
      id,
      outcome: "accepted",
      detail: message,
      ghzDays: Math.max(0, ghzDays) / accepted,
    });
    if (accepted >= results.length && unknown + rejected === 0) return results.map(accept);

    // The counts do not say which lines were taken. Those that were are no longer reserved.
    const reserved = new Set((await this.recover()).map(({ p, fromBits }) => `${p},${fromBits}`));
    const isReserved = ({ exponent, fromBits }: FeedResult): boolean => reserved.has(`${exponent},${fromBits}`);
    const reasons = new Map(results.map((result) => [result, reasonFor(result, reply)]));
    const unnamed = results.filter((result) => reasons.get(result) === undefined);
    const taken = [unnamed, unnamed.filter((result) => !isReserved(result))].find(({ length }) => length === accepted);
    return results.map((result): FeedAnswer => {
      if (taken?.includes(result)) return accept(result);
      const reason = reasons.get(result);
      const isRepeat = reason !== undefined && /duplicate|already/i.test(reason);
      const wasRejected = reason !== undefined || (rejected > 0 && unknown === 0);
      const hasArrived = isRepeat || (wasRejected && (result.mayHaveArrived || wasRepeated) && !isReserved(result));
      const hasExpired = (wasRejected && !isReserved(result)) || UNWANTED.test(reason ?? "");
      const counts = `${accepted} of ${results.length} lines accepted, ${unknown} unknown, ${rejected} rejected`;
      return {
        id: result.id,
        outcome: hasArrived ? "arrivedEarlier" : hasExpired ? "expired" : "refused",
        detail: detailOf(`${reason ?? counts}. ${message}`),
      };
    });
  }

  async #jobs(fields: Fields, takesWork = false): Promise<{ jobs: Job[]; detail: string }> {
    const reply = await this.#post(fields, { read: readJobs, takesWork });
    if (!UNKNOWN_USER.test(reply.detail)) return reply;
    throw new UnknownUser(`mersenne.ca does not know the user "${this.#options.user}": ${reply.detail}`);
  }

  async #post<Reply>(fields: Fields, call: Pick<Call<Reply>, "read" | "takesWork">): Promise<Reply> {
    const { origin = ORIGIN, user, remember } = this.#options;
    if (!this.#guid) {
      const guid = randomBytes(16).toString("hex");
      await remember({ guid });
      this.#guid = guid;
    }
    const all = Object.entries({ gimps_login: user, cpu: this.#guid, worker: 0, ...fields });
    const body = new URLSearchParams(all.flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]])));
    return (await request(this.#options, { url: `${origin}/tf1G.php`, body, ...call })).reply;
  }
}
