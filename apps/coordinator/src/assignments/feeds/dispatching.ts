/** What the feeds take from a dispatcher: its rates and its beat. */
import type { Logger } from "pino";
import type { Dispatcher } from "../../dispatch/dispatcher.ts";
import { SECONDS_PER_DAY } from "../../views/search-view.ts";
import type { Feeds } from "./feeds.ts";

/** In the fleet's, workers that are idle count too: a feed asks how much work they could do. */
export function ghzDaysPerDayOf({ rates, roster }: Dispatcher, search: number | "fleet"): number {
  const measured =
    search === "fleet" ? roster.trusted().map((member) => rates.ofWorker(member).get("k")) : [rates.ofSearch(search)];
  return SECONDS_PER_DAY * measured.reduce((sum, rate) => sum + (rate?.ghzDays ?? 0), 0);
}

export function tendAfterRounds(feeds: Feeds, dispatcher: Dispatcher, log?: Logger): void {
  dispatcher.on("round", () => {
    try {
      if (!dispatcher.fault) feeds.tend();
    } catch (error) {
      log?.error({ err: error }, "the feeds could not be tended");
    }
  });
}
