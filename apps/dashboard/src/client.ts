/** Calls to the coordinator. The session cookie goes along by itself; the page never holds on to the token. */
import type { Problem } from "@mfleet/protocol";
import { useEffect, useRef, useState } from "preact/hooks";

export const API = "/api/v1";

export class ApiError extends Error {
  /** 0 when the coordinator did not answer. */
  readonly status: number;
  readonly issues: NonNullable<Problem["issues"]>;

  constructor(status: number, { error, issues = [] }: Problem) {
    super(error);
    this.status = status;
    this.issues = issues;
  }
}

export interface Call {
  method?: string;
  /** A file goes as it is; anything else as JSON. */
  body?: object;
  idempotencyKey?: string;
}

/** A browser will not read a file that was saved again after it was chosen, which fetch reports as a network fault. */
function bytesOf(file: Blob): Promise<ArrayBuffer> {
  return file.arrayBuffer().catch(() => {
    throw new ApiError(400, { error: "The file has changed or gone since it was chosen. Choose it again." });
  });
}

export async function call<Answer>(path: string, { method, body, idempotencyKey }: Call = {}): Promise<Answer> {
  const isFile = body instanceof Blob;
  const headers = new Headers();
  if (body) headers.set("content-type", isFile ? "text/plain" : "application/json");
  if (idempotencyKey) headers.set("idempotency-key", idempotencyKey);
  const content = isFile ? await bytesOf(body) : JSON.stringify(body);

  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(API + path, {
      method: method ?? (body ? "POST" : "GET"),
      headers,
      body: content,
    });
    answer = await response.json();
  } catch {
    throw new ApiError(0, { error: "The coordinator did not answer. Check that it is running, then try again." });
  }
  if (!response.ok) throw new ApiError(response.status, answer as Problem);
  return answer as Answer;
}

export interface Resource<Data> {
  data?: Data | undefined;
  error?: ApiError | undefined;
}

const RETRY_MS = 3000;

/**
 * Reads `path`, and again whenever `revision` changes. Reads never overlap, so a slow coordinator is asked
 * less often and an old answer cannot replace a newer one. The last answer stays until the next arrives.
 */
export function useResource<Data>(path: string, revision?: unknown): Resource<Data> {
  const [resource, setResource] = useState<Resource<Data>>({});
  const queue = useRef<Promise<void>>(Promise.resolve());

  useEffect(() => {
    let superseded = false;
    async function read(): Promise<void> {
      if (superseded) return;
      try {
        setResource({ data: await call<Data>(path) });
      } catch (thrown) {
        const error = thrown as ApiError;
        const passing = error.status === 0 || error.status === 429 || error.status >= 500;
        setResource(({ data }) => ({ data: passing ? data : undefined, error }));
        if (passing) setTimeout(enqueue, RETRY_MS);
      }
    }
    function enqueue(): void {
      queue.current = queue.current.then(read);
    }
    enqueue();
    return () => {
      superseded = true;
    };
  }, [path, revision]);

  return resource;
}

export interface Action {
  run(work: () => Promise<unknown>): Promise<void>;
  busy: boolean;
  error: ApiError | undefined;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false, error: undefined });

  async function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true, error: undefined });
    const error = await work().then(
      () => undefined,
      (thrown: ApiError) => thrown,
    );
    setState({ busy: false, error });
  }
  return { ...state, run };
}
