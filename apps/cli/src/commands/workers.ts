/** `workers` lists a fleet and steers its workers, and `release` ends a quarantine. */

import type { WorkerOrder } from "@mfleet/client";
import { InputError } from "@mfleet/math";
import type { WorkerView } from "@mfleet/protocol";
import { Argument } from "commander";
import { Command } from "../command.ts";
import { type FormatOptions, formatOption } from "../options/common.ts";
import { addLedgerOptions, type LedgerOptions } from "../options/ledger.ts";
import { rate } from "../output/figures.ts";
import { type Format, printItems } from "../output/rows.ts";
import { notice } from "../output/terminal.ts";
import { withLedger } from "../service.ts";

const printWorkers = (format: Format, workers: readonly WorkerView[]): Promise<void> =>
  printItems(format, workers, {
    name: "name",
    state: "state",
    adapter: ({ engine }) => engine && `${engine.name}${engine.software ? " (software)" : ""}`,
    ...(format === "table"
      ? { rate: ({ ghzDaysPerDay, rates }) => rate(ghzDaysPerDay, rates) }
      : { ghz_days_per_day: ({ ghzDaysPerDay }) => Number(ghzDaysPerDay.toPrecision(4)) }),
    units: "unitsDone",
    witnesses: "witnessesFound",
    expected: ({ witnessesExpected }) => Math.round(witnessesExpected),
    reason: "reason",
    ...(workers.some(({ key }) => key !== null) && { key: "key" }),
    version: "version",
    ...(workers.some(({ faults }) => faults > 0) && { faults: "faults" }),
  });

/** By its own name, or that of its key. Holders of keys choose their workers' names, so one name may be several's. */
function workersNamed(workers: readonly WorkerView[], name: string): WorkerView[] {
  const keyless = workers.filter((worker) => worker.key === null && worker.name === name);
  if (keyless.length > 0) return keyless;
  const ofKey = workers.filter(({ key }) => key === name);
  if (ofKey.length > 0) return ofKey;
  const named = workers.filter((worker) => worker.key && [worker.name, `${worker.key}:${worker.name}`].includes(name));
  if (named.length === 0) throw new InputError(`there is no worker named ${name}; mfleet workers lists them`);
  const owners = new Set(named.map(({ key }) => `${key}:${name}`));
  if (owners.size > 1)
    throw new InputError(`several keys have a worker named ${name}: say ${[...owners].join(" or ")}`);
  return named;
}

function giveOrder(order: WorkerOrder, name: string, options: LedgerOptions & FormatOptions): Promise<void> {
  return withLedger(options, async (service) => {
    const workers = await service.workers.list();
    if (order === "release" && !workers.some((worker) => [worker.name, worker.key].includes(name))) {
      // A key stays in quarantine after its workers are forgotten.
      const isHeld = (await service.keys.list()).some((key) => key.name === name && key.state === "quarantined");
      if (isHeld) return notice(`Released the key ${(await service.keys.release(name)).name}`);
    }
    const named = workersNamed(workers, name);
    // Of a key's or a name's workers, those that have stopped. If there are none, the refusal says why.
    const stopped = named.filter(({ online }) => !online);
    const changed: WorkerView[] = [];
    for (const { id } of order === "forget" && stopped.length > 0 ? stopped : named) {
      changed.push(await service.workers[order](id));
    }
    await printWorkers(options.format, changed);
  });
}

export function workersCommand(): Command {
  return addLedgerOptions(new Command("workers"))
    .description("List a coordinator's workers, or pause, resume or forget one")
    .addArgument(new Argument("[order]", "none of them takes back any work").choices(["pause", "resume", "forget"]))
    .argument("[name]", "the worker, or a key for all of its workers")
    .addOption(formatOption())
    .examples({
      "workers --server http://rig1:8080": "Who is working, with witnesses found against expected",
      "workers pause rig2/gpu:1 --server http://rig1:8080": "It finishes its units and gets no more",
    })
    .action((order: WorkerOrder | undefined, name: string | undefined, options: LedgerOptions & FormatOptions) => {
      if (!order)
        return withLedger(options, async (service) => printWorkers(options.format, await service.workers.list()));
      if (name === undefined) throw new InputError(`say which worker to ${order}; mfleet workers lists them`);
      return giveOrder(order, name, options);
    });
}

export function releaseCommand(): Command {
  return addLedgerOptions(new Command("release"))
    .description("Give a quarantined worker work again")
    .argument("<name>", "the worker, as mfleet workers names it, or its key")
    .addOption(formatOption())
    .examples({ "release rig2/gpu:1 --server http://rig1:8080": "After the card has been seen to" })
    .action((name: string, options: LedgerOptions & FormatOptions) => giveOrder("release", name, options));
}
