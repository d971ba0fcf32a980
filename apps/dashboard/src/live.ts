/** The coordinator's event stream, and whether this browser is let in. */
import type { Overview, Session } from "@mfleet/protocol";
import { useEffect, useState } from "preact/hooks";
import { API, type ApiError, call, noAnswer, SILENCE_MS } from "./client.ts";

const RECONNECT_MS = 2000;

interface Live {
  session?: Session | undefined;
  /** The latest that arrived, which is kept while the connection is lost. */
  overview?: Overview | undefined;
  /** Why the stream is broken. */
  lost?: ApiError | undefined;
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

  function reconnect(lost = noAnswer()): void {
    source?.close();
    if (stopped) return;
    update({ lost });
    after(Math.max(RECONNECT_MS, lost.waitMs ?? 0), connect);
  }

  // An EventSource does not tell why it failed, so each attempt first asks whether the session still stands.
  async function connect(): Promise<void> {
    const session = await call<Session>("/session").catch(reconnect);
    if (stopped || !session) return;
    if (!session.signedIn) return update({ session, overview: undefined, lost: undefined });
    update({ session });
    source = new EventSource(`${API}/events`);
    source.addEventListener("error", () => void explain());
    source.addEventListener("overview", ({ data }) => {
      update({ overview: JSON.parse(data), lost: undefined });
      after(SILENCE_MS, reconnect);
    });
    after(SILENCE_MS, reconnect);
  }

  // The stream itself may be the request that passed the rate limit.
  async function explain(): Promise<void> {
    source?.close();
    // Or it was cut because the session has ended, which `connect` shows at once.
    await call<Session>("/session").then(({ signedIn }) => (signedIn ? reconnect() : connect()), reconnect);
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
  const [live, setLive] = useState<Live>({});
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
