/** The tests and runs of P-1 that have begun and not ended. */
import type { ChainView, ExponentView, SearchView } from "@mfleet/protocol";
import type { ComponentChildren, VNode } from "preact";
import { integer } from "../format.ts";
import { pathTo } from "../route.ts";
import { ExponentLink } from "./factor-table.tsx";
import { Card, Table } from "./layout.tsx";
import { ProgressBar } from "./status.tsx";

const COLUMNS = ["Stage", "Progress", "Faults"];

/** Its children are its first cell. */
function ChainRow({ chain, children }: { chain: ChainView; children: ComponentChildren }): VNode {
  return (
    <tr>
      <td>{children}</td>
      <td class="words">{chain.stage}</td>
      <td>
        <ProgressBar share={chain.share} />
      </td>
      <td data-label="Faults">{integer(chain.faults)}</td>
    </tr>
  );
}

export function SearchChainsCard({ search: { chains, chainCount, state } }: { search: SearchView }): VNode {
  return (
    <Card title={state === "running" ? "Under way" : "Unfinished"}>
      <Table class="stacked" columns={["Exponent", ...COLUMNS]}>
        {chains.map((chain) => (
          <ChainRow key={chain.exponent} chain={chain}>
            <ExponentLink p={chain.exponent} />
          </ChainRow>
        ))}
      </Table>
      {chainCount > chains.length && <small>And {integer(chainCount - chains.length)} more.</small>}
    </Card>
  );
}

export function ExponentChainsCard({ view }: { view: ExponentView }): VNode {
  return (
    <Card title="Unfinished">
      <Table class="stacked" columns={["Search", ...COLUMNS]}>
        {view.unfinished.map((chain) => (
          <ChainRow key={chain.searchId} chain={chain}>
            <a href={pathTo("searches", chain.searchId)}>Search {chain.searchId}</a> <small>{chain.searchState}</small>
          </ChainRow>
        ))}
      </Table>
    </Card>
  );
}
