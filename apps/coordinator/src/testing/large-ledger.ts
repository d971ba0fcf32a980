import { Ledger } from "../ledger/ledger.ts";
import { specOf } from "./searches.ts";

const padded = (n) => String(n).padStart(5, "0");

/**
 * Writes the ledger that a large fleet leaves when it stops. Worker n is `rig-0000n`, has done n + 1 units of search 1,
 * and shares `team-0000k` with 49 others. The last is in quarantine, with its team, and `rig-00007` is paused.
 */
export function writeLargeLedger(dataDir, count) {
  const ledger = new Ledger(dataDir);
  ledger.transaction(() => {
    const search = ledger.createSearch(specOf({ exponents: { from: "11", to: "11" }, bits: { from: 90, to: 91 } }));
    ledger.reopener.halt(search, "paused");
    let owner = {};
    for (let n = 0; n < count; n++) {
      const key = n % 50 ? owner.key : ledger.keys.add({ name: `team-${padded(n / 50)}`, role: "worker" }).record.id;
      owner = { name: `rig-${padded(n)}`, key };
      const engine = { device: "gpu:0", target: "opencl", name: "A stand-in card", isGpu: true, software: false };
      const identity = { ...owner, session: `s${n}`, host: `host-${n}`, cardMarks: [], engine, refusal: null };
      const id = ledger.workers.enrol({ ...identity, version: n === 3 ? "0.0.9" : null }, () => true);
      ledger.sql.run("INSERT INTO contributions VALUES (?, ?, ?)", search, id, n + 1);
      if (n === 7) ledger.workers.setPaused(id, true);
    }
    ledger.workers.quarantine(owner, "returned a false witness");
  });
  ledger.close();
}
