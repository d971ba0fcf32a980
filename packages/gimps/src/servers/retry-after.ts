/** The wait that a server asks for, in seconds or by a date; 0 if it asks for none. */
export function retryAfterMsOf({ headers }: Response): number {
  const after = headers.get("retry-after") ?? "";
  return Math.ceil(Number(after) * 1000) || Date.parse(after) - Date.now() || 0;
}
