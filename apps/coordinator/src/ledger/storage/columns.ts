/** Large numbers and regions as the ledger's columns hold them. */
import { FORMS, type Form, type Range } from "@mfleet/math";
import type { Depth, Region } from "@mfleet/searches";

/** The form of number, whose id is part of every key that searches share. */
export function formWithId(id: number): Form {
  const form = Object.values(FORMS).find((each) => each.id === id);
  if (!form) throw new Error(`the ledger holds numbers of form ${id}, which this version of mfleet does not know`);
  return form;
}

/** Padded to the length of 2^64 and of 2^128, so that text sorts as the numbers do. */
export const keyText = (n: bigint): string => n.toString().padStart(20, "0");
export const valueText = (n: bigint): string => n.toString().padStart(39, "0");

export const keysOf = ({ from, to }: Range): [string, string] => [keyText(from), keyText(to)];

export interface RegionColumns {
  readonly first: string;
  readonly last: string;
  readonly depthUnit: Depth["unit"] | null;
  readonly depthFrom: string;
  readonly depthTo: string;
}

export function columnsOf({ from, to, depth }: Region): RegionColumns {
  const [depthFrom, depthTo] = depth ? [valueText(depth.from), valueText(depth.to)] : ["", ""];
  return { first: keyText(from), last: keyText(to), depthUnit: depth?.unit ?? null, depthFrom, depthTo };
}

export function regionOf({ first, last, depthUnit, depthFrom, depthTo }: RegionColumns): Region {
  const range = { from: BigInt(first), to: BigInt(last) };
  return depthUnit ? { ...range, depth: { unit: depthUnit, from: BigInt(depthFrom), to: BigInt(depthTo) } } : range;
}

export const regionsText = (regions: readonly Region[]): string => JSON.stringify(regions.map(columnsOf));
export const regionsFromText = (text: string): Region[] => JSON.parse(text).map(regionOf);

/** An assignment id as one number: PrimeNet's 32 hex digits, or any other text, behind a digit that says which. */
export function numberOfAid(aid: string | undefined): bigint {
  if (!aid) return 0n;
  return BigInt(/^[\dA-F]{32}$/.test(aid) ? `0x1${aid}` : `0x2${Buffer.from(aid).toString("hex")}`);
}

export function aidOfNumber(n = 0n): string | undefined {
  const digits = n.toString(16).toUpperCase();
  return (digits.startsWith("1") ? digits.slice(1) : Buffer.from(digits.slice(1), "hex").toString()) || undefined;
}
