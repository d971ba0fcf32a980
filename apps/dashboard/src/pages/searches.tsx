import { type Overview, type SearchList, SearchState } from "@mfleet/protocol";
import type { VNode } from "preact";
import { plainChoices } from "../parts/field.tsx";
import { ChoiceFilter } from "../parts/filters.tsx";
import { Empty, PageHeading, Pending } from "../parts/layout.tsx";
import { usePages } from "../parts/pager.tsx";
import { SearchTable } from "../parts/search-table.tsx";
import { StartLink } from "../parts/start-link.tsx";
import { useChoice } from "../route.ts";

const STATES = { "": "Every state", ...plainChoices(SearchState.options) };

function Listing({ state, overview }: { state: string; overview: Overview }): VNode {
  const [page, pager] = usePages<SearchList>("/searches", overview.at, { state });
  const searches = page.data?.searches;
  return (
    <div class="card">
      {!searches && <Pending resource={page} />}
      {searches?.[0] && <SearchTable searches={searches} overview={overview} />}
      {searches?.length === 0 && (
        <Empty>
          There is no {pager && "further"} {state} search. <StartLink />
        </Empty>
      )}
      {pager}
    </div>
  );
}

export function SearchesPage({ overview }: { overview: Overview }): VNode {
  const state = useChoice("state", STATES) ?? "";
  const filter = <ChoiceFilter label="State" param="state" list="searches" choices={STATES} />;
  return (
    <>
      <PageHeading title="Searches" aside={filter} />
      <Listing state={state} overview={overview} />
    </>
  );
}
