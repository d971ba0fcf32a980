import { afterEach, expect, test, vi } from "vitest";
import { printRows } from "./rows.ts";

afterEach(() => vi.restoreAllMocks());

async function printed(format, columns, batches) {
  let output = "";
  vi.spyOn(process.stdout, "write").mockImplementation((chunk, done) => {
    output += Buffer.from(chunk).toString();
    done();
    return true;
  });
  await printRows(format, columns, batches);
  return output;
}

const BATCHES = [[], [[11n, 23n]], "43,431\n", "137,32032215596496435569\n"];

test("rows and ready CSV lines mix in every format, and wide numbers stay exact", async () => {
  const columns = ["exponent", "factor"];
  expect(await printed("csv", columns, BATCHES)).toBe("exponent,factor\n11,23\n43,431\n137,32032215596496435569\n");
  expect(JSON.parse(await printed("json", columns, BATCHES))).toEqual([
    { exponent: "11", factor: "23" },
    { exponent: "43", factor: "431" },
    { exponent: "137", factor: "32032215596496435569" },
  ]);
  expect(await printed("table", columns, BATCHES.slice(0, 3))).toBe(
    "exponent  factor\n      11      23\n      43     431\n",
  );
});

test.each(["table", "csv", "json"])(
  "cycles as %s are those of plain rows, at every change of length",
  async (format) => {
    const edges = [2n ** 32n, 2n ** 53n, ...Array.from({ length: 19 }, (_, zeros) => 10n ** BigInt(zeros + 1))];
    const values = [1n, 2n ** 64n - 1n, ...edges.flatMap((edge) => [edge - 1n, edge, edge + 1n, edge / 7n])];
    const runs = [
      { first: 1n, cycles: new BigUint64Array(16_000).map((_, index) => BigInt(index + 1) ** 2n) },
      ...edges.map((edge) => ({ first: edge - 3n, cycles: BigUint64Array.of(1n, edge - 1n, 7n) })),
      { first: 2n ** 64n - 999n, cycles: BigUint64Array.from([1n, ...values]) },
      { first: 5n, cycles: BigUint64Array.of(4n) },
    ];
    const rows = runs.map(({ first, cycles }) =>
      Array.from(cycles, (cycle, index) => [first + BigInt(2 * index), cycle]),
    );
    const columns = ["divisor", "cycle"];
    expect(await printed(format, columns, runs)).toBe(await printed(format, columns, rows));
  },
);

test("no rows still make a whole document", async () => {
  expect(await printed("csv", ["n"], [])).toBe("n\n");
  expect(await printed("table", ["n"], [])).toBe("n\n");
  expect(JSON.parse(await printed("json", ["n"], []))).toEqual([]);
});

test("a name stays text in a spreadsheet and on a terminal", async () => {
  const rows = [['=SUM(1,"2")'], ["\x1b[2Jrig"]];
  expect(await printed("csv", ["name"], [rows.slice(0, 1)])).toBe(`name\n"'=SUM(1,""2"")"\n`);
  expect(await printed("table", ["name"], [rows])).not.toContain("\x1b");
});

test("the next batch is not asked for until the last has been taken", async () => {
  const events = [];
  vi.spyOn(process.stdout, "write").mockImplementation((_chunk, done) => {
    setImmediate(() => {
      events.push("taken");
      done();
    });
    return false;
  });
  function* batches() {
    for (const n of [1, 2]) {
      events.push("made");
      yield [[n]];
    }
  }
  await printRows("csv", ["n"], batches());
  expect(events.slice(0, 4)).toEqual(["made", "taken", "made", "taken"]);
});

test.each(["table", "csv", "json"])("no control character of a name reaches a terminal as %s", async (format) => {
  const name = "a\0b\x1b[2J\x9b2J\x7f";
  const output = await printed(format, ["name"], [[[name]]]);
  expect(output.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(format === "json" ? JSON.parse(output)[0].name : output).toContain(format === "json" ? name : "a b [2J 2J");
});
