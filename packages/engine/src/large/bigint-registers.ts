/** Registers in plain BigInt: the reference for the transforms, and the arithmetic of exponents too small for one. */
import { at } from "@mfleet/codegen";
import { bytesOfResidue, residueOfBytes } from "@mfleet/math";
import type { Registers, RegistersWanted } from "./registers.ts";

export function bigintRegisters({ p, count }: RegistersWanted): Registers {
  const bits = BigInt(p);
  const mersenne = (1n << bits) - 1n;
  const values = new Array<bigint>(count).fill(0n);
  /** Of a number that is not negative. */
  function reduced(wide: bigint): bigint {
    let value = wide;
    while (value > mersenne) value = (value & mersenne) + (value >> bits);
    return value === mersenne ? 0n : value;
  }
  const copy = async (to: number, from: number): Promise<void> => {
    values[to] = at(values, from);
  };
  return {
    p,
    length: 0,
    async write(to, bytes) {
      values[to] = reduced(residueOfBytes(bytes));
    },
    read: async (from) => bytesOfResidue(at(values, from), p),
    copy,
    async square(register, times, { triples, minusTwo } = {}) {
      let value = at(values, register);
      for (let done = 0; done < times; done++) {
        value = reduced(value * value * (triples?.[done] ? 3n : 1n) + (minusTwo ? mersenne - 2n : 0n));
      }
      values[register] = value;
    },
    toMultiplier: copy,
    async multiply(register, by, minus) {
      const factor = at(values, by) + (minus === undefined ? 0n : mersenne - at(values, minus));
      values[register] = reduced(at(values, register) * factor);
    },
    close: async () => {},
  };
}
