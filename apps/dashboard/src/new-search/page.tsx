import { DEFAULT_PRIORITY, type Overview, type SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { FileField } from "../parts/field.tsx";
import { useFileChoice } from "../parts/file-drop.ts";
import { Form } from "../parts/form.tsx";
import { Card, Notice, PageHeading } from "../parts/layout.tsx";
import { choiceAmong, goTo, setParams, useParams } from "../route.ts";
import { bodyOf } from "./body.ts";
import { CHOICES, Fields, KindChoice } from "./fields.tsx";
import { ForecastFigures, useForecast } from "./forecast.tsx";
import { draftOf, FORMS, type FormKind, listFieldOf, type Values } from "./kinds.ts";
import { placeErrors } from "./refusals.ts";

/** `#/new/P/LO/HI` fills in those levels of one exponent, and `#/new/KIND/A/B` a range. */
function initialValues(preset: string[]): Values {
  const settings = {
    kind: "factor",
    given: "range",
    depth: "bits",
    stopAfter: "never",
    power: "",
    priority: String(DEFAULT_PRIORITY),
  };
  const [first = "", from = "", to = ""] = preset;
  if (choiceAmong(FORMS, first)) return { ...settings, kind: first, "exponents.from": from, "exponents.to": to };
  return { ...settings, "exponents.from": first, "bits.from": from, "bits.to": to || (from && `${Number(from) + 1}`) };
}

function valuesOf(initial: Values, params: Values): Values {
  const chosen = Object.entries(CHOICES).map(([name, choices]) => [
    name,
    choiceAmong(choices, params[name]) ?? initial[name],
  ]);
  return { ...initial, ...params, ...Object.fromEntries(chosen) };
}

/** What is typed is kept in the address, so Back from a search gives its form again. */
export function NewSearchPage({ preset, overview: { fleet } }: { preset: string[]; overview: Overview }): VNode {
  const values = valuesOf(initialValues(preset), useParams());
  const kind = values.kind as FormKind;
  const { file, fault, choose, hovering } = useFileChoice((dropped) => {
    if (kind === "verify" || dropped?.name.endsWith(".proof")) setParams({ kind: "verify" });
    else setParams(listFieldOf(kind, values) ? { given: "file" } : { kind: "worktodo" });
  });
  const draft = useMemo(() => draftOf(kind, values, file), [JSON.stringify(values), file]);
  const isComplete = Object.keys(draft.missing).length === 0;
  const forecast = useForecast(draft, fleet.workersOnline);
  const [attemptedKind, setAttemptedKind] = useState<FormKind | undefined>(undefined);
  const action = useAction({ readOnly: true });
  useLayoutEffect(action.reset, [draft]);

  async function start(): Promise<void> {
    const { id } = await call<SearchView>(draft.submitPath, { body: await bodyOf(draft), idempotencyKey: draft.id });
    goTo("searches", id);
  }

  async function submit(): Promise<void> {
    setAttemptedKind(kind);
    if (isComplete) await action.run(start);
  }

  // A field that is still empty is no mistake until the form is sent.
  const lacking = Object.entries(draft.missing).filter(([name]) => attemptedKind === kind || values[name]?.trim());
  const refusal = action.error ?? (forecast.error?.isOutage ? undefined : forecast.error);
  const errors = { ...placeErrors(refusal, kind, values), ...Object.fromEntries(lacking) };
  const wait = isComplete && !refusal ? "Estimating…" : "The work and the likely time appear once the form is right.";
  const fileField = (label: string, hint: string): VNode => (
    <FileField label={label} hint={hint} file={file} error={fault ?? errors.file} onFile={choose} />
  );

  return (
    <>
      <PageHeading title="New search" />
      <Form class={hovering ? "sidebar dropping" : "sidebar"} onSubmit={submit}>
        <div class="card">
          <KindChoice kind={kind} onKind={(choice) => setParams({ kind: choice })} />
          {kind === "worktodo" &&
            fileField("worktodo.txt", "Or drop it anywhere on this page. It is read, and never changed.")}
          {kind === "verify" && fileField("Proof file", "Or drop it anywhere on this page")}
          <Fields
            kind={kind}
            values={values}
            errors={errors}
            fileField={fileField("File of exponents", "One a line, or in a column named exponent or p")}
            onValue={(name, value) => setParams({ [name]: value })}
          />
        </div>
        <Card title="Estimate">
          {forecast.data ? (
            <ForecastFigures forecast={forecast.data} />
          ) : (
            <p class="muted">
              {draft.estimatePath ? wait : "A proof of power n takes about 1 / 2ⁿ of its test's time."}
            </p>
          )}
          <button type="submit" class="primary" aria-disabled={action.busy}>
            Start search
          </button>
          {errors[""] && <Notice tone="bad">{errors[""]}</Notice>}
        </Card>
      </Form>
    </>
  );
}
