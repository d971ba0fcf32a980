import { formsNamedIn, MERSENNE, withoutLetters } from "@mfleet/math";
import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import { ungrouped } from "../format.ts";
import { OutageContext } from "../outage.ts";
import { ViewerContext } from "../role.tsx";
import { pathTo } from "../route.ts";
import { queryOf, useNumberForm } from "./number-form.tsx";
import { Badge } from "./status.tsx";

const SECTIONS = {
  "": "Overview",
  range: "Range",
  searches: "Searches",
  workers: "Workers",
  factors: "Factors",
  new: "New search",
};

function ExponentLookup(): VNode {
  const [text, setText] = useState("");
  const pageForm = useNumberForm();
  function lookUp(event: Event): void {
    event.preventDefault();
    const [form = pageForm, other] = formsNamedIn(text);
    // Letters that disagree are left for the coordinator to refuse.
    const ends = (other ? text : withoutLetters(text)).split("..").map(ungrouped);
    if (text.trim()) location.hash = pathTo(ends.length > 1 ? "range" : "exponents", ends.join("..")) + queryOf(form);
    setText("");
  }
  return (
    <form class="lookup" onSubmit={lookUp}>
      <input
        type="search"
        aria-label="Look up an exponent"
        placeholder={pageForm === MERSENNE ? "Exponent" : `${pageForm.letter} exponent`}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </form>
  );
}

export function TopBar({ section, isOpen }: { section: string; isOpen: boolean }): VNode {
  const outage = useContext(OutageContext);
  const isViewer = useContext(ViewerContext);
  const sections = Object.entries(SECTIONS).filter(([name]) => name !== "new" || !isViewer);
  const trouble = outage?.status === 0 ? "disconnected" : "stale";
  return (
    <header class="bar">
      <div>
        <a class="brand" href="#/">
          <img src="/icon.svg" alt="" width="22" height="22" />
          mfleet
        </a>
        {isOpen && (
          <>
            <nav>
              {sections.map(([name, title]) => (
                <a key={name} href={pathTo(name)} aria-current={name === section ? "page" : undefined}>
                  {title}
                </a>
              ))}
            </nav>
            <div class="row tools">
              <ExponentLookup />
              <Badge state={outage ? trouble : "live"} />
            </div>
          </>
        )}
      </div>
    </header>
  );
}
