import {
  type FleetView,
  MAX_WORKERS_IN_FULL,
  type Overview,
  type RevocableWork,
  type WorkerList,
  type WorkerView,
} from "@mfleet/protocol";
import type { VNode } from "preact";
import { useAction } from "../action.ts";
import { call } from "../client.ts";
import { amount, counted, integer } from "../format.ts";
import { KeysCard, NewKeyCard } from "../keys/cards.tsx";
import { ActionButton } from "../parts/action-button.tsx";
import { ChoiceFilter, TextFilter, useFilterText } from "../parts/filters.tsx";
import { Empty, Failure, PageHeading, Pending, Table } from "../parts/layout.tsx";
import { Unbroken } from "../parts/numbers.tsx";
import { usePages } from "../parts/pager.tsx";
import { Speed } from "../parts/speed.tsx";
import { Ago, Badge } from "../parts/status.tsx";
import { useRested, useSlowly } from "../resource.ts";
import { OperatorOnly, useActionColumn } from "../role.tsx";
import { pathTo, useChoice } from "../route.ts";

const ORDERS = { name: "By name", attention: "Trouble first", fastest: "Fastest first", slowest: "Slowest first" };

export const listedIn = (fleet: FleetView): number => Object.values(fleet.workers).reduce((sum, count) => sum + count);

/** Such as "2 paused, 9,998 working". */
export const statesOf = (fleet: FleetView): string =>
  Object.entries(fleet.workers)
    .flatMap(([state, count]) => (count > 0 ? [`${integer(count)} ${state}`] : []))
    .join(", ");

/** While searches are held up, as without Redis, a worker that is not heard may yet be alive. */
export const isDeaf = ({ readiness }: Overview): boolean => !readiness.ready;

export function NoWorkers(): VNode {
  return (
    <Empty>
      No worker has joined.{" "}
      <OperatorOnly>
        The <a href={pathTo("workers")}>Workers page</a> gives a line to paste on each machine. One that reaches this
        coordinator's Redis can also run <code>mfleet worker --redis URL</code>.
      </OperatorOnly>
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

function whoStops({ name, key }: WorkerView, { count, names }: RevocableWork["others"]): string {
  const unnamed = count - names.length;
  const others = [...names, ...(unnamed > 0 ? [`${integer(unnamed)} more`] : [])].join(", ");
  const kin = key === null ? "of this name" : `with the key of ${key}`;
  return count > 0
    ? `Quarantine ${name}, and with it ${others}? ${count === 1 ? "Both" : `All ${integer(count + 1)}`} stop, as no worker ${kin} gets work until they are released.`
    : `Quarantine ${name}? No worker ${kin} gets work until it is released.`;
}

function quarantineQuestion(worker: WorkerView, revocable: RevocableWork): string {
  const { units, ghzDays, searches, unitsNotRedone, others } = revocable;
  const opening = whoStops(worker, others);
  if (units === 0) return `${opening} No work will be undone.`;
  const undone = `${counted(units, "unit")} (${amount(ghzDays)} GHz-days) of ${searches === 1 ? "1 search" : `${searches} searches`}`;
  const lost = unitsNotRedone > 0 ? `, which goes for ${integer(unitsNotRedone)} of these` : "";
  return `${opening} This undoes ${undone}, to be searched again. A cancelled or deleted search is not run again${lost}. Factors stay.`;
}

function WorkerRow({ worker, now, isDeaf }: { worker: WorkerView; now: string; isDeaf: boolean }): VNode {
  const { id, name, engine, state, paused } = worker;
  const action = useAction();
  const post = (verb: string) => () => call(`/workers/${encodeURIComponent(id)}/${verb}`, { method: "POST" });
  async function quarantine(): Promise<void> {
    const revocable = await call<RevocableWork>(`/workers/${encodeURIComponent(id)}/stake`);
    // An action of its own, since the question may have stood for long.
    if (confirm(quarantineQuestion(worker, revocable))) await action.run(post("quarantine"));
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
        {paused && state !== "paused" && <small>also paused</small>}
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
        {worker.faults > 0 && <small class="fault">{counted(worker.faults, "fault")} in tests and P-1</small>}
      </td>
      <td class="tight" data-label="Witnesses">
        {integer(worker.witnessesFound)} of {integer(worker.witnessesExpected)}
        <small>{witnessNote(worker)}</small>
      </td>
      <OperatorOnly>
        <td class="orders">
          {(paused || state === "working" || state === "idle") && (
            <ActionButton action={action} work={post(paused ? "resume" : "pause")}>
              {paused ? "Resume" : "Pause"}
            </ActionButton>
          )}
          {!worker.online && !isDeaf && (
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
      </OperatorOnly>
    </tr>
  );
}

function WorkerListing({ overview }: { overview: Overview }): VNode {
  const { fleet, at: now } = overview;
  const listed = listedIn(fleet);
  // A small fleet is all on one page, and is read again at every event.
  const isSmall = listed <= MAX_WORKERS_IN_FULL;
  const q = useFilterText("q");
  const state = useChoice("state", fleet.workers);
  const order = useChoice("order", ORDERS) ?? (isSmall ? "name" : "attention");
  const columns = useActionColumn(["Worker", "State", "Adapter", "Rate", "Current unit", "Witnesses"]);
  const slowly = useSlowly(now);
  const [page, pager] = usePages<WorkerList>(
    "/workers",
    isSmall ? now : slowly,
    { q: useRested(q), state, order },
    isSmall ? MAX_WORKERS_IN_FULL : undefined,
  );
  const { workers, total } = page.data ?? {};
  // The fleet counts a paused worker that has stopped as offline, and the filter finds it under both.
  const states = Object.entries(fleet.workers).map(([name, count]) => [
    name,
    name === "paused" ? "paused, online or not" : `${name} (${integer(count)})`,
  ]);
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
        <Table class="stacked" columns={columns}>
          {workers.map((worker) => (
            <WorkerRow key={worker.id} worker={worker} now={now} isDeaf={isDeaf(overview)} />
          ))}
        </Table>
      )}
      {pager}
    </div>
  );
}

export function WorkersPage({ overview }: { overview: Overview }): VNode {
  return (
    <>
      <PageHeading title="Workers" />
      {listedIn(overview.fleet) > 0 ? (
        <WorkerListing overview={overview} />
      ) : (
        <div class="card">
          <NoWorkers />
        </div>
      )}
      <small>
        Witnesses are near misses that the coordinator rechecks, shown as found of expected. A sound card stays within a
        few σ of 100%; one that returns a false witness, fails a check, or falls well short, is quarantined.
      </small>
      <OperatorOnly>
        <NewKeyCard />
        <KeysCard now={overview.at} isDeaf={isDeaf(overview)} />
      </OperatorOnly>
    </>
  );
}
