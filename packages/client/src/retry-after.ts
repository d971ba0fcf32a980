const TOO_MANY_REQUESTS = 429;
const LEAST_WAIT_AT_429_MS = 2000;

/** The wait that a server asks for, in seconds or by a date. A 429 always asks for one, whatever its header says. */
export function retryAfterMsOf({ status, headers }: Response): number {
  const after = headers.get("retry-after") ?? "";
  const askedMs = Math.ceil(Number(after) * 1000) || Date.parse(after) - Date.now() || 0;
  return Math.max(askedMs, status === TOO_MANY_REQUESTS ? LEAST_WAIT_AT_429_MS : 0);
}
