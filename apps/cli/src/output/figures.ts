/** Figures for people to read at a glance. */
import type { SearchView, WorkRate } from "@mfleet/protocol";

export const rough = (amount: number): number => Number(amount.toPrecision(3));

/** Three significant digits: 0.0456, 789, 1.23e+9. */
export function rounded(value: number): string {
  return value < 1e6 ? `${Number(value.toPrecision(3))}` : value.toPrecision(3);
}

export const byteSize = (bytes: number): string =>
  bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${rounded(bytes / 1e9)} GB`;

/** Rounded down, so that 100% means finished. */
export const percent = (share: number): string => `${(Math.floor(share * 1000) / 10).toFixed(1)}%`;

/** Trial factoring as GIMPS counts it, and other work in its own unit. Null while nothing is measured. */
export function rate(ghzDaysPerDay: number, rates: readonly WorkRate[]): string | null {
  const parts = rates
    .filter(({ perSecond }) => perSecond > 0)
    .map(({ workUnit, perSecond }) =>
      workUnit === "k" && ghzDaysPerDay > 0
        ? `${rounded(ghzDaysPerDay)} GHz-d/day`
        : `${rounded(perSecond)} ${workUnit}/s`,
    );
  return parts.join(", ") || null;
}

/** Of a search of tests or P-1: where its first exponent stands, and how often work was rolled back. */
export function chainFacts({ chains: [first], chainCount, children, progress: { faults } }: SearchView): string[] {
  const others = chainCount > 1 ? ` and ${chainCount - 1} more` : "";
  return [
    ...(first ? [`M${first.exponent}: ${first.stage} ${percent(first.share)}${others}`] : []),
    ...children.map(({ share }) => `trial factoring ${percent(share)}`),
    ...(faults > 0 ? [`${faults} ${faults === 1 ? "fault" : "faults"}`] : []),
  ];
}

/** By this machine's clock, with the date unless that is today. */
export function timeOfDay(time: Date): string {
  // Swedish writes both as ISO 8601 does.
  const isToday = time.toDateString() === new Date().toDateString();
  return isToday ? time.toLocaleTimeString("sv") : time.toLocaleString("sv");
}

export function duration(seconds: number): string {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 86_400) return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
  const days = whole / 86_400;
  return days < 730 ? `${days.toFixed(1)} days` : `${rounded(days / 365.25)} years`;
}
