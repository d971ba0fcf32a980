/** Every dispatch counts its own work in one buffer, and the host believes nothing until the counts are right. */
import type { Word, WordArray, WordOperand, Workgroup } from "@mfleet/codegen";

/** The first words of the buffer. `serial` is the host's, and tells this dispatch's output from an earlier one's. */
export const COUNTERS = [
  "serial",
  "cutShort",
  "items",
  "strips",
  "roots",
  "segments",
  "survivors",
  "tested",
  "hits",
] as const;
export type Counter = (typeof COUNTERS)[number];

/** After the counters comes a strip's index and an offset for each of this many hits. Any more are only counted. */
export const HIT_CAPACITY = 2 ** 16;

export class Counters {
  private readonly group: Workgroup;
  private readonly words: WordArray;

  constructor(group: Workgroup) {
    this.group = group;
    this.words = group.buffer("counters", "atomic");
  }

  /** Gives the count before. */
  add(counter: Counter, amount: WordOperand): Word {
    return this.words.atomicAdd(COUNTERS.indexOf(counter), amount);
  }

  recordHit(strip: Word, offset: Word): void {
    const slot = this.add("hits", 1);
    this.group.when(slot.isBelow(HIT_CAPACITY), () => {
      const place = slot.atMost(HIT_CAPACITY).shiftLeft(1).plus(COUNTERS.length);
      this.words.write(place, strip);
      this.words.write(place.plus(1), offset);
    });
  }

  /**
   * Versions of lavapipe before 25 may allow a lane 65,535 loop turns in all, and then silently leave each loop after
   * one turn. So a lane ends with a loop of two turns. The 2 comes from memory, so that no compiler can unroll it.
   */
  checkLoops(two: Word): void {
    const trace = this.group.variable(0);
    this.group.count(0, two.atMost(2), 1, () => trace.set(trace.times(3).plus(1).wrapped()));
    this.group.when(trace.equals(4).not(), () => this.words.write(COUNTERS.indexOf("cutShort"), 1));
  }
}
