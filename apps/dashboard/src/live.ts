/** The coordinator's event stream, and whether this browser is let in. */
import type { Overview, Session } from "@mfleet/protocol";
import { useEffect, useState } from "preact/hooks";
import { API, call } from "./client.ts";

/** Events come every second, so this much silence means a dead connection that the browser has not noticed. */
const SILENCE_MS = 15_000;
const RECONNECT_MS = 2000;

export interface Live {
  session?: Session | undefined;
  /** The latest that arrived, which is kept while the connection is lost. */
  overview?: Overview | undefined;
  lost: boolean;
}

/** Follows the stream until the returned function is called. */
function follow(update: (change: Partial<Live>) => void): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  let stopped = false;

  function after(delayMs: number, next: () => void): void {
    clearTimeout(timer);
    timer = window.setTimeout(next, delayMs);
  }

  function reconnect(): void {
    source?.close();
    if (stopped) return;
    update({ lost: true });
    after(RECONNECT_MS, connect);
  }

  // An EventSource does not tell why it failed, so each attempt first asks whether the session still stands.
  async function connect(): Promise<void> {
    const session = await call<Session>("/session").catch(() => undefined);
    if (stopped) return;
    if (!session) return reconnect();
    if (!session.signedIn) return update({ session, overview: undefined, lost: false });
    update({ session });
    source = new EventSource(`${API}/events`);
    source.addEventListener("error", reconnect);
    source.addEventListener("overview", ({ data }) => {
      update({ overview: JSON.parse(data), lost: false });
      after(SILENCE_MS, reconnect);
    });
    after(SILENCE_MS, reconnect);
  }

  void connect();
  return () => {
    stopped = true;
    source?.close();
    clearTimeout(timer);
  };
}

/** Returns the state, and a function to call after signing in or out. */
export function useLive(): [Live, () => void] {
  const [live, setLive] = useState<Live>({ lost: false });
  const [attempt, setAttempt] = useState(0);
  const restart = (): void => setAttempt((count) => count + 1);

  useEffect(() => {
    document.addEventListener("visibilitychange", restart);
    return () => document.removeEventListener("visibilitychange", restart);
  }, []);

  // A browser opens six connections to a server at most, so a hidden tab gives its own back.
  useEffect(
    () => (document.hidden ? undefined : follow((change) => setLive((state) => ({ ...state, ...change })))),
    [attempt],
  );
  return [live, restart];
}
