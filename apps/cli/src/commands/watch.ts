import { access, constants, realpath, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { refusePath } from "../input.ts";
import { setting } from "../options/common.ts";
import { WATCH_LEDGER } from "../options/data-dir.ts";
import { addFeedOptions, type FeedOptions, nameOf } from "../options/feed.ts";
import { runFeed } from "./run-feed.ts";
import { type AssumeOptions, assumeOption } from "./search/gimps-files.ts";
import { prpOption } from "./search/large-work.ts";

interface WatchOptions extends FeedOptions, AssumeOptions {
  readonly once?: boolean;
  readonly prp?: boolean;
  readonly user?: string;
  readonly computer?: string;
}

async function watchFolder(given: string, options: WatchOptions): Promise<void> {
  const { server, data, feed, user, computer, assumeLowerLevels, prp } = options;
  const dir = await realpath(given).catch(refusePath("watch", given));
  if (!(await stat(dir)).isDirectory())
    throw new InputError(`${given} is not a folder: name the one that holds worktodo.txt`);
  await access(dir, constants.R_OK | constants.W_OK).catch(refusePath("write to", given));

  // A ledger inside the folder moves with it, so its feed is not named for the path.
  const name = feed ?? (server ? `${hostname()}:${dir}` : data ? dir : "worktodo.txt").slice(-200);
  const { feedFromFolder } = await import("@mfleet/feeder/folder-feed");
  await runFeed(
    { ...options, forSteps: prp },
    join(dir, WATCH_LEDGER),
    { name, source: "folder", user, computer, assumeLowerLevels },
    (feeder) => feedFromFolder(feeder, dir, options),
  );
}

export function watchCommand(): Command {
  const command = new Command("watch")
    .description("Take mfaktc's place in a work folder: do its worktodo.txt, and add to its results.json.txt")
    .argument("<dir>", "the folder")
    .option("--once", "exit when no line is left that mfleet can do")
    .addOption(prpOption())
    .addOption(assumeOption())
    .addOption(setting("--user <name>", "the PrimeNet user in result lines", nameOf(50)))
    .addOption(setting("--computer <name>", "the computer in result lines", nameOf(50)));
  return addFeedOptions(command, `${WATCH_LEDGER} in the work folder`)
    .examples({
      "watch ~/gimps": "Beside AutoPrimeNet, on this machine",
      "watch ~/gimps --port 8080": "With the dashboard at http://127.0.0.1:8080",
      "watch ~/gimps --server http://rig1:8080": "The same for a whole fleet",
      "watch . --once --user ME": "Do the lines that are there, and stop",
    })
    .action(watchFolder);
}
