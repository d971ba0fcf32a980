/** Pages live in the URL's fragment, so the server needs no rule for them and the back button works. */
import { useEffect, useState } from "preact/hooks";

export const pathTo = (...parts: (string | number)[]): string => `#/${parts.map(encodeURIComponent).join("/")}`;

export function goTo(...parts: (string | number)[]): void {
  location.hash = pathTo(...parts);
}

/** The parts of the path, still encoded, as the API wants them too. */
const currentRoute = (): string[] => location.hash.split("/").slice(1);

export function useRoute(): string[] {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
