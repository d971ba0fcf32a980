import { hostname } from "node:os";
import { join } from "node:path";
import { InputError, parseExponent, parseRange, type Range } from "@mfleet/math";
import { Command } from "../command.ts";
import { parsedOption, setting, wholeNumber } from "../options/common.ts";
import { DATA_DIR } from "../options/data-dir.ts";
import { addFeedOptions, type FeedOptions, nameOf } from "../options/feed.ts";
import { parseBits } from "./factor.ts";
import { runFeed } from "./run-feed.ts";

/** PrimeNet's limit, for a user and for a computer. */
const NAME_LENGTH = 20;
const MAX_DAYS = 30;
const EXPONENTS = { primenet: { from: 2n, to: 999_999_999n }, tf1g: { from: 1_000_000_000n, to: 9_999_999_999n } };

interface GimpsOptions extends FeedOptions {
  readonly user: string;
  readonly source: keyof typeof EXPONENTS;
  readonly computer?: string;
  readonly url?: string;
  readonly count?: number;
  readonly days: number;
  readonly exponents?: Range;
  readonly bits?: { from: number; to: number };
  readonly giveBack?: boolean;
  readonly skipRefused?: boolean;
  readonly atRefusal: "exit" | "wait";
}

function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.password) {
    throw new InputError("give an origin, such as http://127.0.0.1:8000");
  }
  return url.origin;
}

function parseDays(text: string): number {
  const days = /^[\d.e-]+$/.test(text) ? Number(text) : Number.NaN;
  if (!(days >= 0 && days <= MAX_DAYS)) throw new InputError(`"${text}" is not a number from 0 to ${MAX_DAYS}`);
  return days;
}

async function gimps(options: GimpsOptions): Promise<void> {
  const { user, source, url, exponents, bits, skipRefused } = options;
  const { from, to } = EXPONENTS[source];
  if (exponents && (exponents.from < from || exponents.to > to)) {
    throw new InputError(`--exponents: ${source} has only those from ${from} to ${to}`);
  }
  if (bits && bits.from >= bits.to) throw new InputError(`--bits: ${bits.from}..${bits.to} holds no level`);
  const computer = options.computer ?? hostname().slice(0, NAME_LENGTH);
  // What another server gave must never be handed in to the real one.
  const name = options.feed ?? `${source}:${user}${url ? " (--url)" : ""}`;
  const { feedFromServer } = await import("@mfleet/feeder/server-feed");
  await runFeed(options, join(DATA_DIR, source), { name, source, user, computer, skipRefused }, (feeder) =>
    feedFromServer(feeder, { ...options, origin: url, computer }),
  );
}

export function gimpsCommand(): Command {
  const command = new Command("gimps")
    .description("Get trial factoring from a GIMPS server, do it, and hand it in under mfleet's own name")
    .addOption(setting("--user <id>", "your GIMPS user id", nameOf(NAME_LENGTH)).makeOptionMandatory())
    .addOption(
      setting("--source <server>", "primenet for exponents below 10^9, or mersenne.ca's tf1g for those above")
        .choices(Object.keys(EXPONENTS))
        .default("primenet"),
    )
    .addOption(setting("--computer <name>", "this machine's name there; by default the host's", nameOf(NAME_LENGTH)))
    .addOption(setting("--days <days>", "how much work to keep in hand", parseDays).default(1))
    .addOption(setting("--exponents <a..b>", "ask for these exponents", (text) => parseRange(text, parseExponent)))
    .addOption(setting("--bits <lo..hi>", "ask for these levels", parseBits))
    .addOption(parsedOption("--count <n>", "exit once the ledger has this many acknowledged", wholeNumber(1, 1e12)))
    .option("--give-back", "hand in what is finished, give back the rest, and exit")
    .option("--skip-refused", "do not offer again the results that were refused")
    .addOption(
      setting("--at-refusal <what>", "wait is for a service, which would be restarted and ask again")
        .choices(["exit", "wait"])
        .default("exit"),
    )
    .addOption(setting("--url <url>", "talk to this origin in place of the server's", parseOrigin));
  return addFeedOptions(command, "one for each source in mfleet's data folder")
    .addHelpText(
      "after",
      "\nWhether these servers accept a program named mfleet is untested. Read docs/feeds.md first.",
    )
    .examples({
      "gimps --user ME --source primenet --count 1": "One assignment, to see whether it is accepted",
      "gimps --user ME --source tf1g --server http://rig1:8080": "Keep a fleet busy",
      "gimps --user ME --source primenet --give-back": "Leave nothing reserved",
    })
    .action(gimps);
}
