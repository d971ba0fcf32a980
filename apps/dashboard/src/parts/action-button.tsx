import type { ComponentChildren, VNode } from "preact";
import type { Action } from "../action.ts";
import { isSecondClick } from "./second-click.ts";

interface ActionButtonProps {
  /** May be shared by the buttons of one row. Show its error with `Failure`. */
  action: Action;
  work: () => Promise<unknown>;
  /** Asked first, for what cannot be undone. */
  question?: string;
  class?: string;
  children: ComponentChildren;
}

/** It is never `disabled`, which would drop the keyboard's focus. */
export function ActionButton({ action, work, question, children, ...looks }: ActionButtonProps): VNode {
  function press(event: MouseEvent): void {
    if (action.busy || isSecondClick(event)) return;
    if (question === undefined || confirm(question)) void action.run(work);
  }
  return (
    <button type="button" {...looks} aria-disabled={action.busy} onClick={press}>
      {children}
    </button>
  );
}
