/** Lists are read a page at a time, so the dashboard is as quick with 100,000 rows as with ten. */
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { integer } from "../format.ts";
import { type Resource, useResource } from "../resource.ts";
import { setParams, useParams } from "../route.ts";

const PAGE_ROWS = 25;

/**
 * Returns the current page of the list at `path`, and the buttons that turn it, for the foot of its card.
 * The cursors that led there are in the address, under the last word of `path`. An empty field of `filter` is left out.
 */
export function usePages<Page extends { next: string | null; total?: number }>(
  path: string,
  revision: unknown,
  filter: Record<string, string | undefined> = {},
  rows = PAGE_ROWS,
): [Resource<Page>, VNode | null] {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const cursors = useParams()[name]?.split("_") ?? [];
  const after = cursors.at(-1);
  const query = new URLSearchParams();
  for (const [field, value] of Object.entries({ ...filter, limit: rows, after }))
    if (value) query.set(field, `${value}`);
  const page = useResource<Page>(`${path}?${query}`, revision);
  // A cursor that was mistyped leads to the first page.
  const isLost = after !== undefined && [400, 404].includes(page.error?.status ?? 0);
  useEffect(() => {
    if (isLost) setParams({ [name]: undefined });
  }, [isLost]);
  if (isLost) return [{}, null];

  const { next, total } = page.data ?? {};
  if (!after && !next) return [page, null];

  function turner(words: string, to: string[] | undefined): VNode {
    function turn({ currentTarget }: MouseEvent): void {
      if (!to) return;
      setParams({ [name]: to.join("_") || undefined });
      const card = (currentTarget as Element).closest(".card");
      if (card && card.getBoundingClientRect().top < 0) card.scrollIntoView();
    }
    return (
      <button type="button" aria-disabled={!to} onClick={turn}>
        {words}
      </button>
    );
  }

  return [
    page,
    <nav key="pager" class="row" aria-label="Pages">
      {turner("Previous", after ? cursors.slice(0, -1) : undefined)}
      {turner("Next", next ? [...cursors, next] : undefined)}
      <span class="muted">
        Page {cursors.length + 1}
        {total !== undefined && ` of ${integer(Math.max(1, Math.ceil(total / rows)))}`}
      </span>
    </nav>,
  ];
}
