import { createContext } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

type Theme = "light" | "dark";

/** For what is painted on a canvas, which must be painted again when the theme changes. */
export const ThemeContext = createContext<Theme>("light");

export const themeColor = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemDark.matches ? "dark" : "light");
const chosenTheme = (): Theme => (localStorage.getItem("theme") as Theme | null) ?? systemTheme();

/** The system's theme, unless the user has switched away from it. */
export function useTheme(): [Theme, () => void] {
  const [theme, setTheme] = useState(chosenTheme);

  useEffect(() => {
    const follow = (): void => setTheme(chosenTheme());
    systemDark.addEventListener("change", follow);
    return () => systemDark.removeEventListener("change", follow);
  }, []);

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  function toggle(): void {
    const other = theme === "dark" ? "light" : "dark";
    if (other === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other);
    setTheme(other);
  }
  return [theme, toggle];
}
