/**
 * Calls to the coordinator. The session cookie goes along by itself; the page never holds on to the token.
 * A page reads through `useResource`, and changes things through `useAction`.
 */
import type { Problem } from "@mfleet/protocol";

export const API = "/api/v1";

/** Events come every second, so a coordinator that is silent for this long is frozen or out of reach. */
export const SILENCE_MS = 10_000;

/** What a proxy answers in place of a coordinator that is down. */
const GATEWAY_STATUSES = [502, 504];

export class ApiError extends Error {
  /** 0 when the coordinator did not answer. */
  readonly status: number;
  readonly issues: NonNullable<Problem["issues"]>;
  /** Set past the rate limit: how long until requests are taken again. */
  readonly waitMs: number | undefined;

  constructor(status: number, { error, issues = [] }: Problem, waitMs?: number) {
    super(error);
    this.status = status;
    this.issues = issues;
    this.waitMs = waitMs;
  }

  /** Nothing was wrong with the request, and the same one will do later. */
  get isOutage(): boolean {
    return this.status === 0 || this.waitMs !== undefined;
  }
}

export const noAnswer = (): ApiError =>
  new ApiError(0, { error: "The coordinator did not answer. Check that it is running, then try again." });

export interface Call {
  method?: string;
  /** A file goes as it is; anything else as JSON. */
  body?: object;
  idempotencyKey?: string;
  signal?: AbortSignal;
}

/** A browser will not read a file that was saved again after it was chosen, which fetch reports as a network fault. */
function bytesOf(file: Blob): Promise<ArrayBuffer> {
  return file.arrayBuffer().catch(() => {
    throw new ApiError(400, { error: "The file has changed or gone since it was chosen. Choose it again." });
  });
}

async function refusalOf(response: Response): Promise<ApiError> {
  const { status, headers } = response;
  if (GATEWAY_STATUSES.includes(status)) return noAnswer();
  const problem = await response.json().catch(() => ({ error: `The request was refused with status ${status}.` }));
  const waitSeconds = status === 429 ? headers.get("retry-after") : null;
  return new ApiError(status, problem, waitSeconds === null ? undefined : 1000 * Number(waitSeconds));
}

/** Gives a good answer with its body unread. All that it throws is an `ApiError`. */
export async function request(path: string, { method, body, idempotencyKey, signal }: Call = {}): Promise<Response> {
  const isFile = body instanceof Blob;
  const headers = new Headers();
  if (body) headers.set("content-type", isFile ? "text/plain" : "application/json");
  if (idempotencyKey) headers.set("idempotency-key", idempotencyKey);
  const content = isFile ? await bytesOf(body) : JSON.stringify(body);

  const options = { method: method ?? (body ? "POST" : "GET"), headers, body: content, signal };
  const response = await fetch(API + path, options).catch(() => Promise.reject(noAnswer()));
  if (!response.ok) throw await refusalOf(response);
  return response;
}

export async function call<Answer>(path: string, options?: Call): Promise<Answer> {
  const response = await request(path, options);
  return response.json().catch(() => Promise.reject(noAnswer()));
}
