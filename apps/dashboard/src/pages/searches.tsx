import { type SearchList, SearchState } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Empty, PageHeading, Pending } from "../parts/layout.tsx";
import { usePages } from "../parts/pager.tsx";
import { SearchTable } from "../parts/search-table.tsx";

function Listing({ state, now }: { state: string; now: string }): VNode {
  const [page, pager] = usePages<SearchList>("/searches", now, state ? { state } : {});
  if (!page.data) return <Pending resource={page} />;
  return (
    <div class="card">
      {page.data.searches.length > 0 ? (
        <SearchTable searches={page.data.searches} now={now} />
      ) : (
        <Empty>
          There is no {state} search. <a href="#/new">Start one.</a>
        </Empty>
      )}
      {pager}
    </div>
  );
}

export function SearchesPage({ now }: { now: string }): VNode {
  const [state, setState] = useState("");
  const filter = (
    <select aria-label="State" value={state} onChange={(event) => setState(event.currentTarget.value)}>
      <option value="">Every state</option>
      {SearchState.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
  return (
    <>
      <PageHeading title="Searches" aside={filter} />
      <Listing key={state} state={state} now={now} />
    </>
  );
}
