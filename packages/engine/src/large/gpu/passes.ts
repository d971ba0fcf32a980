/** The passes of one shape. None depends on the exponent, so each is compiled once for a length. */
import {
  acrossLanesOf,
  acrossPass,
  columnsPass,
  inverseColumnsPass,
  keptRowsOf,
  type LineWork,
  linesPass,
  type Shape,
  stripsOf,
} from "@mfleet/kernels/large/gpu";
import type { Pass } from "@mfleet/runtime";

/** In order. A product is all of them; `keep` ends with the lines, whose transform is then the multiplier. */
export function passesOf(shape: Shape, work: LineWork): Pass[] {
  const { columnBits, pairBits, lines, lineBits } = shape;
  const nameOf = (pass: string): string => `${pass} ${2 ** columnBits}x${lines}x${2 ** lineBits} by ${2 ** pairBits}`;
  const [strips, rows] = [stripsOf(shape), keptRowsOf(shape)];
  function across(direction: "forward" | "inverse"): Pass[] {
    const workgroups = [2 ** lineBits / acrossLanesOf(shape), rows] as const;
    return lines === 1
      ? []
      : [{ name: nameOf(`${direction} across`), shader: () => acrossPass(shape, direction), workgroups }];
  }
  const out: Pass[] = [
    { name: nameOf("columns"), shader: () => columnsPass(shape), workgroups: [strips] },
    ...across("forward"),
    { name: nameOf(work), shader: () => linesPass(shape, work), workgroups: [lines, rows] },
  ];
  if (work === "keep") return out;
  return [
    ...out,
    ...across("inverse"),
    { name: nameOf("carry"), shader: () => inverseColumnsPass(shape), workgroups: [strips] },
  ];
}
