/** Figures as people read them. The locale is fixed, so that a comma always groups digits, as in GIMPS. */
import { bitLength } from "@mfleet/math";

const LOCALE = "en-US";
const threeDigits = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat(LOCALE, { maximumFractionDigits: 0 });
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

const superscript = (n: number): string =>
  String(n)
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS.charAt(Number(digit)));

/** A depth, of which 0 is none at all. */
export const power = (bits: number): string => (bits > 0 ? `2${superscript(bits)}` : "None");

/** An exact integer of any size, with its digits grouped. */
export const integer = (n: string | number | bigint): string => whole.format(typeof n === "string" ? BigInt(n) : n);

export const counted = (n: number, noun: string): string => `${integer(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A measured or estimated quantity, which may be anywhere from 10^-15 to 10^38. */
export function amount(value: number): string {
  if (value !== 0 && (value >= 1e6 || value < 1e-3)) {
    const [digits, tens] = value.toExponential(1).split("e");
    return `${digits} × 10${superscript(Number(tens))}`;
  }
  return (value >= 1000 ? whole : threeDigits).format(value);
}

export const byteSize = (bytes: number): string =>
  bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${amount(bytes / 1e9)} GB`;

/** Rounded down, so that only finished work reads 100%. */
export const percent = (share: number): string => `${Math.floor(share * 1000) / 10}%`;

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;
const YEAR_SECONDS = 365.25 * 86_400;

/** The two largest units. */
export function duration(seconds: number): string {
  if (seconds < 1) return "under 1 s";
  if (seconds >= 2 * YEAR_SECONDS) return `${amount(seconds / YEAR_SECONDS)} years`;
  const largest = UNITS.findIndex(([, size]) => seconds >= size);
  const parts: string[] = [];
  for (const [unit, size] of UNITS.slice(largest, largest + 2)) {
    if (seconds >= size) parts.push(`${Math.floor(seconds / size)} ${unit}`);
    seconds %= size;
  }
  return parts.join(" ");
}

/** A factor's size as GIMPS quotes it: log2, rounded down so that it stays inside its bit level. */
export function bitsOf(q: string): string {
  const level = bitLength(BigInt(q));
  // An imported factor can be too large for a double, so only its leading bits are used.
  const dropped = Math.max(0, level - 64);
  const bits = dropped + Math.log2(Number(BigInt(q) >> BigInt(dropped)));
  return Math.min(Math.floor(bits * 100) / 100, level - 0.01).toFixed(2);
}

/** The k of q = 2kp + 1. */
export const kOf = (p: string, q: string): bigint => BigInt(q) / (2n * BigInt(p));

/** How long before `now` a time was. Both come from the coordinator, so this browser's clock does not matter. */
export function ago(time: string, now: string): string {
  const seconds = (Date.parse(now) - Date.parse(time)) / 1000;
  return seconds < 5 ? "just now" : `${duration(seconds)} ago`;
}

/** Drops the separators of a number copied from this page or another, such as 138,000,001. */
export const ungrouped = (text: string): string =>
  /^[MW]?\d{1,3}(?:[,\s]\d{3})+$/i.test(text.trim()) ? text.replace(/[,\s]/g, "") : text.trim();

/** The coordinator's messages are written to follow a colon. A leading name, such as k or toBits, keeps its case. */
export const sentence = (text: string): string =>
  text
    .replace(/^(?:a|[a-z]{2,})(?= )/, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/[^.?!…]$/, "$&.");
