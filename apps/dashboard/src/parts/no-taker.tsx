import type { Overview } from "@mfleet/protocol";
import type { VNode } from "preact";
import { OperatorOnly } from "../role.tsx";
import { Notice } from "./layout.tsx";

/**
 * Says why no worker can take a search that wants one. While the coordinator is not ready it cannot hear its workers,
 * and the cause already stands above the page.
 */
export function NoTaker({ overview: { readiness, fleet, workers } }: { overview: Overview }): VNode | null {
  if (!readiness.ready || fleet.workers.working + fleet.workers.idle > 0) return null;
  const states = (["paused", "quarantined", "refused"] as const).filter((state) => fleet.workers[state] > 0);
  // The count leaves out those that are refused, and the list of a large fleet is short.
  const isEmpty = fleet.workersOnline === 0 && !workers.some(({ online }) => online);
  return (
    <Notice tone="warn">
      <b>Waiting for a worker.</b> {isEmpty ? "None is online." : `Those online are ${states.join(" or ")}.`}{" "}
      {isEmpty ? (
        <OperatorOnly>
          <a href="#/workers">Add one.</a>
        </OperatorOnly>
      ) : (
        <a href="#/workers">See the workers.</a>
      )}
    </Notice>
  );
}
