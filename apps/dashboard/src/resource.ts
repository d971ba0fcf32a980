/** Reading from the coordinator. TanStack Query keeps each answer under its path, and retries through an outage. */
import { QueryClient, type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, call } from "./client.ts";

const RETRY_MS = 2000;
const SLOW_REFRESH_MS = 5000;
const TYPING_PAUSE_MS = 350;

const mayPass = (error: ApiError): boolean => error.isOutage || error.status === 429 || error.status >= 500;

export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      // A browser that is offline still reaches a coordinator on its own machine.
      networkMode: "always",
      retry: (_count, error) => mayPass(error as ApiError),
      retryDelay: (_count, error) => Math.max(RETRY_MS, (error as ApiError).waitMs ?? 0),
    },
  },
});

export interface Resource<Data> {
  data?: Data | undefined;
  error?: ApiError | undefined;
}

/** The last answer outlasts an outage, but not a refusal: what was deleted is no longer shown. */
export function resourceOf<Data>({ data, error, failureReason }: UseQueryResult<Data, ApiError>): Resource<Data> {
  return error ? { error } : { data, error: failureReason ?? undefined };
}

/**
 * Reads `path`, and again after each action and whenever `revision` changes. Reads never overlap, so a slow
 * coordinator is asked less often. The data is always that of this very path.
 */
export function useResource<Data>(path: string, revision?: unknown): Resource<Data> {
  const query = useQuery<Data, ApiError>(
    { queryKey: [path], queryFn: ({ signal }) => call(path, { signal }) },
    queries,
  );
  const { isFetching, isError, refetch } = query;
  const readAt = useRef(revision);
  useEffect(() => {
    if (isFetching || isError || readAt.current === revision) return;
    readAt.current = revision;
    void refetch();
  }, [revision, isFetching]);
  return resourceOf(query);
}

/** A revision for a costly read: `value`, but changing at most once in `SLOW_REFRESH_MS`. */
export function useSlowly(value: string): string {
  const [shown, setShown] = useState({ value, sinceMs: performance.now() });
  useEffect(() => {
    if (value === shown.value) return;
    const waitMs = shown.sinceMs + SLOW_REFRESH_MS - performance.now();
    const timer = setTimeout(() => setShown({ value, sinceMs: performance.now() }), waitMs);
    return () => clearTimeout(timer);
  }, [value, shown]);
  return shown.value;
}

/** `text`, once typing has paused. */
export function useRested(text: string): string {
  const [rested, setRested] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setRested(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return rested;
}

function firstFailure(): ApiError | undefined {
  const retrying = queries.getQueryCache().findAll({ type: "active", fetchStatus: "fetching" });
  return retrying.map(({ state }) => state.fetchFailureReason as ApiError | null).find((error) => error !== null);
}

/** Why something on the page cannot be read just now, so that old figures do not pass for new ones. */
export function useReadFailure(): ApiError | undefined {
  const [failure, setFailure] = useState(firstFailure);
  useEffect(() => queries.getQueryCache().subscribe(() => setFailure(firstFailure())), []);
  return failure;
}
