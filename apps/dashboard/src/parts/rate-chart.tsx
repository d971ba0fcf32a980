import type { RatePoint } from "@mfleet/protocol";
import type { VNode } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import Plot from "uplot";
import { amount } from "../format.ts";
import { ThemeContext, themeColor } from "../theme.ts";

const HEIGHT_PX = 190;
/** The form of a tick's label, by the least number of seconds between ticks. */
const TIME_LABELS = [
  [86_400, "{WWW} {D}"],
  [60, "{HH}:{mm}"],
  [0.001, "{HH}:{mm}:{ss}"],
];

function plotOptions(width: number): Plot.Options {
  const axis = { stroke: themeColor("muted"), ticks: { show: false }, font: "12px system-ui, sans-serif" };
  return {
    width,
    height: HEIGHT_PX,
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _low, high) => [0, high > 0 ? high * 1.15 : 1] } },
    axes: [
      { ...axis, grid: { show: false }, space: 70, size: 26, values: TIME_LABELS },
      {
        ...axis,
        grid: { stroke: themeColor("line"), width: 1 },
        size: 58,
        values: (_plot, ticks) => ticks.map(amount),
      },
    ],
    series: [
      { value: "{WWW} {HH}:{mm}" },
      {
        label: "GHz-days a day",
        stroke: themeColor("accent"),
        fill: `color-mix(in srgb, ${themeColor("accent")} 13%, transparent)`,
        width: 2,
        value: (_plot, value) => (value === null ? "--" : amount(value)),
      },
    ],
  };
}

export function RateChart({ points }: { points: RatePoint[] }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot | null>(null);
  const theme = useContext(ThemeContext);

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const drawn = new Plot(plotOptions(element.clientWidth), [[], []], element);
    const sizes = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    sizes.observe(element);
    plot.current = drawn;
    return () => {
      sizes.disconnect();
      drawn.destroy();
    };
  }, [theme]);

  useEffect(() => {
    plot.current?.setData([points.map(({ at }) => Date.parse(at) / 1000), points.map((point) => point.ghzDaysPerDay)]);
  }, [points, theme]);

  return <div ref={frame} class="chart" role="img" aria-label="The fleet's GHz-days a day over time" />;
}
