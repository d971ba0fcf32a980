import type { ExponentView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { counted } from "../format.ts";
import { Card, Table } from "./layout.tsx";
import { ProofLink } from "./proof-link.tsx";
import { Ago } from "./status.tsx";

export function ProvedTestsCard({ view, now }: { view: ExponentView; now: string }): VNode {
  return (
    <Card title="Proved tests">
      <Table class="stacked verdicts" columns={["Of", "Result", "Res64", "Verified", "Proof"]}>
        {view.provedTests.map(({ factors, result, res64, power, faults, provedAt, searchId, hasProof }) => (
          <tr key={searchId}>
            <td class="words">
              {factors.length > 0 ? `The cofactor after ${counted(factors.length, "factor")}` : "The number"}
            </td>
            <td data-label="Result">
              {result}
              {faults > 0 && <small>{counted(faults, "fault")} rolled back</small>}
            </td>
            <td data-label="Res64">{res64}</td>
            <td class="tight" data-label="Verified">
              <Ago time={provedAt} now={now} />
              <small>power {power}</small>
            </td>
            <td>{hasProof ? <ProofLink search={searchId} p={view.exponent} /> : "Not kept"}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
