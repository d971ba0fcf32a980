/** The frames that every page is built from. */
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Resource } from "../client.ts";

interface Titled {
  title: string;
  /** Shown at the other end of the title's row. */
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHeading({ title, aside, children }: Titled): VNode {
  useEffect(() => {
    document.title = `${title} · mfleet`;
  }, [title]);
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {children}
      </div>
      {aside && <div class="row">{aside}</div>}
    </div>
  );
}

export function Card({ title, aside, children }: Titled): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="heading">
        <h2>{title}</h2>
        {aside && <div class="row">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

/** One figure in a `<dl class="stats">`. */
export function Stat(props: { label: string; note?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <div>
      <dt>{props.label}</dt>
      <dd>
        {props.children}
        {props.note && <small>{props.note}</small>}
      </dd>
    </div>
  );
}

/** Scrolls sideways in a narrow window; with the class `stacked`, each row becomes a block labelled by `data-label`. */
export function Table(props: { columns: readonly string[]; class?: string; children: ComponentChildren }): VNode {
  return (
    <div class="scroller">
      <table class={props.class}>
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Notice({ tone, children }: { tone: "bad" | "warn" | "info"; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Failure({ error }: { error: Error | undefined }): VNode | null {
  return error ? <Notice tone="bad">{error.message}</Notice> : null;
}

/** Stands in for a resource that has no data yet. */
export function Pending({ resource }: { resource: Resource<unknown> }): VNode {
  return resource.error ? <Failure error={resource.error} /> : <Empty>Loading…</Empty>;
}
