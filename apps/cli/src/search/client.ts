/** Requests to a coordinator's HTTP API. Each one that the command makes is safe to repeat. */
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "@mfleet/math";
import { notice } from "../output/terminal.ts";

const FIRST_DELAY_MS = 250;
const LEAST_DELAY_WHEN_LIMITED_MS = 2000;
const LONGEST_DELAY_MS = 10_000;
const ANSWER_TIMEOUT_MS = 60_000;
/** A server that has never answered is probably mistyped; one that has is probably restarting. */
const ATTEMPTS_AT_FIRST = 4;
const ATTEMPTS_ONCE_SEEN = 35;
const TRY_LATER = [429, 502, 503, 504];

export interface ApiRequest {
  readonly method?: "GET" | "POST" | "DELETE";
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Blob;
}

/** How a client speaks to its user. */
interface Voice {
  readonly tokenSetting: string;
  onRetry(line: string): void;
}

const COMMAND_VOICE: Voice = { tokenSetting: "MFLEET_TOKEN or --token-file", onRetry: notice };

export function parseServerUrl(text: string, tokenSetting = "MFLEET_TOKEN"): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (!url || !["http:", "https:"].includes(url.protocol)) throw new InputError("give a URL such as http://rig1:8080");
  if (url.username || url.password) throw new InputError(`put the token in ${tokenSetting}, not in the URL`);
  return url;
}

async function refusalOf(response: Response, sentToken: boolean, { tokenSetting }: Voice): Promise<string> {
  const body: { error?: unknown } | undefined = await response.json().catch(() => undefined);
  if (response.status === 401 && sentToken) {
    // Before the colon is the cause, which for a key may be that it was revoked.
    const cause = typeof body?.error === "string" ? body.error.split(":")[0] : "the token is wrong";
    return `${cause}: check ${tokenSetting}`;
  }
  if (response.status === 401) return `the server wants its token: set ${tokenSetting} to it`;
  return typeof body?.error === "string" ? body.error : `${response.url} answered ${response.status}`;
}

export class ApiClient {
  readonly base: string;
  readonly #authorization: Record<string, string>;
  readonly #voice: Voice;
  #seen = false;

  constructor(server: URL, token: string | undefined, voice = COMMAND_VOICE) {
    this.#voice = voice;
    this.base = server.origin + server.pathname.replace(/\/$/, "");
    this.#authorization = token ? { authorization: `Bearer ${token}` } : {};
  }

  /** A successful response. A refusal is an InputError; silence and "try later" are retried, then an Error. */
  async request(path: string, request: ApiRequest = {}, signal?: AbortSignal): Promise<Response> {
    for (let attempt = 1; ; attempt++) {
      const answer = await this.#send(path, request, signal).catch((error: Error) => error);
      signal?.throwIfAborted();
      let fault: string;
      let delayMs = FIRST_DELAY_MS * 2 ** (attempt - 1);
      if (answer instanceof Error) {
        const cause: NodeJS.ErrnoException = answer.cause instanceof Error ? answer.cause : answer;
        fault = `cannot reach ${this.base}: ${cause.message || cause.code}`;
      } else if (answer.ok) {
        this.#seen = true;
        return answer;
      } else {
        fault = await refusalOf(answer, "authorization" in this.#authorization, this.#voice);
        if (!TRY_LATER.includes(answer.status)) throw answer.status < 500 ? new InputError(fault) : new Error(fault);
        if (answer.status === 429) delayMs = Math.max(delayMs, LEAST_DELAY_WHEN_LIMITED_MS);
        delayMs = Number(answer.headers.get("retry-after")) * 1000 || delayMs;
      }
      if (attempt >= (this.#seen ? ATTEMPTS_ONCE_SEEN : ATTEMPTS_AT_FIRST)) throw new Error(fault);
      if (attempt === 1 && this.#seen) this.#voice.onRetry(`${fault}; trying again`);
      await sleep(Math.min(delayMs, LONGEST_DELAY_MS), undefined, { signal });
    }
  }

  async #send(
    path: string,
    { method, query = {}, headers, body }: ApiRequest,
    signal?: AbortSignal,
  ): Promise<Response> {
    const url = new URL(`${this.base}/api/v1${path}`);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    // Only the wait for the headers is limited: a download lasts as long as its reader takes.
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error("no answer within a minute")), ANSWER_TIMEOUT_MS);
    try {
      return await fetch(url, {
        method,
        body,
        headers: { ...headers, ...this.#authorization },
        signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal,
      });
    } finally {
      clearTimeout(timer);
    }
  }
}
