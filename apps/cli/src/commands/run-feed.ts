import type { Service } from "@mfleet/client";
import type { Feeder } from "@mfleet/feeder/feeder";
import type { FeedOpening } from "@mfleet/protocol";
import type { FeedOptions } from "../options/feed.ts";
import { readToken } from "../options/secrets.ts";
import { linesOf, watchActivity } from "../output/live-view.ts";
import { openLog } from "../output/log.ts";
import { isLive, panelHeight, showPanel } from "../output/terminal.ts";
import { addressOf, withWorkingService } from "../service.ts";
import { untilStopped } from "../signals.ts";

async function showActivity(service: Service, ended: AbortSignal): Promise<void> {
  try {
    for await (const activity of watchActivity(service, ended)) showPanel(linesOf(activity, panelHeight()));
  } catch {
    // The feeder meets the same fault, and reports it.
  }
  showPanel([]);
}

/** Runs a feed in the ledger that the options name, or else in the folder `defaultData`. */
export async function runFeed(
  given: FeedOptions,
  defaultData: string,
  opening: Omit<FeedOpening, "holder">,
  feed: (feeder: Feeder) => Promise<void>,
): Promise<void> {
  const options = given.server || given.data ? given : { ...given, data: defaultData };
  const [log, { runFeeder }] = await Promise.all([
    openLog(options.logLevel, isLive()),
    import("@mfleet/feeder/feeder"),
  ]);
  const ledger = { address: addressOf(options), isLocal: !options.server, log };
  const { port, host, priority } = options;
  const dashboard = port === undefined ? undefined : { port, host, token: await readToken(options) };

  async function run(service: Service): Promise<void> {
    const ended = new AbortController();
    const shown = isLive() && showActivity(service, ended.signal);
    try {
      await untilStopped((stop) => runFeeder({ ...ledger, service, stop }, { ...opening, priority }, feed));
    } finally {
      ended.abort();
      await shown;
    }
  }
  await withWorkingService(options, run, { logger: log, dashboard, takesSearches: true });
}
