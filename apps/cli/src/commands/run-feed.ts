import type { Feeder } from "@mfleet/feeder/feeder";
import type { FeedOpening } from "@mfleet/protocol";
import type { FeedOptions } from "../options/feed.ts";
import { openLog } from "../output/log.ts";
import { addressOf, withWorkingService } from "../service.ts";
import { untilStopped } from "../signals.ts";

/** Runs a feed in the ledger that the options name, or else in the folder `defaultData`. */
export async function runFeed(
  given: FeedOptions,
  defaultData: string,
  opening: Omit<FeedOpening, "holder">,
  feed: (feeder: Feeder) => Promise<void>,
): Promise<void> {
  const options = given.server || given.data ? given : { ...given, data: defaultData };
  const [log, { runFeeder }] = await Promise.all([openLog(options.logLevel), import("@mfleet/feeder/feeder")]);
  const ledger = { address: addressOf(options), isLocal: !options.server, log };
  await withWorkingService(
    options,
    (service) =>
      untilStopped((stop) => runFeeder({ ...ledger, service, stop }, { ...opening, priority: options.priority }, feed)),
    log,
  );
}
