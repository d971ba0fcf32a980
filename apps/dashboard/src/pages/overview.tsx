import type { FleetView, Overview, RatePoint, WorkerView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { FeedCard } from "../feeds/card.tsx";
import { amount, counted, integer } from "../format.ts";
import { FactorTable, whyNoFactors } from "../parts/factor-table.tsx";
import { ChoiceFilter } from "../parts/filters.tsx";
import { Card, Empty, Notice, PageHeading, Pending, Stat, Table } from "../parts/layout.tsx";
import { NoTaker } from "../parts/no-taker.tsx";
import { RateChart } from "../parts/rate-chart.tsx";
import { SearchTable } from "../parts/search-table.tsx";
import { ratesOf, Speed } from "../parts/speed.tsx";
import { StartLink } from "../parts/start-link.tsx";
import { Badge } from "../parts/status.tsx";
import { useResource, useSlowly } from "../resource.ts";
import { useChoice } from "../route.ts";
import { isDeaf, listedIn, NoWorkers, statesOf } from "./workers.tsx";

const SPANS_MINUTES = { 180: "3 hours", 1440: "1 day", 10080: "1 week" };
const WORKERS_SHOWN = 6;
const FACTORS_SHOWN = 5;

/** So that the first minutes of a new fleet are not lost at the end of hours of zeros. */
function sinceWorkBegan(points: RatePoint[]): RatePoint[] {
  const first = points.findIndex((point) => point.ghzDaysPerDay > 0);
  return first < 0 ? [] : points.slice(Math.max(0, first - 1));
}

function History({ minutes, now }: { minutes: string; now: string }): VNode {
  const history = useResource<{ points: RatePoint[] }>(`/rates?minutes=${minutes}`, useSlowly(now));
  const points = useMemo(() => sinceWorkBegan(history.data?.points ?? []), [history.data]);
  if (!history.data) return <Pending resource={history} />;
  if (points.length > 1) return <RateChart points={points} />;
  return <Empty>The fleet's speed at trial factoring is drawn here. There was none in this time.</Empty>;
}

function HistoryCard({ now }: { now: string }): VNode {
  const minutes = useChoice("minutes", SPANS_MINUTES) ?? "180";
  const spans = <ChoiceFilter label="Time shown" param="minutes" choices={SPANS_MINUTES} usual={minutes} />;
  return (
    <Card title="GHz-days a day" aside={spans}>
      <History minutes={minutes} now={now} />
    </Card>
  );
}

function WorkerSummary({ workers }: { workers: WorkerView[] }): VNode {
  if (workers.length === 0) return <NoWorkers />;
  const onlineFirst = workers.toSorted((a, b) => Number(a.state === "offline") - Number(b.state === "offline"));
  return (
    <Table columns={["Worker", "Rate"]}>
      {onlineFirst.slice(0, WORKERS_SHOWN).map((worker) => (
        <tr key={worker.id}>
          <td class="words">
            {worker.name} <Badge state={worker.state} />
          </td>
          <td class="tight">
            <Speed worker={worker} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

/** Only trial factoring is counted in GHz-days, so a fleet that is busy with other work leads with that. */
function FleetSpeed({ fleet }: { fleet: FleetView }): VNode {
  const [first, ...rates] = fleet.rates;
  if (first && fleet.ghzDaysPerDay === 0) {
    return (
      <Stat label="Rate" note={`${first.workUnit} a second${rates.length > 0 ? `, ${ratesOf({ rates })}` : ""}`}>
        {amount(first.perSecond)}
      </Stat>
    );
  }
  return (
    <Stat label="GHz-days a day" note={ratesOf(fleet) || "no work is coming in"}>
      {amount(fleet.ghzDaysPerDay)}
    </Stat>
  );
}

export function OverviewPage({ overview }: { overview: Overview }): VNode {
  const { fleet, searches, workers, factors, at } = overview;
  const { queued, running, paused } = fleet.searches;
  const isUnknown = fleet.workers.unknown > 0 || (isDeaf(overview) && fleet.workersOnline === 0);
  return (
    <>
      <div class="unseen">
        <PageHeading title="Overview" />
      </div>
      {fleet.workersQuarantined > 0 && (
        <Notice tone="bad">
          {counted(fleet.workersQuarantined, "worker")} in quarantine. <a href="#/workers">See why.</a>
        </Notice>
      )}
      {queued + running > 0 && <NoTaker overview={overview} />}
      <dl class="stats">
        <FleetSpeed fleet={fleet} />
        <Stat label="Workers online" note={isUnknown ? "unknown while searches are held up" : `${fleet.mode} mode`}>
          {isUnknown ? "–" : integer(fleet.workersOnline)}
        </Stat>
        <Stat label="Searches running" note={`${queued} queued, ${paused} paused`}>
          {running}
        </Stat>
        <Stat label="Queue depth" note={`and ${counted(fleet.unitsRunning, "unit")} running`}>
          {integer(fleet.unitsWaiting)}
        </Stat>
        <Stat label="Factors known" note={`${amount(fleet.ghzDays)} GHz-days done`}>
          {integer(fleet.factorCount)}
        </Stat>
      </dl>
      <div class="sidebar even">
        <HistoryCard now={at} />
        <Card title="Workers" aside={<a href="#/workers">All workers</a>}>
          <WorkerSummary workers={workers} />
          {listedIn(fleet) > WORKERS_SHOWN && (
            <small>
              {WORKERS_SHOWN} of {integer(listedIn(fleet))}: {statesOf(fleet)}.
            </small>
          )}
        </Card>
      </div>
      {overview.feeds.map((feed) => (
        <FeedCard key={feed.id} feed={feed} overview={overview} />
      ))}
      <Card title="Searches" aside={<a href="#/searches">All searches</a>}>
        {searches.length > 0 ? (
          <SearchTable searches={searches} overview={overview} />
        ) : (
          <Empty>
            There is no search. <StartLink />
          </Empty>
        )}
      </Card>
      <Card title="Latest factors" aside={<a href="#/factors">More factors</a>}>
        {factors.length > 0 ? (
          <FactorTable factors={factors.slice(0, FACTORS_SHOWN)} now={at} />
        ) : (
          <Empty>{whyNoFactors(fleet.factorCount)}</Empty>
        )}
      </Card>
    </>
  );
}
