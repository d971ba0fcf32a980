import { EXPONENT_BITS, formOf, formsNamedIn, MERSENNE, max, min } from "@mfleet/math";
import type { Overview, RangeView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { useAction } from "../action.ts";
import { amount, counted, integer, power } from "../format.ts";
import { DownloadLink } from "../parts/download.tsx";
import { ExponentLink } from "../parts/factor-table.tsx";
import { faultOfInput } from "../parts/field.tsx";
import { HandOffForm } from "../parts/hand-off.tsx";
import { HuntStages } from "../parts/hunt.tsx";
import { Card, Empty, Failure, PageHeading, Pending, Stat, Table } from "../parts/layout.tsx";
import { formNamed, queryOf, useNumberForm } from "../parts/number-form.tsx";
import { useResource, useSlowly } from "../resource.ts";
import { OperatorOnly } from "../role.tsx";
import { pathTo, useParams } from "../route.ts";
import { DepthFigure } from "./depth-figure.tsx";
import { RangeForm, showRange } from "./form.tsx";

const FIRST_RANGE = "138000000..139000000";
const ZOOM_OUT = 4n;

function zoomOut(view: RangeView): void {
  const [from, to] = [BigInt(view.from), BigInt(view.to)];
  const margin = ((to - from + 1n) * (ZOOM_OUT - 1n)) / 2n;
  showRange(max(2n, from - margin), min((1n << BigInt(EXPONENT_BITS)) - 1n, to + margin), formOf(view));
}

function Answer({ view }: { view: RangeView }): VNode {
  const { from, to, counts, depths, lowestOpen } = view;
  const [path, form] = [`/ranges/${from}..${to}`, formOf(view)];
  const hasExponents = Object.values(counts).some((count) => count > 0);
  const zoomOutButton = (
    <button type="button" onClick={() => zoomOut(view)}>
      Zoom out
    </button>
  );
  const hunt = (
    <a class="button" href={pathTo("new", "perfect", from, to)}>
      Hunt
    </a>
  );
  const saving = useAction({ readOnly: true });
  const download = (
    <DownloadLink action={saving} path={`${path}/open?format=csv${queryOf(form, "&")}`}>
      Download CSV
    </DownloadLink>
  );
  const savingFactors = useAction({ readOnly: true });
  const downloadFactors = counts.factored > 0 && (
    <DownloadLink action={savingFactors} path={`${path}/factors?format=csv${queryOf(form, "&")}`}>
      Download factors
    </DownloadLink>
  );
  return (
    <>
      <dl class="stats">
        <Stat label="Open" note={`${integer(view.shortOfTarget)} short of the target`}>
          {integer(counts.open)}
        </Stat>
        <Stat label="Factored" note={downloadFactors}>
          {integer(counts.factored)}
        </Stat>
        <Stat label="Composite" note={`by a primality test; ${counted(counts.prime, "prime")}`}>
          {integer(counts.composite)}
        </Stat>
        <Stat label="GHz-days left" note="to the target, if none gave a factor">
          {amount(view.ghzDaysLeft)}
        </Stat>
      </dl>
      <Failure error={savingFactors.error} />
      {view.funnel && hasExponents && (
        <Card title="The hunt" aside={counts.open > 0 && <OperatorOnly>{hunt}</OperatorOnly>}>
          <HuntStages hunt={view.funnel} />
        </Card>
      )}
      <Card title="Depth" aside={zoomOutButton}>
        <DepthFigure view={view} onZoom={(first, last) => showRange(first, last, form)} />
      </Card>
      <div class="sidebar">
        <Card title="Lowest open exponents" aside={download}>
          <Failure error={saving.error} />
          {lowestOpen.length === 0 ? (
            <Empty>{hasExponents ? "No exponent of this range is open." : "No prime exponent is in this range."}</Empty>
          ) : (
            <Table columns={["Exponent", "Depth", "Target"]}>
              {lowestOpen.map(({ exponent, bits, bitsSource, targetBits }) => (
                <tr key={exponent}>
                  <td>
                    <ExponentLink p={exponent} form={form} />
                  </td>
                  <td>
                    {power(bits)} {bitsSource && <span class="muted">{bitsSource}</span>}
                  </td>
                  <td>{power(targetBits)}</td>
                </tr>
              ))}
            </Table>
          )}
        </Card>
        {depths[0] && (
          <div class="stack">
            <Card title="Open by depth">
              <Table columns={["Depth", "Exponents", "Searched here"]}>
                {depths.map(({ bits, exponents, searchedHere }) => (
                  <tr key={bits}>
                    <td>{power(bits)}</td>
                    <td>{integer(exponents)}</td>
                    <td>{integer(searchedHere)}</td>
                  </tr>
                ))}
              </Table>
            </Card>
            {form === MERSENNE && (
              <Card title="Hand off">
                <HandOffForm key={path} path={path} reachedBits={Math.max(1, depths[0].bits)} />
              </Card>
            )}
          </div>
        )}
      </div>
    </>
  );
}

/** With no range in the address, it leads to the last that was shown. The history keeps that one by name. */
function LastRange(): null {
  const { form = localStorage.getItem("rangeForm") } = useParams();
  useEffect(() => {
    location.replace(pathTo("range", localStorage.getItem("range") ?? FIRST_RANGE) + queryOf(formNamed(form)));
  }, []);
  return null;
}

function NamedRange({ range, revision }: { range: string; revision: string }): VNode {
  const chosen = useNumberForm();
  // A wide range takes the coordinator seconds to count.
  const resource = useResource<RangeView>(
    `/ranges/${encodeURIComponent(range)}${queryOf(chosen)}`,
    useSlowly(revision),
  );
  const { data: view, error } = resource;
  const [form = chosen] = chosen === MERSENNE ? formsNamedIn(range) : [];
  useEffect(() => {
    if (!view) return;
    localStorage.setItem("range", `${view.from}..${view.to}`);
    localStorage.setItem("rangeForm", formOf(view).name);
  }, [view]);
  // The last answer stays, greyed, while the next is counted: it holds the control that asked for a zoom.
  const shown = useRef(view);
  if (view || error) shown.current = view;

  const refusal = faultOfInput(error);
  const deepen = view && view.counts.open > 0 && (
    <a class="button primary" href={pathTo("new", "deepen", view.from, view.to) + queryOf(form)}>
      Deepen
    </a>
  );
  return (
    <>
      <PageHeading title="Range" aside={<OperatorOnly>{deepen}</OperatorOnly>} />
      <RangeForm range={range} form={form} refusal={refusal} />
      {shown.current && (
        <div class={view ? "stack" : "stack outdated"} aria-busy={!view}>
          <Answer view={shown.current} />
        </div>
      )}
      {!shown.current && !refusal && <Pending resource={resource} />}
    </>
  );
}

export function RangePage({ range, overview }: { range: string | undefined; overview: Overview }): VNode {
  return range ? <NamedRange range={range} revision={overview.revision} /> : <LastRange />;
}
