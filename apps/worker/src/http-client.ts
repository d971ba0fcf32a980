/** A worker's requests, and what each kind of failure means for it. */
import { InputError } from "@mfleet/math";
import { Problem } from "@mfleet/protocol";
import { type Log, onceAMinute } from "./link.ts";

export interface HttpOptions {
  /** The coordinator's address, with any path that a proxy puts it under. */
  readonly server: string;
  readonly key: string;
  readonly log: Log;
}

/** The same request would fail again, though others may pass. */
export class TooLarge extends Error {}

/** The coordinator, or a proxy before it, has had too much from this key or address. */
export class TooMany extends Error {}

/** What is wrong with a certificate stays wrong. The codes are OpenSSL's and Node's. */
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|ERR_SSL_WRONG_VERSION/;
/** Refusals that pass with time. */
const TRY_LATER = [408, 425];

export class HttpClient {
  readonly base: string;
  readonly #options: HttpOptions;
  readonly #isFresh = onceAMinute();
  #everAccepted = false;
  #lost = false;

  constructor(options: HttpOptions) {
    const { origin, pathname } = new URL(options.server);
    this.base = origin + pathname.replace(/\/$/, "");
    this.#options = options;
  }

  /**
   * Sends JSON or bytes, and gives the answer's bytes. An `InputError` means that the worker can never be served;
   * anything else may pass.
   */
  async post(
    path: string,
    body: string | Uint8Array<ArrayBuffer>,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Uint8Array> {
    const type = typeof body === "string" ? "application/json" : "application/octet-stream";
    // Not `AbortSignal.any`, of which Node 20 keeps a trace for as long as `signal` lives.
    const request = new AbortController();
    const abort = (): void => request.abort(new Error(`no answer within ${Math.round(timeoutMs / 1000)} s`));
    let timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await fetch(`${this.base}/api/v1${path}`, {
        method: "POST",
        headers: { authorization: `Bearer ${this.#options.key}`, "content-type": type },
        body,
        // Following one would drop the body or the key.
        redirect: "manual",
        signal: request.signal,
      }).catch((error: Error) => {
        throw this.#unreachable(error);
      });
      // A large job may take long to come down, so from here on only silence counts.
      const parts: Uint8Array<ArrayBuffer>[] = [];
      const reader = response.body?.getReader();
      for (let part = await reader?.read(); part?.value !== undefined; part = await reader?.read()) {
        parts.push(part.value);
        clearTimeout(timer);
        timer = setTimeout(abort, timeoutMs);
      }
      const answer = new Blob(parts);
      if (!response.ok) throw this.#refusal(response, await answer.text());
      return new Uint8Array(await answer.arrayBuffer());
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** For an answer that could only be the coordinator's. */
  accepted(): void {
    if (this.#lost) this.#options.log.info({ server: this.base }, "The coordinator answers again");
    this.#lost = false;
    this.#everAccepted = true;
  }

  /** Once it has worked, a strange answer is that of a proxy or a hotel's network, and will pass. */
  strange(answer: string): Error {
    const fault = `${this.base} ${answer}`;
    return this.#everAccepted ? new Error(fault) : new InputError(`${fault}: check the address of the coordinator`);
  }

  complain({ message: reason }: Error): void {
    this.#lost = true;
    if (!this.#isFresh(reason)) return;
    this.#options.log.warn({ server: this.base, reason }, "Trouble reaching the coordinator; carrying on");
  }

  #unreachable(error: Error): Error {
    const { message, code = "" }: Error & { code?: unknown } = error.cause instanceof Error ? error.cause : error;
    if (this.#everAccepted || !UNTRUSTED.test(`${code}`)) return new Error(message || `${code}`);
    const advice = "Check its address; for a private certificate, name its authority's file in NODE_EXTRA_CA_CERTS";
    return new InputError(`cannot trust ${this.base}: ${message}. ${advice}`);
  }

  #refusal({ status, headers }: Response, text: string): Error {
    const isJson = headers.get("content-type")?.startsWith("application/json");
    const reason = isJson ? Problem.safeParse(JSON.parse(text)).data?.error : undefined;
    if (status === 413) return new TooLarge(reason ?? "a proxy refuses a body of this size");
    if (status === 429) return new TooMany(reason ?? "the answer was 429");
    if (status >= 500 || TRY_LATER.includes(status)) return new Error(reason ?? `the answer was ${status}`);
    if (reason && (status === 401 || status === 403)) return new InputError(`${this.base} refused the key: ${reason}`);
    const location = headers.get("location");
    return this.strange(location ? `redirects to ${location}` : `answered ${status}${reason ? ` (${reason})` : ""}`);
  }
}
