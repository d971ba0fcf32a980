import type { Checker } from "./kind.ts";

/** For a kind whose workers get no checks with known answers, and whose work is never audited. */
export const unchecked = <Unit>(unproven: Checker<Unit>["unproven"]): Checker<Unit> => ({
  unproven,
  checks: () => [],
  planAudit: () => ({ pieces: [], cost: 0, missing: 0 }),
  auditUnit() {
    throw new Error("no audit is planned for this kind of search");
  },
});
