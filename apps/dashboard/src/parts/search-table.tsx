import type { FeedView, Overview, SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { amount, duration, integer } from "../format.ts";
import { OutageContext } from "../outage.ts";
import { pathTo } from "../route.ts";
import { Table } from "./layout.tsx";
import { Unbroken } from "./numbers.tsx";
import { Ago, Badge, ProgressBar } from "./status.tsx";

export const titleOf = ({ name, summary }: SearchView): string => name?.trim() || summary;

/** A feed is given more work for as long as it lasts, so no share of it is done. */
export const hasShare = ({ kind }: SearchView): boolean => kind !== "feed";

/** None is shown from an answer that may be old. */
export function TimeLeft({ search: { progress } }: { search: SearchView }): VNode {
  const outage = useContext(OutageContext);
  return <>{outage || progress.secondsLeft === null ? "–" : duration(progress.secondsLeft)}</>;
}

/** A feed's search runs for as long as it has work in hand, or a feeder to bring more. */
export function SearchBadge({ search: { id, state }, feeds }: { search: SearchView; feeds: FeedView[] }): VNode {
  const isStopped = state === "running" && feeds.some((feed) => feed.id === id && !feed.hasFeeder && feed.inHand === 0);
  return <Badge state={isStopped ? "stopped" : state} />;
}

/** What the title leaves unsaid. */
export function Byline({ search: { id, name, summary, kind } }: { search: SearchView }): VNode {
  return <Unbroken text={`Search ${id}, ${name?.trim() ? summary : kind}`} />;
}

export function SearchTable({ searches, overview }: { searches: SearchView[]; overview: Overview }): VNode {
  return (
    <Table class="stacked" columns={["Search", "State", "Progress", "Time left", "Results", "GHz-days", "Submitted"]}>
      {searches.map((search) => (
        <tr key={search.id}>
          <td class="words">
            <a href={pathTo("searches", search.id)}>
              <Unbroken text={titleOf(search)} />
            </a>
            <small>
              <Byline search={search} />
            </small>
          </td>
          <td>
            <SearchBadge search={search} feeds={overview.feeds} />
          </td>
          <td>{hasShare(search) ? <ProgressBar share={search.progress.share} /> : "–"}</td>
          <td class="tight" data-label="Time left">
            <TimeLeft search={search} />
          </td>
          <td data-label="Results">{integer(search.rowCount)}</td>
          <td class="tight" data-label="GHz-days">
            {search.progress.ghzDays > 0 ? amount(search.progress.ghzDays) : "–"}
          </td>
          <td class="tight muted" data-label="Submitted">
            <Ago time={search.createdAt} now={overview.at} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
