import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** How far each entry of the history was scrolled when it was left, by the number kept in its state. */
const scrolls = new Map<number, number>();

function currentEntry(): number {
  if (history.state === null) history.replaceState(Math.random(), "");
  return history.state;
}

/**
 * Does for a change of `page` what a browser does for a page load: a new page starts at its top, one that is
 * returned to is where it was left, and the keyboard and a screen reader start from the returned element.
 * One page may have many a `path`.
 */
export function useArrival(page: string, path: string): RefObject<HTMLElement | null> {
  const main = useRef<HTMLElement>(null);
  const shown = useRef({ page, entry: currentEntry() });

  useEffect(() => {
    history.scrollRestoration = "manual";
    const remember = (): void => void scrolls.set(shown.current.entry, scrollY);
    addEventListener("scroll", remember);
    return () => removeEventListener("scroll", remember);
  }, []);

  useLayoutEffect(() => {
    const isSamePage = shown.current.page === page;
    shown.current = { page, entry: currentEntry() };
    if (isSamePage) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, scrolls.get(shown.current.entry) ?? 0);
  }, [page, path]);
  return main;
}
