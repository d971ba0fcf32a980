import { type SearchList, SearchState } from "@mfleet/protocol";
import type { VNode } from "preact";
import { plainChoices } from "../parts/field.tsx";
import { ChoiceFilter } from "../parts/filters.tsx";
import { Empty, PageHeading, Pending } from "../parts/layout.tsx";
import { usePages } from "../parts/pager.tsx";
import { SearchTable } from "../parts/search-table.tsx";
import { useParams } from "../route.ts";

const STATES = { "": "Every state", ...plainChoices(SearchState.options) };

function Listing({ state, now }: { state: string; now: string }): VNode {
  const [page, pager] = usePages<SearchList>("/searches", now, { state });
  const searches = page.data?.searches;
  return (
    <div class="card">
      {!searches && <Pending resource={page} />}
      {searches?.[0] && <SearchTable searches={searches} now={now} />}
      {searches?.length === 0 && (
        <Empty>
          There is no {pager && "further"} {state} search. <a href="#/new">Start one.</a>
        </Empty>
      )}
      {pager}
    </div>
  );
}

export function SearchesPage({ now }: { now: string }): VNode {
  const { state = "" } = useParams();
  const filter = <ChoiceFilter label="State" param="state" list="searches" choices={STATES} />;
  return (
    <>
      <PageHeading title="Searches" aside={filter} />
      <Listing state={state} now={now} />
    </>
  );
}
