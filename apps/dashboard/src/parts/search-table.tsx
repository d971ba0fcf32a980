import { hasEnded, type SearchView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { amount, duration, integer } from "../format.ts";
import { pathTo } from "../route.ts";
import { Table } from "./layout.tsx";
import { Ago, Badge, Progress } from "./status.tsx";

export const titleOf = ({ name, summary }: SearchView): string => name?.trim() || summary;

export function timeLeft({ state, progress: { secondsLeft } }: SearchView): string {
  return hasEnded(state) || state === "paused" || secondsLeft === null ? "–" : duration(secondsLeft);
}

export function SearchTable({ searches, now }: { searches: SearchView[]; now: string }): VNode {
  return (
    <Table class="stacked" columns={["Search", "State", "Progress", "Time left", "Results", "GHz-days", "Submitted"]}>
      {searches.map((search) => (
        <tr key={search.id}>
          <td class="words">
            <a href={pathTo("searches", search.id)}>{titleOf(search)}</a>
            <small>{search.name?.trim() ? search.summary : search.kind}</small>
          </td>
          <td>
            <Badge state={search.state} />
          </td>
          <td>
            <Progress share={search.progress.share} />
          </td>
          <td class="tight" data-label="Time left">
            {timeLeft(search)}
          </td>
          <td data-label="Results">{integer(search.rowCount)}</td>
          <td class="tight" data-label="GHz-days">
            {search.progress.ghzDays > 0 ? amount(search.progress.ghzDays) : "–"}
          </td>
          <td class="tight muted" data-label="Submitted">
            <Ago time={search.createdAt} now={now} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
