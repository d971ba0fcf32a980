/** Exponent across, depth upward, with the target drawn over it. Dragging across it zooms in. */
import type { RangeView } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { counted, integer, power } from "../format.ts";

type Column = RangeView["columns"][number];

const AXIS_STEP_BITS = 10;
/** So that open exponents with no depth are told from none at all. */
const STUB_BITS = 1;
const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

function describe(column: Column | undefined): string {
  if (!column) return "Point at or tap a column, or use the arrow keys, to read it. A click, a drag or Enter zooms in.";
  const { from, to, exponents, open, leastBits, mostBits, targetBits } = column;
  const depth = leastBits === mostBits ? `${leastBits} bits` : `${leastBits} to ${mostBits} bits`;
  const facts = `${integer(open)} open of ${counted(exponents, "exponent")}${open > 0 ? `, at ${depth}` : ""}`;
  return `${from === to ? from : `${from} to ${to}`}: ${facts}; target ${targetBits}`;
}

export function DepthFigure({ view, onZoom }: { view: RangeView; onZoom: (from: string, to: string) => void }): VNode {
  const { columns } = view;
  const [spot, setSpot] = useState<number | undefined>(undefined);
  const [anchor, setAnchor] = useState<number | undefined>(undefined);
  const [isTouched, setTouched] = useState(false);
  useLayoutEffect(() => setSpot(undefined), [view.from, view.to]);
  const deepest = Math.max(...columns.flatMap(({ mostBits, targetBits }) => [mostBits, targetBits]));
  const top = AXIS_STEP_BITS * (Math.floor(deepest / AXIS_STEP_BITS) + 1);
  const marks = Array.from({ length: top / AXIS_STEP_BITS }, (_, index) => (index + 1) * AXIS_STEP_BITS);
  const [left = 0, right = 0] = [anchor ?? spot ?? 0, spot ?? 0].sort((a, b) => a - b);

  const within = (index: number): number => Math.max(0, Math.min(columns.length - 1, Math.floor(index)));
  function columnAt({ clientX, currentTarget }: PointerEvent): number {
    const box = (currentTarget as Element).getBoundingClientRect();
    return within(((clientX - box.left) / box.width) * columns.length);
  }

  function zoom(): void {
    setAnchor(undefined);
    const [first, last] = [columns[left], columns[right]];
    if (spot !== undefined && first && last) onZoom(first.from, last.to);
  }

  function grab(event: PointerEvent): void {
    if (event.button !== 0) return;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    // A finger cannot point without pressing, so it only reads.
    const isFinger = event.pointerType === "touch";
    setTouched(isFinger);
    setAnchor(isFinger ? undefined : columnAt(event));
    setSpot(columnAt(event));
  }

  function press(event: KeyboardEvent): void {
    if (event.key === "Enter") zoom();
    const step = KEY_STEPS[event.key];
    if (step) setSpot(spot === undefined ? 0 : within(spot + step));
  }

  const barsTo = (heightOf: (column: Column) => number): string =>
    columns
      .map((column, index) =>
        column.open > 0 ? `M${index} ${top}v${-Math.max(STUB_BITS, heightOf(column))}h1V${top}z` : "",
      )
      .join("");
  const target = columns.map(({ targetBits }, index) => `${index ? "L" : "M"}${index} ${top - targetBits}h1`).join("");

  return (
    <figure class="map depth">
      <div class="levels" aria-hidden="true">
        {marks.map((bits) => (
          <span key={bits} style={{ bottom: `${(100 * bits) / top}%` }}>
            {power(bits)}
          </span>
        ))}
      </div>
      <div
        role="slider"
        tabIndex={0}
        aria-label="Depth across exponents"
        aria-valuemin={0}
        aria-valuemax={columns.length - 1}
        aria-valuenow={spot ?? 0}
        aria-valuetext={describe(columns[spot ?? -1])}
        onPointerMove={(event) => setSpot(columnAt(event))}
        onPointerDown={grab}
        onPointerUp={() => anchor !== undefined && zoom()}
        onPointerCancel={() => setAnchor(undefined)}
        onKeyDown={press}
      >
        <svg viewBox={`0 0 ${columns.length} ${top}`} preserveAspectRatio="none" aria-hidden="true">
          <path class="some" d={barsTo(({ mostBits }) => mostBits)} />
          <path class="all" d={barsTo(({ leastBits }) => leastBits)} />
          <path class="target" d={target} />
          {spot !== undefined && <rect x={left} width={right - left + 1} height={top} />}
        </svg>
      </div>
      <div class="heading">
        <span>{view.from}</span>
        <span>{view.to !== view.from && view.to}</span>
      </div>
      <figcaption class="heading">
        <span>{describe(columns[spot ?? -1])}</span>
        {isTouched && spot !== undefined && (
          <button type="button" onClick={zoom}>
            Zoom in
          </button>
        )}
        <span class="row">
          <span class="key all">every open exponent</span>
          <span class="key searched">the deepest</span>
          <span class="key target">target</span>
        </span>
      </figcaption>
    </figure>
  );
}
