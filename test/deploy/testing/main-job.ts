import { expect } from "vitest";
import { digestOf, MAIN_JOB } from "../../testing/cases.ts";
import { until } from "../../testing/until.ts";

export const MAIN_JOB_ARGS = [...MAIN_JOB.command.split(" "), "--format", "csv"];

export function expectMainJobFactors(csv: string): void {
  const [header, ...rows] = csv.trimEnd().split(/\r?\n/);
  expect(header).toBe("exponent,factor");
  expect(rows).toHaveLength(MAIN_JOB.count);
  expect(digestOf(rows)).toBe(MAIN_JOB.digest);
}

/** Runs the main job on a deployed coordinator, which must refuse a request without its token. */
export async function runMainJob(url: string, token: string, limitMs?: number): Promise<void> {
  const searches = `${url}/api/v1/searches`;
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  expect((await fetch(searches)).status).toBe(401);

  const created = await fetch(searches, { method: "POST", headers, body: JSON.stringify(MAIN_JOB.spec) });
  expect(created.status).toBe(201);
  const { id } = await created.json();
  const finished = async () => (await (await fetch(`${searches}/${id}`, { headers })).json()).finishedAt;
  await until("the main job", finished, limitMs);
  expectMainJobFactors(await (await fetch(`${searches}/${id}/results?format=csv`, { headers })).text());
}
