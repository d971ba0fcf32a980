/**
 * Where the proof of a PRP test needs residues. A *point* is a number of squarings of 3. The proof halves the test's p
 * squarings `power` times, and each halving, or *level*, adds one residue to it: its *middle*.
 */
import { assert } from "./assert.ts";

/** GIMPS's programs write none higher. */
export const MAX_PROOF_POWER = 12;

/** The squarings that are left to believe after each level: ceil(p / 2), ceil(p / 4) and so on. */
export const proofSpansOf = (p: number, power: number): number[] =>
  Array.from({ length: power }, (_, level) => Math.ceil(p / 2 ** (level + 1)));

/**
 * The 2^level points whose residues fold into the middle of a level, from 0, in the order in which a fold takes them.
 * Each is that level's span plus some of the spans before it. Where p is tiny, points may repeat or lie past p.
 */
export function proofPointsOf(p: number, power: number, level: number): number[] {
  assert(level >= 0 && level < power, `a proof of power ${power} has no level ${level}`);
  const spans = proofSpansOf(p, level + 1);
  let points = spans.splice(level);
  for (const span of spans) points = points.flatMap((point) => [point, point + span]);
  return points;
}

/** Every point whose residue a test keeps for its proof, p among them: ascending, and each once. */
export function keptPointsOf(p: number, power: number): number[] {
  const points = Array.from({ length: power }, (_, level) => proofPointsOf(p, power, level)).flat();
  return [...new Set([...points, p])].sort((a, b) => a - b);
}

/** The text before the residues in a proof's file. `factors` are those that the number is divided by. */
export const proofHeaderOf = (p: number, power: number, factors: readonly string[]): string =>
  `PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=${power}\nNUMBER=${[`M${p}`, ...factors].join("/")}\n`;
