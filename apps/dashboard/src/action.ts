/** Changing something on the coordinator, and how long the error of a failed change is shown. */
import { useContext, useEffect, useState } from "preact/hooks";
import { type ApiError, call, SILENCE_MS } from "./client.ts";
import { OutageContext } from "./outage.ts";
import { queries } from "./resource.ts";

/** Time to read an error whose cause has already passed. */
const READING_MS = 3000;

export interface Action {
  /** Never rejects: a failure becomes `error`. */
  run(work: () => Promise<unknown>): Promise<void>;
  /** Drops the error, as when the input that was refused has changed. */
  reset(): void;
  busy: boolean;
  error: ApiError | undefined;
}

interface ActionOptions {
  /** It changes nothing, so the page need not be read again. */
  readOnly?: boolean;
  /** For work so long that the user may be away when it breaks off: even an outage's error stays. */
  unattended?: boolean;
}

/** A request to a frozen coordinator would wait in its socket, and act at the thaw. So a harmless one goes first. */
const requireAnswer = (): Promise<unknown> => call("/session", { signal: AbortSignal.timeout(SILENCE_MS) });

/** A refusal is shown until the next attempt. The error of an outage goes once the coordinator is back. */
export function useAction({ readOnly = false, unattended }: ActionOptions = {}): Action {
  const [running, setRunning] = useState(0);
  const [error, setError] = useState<ApiError | undefined>(undefined);
  const isOut = useContext(OutageContext) !== undefined;
  const reset = (): void => setError(undefined);

  useEffect(() => {
    if (!error?.isOutage || isOut || unattended) return;
    const timer = setTimeout(reset, Math.max(READING_MS, error.waitMs ?? 0));
    return () => clearTimeout(timer);
  }, [error, isOut]);

  async function run(work: () => Promise<unknown>): Promise<void> {
    reset();
    setRunning((count) => count + 1);
    await requireAnswer().then(work).catch(setError);
    setRunning((count) => count - 1);
    // After a refusal too, whose cause is often a change that the page has not seen yet.
    if (!readOnly) void queries.invalidateQueries({ predicate: ({ state }) => state.status !== "error" });
  }
  return { run, reset, busy: running > 0, error };
}
