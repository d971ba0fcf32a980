/** The settings of alerts, for `serve` and for every command that runs a coordinator of its own. */
import type { AlertOptions, Channel, WebhookFormat } from "@mfleet/coordinator/alerts";
import { InputError, parseInteger } from "@mfleet/math";
import type { AlertEvent } from "@mfleet/protocol";
import type { Command } from "../command.ts";
import { notice, printable } from "../output/terminal.ts";
import { named, setting } from "./common.ts";
import { readSecret } from "./secrets.ts";

const FORMATS: readonly WebhookFormat[] = ["json", "ntfy", "slack", "discord"];
const MAX_NAME_LENGTH = 100;

export interface AlertFlags {
  readonly alertWebhook?: URL;
  readonly alertWebhookFile?: string;
  readonly alertFormat?: WebhookFormat;
  readonly alertCommand?: [string, ...string[]];
  readonly alertEvents?: string;
  readonly alertName?: string;
  readonly alertMinK?: bigint;
}

/** The message does not repeat the URL, which is a secret. */
function parseWebhook(text: string): URL {
  const url = /\s/.test(text.trim()) ? null : URL.parse(text);
  if (!url || !["http:", "https:"].includes(url.protocol))
    throw new InputError("give one URL that begins with https:// or http://");
  return url;
}

/** Quotes keep a word together. Nothing else is special, so that a Windows path is written as it is. */
export function parseCommand(text: string): [string, ...string[]] {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  const bare = text.replace(quoted, "_");
  if (/["']/.test(bare)) throw new InputError("a quote is not closed");
  const [sign] = /[|&;<>`$]|(?<!\S)~/.exec(bare) ?? [];
  if (sign) throw new InputError(`no shell is used, so ${sign} would do nothing: quote it, or name a script`);
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const [program, ...args] = words.map((word) => word.replace(quoted, "$1$2"));
  if (!program) throw new InputError("name a program");
  return [program, ...args];
}

function parseName(text: string): string {
  if (text.length > MAX_NAME_LENGTH) throw new InputError(`at most ${MAX_NAME_LENGTH} characters`);
  return printable(text);
}

async function parseEvents(text: string): Promise<AlertEvent[]> {
  const { ALERT_EVENTS } = await import("@mfleet/protocol");
  const names = text.toLowerCase().match(/[^\s,]+/g) ?? [text];
  return names.map((name) => {
    const event = ALERT_EVENTS.find((known) => known === name);
    if (!event) throw new InputError(`--alert-events: "${name}" is none of ${ALERT_EVENTS.join(", ")}`);
    return event;
  });
}

export function addAlertOptions(command: Command): Command {
  const options = [
    setting("--alert-webhook <url>", "post alerts here; other users can read a flag, but not a variable", parseWebhook),
    setting("--alert-webhook-file <file>", "read that URL from a file"),
    setting("--alert-format <format>", "what the webhook takes; by default its host decides").choices(FORMATS),
    setting("--alert-command <command>", "run this, with alerts on its standard input and no shell", parseCommand),
    setting("--alert-events <list>", "only these, such as factor,quarantine; all by default"),
    setting("--alert-name <name>", "what alerts call this machine; its host name by default", parseName),
    setting("--alert-min-k <k>", "tell of factors from searches that reach this k; 1e9 by default", parseInteger),
  ];
  for (const option of options) command.addOption(option.helpGroup("Alerts:"));
  return command.hook("preAction", () => {
    const typed = options.find((option) => command.getOptionValueSource(option.attributeName()) === "cli");
    if (typed && command.getOptionValue("server"))
      command.error(`with --server, alerts come from the coordinator: give ${typed.long} to its mfleet serve`);
    // A flag wins over a variable, though one names the URL and the other its file.
    if (command.getOptionValueSource("alertWebhook") === "cli") command.setOptionValue("alertWebhookFile", undefined);
  });
}

async function readChannels({ alertWebhookFile: file, ...flags }: AlertFlags): Promise<Channel[]> {
  const url = file ? named(file, parseWebhook)(await readSecret(file)) : flags.alertWebhook;
  const { alertCommand, alertFormat } = flags;
  if (!url && !alertCommand) return [];
  const { commandChannel, webhookChannel } = await import("@mfleet/coordinator/alerts");
  return [...(url ? [webhookChannel(url, alertFormat)] : []), ...(alertCommand ? [commandChannel(alertCommand)] : [])];
}

/** For a command that keeps no log. */
const NOTICES: AlertOptions["log"] = {
  info: (_, text) => notice(text),
  warn: (_, text) => notice(text),
};

export async function readAlertOptions(flags: AlertFlags, log = NOTICES): Promise<AlertOptions> {
  return {
    channels: await readChannels(flags),
    events: flags.alertEvents === undefined ? undefined : await parseEvents(flags.alertEvents),
    source: flags.alertName,
    deepK: flags.alertMinK,
    log,
  };
}
