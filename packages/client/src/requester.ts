/** Requests to a coordinator's HTTP API, with retries. Each request that a `Service` makes is safe to repeat. */
import { InputError } from "@mfleet/math";
import ky, { HTTPError, type Options, TimeoutError } from "ky";
import { retryAfterMsOf } from "./retry-after.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 10_000;
/** For the headers only: a download lasts as long as its reader takes. */
const ANSWER_TIMEOUT_MS = 60_000;
/** A server that has never answered is probably mistyped; one that has is probably restarting. */
const RETRIES_AT_FIRST = 3;
const RETRIES_ONCE_SEEN = 34;
const TRY_LATER = [429, 502, 503, 504];

export type ApiRequest = Pick<Options, "method" | "searchParams" | "headers" | "json" | "body" | "signal" | "timeout">;

interface Caller {
  readonly token?: string | undefined;
  /** How the user gives the token, for a message that says to check it. */
  readonly tokenSetting: string;
  /** Told when a server that has answered before fails a request for the first time. */
  onRetry?(line: string): void;
  /** For a server that never comes back on its port: the error for its silence, in place of any retry. */
  gone?(): Error;
}

export class Requester {
  /** The server's address, with any path that a proxy puts it under. */
  readonly base: string;
  readonly #caller: Caller;
  #hasAnswered = false;

  constructor(server: URL, caller: Caller) {
    this.base = server.origin + server.pathname.replace(/\/$/, "");
    this.#caller = caller;
  }

  /** A successful response. A refusal is an InputError; silence and "try later" are retried, then an Error. */
  async request(path: string, request: ApiRequest = {}): Promise<Response> {
    const { token, onRetry, gone } = this.#caller;
    let askedMs = 0;
    try {
      const response = await ky(`${this.base}/api/v1${path}`, {
        ...request,
        headers: { ...request.headers, authorization: token ? `Bearer ${token}` : undefined },
        timeout: request.timeout ?? ANSWER_TIMEOUT_MS,
        hooks: { beforeError: [(error) => this.#explain(error)] },
        retry: {
          limit: gone ? 0 : this.#hasAnswered ? RETRIES_ONCE_SEEN : RETRIES_AT_FIRST,
          methods: ["get", "post", "delete"],
          backoffLimit: LONGEST_DELAY_MS,
          delay: (retry) => Math.max(askedMs, FIRST_DELAY_MS * 2 ** (retry - 1)),
          shouldRetry: ({ error, retryCount }) => {
            const response = error instanceof HTTPError ? error.response : undefined;
            if (request.signal?.aborted || (response && !TRY_LATER.includes(response.status))) return false;
            askedMs = response ? retryAfterMsOf(response) : 0;
            if (retryCount === 1 && this.#hasAnswered) onRetry?.(`${this.#faultOf(error).message}; trying again`);
            return true;
          },
        },
      });
      this.#hasAnswered = true;
      return response;
    } catch (error) {
      request.signal?.throwIfAborted();
      throw this.#faultOf(error as Error);
    }
  }

  /** Gives the error the server's own words as its message. */
  async #explain(error: HTTPError): Promise<HTTPError> {
    const { token, tokenSetting } = this.#caller;
    const { status, url } = error.response;
    const body = await error.response.json<{ error?: unknown } | null>().catch(() => null);
    const reason = typeof body?.error === "string" ? body.error : undefined;
    if (status !== 401) error.message = reason ?? `${url} answered ${status}`;
    // Before the colon is the cause, which for a key may be that it was revoked.
    else if (token) error.message = `${reason?.split(":")[0] ?? "the token is wrong"}: check ${tokenSetting}`;
    else error.message = `the server wants its token: set ${tokenSetting} to it`;
    return error;
  }

  /** A new error, since ky's holds the request, and with it the token. */
  #faultOf(error: Error): Error {
    if (error instanceof HTTPError) {
      const { status } = error.response;
      return status < 500 && !TRY_LATER.includes(status) ? new InputError(error.message) : new Error(error.message);
    }
    if (this.#caller.gone && !(error instanceof TimeoutError)) return this.#caller.gone();
    const cause: NodeJS.ErrnoException = error.cause instanceof Error ? error.cause : error;
    const reason = error instanceof TimeoutError ? "no answer within a minute" : cause.message || cause.code;
    return new Error(`cannot reach ${this.base}: ${reason}`);
  }
}
