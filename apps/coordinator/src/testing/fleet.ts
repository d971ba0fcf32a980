/** The parts of the dispatcher over a temporary ledger, with workers that are only heartbeats and a clock that a test sets. */
import { randomUUID } from "node:crypto";
import { PROTOCOL_VERSION } from "@mfleet/protocol";
import { Planner } from "../dispatch/planner.ts";
import { Roster } from "../dispatch/roster.ts";
import { Timing } from "../dispatch/timing.ts";
import { Ledger } from "../ledger/ledger.ts";
import { Settings } from "../settings.ts";
import { specOf } from "./searches.ts";

export function fleetOf(count, engine, search, given = {}) {
  const [ledger, settings] = [new Ledger(), Settings.parse({ recheckShare: 0, maxUnitCost: 2e5, ...given })];
  const timing = Object.assign(new Timing(settings), { workers: count });
  const roster = new Roster(ledger, timing);
  for (let n = 0; n < count; n++) {
    const identity = { protocol: PROTOCOL_VERSION, session: randomUUID(), name: `w${n}`, host: "test" };
    roster.hear({ ...identity, engine: engine.info, units: [] });
  }
  while (roster.size < count) roster.admit(0);
  const id = ledger.transaction(() => ledger.createSearch(specOf(search)));
  const planner = new Planner(ledger, timing);
  const { members } = roster;
  const fill = () =>
    ledger.transaction(() =>
      planner.fill(
        ledger.searches.runnable(),
        members,
        ledger.work.unitIdsOf(members.map(({ session }) => session)),
        members,
        0,
      ),
    );
  while (fill().unserved.length > 0);
  const unitsOf = ({ session }) => ledger.work.unitsOfSession(session).map((head) => ledger.work.unit(head.id));
  return { ledger, settings, timing, roster, members, id, unitsOf };
}
