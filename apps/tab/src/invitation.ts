import { useEffect, useState } from "preact/hooks";

/** The key in a link's fragment. Mail and chat programs add punctuation to a link's end, and break long ones. */
export function keyIn(fragment: string): string | undefined {
  const joined = fragment.replace(/%(?:20|0A|0D|09|5C)|[\s\\]/gi, "").replace(/%5F/i, "_");
  return /mfk_[\da-f]{64}(?![\da-z])/i.exec(joined)?.[0].toLowerCase();
}

/**
 * Part of the worker's name. It outlasts a reload, so that the tab gets its own account back, paused if it was. It is not
 * the key's, as one link may be open on many machines, and a worker that returns vouches for its unchecked work.
 */
export function tabId(): string {
  const id = sessionStorage.getItem("tabId") ?? (crypto.getRandomValues(new Uint32Array(1))[0] ?? 0).toString(36);
  sessionStorage.setItem("tabId", id);
  return id;
}

/** A link that differs only in its fragment does not load the page again. */
export function useFragment(): string {
  const [fragment, setFragment] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setFragment(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return fragment;
}
