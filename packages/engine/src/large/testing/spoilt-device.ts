/** A real device whose registers are spoilt at chosen calls. */
import { runStep } from "../run-step.ts";

const WRITING = ["write", "copy", "square", "toMultiplier", "multiply"];

export function flipBit(bytes, bit) {
  const flipped = Uint8Array.from(bytes);
  flipped[bit >> 3] ^= 1 << (bit & 7);
  return flipped;
}

/** Ways to spoil a residue's bytes. */
export const SPOILERS = {
  "a flipped bit": (bytes, p, call) => flipBit(bytes, (call * 7919) % p),
  "all zeros": (bytes) => new Uint8Array(bytes.length),
  "a flipped sign": (bytes, p) => bytes.map((byte, at) => ~byte & (2 ** Math.min(8, p - 8 * at) - 1)),
};

/**
 * `spoilerAt({ call, name, length })` may give a spoiler for what that call leaves, or throw. Calls are counted over all
 * sets of registers. A multiplier cannot be read, so it is made from a spoilt value.
 */
export async function spoiltDevice(backend, spoilerAt) {
  const real = await backend.large();
  const seen = { calls: 0, opened: [] };
  async function open(wanted, checkpoint) {
    const registers = await real.open(wanted, checkpoint);
    const { p, length } = registers;
    seen.opened.push(length);
    const wrapped = { p, length, close: () => registers.close() };
    for (const name of [...WRITING, "read"]) {
      wrapped[name] = async (to, ...rest) => {
        const call = seen.calls++;
        const spoil = spoilerAt({ call, name, length });
        if (!spoil) return registers[name](to, ...rest);
        const spoilt = async (from) => spoil(await registers.read(from), p, call);
        if (name === "read") return spoilt(to);
        if (name === "toMultiplier") {
          await registers.write(to, await spoilt(rest[0]));
          return registers.toMultiplier(to, to);
        }
        await registers[name](to, ...rest);
        await registers.write(to, await spoilt(to));
      };
    }
    return wrapped;
  }
  const arithmetic = { open, mostRegisters: (p) => real.mostRegisters(p) };
  const spoiltBackend = { ...backend, large: async () => arithmetic };
  const run = (step, inputs = []) => runStep(spoiltBackend, { step, inputs, threads: 1 }, () => {});
  return { backend: spoiltBackend, run, seen };
}
