import { type FactorImport, MAX_SOURCE_NAME, type Overview } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { counted, integer } from "../format.ts";
import { FactorTable, whyNoFactors } from "../parts/factor-table.tsx";
import { CheckField, FileField, faultOfInput, SelectField } from "../parts/field.tsx";
import { useFileChoice } from "../parts/file-drop.ts";
import { Form } from "../parts/form.tsx";
import { Card, Empty, Failure, Notice, PageHeading } from "../parts/layout.tsx";
import { NumberFormField, queryOf, useNumberForm } from "../parts/number-form.tsx";
import { StartLink } from "../parts/start-link.tsx";
import { OperatorOnly } from "../role.tsx";
import { setParams } from "../route.ts";
import { SourcesCard } from "../sources/card.tsx";

const LAYOUTS = { "": "Named by a header, or none", "p,q": "p,q: exponent, factor", "p,k": "p,k: as from mersenne.ca" };

function ImportReport({ report }: { report: FactorImport }): VNode {
  const { verified, added, source, depths, assumed, pminus1, tests, rejected, rejectedCount, notices } = report;
  return (
    <Notice tone={rejected.length > 0 ? "warn" : "info"}>
      Verified {counted(verified, "factor")}, {integer(added)} of them new.
      {depths + pminus1 + tests > 0 &&
        ` Took ${counted(depths, "depth")}, ${counted(pminus1, "P-1 run")} and ${counted(tests, "primality test")}.`}
      {assumed > 0 && ` Assumed the lower levels of ${counted(assumed, "line")}.`}
      {source && ` This is source ${source}.`}
      {notices.map((notice) => ` ${notice}`)}
      {rejectedCount > 0 && ` Refused ${counted(rejectedCount, "line")}:`}
      <ul class="lines">
        {rejected.map(({ line, reason }) => (
          <li key={line}>
            Line {line}: {reason}
          </li>
        ))}
      </ul>
      {rejectedCount > rejected.length && (
        <small>
          These are the first {integer(rejected.length)}. <code>mfleet import</code> names them all.
        </small>
      )}
    </Notice>
  );
}

function ImportForm(): VNode {
  const [layout, setLayout] = useState("");
  const [assumes, setAssumes] = useState(false);
  const form = useNumberForm();
  const { file, fault, choose, hovering } = useFileChoice();
  const [report, setReport] = useState<FactorImport | undefined>(undefined);
  const [attempted, setAttempted] = useState(false);
  const action = useAction({ unattended: true });
  useLayoutEffect(action.reset, [file, layout, form]);
  useLayoutEffect(() => setReport(undefined), [file]);

  async function send(): Promise<void> {
    setAttempted(true);
    setReport(undefined);
    if (!file) return;
    const query = new URLSearchParams({
      name: file.name.slice(-MAX_SOURCE_NAME),
      assumeLowerLevels: String(assumes),
      ...(layout && { layout }),
    });
    const path = `/imports?${query}${queryOf(form, "&")}`;
    await action.run(() => call<FactorImport>(path, { body: file }).then(setReport));
  }

  const { error } = action;
  const refusal = faultOfInput(error);
  // The coordinator names its query parameter, which here is the choice of columns.
  const needsLayout = refusal?.includes("what the two columns are");
  const fileError = attempted && !file ? "Choose a file" : needsLayout ? undefined : refusal;
  return (
    <Form class={hovering ? "stack dropping" : "stack"} onSubmit={send}>
      <p class="muted">Factors, depths, P-1 and primality tests. Deepening and exports then leave out what is done.</p>
      <FileField
        label="File"
        hint="results.json.txt, results.txt, lowM lines or a table. Each factor is verified."
        error={fault ?? fileError}
        file={file}
        onFile={choose}
      />
      <SelectField
        label="Columns"
        value={layout}
        choices={LAYOUTS}
        error={needsLayout ? "The file has two columns and no header. Say what they are." : undefined}
        onValue={setLayout}
      />
      <NumberFormField form={form} onForm={({ name }) => setParams({ form: name })} />
      <CheckField
        label="Assume that the levels below each line are searched"
        checked={assumes}
        onChecked={setAssumes}
      />
      <button type="submit" aria-disabled={action.busy}>
        {action.busy ? "Verifying…" : "Import"}
      </button>
      {!refusal && <Failure error={error} />}
      {report && <ImportReport report={report} />}
    </Form>
  );
}

export function FactorsPage({ overview: { factors, fleet, at, revision } }: { overview: Overview }): VNode {
  return (
    <>
      <PageHeading title="Factors">
        <p class="muted">
          {counted(fleet.factorCount, "factor")} in this ledger. A search's page lists all that it found.
        </p>
      </PageHeading>
      <div class="sidebar">
        <Card title="Latest factors">
          {factors.length > 0 ? (
            <FactorTable factors={factors} now={at} />
          ) : (
            <Empty>
              {whyNoFactors(fleet.factorCount)} <StartLink />
            </Empty>
          )}
        </Card>
        <OperatorOnly>
          <Card title="Import what others did">
            <ImportForm />
          </Card>
        </OperatorOnly>
      </div>
      <SourcesCard now={at} revision={revision} />
    </>
  );
}
