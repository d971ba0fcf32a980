/** A browser sends the keyboard back to the top of the page when the control that has it is removed. This keeps it near. */
import { useEffect } from "preact/hooks";

/** The control and each element around it, innermost first, with their neighbours at the time. */
type Trail = { element: Element; neighbours: (Element | null)[] }[];

function trailOf(element: Element | null): Trail {
  if (!element) return [];
  const neighbours = [element.nextElementSibling, element.previousElementSibling];
  return [{ element, neighbours }, ...trailOf(element.parentElement)];
}

/**
 * A button that is left beside the control, as Release is after Quarantine. Further off, as in the next row, a button
 * would act on something else, so there the element itself takes the focus.
 */
function heirOf(trail: Trail): HTMLElement | undefined {
  const depth = trail.findIndex(({ element }) => element.isConnected);
  const frame = trail[depth]?.element;
  const button = depth === 1 ? frame?.querySelector(":scope > button:last-of-type") : undefined;
  return (button ?? trail[depth - 1]?.neighbours.find((neighbour) => neighbour?.isConnected) ?? frame) as HTMLElement;
}

function lendFocus(element: HTMLElement): void {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

export function useKeptFocus(): void {
  useEffect(() => {
    let trail: Trail = [];
    function remember({ target }: FocusEvent): void {
      trail = trailOf(target as Element);
    }
    addEventListener("focusin", remember);
    const removals = new MutationObserver(() => {
      const isLost = trail[0]?.element.isConnected === false && document.activeElement === document.body;
      const heir = isLost ? heirOf(trail) : undefined;
      if (heir) lendFocus(heir);
    });
    removals.observe(document.body, { childList: true, subtree: true });
    return () => {
      removeEventListener("focusin", remember);
      removals.disconnect();
    };
  }, []);
}
