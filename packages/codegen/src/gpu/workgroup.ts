/** How a GPU program is written: as what one workgroup does, in words that keep their bounds. */
import { type Bounds, upTo } from "../bounds.ts";
import { toValue } from "../code.ts";
import type { Shader, ShaderArray, Value } from "../program.ts";
import type { Target } from "../target.ts";
import { LongArray, RecordArray, WordArray } from "./arrays.ts";
import { GpuCode } from "./gpu-code.ts";
import type { RecordType } from "./record.ts";
import { operandOf, Word, type WordOperand } from "./word.ts";

/** In each of a dispatch's two dimensions. Every runtime grants this many. */
export const MAX_WORKGROUPS = 65_535;
export const ANY_WORD = 2 ** 32 - 1;

export class Workgroup {
  readonly code: GpuCode;
  readonly arrays: ShaderArray[] = [];
  readonly lanes: number;
  readonly lane: Word;
  /** The workgroup's place in its dispatch. */
  readonly x: Word;
  readonly y: Word;

  constructor(target: Target, lanes: number) {
    this.code = new GpuCode(target);
    this.lanes = lanes;
    const input = (name: string, bounds: Bounds, shape?: "lanes"): Word =>
      this.word(this.code.input(name, bounds, shape));
    this.lane = input("lane", upTo(lanes - 1), "lanes");
    this.x = input("groupX", upTo(MAX_WORKGROUPS - 1));
    this.y = input("groupY", upTo(MAX_WORKGROUPS - 1));
  }

  word(value: Value | number): Word {
    return new Word(this.code, toValue(value));
  }

  buffer(name: string, use: ShaderArray["use"], limit = ANY_WORD): WordArray {
    return new WordArray(this.code, this.declare({ name, use, width: 1 }), limit);
  }

  records<Field extends string>(name: string, use: "read" | "write", type: RecordType<Field>): RecordArray<Field> {
    return new RecordArray(this.code, this.declare({ name, use, width: 4 }), type);
  }

  local(name: string, use: "write" | "atomic", localLength: number, limit = ANY_WORD): WordArray {
    return new WordArray(this.code, this.declare({ name, use, width: 1, localLength }), limit);
  }

  /** A buffer, or with a `localLength` local memory, whose elements are each `count` integers of two words. */
  longs(name: string, use: "read" | "write", count: 1 | 2, localLength?: number): LongArray {
    const array = { name, use, width: count === 1 ? 2 : 4, ...(localLength && { localLength }) } as const;
    return new LongArray(this.code, this.declare(array));
  }

  /** Each lane has its own. */
  variable(initial: WordOperand, limit = ANY_WORD): Word {
    return this.word(this.code.variable(operandOf(initial), upTo(limit), "lanes"));
  }

  when(mask: Word, build: () => void): void {
    this.code.when(mask.value, build);
  }

  returnUnless(mask: Word): void {
    this.code.returnWhen(mask.not().value);
  }

  /** Counts from `start` while below `end`. */
  count(start: WordOperand, end: WordOperand, step: WordOperand, build: (index: Word) => void): void {
    this.code.count(operandOf(start), operandOf(end), operandOf(step), (index) => build(this.word(index)));
  }

  /** `build` must bring the variable to zero. */
  untilZero(variable: Word, build: () => void): void {
    this.when(variable.equals(0).not(), () =>
      this.code.loop(() => {
        build();
        this.code.breakWhen(variable.equals(0).value);
      }),
    );
  }

  barrier(): void {
    this.code.barrier();
  }

  private declare(array: ShaderArray): ShaderArray {
    this.arrays.push(array);
    return array;
  }
}

export function buildShader(target: Target, lanes: number, build: (group: Workgroup) => void): Shader {
  const group = new Workgroup(target, lanes);
  build(group);
  return { lanes, arrays: group.arrays, body: group.code.body };
}
