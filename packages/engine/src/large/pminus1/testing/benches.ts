/** Workbenches on BigInt registers that count their products, or spoil one. */
import { bigintRegisters } from "../../bigint-registers.ts";
import type { Registers } from "../../registers.ts";
import { Workbench } from "../../workbench.ts";

export interface Watching {
  readonly mostRegisters?: number;
  /** The writing of a register, counted from 0, after which it holds a wrong value. */
  readonly faultAt?: number;
}

export interface Watched {
  readonly bench: Workbench;
  /** A squaring and a product count 1. A multiplier is one of their two transforms, and counts a half. */
  products: number;
  /** The name of each operation that has written a register. */
  readonly writings: string[];
  mostOpened: number;
}

export function watchedBench(p: number, { mostRegisters = 64, faultAt }: Watching = {}): Watched {
  function watch(plain: Registers): Registers {
    async function wrote(name: string, register: number, products: number): Promise<void> {
      watched.products += products;
      if (watched.writings.push(name) - 1 !== faultAt) return;
      await plain.write(
        register,
        (await plain.read(register)).map((byte, index) => (index === 2 ? byte ^ 4 : byte)),
      );
    }
    return {
      ...plain,
      write: (to, bytes) => plain.write(to, bytes).then(() => wrote("write", to, 0)),
      copy: (to, from) => plain.copy(to, from).then(() => wrote("copy", to, 0)),
      square: (to, times, after) => plain.square(to, times, after).then(() => wrote("square", to, times)),
      toMultiplier: (to, from) => plain.toMultiplier(to, from).then(() => wrote("toMultiplier", to, 0.5)),
      multiply: (to, by, minus) =>
        plain.multiply(to, by, minus).then(() => wrote(minus === undefined ? "multiply" : "difference", to, 1)),
    };
  }
  const bench = new Workbench({
    arithmetic: {
      mostRegisters: () => mostRegisters,
      async open(wanted) {
        watched.mostOpened = Math.max(watched.mostOpened, wanted.count);
        return watch(bigintRegisters(wanted));
      },
    },
    ...{ p, threads: 1, checkpoint() {}, pause() {} },
  });
  const watched: Watched = { bench, products: 0, writings: [], mostOpened: 0 };
  return watched;
}
