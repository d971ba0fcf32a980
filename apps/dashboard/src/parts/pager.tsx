/** Lists are read a page at a time, so the dashboard is as quick with 100,000 rows as with ten. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Resource, useResource } from "../client.ts";

const PAGE_ROWS = 25;

/** Returns the current page of the list at `path`, and the buttons that turn it. */
export function usePages<Page extends { next: string | null }>(
  path: string,
  revision: unknown,
  filter: Record<string, string> = {},
): [Resource<Page>, VNode | null] {
  const [cursors, setCursors] = useState<string[]>([]);
  const after = cursors.at(-1);
  const query = new URLSearchParams({ ...filter, limit: String(PAGE_ROWS), ...(after && { after }) });
  const page = useResource<Page>(`${path}?${query}`, revision);
  const next = page.data?.next;
  if (!after && !next) return [page, null];

  return [
    page,
    <nav key="pager" class="row" aria-label="Pages">
      <button type="button" disabled={!after} onClick={() => setCursors(cursors.slice(0, -1))}>
        Previous
      </button>
      <button type="button" disabled={!next} onClick={() => next && next !== after && setCursors([...cursors, next])}>
        Next
      </button>
      <span class="muted">Page {cursors.length + 1}</span>
    </nav>,
  ];
}
