/** The probe's process: prints a Probe as its last line. */

import { InputError } from "@mfleet/math";
import { gpuRuntime } from "../registry.ts";
import type { Probe } from "./probe.ts";

async function list(runtime = ""): Promise<Probe> {
  return { offers: await (await gpuRuntime(runtime).load()).listOffers() };
}

const found = await list(process.argv[2]).catch((error: unknown): Probe => {
  if (error instanceof InputError) return { offers: [], absence: error.message };
  throw error;
});
process.stdout.write(`\n${JSON.stringify(found)}`, () => process.exit());
