import type { ExponentView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { integer } from "../format.ts";
import { pathTo } from "../route.ts";
import { Card, Table } from "./layout.tsx";
import { ProgressBar } from "./status.tsx";

/** An exponent's tests and runs of P-1 that have begun and not ended. */
export function UnfinishedCard({ view }: { view: ExponentView }): VNode {
  return (
    <Card title="Unfinished">
      <Table class="stacked" columns={["Search", "Stage", "Progress", "Faults"]}>
        {view.unfinished.map(({ searchId, searchState, stage, share, faults }) => (
          <tr key={searchId}>
            <td>
              <a href={pathTo("searches", searchId)}>Search {searchId}</a> <small>{searchState}</small>
            </td>
            <td class="words">{stage}</td>
            <td>
              <ProgressBar share={share} />
            </td>
            <td data-label="Faults">{integer(faults)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
