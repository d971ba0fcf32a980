/** What the feeds take from a dispatcher: its rates and its beat. */
import type { Logger } from "pino";
import type { Dispatcher } from "../../dispatch/dispatcher.ts";
import { SECONDS_PER_DAY } from "../../views/search-view.ts";
import type { Feeds } from "./feeds.ts";

/** In the fleet's, workers that are idle count too: a feed asks how much work they could do. */
export function ghzDaysPerDayOf({ rates, roster }: Dispatcher, search: number | "fleet"): number {
  const perSecond = search === "fleet" ? rates.factoringRateOf(roster.trusted()) : rates.ofSearch(search)?.ghzDays;
  return SECONDS_PER_DAY * (perSecond ?? 0);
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
