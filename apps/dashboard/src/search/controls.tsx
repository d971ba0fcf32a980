import { hasEnded, Priority, type SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Action } from "../action.ts";
import { type Call, call } from "../client.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { Options, plainChoices } from "../parts/field.tsx";
import { queries } from "../resource.ts";
import { goTo } from "../route.ts";

export const PRIORITIES = plainChoices(Array.from({ length: Priority.maxValue ?? 0 }, (_, index) => index + 1));

interface ControlsProps {
  search: SearchView;
  action: Action;
}

/** Each change answers with the search, which is shown at once. A read that began before it must not undo that. */
async function change(id: string, suffix: string, request: Call): Promise<void> {
  const queryKey = [`/searches/${id}`];
  const search = await call<SearchView>(`/searches/${id}${suffix}`, request);
  await queries.cancelQueries({ queryKey });
  queries.setQueryData(queryKey, search);
}

/** Holds what was last chosen until the coordinator has it. Choices go one at a time, so that the last one stands. */
function PriorityChoice({ search: { id, priority }, action }: ControlsProps): VNode {
  const [chosen, setChosen] = useState<{ priority: number } | undefined>(undefined);
  const sent = useRef(Promise.resolve());
  const newest = useRef(chosen);

  async function choose(body: { priority: number }): Promise<void> {
    setChosen(body);
    newest.current = body;
    const send = (): Promise<void> => action.run(() => change(id, "", { method: "PATCH", body }));
    sent.current = sent.current.then(() => (newest.current === body ? send() : undefined));
    await sent.current;
    // The cache tells of its new answer in a timer of its own, which this one follows.
    setTimeout(() => setChosen((latest) => (latest === body ? undefined : latest)));
  }
  return (
    <label class="row">
      Priority
      <select
        value={String(chosen?.priority ?? priority)}
        title={Priority.description}
        onInput={(event) => choose({ priority: Number(event.currentTarget.value) })}
      >
        <Options choices={PRIORITIES} />
      </select>
    </label>
  );
}

export function Controls({ search, action }: ControlsProps): VNode {
  const { id, state } = search;
  const post = (verb: string) => () => change(id, `/${verb}`, { method: "POST" });
  async function remove(): Promise<void> {
    await call(`/searches/${id}`, { method: "DELETE" });
    goTo("searches");
  }

  if (hasEnded(state)) {
    const question = "Delete this search? Its factors and depth stay in the ledger, but its rows and exports go.";
    return (
      <>
        {state === "failed" && (
          <ActionButton action={action} work={post("resume")}>
            Try again
          </ActionButton>
        )}
        <ActionButton class="danger" action={action} work={remove} question={question}>
          Delete
        </ActionButton>
      </>
    );
  }
  const question = "Cancel this search? What it has found is kept, but it cannot be resumed.";
  return (
    <>
      <PriorityChoice search={search} action={action} />
      <ActionButton action={action} work={post(state === "paused" ? "resume" : "pause")}>
        {state === "paused" ? "Resume" : "Pause"}
      </ActionButton>
      <ActionButton class="danger" action={action} work={post("cancel")} question={question}>
        Cancel
      </ActionButton>
    </>
  );
}
