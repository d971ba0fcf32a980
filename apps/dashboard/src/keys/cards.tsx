import type { IssuedKey, KeyList, KeyView, RevokedKey } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { amount, counted, integer } from "../format.ts";
import { ActionButton } from "../parts/action-button.tsx";
import { faultOfInput, SelectField, TextField } from "../parts/field.tsx";
import { TextFilter, useFilterText } from "../parts/filters.tsx";
import { Form } from "../parts/form.tsx";
import { Card, Failure, Notice, Pending, Table } from "../parts/layout.tsx";
import { usePages } from "../parts/pager.tsx";
import { Ago, Badge } from "../parts/status.tsx";
import { useRested, useSlowly } from "../resource.ts";
import { Issued } from "./issued.tsx";

const ROLES = { worker: "Worker: takes and returns units", viewer: "Viewer: only reads" };

interface KeysProps {
  now: string;
  /** The coordinator cannot tell who is online. */
  isDeaf: boolean;
}

export function NewKeyCard(): VNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState("worker");
  const [issued, setIssued] = useState<IssuedKey | undefined>(undefined);
  const action = useAction();
  const add = (): Promise<void> =>
    action.run(async () => {
      setIssued(await call<IssuedKey>("/keys", { body: { name, role } }));
      setName("");
    });
  const error = faultOfInput(action.error);
  useLayoutEffect(action.reset, [name]);

  return (
    <Card title="Add a machine or a viewer">
      <Form class="new-key" onSubmit={add}>
        <TextField label="Name of the key" placeholder="whom it is for" value={name} error={error} onValue={setName} />
        <SelectField label="Role" value={role} choices={ROLES} onValue={setRole} />
        <button type="submit" class="primary" aria-disabled={action.busy}>
          Make key
        </button>
      </Form>
      {!error && <Failure error={action.error} />}
      {issued && <Issued key={issued.key} issued={issued} />}
    </Card>
  );
}

function KeyRow({ view, now, isDeaf }: KeysProps & { view: KeyView }): VNode {
  const { name, role, state, isNewest, lastSeenAt } = view;
  const [redone, setRedone] = useState<RevokedKey | undefined>(undefined);
  const action = useAction();
  const path = `/keys/${encodeURIComponent(name)}`;
  const revoke = (redo: boolean): Promise<RevokedKey> => call(`${path}?redo=${redo}`, { method: "DELETE" });

  return (
    <tr>
      <td class="words name">
        <b>{name}</b>
        <small>{role}</small>
      </td>
      <td data-label="State">
        <Badge state={state} />
      </td>
      <td data-label="Workers">
        {role === "worker" && !isDeaf ? `${integer(view.workersOnline)} online` : "–"}
        {lastSeenAt && (
          <small>
            seen <Ago time={lastSeenAt} now={now} />
          </small>
        )}
      </td>
      <td data-label="GHz-days">
        {role === "worker" ? amount(view.ghzDays) : "–"}
        {role === "worker" && <small>{counted(view.unitsDone, "unit")} done</small>}
      </td>
      <td class="orders">
        {state === "quarantined" && (
          <ActionButton action={action} work={() => call(`${path}/release`, { method: "POST" })}>
            Release
          </ActionButton>
        )}
        {state !== "revoked" && (
          <ActionButton
            class="danger"
            action={action}
            work={() => revoke(false)}
            question={`Revoke the key of ${name}? Whoever holds it is shut out at once. Its checked work stands.`}
          >
            Revoke
          </ActionButton>
        )}
        {isNewest && view.unitsDone > 0 && !redone && (
          <ActionButton
            class="danger"
            action={action}
            work={() => revoke(true).then(setRedone)}
            question={`Search the work of ${name} again? The key is revoked, and loses its credit. Its factors stay.`}
          >
            {state === "revoked" ? "Search its work again" : "Revoke and search again"}
          </ActionButton>
        )}
        {redone && <Notice tone={redone.unitsLeft > 0 ? "warn" : "info"}>{redone.notices.join(" ")}</Notice>}
        <Failure error={action.error} />
      </td>
    </tr>
  );
}

export function KeysCard({ now, isDeaf }: KeysProps): VNode | null {
  const q = useRested(useFilterText("key"));
  const [page, pager] = usePages<KeyList>("/keys", useSlowly(now), { q });
  const { keys, total = 0 } = page.data ?? {};
  // Once it is there the card stays, so that its filter is not taken from under the user's hands.
  const isShown = useRef(false);
  isShown.current ||= total > 0 || q !== "";
  if (!isShown.current) return null;
  const filter = (
    <>
      <span class="muted" role="status">
        {keys && `${counted(total, "key")}${q && " found"}`}
      </span>
      <TextFilter label="Find a key" param="key" list="keys" />
    </>
  );
  return (
    <Card title="Keys" aside={filter}>
      {!keys && <Pending resource={page} />}
      {keys?.[0] && (
        <Table class="stacked" columns={["Key", "State", "Workers", "GHz-days", "Action"]}>
          {keys.map((view) => (
            <KeyRow key={view.createdAt + view.name} view={view} now={now} isDeaf={isDeaf} />
          ))}
        </Table>
      )}
      {pager}
    </Card>
  );
}
