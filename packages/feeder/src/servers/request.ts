/** One request to a volunteer's server: patient, bounded, and under mfleet's own name. */

import { retryAfterMsOf } from "@mfleet/client/retry-after";
import ky, { HTTPError, TimeoutError } from "ky";
import { Refusal, type ServerOptions, Unavailable } from "./work-server.ts";

const TIMEOUT_MS = 180_000;
const FIRST_RETRY_MS = 1000;
const RETRIES = 3;
const TRY_LATER = [408, 429, 500, 502, 503, 504];
/** After any other failure of its own, a server may have done what it was asked. */
const NOT_DONE = 503;
/** A hundred times the longest honest reply, which lists 10,000 assignments. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const MAX_DETAIL_LENGTH = 1000;

export interface Call<Reply> {
  readonly url: string;
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  /** Makes it a POST. */
  readonly body?: URLSearchParams | FormData;
  /** A second one would be handed more work, so it is repeated only if the first surely did nothing. */
  readonly takesWork?: boolean;
  /** Gives `undefined` for a reply that is not the protocol's, and throws `Unavailable` for a busy one. */
  read(text: string): Reply | undefined;
}

/** A server's own words, for a log or a page. */
export const detailOf = (text: string): string =>
  text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, MAX_DETAIL_LENGTH);

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    length += chunk.length;
    if (length > MAX_REPLY_BYTES) throw new Error("the reply has no end");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function faultOf(error: unknown, host: string, isInDoubt: boolean): Error {
  if (error instanceof HTTPError) {
    const { status } = error.response;
    const message = `${host} answered HTTP ${status}`;
    const isRefusal = status >= 400 && status < 500 && !TRY_LATER.includes(status);
    return isRefusal ? new Refusal(message) : new Unavailable(message, isInDoubt, retryAfterMsOf(error.response));
  }
  if (error instanceof TimeoutError) return new Unavailable(`${host} did not answer in time`, isInDoubt);
  const fault = error as Error;
  const cause: NodeJS.ErrnoException = fault.cause instanceof Error ? fault.cause : fault;
  return new Unavailable(`${host}: ${cause.message || cause.code}`, isInDoubt);
}

/** `wasRepeated` is set if an earlier try may have had its effect. */
export async function request<Reply>(
  { version, stop, timeoutMs = TIMEOUT_MS, firstRetryMs = FIRST_RETRY_MS }: ServerOptions,
  { url, query, body, takesWork, read }: Call<Reply>,
): Promise<{ reply: Reply; wasRepeated: boolean }> {
  let reply: Reply | undefined;
  let triesInDoubt = 0;
  let retryAfterMs = 0;

  // The body is read here, so that the time limit and the retries cover it too.
  async function attempt(input: RequestInfo | URL): Promise<Response> {
    triesInDoubt++;
    retryAfterMs = 0;
    const response = await fetch(input);
    const text = await textOf(response);
    if (!response.ok) {
      retryAfterMs = retryAfterMsOf(response);
      if (response.status < 500 || response.status === NOT_DONE) triesInDoubt--;
      return response;
    }
    triesInDoubt--;
    reply = read(text);
    if (reply !== undefined) return response;
    triesInDoubt++;
    throw new Error(`its reply is not understood: "${detailOf(text).slice(0, 80)}"`);
  }

  // ky ties a new signal to the one that it is given, and Node 20 keeps those for as long as that one lives.
  const own = new AbortController();
  const abort = (): void => own.abort(stop.reason);
  stop.throwIfAborted();
  stop.addEventListener("abort", abort);
  try {
    await ky(url, {
      method: body ? "post" : "get",
      body,
      searchParams: query,
      headers: { "user-agent": `mfleet/${version}` },
      // Results and the user's id go to the server that was named, and to no other.
      redirect: "manual",
      fetch: attempt,
      signal: own.signal,
      timeout: timeoutMs,
      retry: {
        limit: RETRIES,
        methods: ["get", "post"],
        statusCodes: TRY_LATER,
        // ky's own reading of Retry-After would try again at once after a 0, or a date that has passed.
        afterStatusCodes: [],
        retryOnTimeout: true,
        delay: (retry) => Math.max(retryAfterMs, firstRetryMs * 2 ** (retry - 1)),
        shouldRetry: () => (own.signal.aborted || (takesWork && triesInDoubt > 0) ? false : undefined),
      },
    });
    return { reply: reply as Reply, wasRepeated: triesInDoubt > 0 };
  } catch (error) {
    stop.throwIfAborted();
    throw faultOf(error, new URL(url).host, triesInDoubt > 0);
  } finally {
    stop.removeEventListener("abort", abort);
  }
}
