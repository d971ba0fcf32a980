import type { SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { integer } from "../format.ts";
import { ExponentLink } from "../parts/factor-table.tsx";
import { Card, Table } from "../parts/layout.tsx";
import { ProgressBar } from "../parts/status.tsx";

/** The exponents whose tests or P-1 have begun and not ended. */
export function ChainsCard({ search: { chains, chainCount, state } }: { search: SearchView }): VNode {
  return (
    <Card title={state === "running" ? "Under way" : "Unfinished"}>
      <Table class="stacked" columns={["Exponent", "Stage", "Progress", "Faults"]}>
        {chains.map(({ exponent, stage, share, faults }) => (
          <tr key={exponent}>
            <td>
              <ExponentLink p={exponent} />
            </td>
            <td class="words">{stage}</td>
            <td>
              <ProgressBar share={share} />
            </td>
            <td data-label="Faults">{integer(faults)}</td>
          </tr>
        ))}
      </Table>
      {chainCount > chains.length && <small>And {integer(chainCount - chains.length)} more.</small>}
    </Card>
  );
}
