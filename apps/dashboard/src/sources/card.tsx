import type { SourceView, WithdrawnSource } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { counted, integer } from "../format.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { Card, Empty, Failure, Notice, Pending, Table } from "../parts/layout.tsx";
import { Ago } from "../parts/status.tsx";
import { useResource, useSlowly } from "../resource.ts";
import { OperatorOnly, useActionColumn } from "../role.tsx";
import { pathTo } from "../route.ts";

function Withdrawn({ source: { id, name, reopened } }: { source: WithdrawnSource }): VNode {
  return (
    <Notice tone="info">
      Source {id} ({name}) is no longer believed. Its verified factors stay.
      {reopened.length > 0 && " What was skipped on its word is open again in"}
      {reopened.map((search) => (
        <span key={search}>
          {" "}
          <a href={pathTo("searches", search)}>search {search}</a>
        </span>
      ))}
    </Notice>
  );
}

export function SourcesCard({ now, revision }: { now: string; revision: string }): VNode {
  const resource = useResource<{ sources: SourceView[] }>("/sources", useSlowly(revision));
  const [withdrawn, setWithdrawn] = useState<WithdrawnSource | undefined>(undefined);
  const action = useAction({ unattended: true });
  const columns = useActionColumn(["Source", "Exponents", "New factors"]);
  const sources = resource.data?.sources.toReversed();
  const withdraw = (id: string): Promise<void> =>
    call<WithdrawnSource>(`/sources/${id}/withdraw`, { method: "POST" }).then(setWithdrawn);

  return (
    <Card title="Sources">
      <p class="muted">Depths, P-1 and tests that the ledger takes on another's word. Factors are verified.</p>
      <Failure error={action.error} />
      {withdrawn && <Withdrawn source={withdrawn} />}
      {!sources && <Pending resource={resource} />}
      {sources?.length === 0 && <Empty>The ledger believes no import, work file or feed.</Empty>}
      {sources?.[0] && (
        <Table class="stacked" columns={columns}>
          {sources.map(({ id, kind, name, createdAt, exponents, factors }) => (
            <tr key={id}>
              <td class="words name">
                <b>{name}</b>
                <small>
                  source {id}, {kind}, <Ago time={createdAt} now={now} />
                </small>
              </td>
              <td data-label="Exponents">{integer(exponents)}</td>
              <td data-label="New factors">{integer(factors)}</td>
              <OperatorOnly>
                <td class="orders">
                  <ActionButton
                    class="danger"
                    action={action}
                    work={() => withdraw(id)}
                    question={`Withdraw ${name}? What it says of ${counted(exponents, "exponent")} is forgotten, and work that was skipped on its word is searched. Its factors stay.`}
                  >
                    Withdraw
                  </ActionButton>
                </td>
              </OperatorOnly>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}
