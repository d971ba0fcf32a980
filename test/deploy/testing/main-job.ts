import { createHash } from "node:crypto";
import { expect } from "vitest";
import { until } from "../../testing/until.ts";

export const MAIN_JOB = {
  kind: "factor",
  exponents: { from: "138000000", to: "138010000" },
  bits: { from: 1, to: 48 },
};
export const MAIN_JOB_ARGS = ["factor", "138000000..138010000", "--bits", "1..48", "--format", "csv"];

/** The count and the digest were computed with PARI/GP and GMP. */
export function expectMainJobFactors(csv: string): void {
  const [header, ...rows] = csv.trimEnd().split(/\r?\n/);
  expect(header).toBe("exponent,factor");
  expect(rows).toHaveLength(259);
  expect(createHash("sha256").update(rows.join("\n")).digest("hex")).toBe(
    "8d16fef64254fb44a3a64ee98bd377fb52d29eb5d3252fc9b2613f56317150d9",
  );
}

/** Runs the main job on a deployed coordinator, which must refuse a request without its token. */
export async function runMainJob(url: string, token: string): Promise<void> {
  const searches = `${url}/api/v1/searches`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  expect((await fetch(searches)).status).toBe(401);

  const created = await fetch(searches, { method: "POST", headers, body: JSON.stringify(MAIN_JOB) });
  expect(created.status).toBe(201);
  const { id } = await created.json();
  await until("the main job", async () => (await (await fetch(`${searches}/${id}`, { headers })).json()).finishedAt);
  expectMainJobFactors(await (await fetch(`${searches}/${id}/results?format=csv`, { headers })).text());
}
