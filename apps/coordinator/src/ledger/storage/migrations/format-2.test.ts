import fc from "fast-check";
import { expect, test } from "vitest";
import { ALL_KEYS, BlockMap } from "../block-map.ts";
import { openDatabase } from "../data-folder.ts";
import { readMaps, writeMaps } from "./format-2.ts";

test("a migration and the ledger read each other's blocks, whatever the keys and values", () => {
  const { sql, close } = openDatabase();
  const keys = fc.uniqueArray(fc.oneof(fc.bigInt(0n, 5000n), fc.bigInt(0n, 2n ** 64n - 1n)), {
    maxLength: 400,
    size: "max",
  });
  const values = fc.array(fc.bigInt(0n, 2n ** 140n), { minLength: 1 });
  let owner = 0;
  const property = fc.property(keys, fc.infiniteStream(values), (unsorted, stream) => {
    owner++;
    const model = new Map(unsorted.toSorted((a, b) => (a < b ? -1 : 1)).map((key) => [key, stream.next().value]));
    const entries = Array.from(model, ([key, values]) => ({ form: 0, owner, key, values }));
    writeMaps(sql, "results", entries);
    expect([...new BlockMap(sql, "results", owner).entries(ALL_KEYS)]).toEqual([...model]);
    new BlockMap(sql, "stops", owner).update([...model.keys()], (key) => model.get(key));
    expect([...readMaps(sql, "stops", `owner = ${owner}`)]).toEqual(entries);
  });
  fc.assert(property, { seed: 1, numRuns: 10 });
  sql.run("UPDATE blocks SET checksum = checksum + 1");
  expect(() => [...readMaps(sql, "stops")]).toThrow(/fails its checksum/);
  close();
});
