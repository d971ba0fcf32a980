import type { Overview, RevocableWork, WorkerView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { amount, counted, integer } from "../format.ts";
import { KeysCard, NewKeyCard } from "../keys/cards.tsx";
import { ActionButton } from "../parts/action-button.tsx";
import { Empty, Failure, PageHeading, Table } from "../parts/layout.tsx";
import { Unbroken } from "../parts/numbers.tsx";
import { Speed } from "../parts/speed.tsx";
import { Ago, Badge } from "../parts/status.tsx";
import { ViewerContext } from "../role.ts";
import { pathTo } from "../route.ts";

export function NoWorkers(): VNode {
  return (
    <Empty>
      No worker has joined. The <a href={pathTo("workers")}>Workers page</a> gives a line to paste on each machine. One
      that reaches this coordinator's Redis can also run <code>mfleet worker --redis URL</code>.
    </Empty>
  );
}

/** The count is Poisson, so its standard deviation is the root of its mean. */
function witnessNote({ witnessesFound, witnessesExpected }: WorkerView): string {
  if (witnessesExpected < 10) return "too few to judge";
  const deviations = (witnessesFound - witnessesExpected) / Math.sqrt(witnessesExpected);
  const share = ((100 * witnessesFound) / witnessesExpected).toFixed(1);
  return `${share}%, ${deviations < 0 ? "−" : "+"}${Math.abs(deviations).toFixed(1)}σ`;
}

function quarantineQuestion(name: string, { units, ghzDays, searches, unitsNotRedone }: RevocableWork): string {
  const opening = `Quarantine ${name}? It gets no more work until it is released.`;
  if (units === 0) return `${opening} None of its work will be undone.`;
  const undone = `${counted(units, "unit")} (${amount(ghzDays)} GHz-days) of ${searches === 1 ? "1 search" : `${searches} searches`}`;
  const lost = unitsNotRedone > 0 ? `, which goes for ${integer(unitsNotRedone)} of these` : "";
  return `${opening} This undoes ${undone}, to be searched again. A cancelled or deleted search is not run again${lost}. Its factors stay.`;
}

function WorkerRow({ worker, now }: { worker: WorkerView; now: string }): VNode {
  const { id, name, engine, state } = worker;
  const action = useAction();
  const post = (verb: string) => () => call(`/workers/${encodeURIComponent(id)}/${verb}`, { method: "POST" });
  async function quarantine(): Promise<void> {
    const revocable = await call<RevocableWork>(`/workers/${encodeURIComponent(id)}/stake`);
    if (confirm(quarantineQuestion(name, revocable))) await post("quarantine")();
  }

  return (
    <tr>
      <td class="words name">
        <b>{name}</b>
        <small>{worker.host}</small>
        {worker.key !== null && <small>key: {worker.key}</small>}
      </td>
      <td class="words" data-label="State">
        <Badge state={state} />
        {worker.reason && <small class="fault">{worker.reason}</small>}
        <small>
          seen <Ago time={worker.lastSeenAt} now={now} />
        </small>
      </td>
      <td class="words" data-label="Adapter">
        {engine?.name ?? "–"}
        {engine && (
          <small>
            {engine.device}, {engine.runtime}
            {engine.software && ", software adapter"}
          </small>
        )}
      </td>
      <td class="tight" data-label="Rate">
        <Speed worker={worker} />
      </td>
      <td class="words unit" data-label="Current unit">
        {worker.currentUnits.slice(0, 1).map(({ searchId, summary }) => (
          <a key={searchId} href={pathTo("searches", searchId)}>
            <Unbroken text={summary} />
          </a>
        ))}
        <small>{counted(worker.unitsDone, "unit")} done</small>
      </td>
      <td class="tight" data-label="Witnesses">
        {integer(worker.witnessesFound)} of {integer(worker.witnessesExpected)}
        <small>{witnessNote(worker)}</small>
      </td>
      <td class="orders">
        {(state === "paused" || state === "working" || state === "idle") && (
          <ActionButton action={action} work={post(state === "paused" ? "resume" : "pause")}>
            {state === "paused" ? "Resume" : "Pause"}
          </ActionButton>
        )}
        {!worker.online && (
          <ActionButton action={action} work={post("forget")}>
            Forget
          </ActionButton>
        )}
        {state === "quarantined" && (
          <ActionButton action={action} work={post("release")}>
            Release
          </ActionButton>
        )}
        {state !== "quarantined" && state !== "refused" && (
          <ActionButton action={action} work={quarantine}>
            Quarantine
          </ActionButton>
        )}
        <Failure error={action.error} />
      </td>
    </tr>
  );
}

export function WorkersPage({ overview: { workers, at } }: { overview: Overview }): VNode {
  const isViewer = useContext(ViewerContext);
  return (
    <>
      <PageHeading title="Workers" />
      <div class="card">
        {workers.length === 0 ? (
          <NoWorkers />
        ) : (
          <Table
            class="stacked"
            columns={["Worker", "State", "Adapter", "Rate", "Current unit", "Witnesses", "Action"]}
          >
            {workers.map((worker) => (
              <WorkerRow key={worker.id} worker={worker} now={at} />
            ))}
          </Table>
        )}
      </div>
      <small>
        Witnesses are near misses that the coordinator rechecks, shown as found of expected. A sound card stays within a
        few σ of 100%; one that returns a false witness, fails a check, or falls well short, is quarantined.
      </small>
      {!isViewer && <NewKeyCard />}
      {!isViewer && <KeysCard now={at} />}
    </>
  );
}
