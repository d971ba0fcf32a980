import type { Overview, SearchMap, SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useAction } from "../action.ts";
import { FeedCard } from "../feeds/card.tsx";
import { percent, sentence } from "../format.ts";
import { SearchChainsCard } from "../parts/chains.tsx";
import { Card, Failure, Notice, PageHeading, Pending, PendingPage } from "../parts/layout.tsx";
import { NoTaker } from "../parts/no-taker.tsx";
import { formNamed, SearchFormContext } from "../parts/number-form.tsx";
import { Byline, hasShare, SearchBadge, titleOf } from "../parts/search-table.tsx";
import { Ago, ProgressBar } from "../parts/status.tsx";
import { useResource, useSlowly } from "../resource.ts";
import { OperatorOnly } from "../role.tsx";
import { pathTo } from "../route.ts";
import { Controls } from "./controls.tsx";
import { Figures } from "./figures.tsx";
import { GimpsCard, ResultLinesCard } from "./gimps.tsx";
import { MapFigure } from "./map.tsx";
import { RowsCard } from "./rows.tsx";
import { hasNoExponent, optionsOf, whyNoResults, whyNoSkipped, whyNoSurvivors } from "./words.ts";

const RESULT_TITLES: Record<string, string> = {
  factor: "Factors",
  cycle: "Cycles",
  digits: "Perfect numbers",
  res64: "Verdicts",
};

function MapCard({ path, revision }: { path: string; revision: string }): VNode | null {
  const map = useResource<SearchMap>(`${path}/map`, revision);
  if (map.data?.levels.length === 0) return null;
  return (
    <Card title="Exponent against bit level">
      {map.data ? <MapFigure map={map.data} /> : <Pending resource={map} />}
    </Card>
  );
}

function FunnelLink({ search }: { search: SearchView }): VNode {
  const { from, to } = search.spec.exponents as { from: string; to: string };
  return (
    <p class="muted">
      Its <a href={pathTo("range", `${from}..${to}`)}>range</a> shows what each stage has removed, and what waits.
    </p>
  );
}

export function SearchPage({ id, overview }: { id: string; overview: Overview }): VNode {
  const now = overview.at;
  const path = `/searches/${encodeURIComponent(id)}`;
  const resource = useResource<SearchView>(path, now);
  const action = useAction();
  const ledgerRevision = useSlowly(overview.revision);
  const search = resource.data;
  if (!search) {
    return (
      <PendingPage title={`Search ${id}`} resource={resource}>
        See <a href="#/searches">all searches</a>.
      </PendingPage>
    );
  }

  const { state, progress } = search;
  const isFactoring = (search.kind === "factor" || search.kind === "deepen") && !hasNoExponent(search);
  const feed = overview.feeds.find((each) => each.id === search.id);
  const options = optionsOf(search);
  const results = RESULT_TITLES[search.columns.at(-1) ?? ""] ?? "Results";
  // The larger reads wait for a sign that their answer has changed.
  const revision = `${state} ${progress.unitsDone} ${progress.unitsOpen} ${progress.share} ${ledgerRevision}`;

  return (
    <SearchFormContext.Provider value={formNamed(search.spec.form)}>
      <PageHeading
        title={titleOf(search)}
        aside={
          <OperatorOnly otherwise={<span class="muted">Priority {search.priority}</span>}>
            {!search.parent && <Controls search={search} action={action} />}
          </OperatorOnly>
        }
      >
        <p class="muted byline">
          <SearchBadge search={search} feeds={overview.feeds} /> <Byline search={search} />, submitted{" "}
          <Ago time={search.createdAt} now={now} />
        </p>
        {options.length > 0 && <p class="muted byline">{sentence(options.join("; "))}</p>}
      </PageHeading>
      <Failure error={action.error} />
      {search.error && (
        <Notice tone="bad">
          <b>This search failed.</b> What it found until then is kept. The reason: {search.error}
        </Notice>
      )}
      {(state === "queued" || state === "running") && <NoTaker overview={overview} />}
      {search.notices.map((notice) => (
        <Notice key={notice} tone="info">
          {notice}
        </Notice>
      ))}
      {search.parent && (
        <Notice tone="info">
          This is a part of <a href={pathTo("searches", search.parent)}>search {search.parent}</a>, and follows it.
        </Notice>
      )}
      {search.kind === "perfect" && <FunnelLink search={search} />}
      {search.children.map(({ id, summary, share }) => (
        <p key={id} class="muted">
          Trial factoring: <a href={pathTo("searches", id)}>{summary}</a>, {percent(share)} done
        </p>
      ))}
      {feed && <FeedCard feed={feed} overview={overview} isOwnPage />}
      <div class="card">
        {hasShare(search) && <ProgressBar share={progress.share} />}
        <Figures search={search} results={results} now={now} />
      </div>
      {search.chainCount > 0 && <SearchChainsCard search={search} />}
      {isFactoring && <MapCard path={path} revision={revision} />}
      <div class={isFactoring ? "sidebar" : "stack"}>
        <div class="stack">
          <RowsCard
            title={results}
            path={`${path}/results`}
            search={search.id}
            revision={`${state} ${search.rowCount}`}
            none={whyNoResults(search)}
          />
          {(search.kind === "prp" || search.kind === "pminus1") && <ResultLinesCard search={search} />}
          {isFactoring && options.length > 0 && (
            // Finding the few that were skipped may take a walk over all of the search's exponents.
            <RowsCard
              title="Skipped"
              path={`${path}/skipped`}
              revision={`${state} ${ledgerRevision}`}
              none={whyNoSkipped(search)}
            />
          )}
        </div>
        {isFactoring && (
          <div class="stack">
            <GimpsCard search={search} />
            <RowsCard
              title="Survivors"
              path={`${path}/survivors`}
              query={{ withState: "true" }}
              revision={revision}
              none={whyNoSurvivors(search)}
            />
          </div>
        )}
      </div>
    </SearchFormContext.Provider>
  );
}
