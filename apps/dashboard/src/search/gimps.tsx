import { MERSENNE } from "@mfleet/math";
import type { SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { download } from "../parts/download.tsx";
import { TextField } from "../parts/field.tsx";
import { Form } from "../parts/form.tsx";
import { HandOffForm } from "../parts/hand-off.tsx";
import { Card, Failure } from "../parts/layout.tsx";
import { useNumberForm } from "../parts/number-form.tsx";

const MAX_NAME_LENGTH = 50;
const UNTESTED =
  "These are exports in GIMPS's format. AutoPrimeNet ignores program names that it does not know, and acceptance by PrimeNet is untested.";

/** A name that is the same for every export, so the browser offers the last one that was typed in any of its tabs. */
function useReporter(name: string, label: string): [value: string, field: VNode] {
  const [value, setValue] = useState(() => localStorage.getItem(name) ?? "");
  function type(typed: string): void {
    setValue(typed);
    localStorage.setItem(name, typed);
  }
  const error = value.trim().length > MAX_NAME_LENGTH ? `GIMPS allows ${MAX_NAME_LENGTH} characters` : undefined;
  return [value.trim(), <TextField key={name} label={label} value={value} error={error} onValue={type} />];
}

function ResultsForm({ id, work = "bit level" }: { id: string; work?: string }): VNode {
  const action = useAction({ readOnly: true });
  const [user, userField] = useReporter("user", "PrimeNet user");
  const [computer, computerField] = useReporter("computer", "Computer");
  async function save(): Promise<void> {
    if (Math.max(user.length, computer.length) > MAX_NAME_LENGTH) return;
    const path = `/searches/${id}/results.json.txt?${new URLSearchParams({ user, computer })}`;
    await action.run(() => download(path, `There is no result line: this search has finished no ${work}.`));
  }
  return (
    <>
      <Form class="export" onSubmit={save}>
        {userField}
        {computerField}
        <button type="submit" aria-disabled={action.busy}>
          Download results.json.txt
        </button>
      </Form>
      <Failure error={action.error} />
    </>
  );
}

/** For PRP tests and P-1, which leave no survivors to hand on. */
export function ResultLinesCard({ search: { id } }: { search: SearchView }): VNode {
  return (
    <Card title="Export for GIMPS">
      <ResultsForm id={id} work="exponent" />
      <small>{UNTESTED}</small>
    </Card>
  );
}

export function GimpsCard({ search: { id, spec } }: { search: SearchView }): VNode {
  const form = useNumberForm();
  if (form !== MERSENNE) {
    return (
      <Card title="Export for GIMPS">
        <p class="muted">GIMPS's formats are for Mersenne numbers, not for {form.title} numbers.</p>
      </Card>
    );
  }
  // Asking for no more than this would download an empty file.
  const depth = (spec.bits as { to: number } | undefined)?.to ?? (spec.toBits as number | undefined) ?? 1;
  return (
    <Card title="Export for GIMPS">
      {spec.k ? (
        <p class="muted">A range of k is no whole bit level, so it has no results.json.txt.</p>
      ) : (
        <ResultsForm id={id} />
      )}
      <HandOffForm path={`/searches/${id}`} reachedBits={depth} />
      <small>{UNTESTED}</small>
    </Card>
  );
}
