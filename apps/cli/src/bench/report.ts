/** `bench --report`: every card by every runtime, one after the other, each in a process of its own. */

import { fork } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { describeSurvey, type NamedOffer, offersNamed, parseGpuName, type Survey, survey } from "@mfleet/engine";
import { InputError } from "@mfleet/math";
import { gpuRuntime } from "@mfleet/runtime/registry";
import { notice } from "../output/terminal.ts";
import { type Examination, examine, type Finding } from "./examination.ts";
import { inline, markdownOf, pageHeading } from "./report-page.ts";

const LIMIT_MS = 290_000;
/** Set in the process that examines one device. */
const EXAMINER = "MFLEET_REPORT_EXAMINER";

/** Software adapters are worth a page only where there is nothing else. */
function offersFor(device: string, found: Survey): readonly NamedOffer[] {
  if (device.includes(",")) return device.split(",").flatMap((name) => offersFor(name.trim(), found));
  if (device === "cpu") throw new InputError("--report is for GPUs; time the CPU without it");
  if (device !== "auto" && device !== "all") return offersNamed(parseGpuName(device), found);
  const hardware = found.offers.filter(({ abilities }) => !abilities.software);
  return hardware.length > 0 ? hardware : found.offers;
}

/** Runs this same command line for one offer. */
async function examineApart(offer: NamedOffer, tell: (finding: Finding) => void): Promise<void> {
  const [, script = "", ...args] = process.argv;
  const env = { ...process.env, ...offer.environment, [EXAMINER]: "1" };
  const limits = { timeout: LIMIT_MS, killSignal: "SIGKILL" } as const;
  const child = fork(script, [...args, "--device", offer.device], { env, ...limits }).on("message", tell);
  const [status, signal] = await once(child, "close");
  if (child.killed) tell({ fault: `it had not finished after ${LIMIT_MS / 1000} s` });
  else if (status !== 0) tell({ fault: `its process ended with ${status ?? signal}` });
}

export async function report({ file, ...examination }: Examination & { readonly file: string }): Promise<void> {
  if (process.env[EXAMINER]) return examine(examination, (finding) => process.send?.(finding));

  const found = await survey();
  const offers = offersFor(examination.device, found);
  try {
    writeFileSync(file, pageHeading(found.absences));
  } catch (error) {
    throw new InputError(`--report: ${(error as Error).message}`);
  }
  if (offers.length === 0) throw new InputError(`there is no GPU to report on: ${describeSurvey(found)}`);

  const failed = new Set<string>();
  for (const offer of offers) {
    const { device, name, runtime, driver, abilities } = offer;
    const title = `${name}${abilities.software ? ", a software adapter," : ""} by ${gpuRuntime(runtime).title}`;
    notice(`Testing, tuning and timing ${device}: ${title}`);
    const facts = `${device}; ${driver}; ${abilities.localBytes / 1024} KiB of local memory`;
    appendFileSync(file, `\n## ${inline(title)}\n\n${inline(facts)}\n`);
    await examineApart(offer, (finding) => {
      if ("fault" in finding) failed.add(device);
      appendFileSync(file, markdownOf(finding));
    });
  }
  if (failed.size > 0) throw new Error(`${[...failed].join(" and ")} failed; ${file} says how`);
  notice(`Wrote ${file}`);
}
