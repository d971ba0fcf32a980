import { bytesOfResidue, residueOfBytes } from "@mfleet/math";
import { describe, expect, it } from "vitest";
import { openCpuBackend } from "../cpu/cpu-backend.ts";
import { bigintRegisters } from "./bigint-registers.ts";
import { RoundOffError } from "./registers.ts";
import { testLarge } from "./self-test.ts";
import { mersenneOf, squared } from "./testing/plain-proofs.ts";
import { flipBit, SPOILERS, spoiltDevice } from "./testing/spoilt-device.ts";

const cpu = await openCpuBackend();
/** It has a transform. */
const P = 1279;
const FLIP = SPOILERS["a flipped bit"];

const startOf = (p) => squared(3n, 20, p);
function expectedOf(p, runs, start = startOf(p)) {
  return runs.map((run) => {
    start = squared(start, run, p);
    return start;
  });
}
const square = (device, p, runs) => device.run({ op: "square", p, runs }, [bytesOfResidue(startOf(p), p)]);
const valuesOf = ({ residues }) => residues?.map(residueOfBytes);

describe("Gerbicz's check", () => {
  it("keeps the right residues wherever they fall among the blocks", async () => {
    const device = await spoiltDevice(cpu, () => {});
    for (let total = 1; total <= 40; total++) {
      for (let first = 0; first < total; first++) {
        const runs = first === 0 ? [total] : [first, total - first];
        const output = await square(device, 131, runs);
        expect([valuesOf(output), output.faults]).toEqual([expectedOf(131, runs), 0]);
      }
    }
  });

  const cases = [3, 5, 7, 11, 131, P].flatMap((p) => Object.keys(SPOILERS).map((fault) => [fault, p]));
  it.each(cases)("lets out no wrong residue after %s at any call, for p = %i", async (fault, p) => {
    for (const runs of [[1], [5, 1, 4, 13]]) {
      const expected = expectedOf(p, runs);
      const honest = await spoiltDevice(cpu, () => {});
      await square(honest, p, runs);
      let caught = 0;
      for (let spoilt = 0; spoilt < honest.seen.calls; spoilt++) {
        const device = await spoiltDevice(cpu, ({ call }) => call === spoilt && SPOILERS[fault]);
        const output = await square(device, p, runs);
        expect(valuesOf(output), `call ${spoilt}`).toEqual(expected);
        caught += output.faults;
      }
      // Only a fault that changes nothing in the end, such as a sign that is squared away, goes uncounted.
      if (p > 100 && fault !== "a flipped sign") expect(caught).toBe(honest.seen.calls);
      else expect(caught).toBeGreaterThan(0);
    }
  });

  it("rolls back no more than it must once a device has erred", async () => {
    const device = await spoiltDevice(cpu, ({ call }) => call % 150 === 100 && FLIP);
    const output = await square(device, 1279, [700, 1300, 1]);
    expect(valuesOf(output)).toEqual(expectedOf(1279, [700, 1300, 1]));
    expect(output.faults).toBeGreaterThan(2);
  });

  it.each(["read", "write", "square", "multiply"])("calls a device faulty whose every %s errs alike", async (bad) => {
    const device = await spoiltDevice(cpu, ({ name }) => name === bad && ((bytes) => flipBit(bytes, 77)));
    expect(await square(device, 1279, [30])).toEqual({ type: "faulty", faults: 4 });
  });
});

describe("the choice of a transform", () => {
  const shortest = async () => (await square(await spoiltDevice(cpu, () => {}), P, [1])).length;

  it("exchanges one whose round-off is too large, counts no fault, and remembers", async () => {
    const short = await shortest();
    const device = await spoiltDevice(cpu, ({ call, length }) => {
      if (length === short && call > 12) throw new RoundOffError("0.45");
    });
    const [first, second] = [await square(device, P, [30]), await square(device, P, [30])];
    expect([valuesOf(first), first.faults]).toEqual([expectedOf(P, [30]), 0]);
    expect(first.length).toBeGreaterThan(short);
    expect(device.seen.opened).toEqual([short, first.length, second.length]);
  });

  it("gets past real round-off, from a residue whose words repeat", async () => {
    const [p, device] = [110_503, await spoiltDevice(cpu, () => {})];
    const start = mersenneOf(p) / 3n;
    const output = await device.run({ op: "square", p, runs: [1, 9] }, [bytesOfResidue(start, p)]);
    expect([valuesOf(output), output.faults]).toEqual([expectedOf(p, [1, 9], start), 0]);
    expect(device.seen.opened.length).toBeGreaterThan(1);
  });

  it("tries a longer one after two faults in a row", async () => {
    const short = await shortest();
    const device = await spoiltDevice(cpu, ({ name, length }) => name === "square" && length === short && FLIP);
    const output = await square(device, P, [30]);
    expect([valuesOf(output), output.faults]).toEqual([expectedOf(P, [30]), 2]);
    expect(device.seen.opened).toEqual([short, short, output.length]);
  });
});

describe("known answers", () => {
  it("find a device that squares and multiplies soundly, but modulo another number", async () => {
    const open = async (wanted) => ({ ...bigintRegisters({ ...wanted, p: 1277 }), p: 1279, length: 64 });
    const device = await spoiltDevice({ ...cpu, large: async () => ({ open }) }, () => {});
    const start = bytesOfResidue(mersenneOf(1000), 1279);
    expect(await device.run({ op: "square", p: 1279, runs: [30] }, [start])).toEqual({ type: "faulty", faults: 4 });
  });

  it("fail the self-test at a single fault", async () => {
    await testLarge(cpu, () => {});
    const { backend } = await spoiltDevice(cpu, ({ call }) => call === 20 && FLIP);
    await expect(testLarge(backend, () => {})).rejects.toThrow("modulo M110503 gave a failed check");
  });
});
