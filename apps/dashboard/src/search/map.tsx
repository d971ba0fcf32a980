/** Exponent across, bit level upward. A canvas, since the grid can have 15,000 cells that change every second. */

import type { SearchMap } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { counted, percent, power } from "../format.ts";
import { queryOf, useNumberForm } from "../parts/number-form.tsx";
import { pathTo } from "../route.ts";
import { ThemeContext, themeColor } from "../theme.ts";

type Spot = readonly [column: number, level: number];

const STEPS: Record<string, Spot> = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const LEVEL_LABELS = 8;

const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value));

function paint(canvas: HTMLCanvasElement, { levels, columns }: SearchMap): void {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [waiting, skipped, searched, running, factor] = [
    themeColor("sunken"),
    themeColor("skipped"),
    themeColor("searched"),
    themeColor("good"),
    themeColor("factor"),
  ];
  const [width, height] = [canvas.width / columns.length, canvas.height / levels.length];
  const gap = Math.min(width, height) >= 5 * devicePixelRatio ? Math.round(devicePixelRatio) : 0;
  const widestDot = clamp(Math.min(width, height) * 0.4, 3 * devicePixelRatio, 6 * devicePixelRatio);
  // Filled last, since on a narrow screen a dot is wider than its cell.
  const dots = new Path2D();

  for (const [column, { cells }] of columns.entries()) {
    for (const [level, cell] of cells.entries()) {
      if (!cell) continue;
      // Whole pixels, so that the gaps are even.
      const left = Math.round(column * width);
      const top = Math.round(canvas.height - (level + 1) * height);
      const across = Math.round((column + 1) * width) - left - gap;
      const down = Math.round(canvas.height - level * height) - top - gap;
      pen.fillStyle = cell.running ? running : waiting;
      pen.fillRect(left, top, across, down);
      pen.fillStyle = skipped;
      pen.fillRect(left, top, across, down * cell.skipped);
      pen.fillStyle = searched;
      pen.fillRect(left, top + down * (1 - cell.done), across, down * cell.done);
      if (cell.factors === 0) continue;
      const [x, y] = [left + across / 2, top + down / 2];
      dots.moveTo(x, y);
      dots.arc(x, y, widestDot * Math.min(1, 0.7 + 0.02 * cell.factors), 0, 2 * Math.PI);
    }
  }
  pen.fillStyle = factor;
  pen.fill(dots);
}

function shareOf({ done, skipped }: { done: number; skipped: number }): string {
  if (skipped === 1) return "skipped";
  return `${percent(done)} searched${skipped > 0 ? `, ${percent(skipped)} skipped` : ""}`;
}

function describe({ levels, columns }: SearchMap, spot: Spot | undefined, letter: string): string {
  const [column, level] = spot ? [columns[spot[0]], levels[spot[1]]] : [];
  if (!spot || !column || level === undefined) return "Point at or tap a cell, or use the arrow keys, to read it.";
  const cell = column.cells[spot[1]];
  const exponents = column.from === column.to ? letter + column.from : `Exponents ${column.from} to ${column.to}`;
  // The coordinator counts only the first factors of a wide column.
  const factors = `${column.from === column.to ? "" : "at least "}${counted(cell?.factors ?? 0, "factor")}`;
  const facts = cell ? [shareOf(cell), cell.running && "running", cell.factors > 0 && factors] : ["nothing to search"];
  return `${exponents}, bits ${level - 1} to ${level}: ${facts.filter(Boolean).join(", ")}`;
}

export function MapFigure({ map }: { map: SearchMap }): VNode {
  const { levels, columns } = map;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [spot, setSpot] = useState<Spot | undefined>(undefined);
  const [isTouched, setTouched] = useState(false);
  const theme = useContext(ThemeContext);
  const form = useNumberForm();

  useEffect(() => {
    const element = canvas.current;
    if (!element) return;
    // An observer reports the present size at once, which makes the first painting.
    const sizes = new ResizeObserver(() => paint(element, map));
    sizes.observe(element);
    return () => sizes.disconnect();
  }, [map, theme]);

  function moveTo(column: number, level: number): void {
    setSpot([clamp(Math.floor(column), 0, columns.length - 1), clamp(Math.floor(level), 0, levels.length - 1)]);
  }

  function point({ offsetX, offsetY, currentTarget, pointerType }: PointerEvent): void {
    setTouched(pointerType === "touch");
    const { clientWidth, clientHeight } = currentTarget as HTMLElement;
    moveTo((offsetX / clientWidth) * columns.length, (1 - offsetY / clientHeight) * levels.length);
  }

  const column = spot && columns[spot[0]];
  const exponentPath = column && column.from === column.to && pathTo("exponents", column.from) + queryOf(form);
  function openExponent(): void {
    if (exponentPath) location.hash = exponentPath;
  }

  function press(event: KeyboardEvent): void {
    if (event.key === "Enter") openExponent();
    const step = STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    if (spot) moveTo(spot[0] + step[0], spot[1] + step[1]);
    else moveTo(0, 0);
  }

  const labelEvery = Math.ceil(levels.length / LEVEL_LABELS);
  const [first, last] = [columns[0]?.from, columns.at(-1)?.to];
  const across = (count: number): string => `${(100 * count) / columns.length}%`;
  const up = (count: number): string => `${(100 * count) / levels.length}%`;
  return (
    <figure class="map">
      <div class="levels" aria-hidden="true">
        {levels.map(
          (level, index) =>
            (levels.length - 1 - index) % labelEvery === 0 && (
              <span key={level} style={{ bottom: up(index + 0.5) }}>
                {power(level)}
              </span>
            ),
        )}
      </div>
      <div class="cells" style={{ height: `${clamp(levels.length * 30, 60, 260)}px` }}>
        <canvas
          ref={canvas}
          tabIndex={0}
          aria-label="Map of exponent against bit level"
          onPointerMove={point}
          onPointerDown={point}
          // A finger cannot point without pressing, so its tap only reads.
          onClick={() => isTouched || openExponent()}
          onKeyDown={press}
        />
        {spot && <i style={{ left: across(spot[0]), bottom: up(spot[1]), width: across(1), height: up(1) }} />}
      </div>
      <div class="heading">
        <span>{first}</span>
        <span>{last !== first && last}</span>
      </div>
      <figcaption class="heading">
        <span aria-live="polite">{describe(map, spot, form.letter)}</span>
        {isTouched && exponentPath && (
          <a class="button" href={exponentPath}>
            Open {form.letter + column.from}
          </a>
        )}
        <span class="row">
          <span class="key waiting">not searched</span>
          <span class="key running">running</span>
          <span class="key searched">done</span>
          <span class="key skipped">skipped</span>
          <span class="key factored">factor</span>
        </span>
      </figcaption>
    </figure>
  );
}
