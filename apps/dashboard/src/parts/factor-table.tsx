import type { FactorView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { bitsOf } from "../format.ts";
import { pathTo } from "../route.ts";
import { Table } from "./layout.tsx";
import { Ago } from "./status.tsx";

export function ExponentLink({ p }: { p: string }): VNode {
  return <a href={pathTo("exponents", p)}>M{p}</a>;
}

/** Digits are not grouped here: people copy them into other programs. */
export function FactorTable({ factors, now }: { factors: FactorView[]; now: string }): VNode {
  return (
    <Table class="factors" columns={["Exponent", "Factor", "Bits", "k", "Found"]}>
      {factors.map(({ exponent, factor, k, foundAt, searchId }) => (
        <tr key={`${exponent},${factor}`}>
          <td>
            <ExponentLink p={exponent} />
          </td>
          <td>{factor}</td>
          <td>{bitsOf(factor)}</td>
          <td>{k}</td>
          <td class="tight muted">
            <Ago time={foundAt} now={now} />,{" "}
            {searchId === null ? "imported" : <a href={pathTo("searches", searchId)}>search {searchId}</a>}
          </td>
        </tr>
      ))}
    </Table>
  );
}
