import {
  type FleetView,
  MAX_WORKERS_IN_FULL,
  type Overview,
  type RevocableWork,
  type WorkerList,
  type WorkerView,
} from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { amount, counted, integer } from "../format.ts";
import { KeysCard, NewKeyCard } from "../keys/cards.tsx";
import { ActionButton } from "../parts/action-button.tsx";
import { ChoiceFilter, TextFilter } from "../parts/filters.tsx";
import { Empty, Failure, PageHeading, Pending, Table } from "../parts/layout.tsx";
import { Unbroken } from "../parts/numbers.tsx";
import { usePages } from "../parts/pager.tsx";
import { Speed } from "../parts/speed.tsx";
import { Ago, Badge } from "../parts/status.tsx";
import { useRested, useSlowly } from "../resource.ts";
import { ViewerContext } from "../role.ts";
import { pathTo, useParams } from "../route.ts";

const ORDERS = { name: "By name", attention: "Trouble first", fastest: "Fastest first", slowest: "Slowest first" };

export const listedIn = (fleet: FleetView): number => Object.values(fleet.workers).reduce((sum, count) => sum + count);

/** Such as "2 paused, 9,998 working". */
export const statesOf = (fleet: FleetView): string =>
  Object.entries(fleet.workers)
    .flatMap(([state, count]) => (count > 0 ? [`${integer(count)} ${state}`] : []))
    .join(", ");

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
        <small>version {worker.version ?? "unknown"}</small>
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

function WorkerListing({ fleet, now }: { fleet: FleetView; now: string }): VNode {
  const listed = listedIn(fleet);
  // A small fleet is all on one page, and is read again at every event.
  const isSmall = listed <= MAX_WORKERS_IN_FULL;
  const { q = "", state, order = isSmall ? "name" : "attention" } = useParams();
  const slowly = useSlowly(now);
  const [page, pager] = usePages<WorkerList>(
    "/workers",
    isSmall ? now : slowly,
    { q: useRested(q), state, order },
    isSmall ? MAX_WORKERS_IN_FULL : undefined,
  );
  const { workers, total } = page.data ?? {};
  const states = Object.entries(fleet.workers).map(([name, count]) => [name, `${name} (${integer(count)})`]);
  return (
    <div class="card">
      <div class="row filters">
        <TextFilter label="Name, host, key or version" param="q" list="workers" />
        <ChoiceFilter
          label="State"
          param="state"
          list="workers"
          choices={{ "": "Every state", ...Object.fromEntries(states) }}
        />
        <ChoiceFilter label="Order" param="order" list="workers" choices={ORDERS} usual={order} />
        <span class="muted" role="status">
          {total !== undefined && (q || state) && `${integer(total)} of `}
          {counted(listed, "worker")}
        </span>
      </div>
      {!workers && <Pending resource={page} />}
      {workers?.length === 0 && <Empty>No {pager && "further"} worker matches.</Empty>}
      {workers?.[0] && (
        <Table class="stacked" columns={["Worker", "State", "Adapter", "Rate", "Current unit", "Witnesses", "Action"]}>
          {workers.map((worker) => (
            <WorkerRow key={worker.id} worker={worker} now={now} />
          ))}
        </Table>
      )}
      {pager}
    </div>
  );
}

export function WorkersPage({ overview: { fleet, at } }: { overview: Overview }): VNode {
  const isViewer = useContext(ViewerContext);
  return (
    <>
      <PageHeading title="Workers" />
      {listedIn(fleet) > 0 ? (
        <WorkerListing fleet={fleet} now={at} />
      ) : (
        <div class="card">
          <NoWorkers />
        </div>
      )}
      <small>
        Witnesses are near misses that the coordinator rechecks, shown as found of expected. A sound card stays within a
        few σ of 100%; one that returns a false witness, fails a check, or falls well short, is quarantined.
      </small>
      {!isViewer && <NewKeyCard />}
      {!isViewer && <KeysCard now={at} />}
    </>
  );
}
