/** The passes of one shape. None depends on the exponent, so each is compiled once for a length. */
import {
  columnsPass,
  inverseColumnsPass,
  keptRowsOf,
  type LineWork,
  linesPass,
  MIDDLE_LANES,
  middlePass,
  type Shape,
  stripsOf,
} from "@mfleet/kernels/large/gpu";
import type { Pass } from "@mfleet/runtime";

/** In order. A product is all of them; `keep` ends with the lines, whose transform is then the multiplier. */
export function passesOf(shape: Shape, work: LineWork): Pass[] {
  const { columnBits, pairBits, middleBits, lineBits } = shape;
  const nameOf = (pass: string): string =>
    `${pass} ${2 ** columnBits}x${2 ** middleBits}x${2 ** lineBits} by ${2 ** pairBits}`;
  const [strips, rows] = [stripsOf(shape), keptRowsOf(shape)];
  const middle = (direction: "split" | "join"): Pass[] =>
    middleBits === 0
      ? []
      : [
          {
            name: nameOf(direction),
            shader: () => middlePass(shape, direction),
            workgroups: [2 ** lineBits / MIDDLE_LANES, rows],
          },
        ];
  const out: Pass[] = [
    { name: nameOf("columns"), shader: () => columnsPass(shape), workgroups: [strips] },
    ...middle("split"),
    { name: nameOf(work), shader: () => linesPass(shape, work), workgroups: [2 ** middleBits, rows] },
  ];
  if (work === "keep") return out;
  return [
    ...out,
    ...middle("join"),
    { name: nameOf("carry"), shader: () => inverseColumnsPass(shape), workgroups: [strips] },
  ];
}
