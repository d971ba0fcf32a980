/** The host's side of a module's memory, in which it lays out tables one after another. */
import { LINE_BYTES, STAGE, STAGE_NAMES } from "@mfleet/kernels/large/cpu";

export class Views {
  readonly bytes: Uint8Array;
  readonly words: Uint32Array;
  readonly doubles: Float64Array;

  constructor(memory: Uint8Array) {
    this.bytes = memory;
    this.words = new Uint32Array(memory.buffer, memory.byteOffset, Math.floor(memory.length / 4));
    this.doubles = new Float64Array(memory.buffer, memory.byteOffset, Math.floor(memory.length / 8));
  }
}

export type Stage = { readonly name: string } & Partial<Record<Exclude<(typeof STAGE.names)[number], "kind">, number>>;

/** Addresses are handed out first, and the tables are filled once there is memory for them all. */
export class Tables {
  bytes = 0;
  private readonly fillers: ((views: Views) => void)[] = [];

  /** Each begins a cache line. */
  add(bytes: number, fill?: (views: Views, address: number) => void): number {
    const address = this.bytes;
    this.bytes += Math.ceil(bytes / LINE_BYTES) * LINE_BYTES;
    if (fill) this.fillers.push((views) => fill(views, address));
    return address;
  }

  addWords = (values: ArrayLike<number>): number =>
    this.add(4 * values.length, ({ words }, address) => words.set(values, address / 4));

  addStages(stages: readonly Stage[]): number {
    return this.add((stages.length + 1) * STAGE.bytes, ({ words }, address) => {
      for (const [index, stage] of stages.entries()) {
        STAGE.write(words, address + index * STAGE.bytes, { ...stage, kind: STAGE_NAMES.indexOf(stage.name) + 1 });
      }
    });
  }

  /** The memory must be zeros. */
  fill(views: Views): void {
    for (const fill of this.fillers) fill(views);
  }
}
