import type { VNode } from "preact";
import { OperatorOnly } from "../role.tsx";

/** The way on from an empty list. */
export function StartLink(): VNode {
  return (
    <OperatorOnly>
      <a href="#/new">Start a search</a>, from a range or a work file.
    </OperatorOnly>
  );
}
