/** A webhook's URL is its password, so no error from here holds it, or has as its cause one that does. */
import { unescape as percentDecode } from "node:querystring";
import { retryAfterMsOf } from "@mfleet/client/retry-after";
import ky, { HTTPError, type Options } from "ky";
import { type Channel, ChannelGone, DeliveryError, type Message } from "./message.ts";

export type WebhookFormat = "json" | "ntfy" | "slack" | "discord";

const FORMAT_OF_HOST: readonly (readonly [RegExp, WebhookFormat])[] = [
  [/^ntfy\./, "ntfy"],
  [/^hooks\.slack(-gov)?\.com$/, "slack"],
  [/(^|\.)discord(app)?\.com$/, "discord"],
];

/** The webhook was deleted, or its URL is wrong. Discord bans an address that goes on asking. */
const GONE = [401, 404, 410];

const SLACK_ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** In each, what a worker's name or a server's reply holds stays text: no mention, link or markup. */
const SHAPES: Record<WebhookFormat, (message: Message, url: URL) => Options> = {
  json: (message) => ({ json: message }),
  // In the query, since a header cannot hold every character of a title.
  ntfy: ({ title, text }, { searchParams }) => ({
    searchParams: { ...Object.fromEntries(searchParams), title },
    body: text,
  }),
  slack: ({ title, text }) => ({
    json: {
      text: `${title}\n${text}`.replace(/[&<>]/g, (sign) => SLACK_ENTITIES[sign] ?? sign),
      mrkdwn: false,
      unfurl_links: false,
    },
  }),
  discord: ({ title, text }, { searchParams }) => ({
    // Otherwise it answers before it has tried to post the message, and a failure passes for a delivery.
    searchParams: { ...Object.fromEntries(searchParams), wait: true },
    json: {
      content: ["```", `${title}\n${text}`.replaceAll("`", "'"), "```"].join("\n"),
      allowed_mentions: { parse: [] },
    },
  }),
};

export const formatOf = ({ hostname }: URL): WebhookFormat =>
  FORMAT_OF_HOST.find(([host]) => host.test(hostname))?.[1] ?? "json";

function failureOf(error: unknown): DeliveryError {
  if (error instanceof HTTPError) {
    const { response } = error;
    void response.body?.cancel().catch(() => {});
    if (GONE.includes(response.status)) return new ChannelGone(`it answered ${response.status}: check its URL`);
    const hint = response.status < 400 ? ", a redirect: give the final URL" : "";
    return new DeliveryError(`it answered ${response.status}${hint}`, retryAfterMsOf(response));
  }
  const { code = "no connection" } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
  return new DeliveryError(`it cannot be reached (${code})`);
}

/** A user and a password in the URL are sent as basic authentication. */
export function webhookChannel(secret: URL, format = formatOf(secret)): Channel {
  const url = new URL(secret);
  const login = percentDecode(`${url.username}:${url.password}`);
  const headers = login === ":" ? {} : { authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  url.username = url.password = "";
  const client = ky.create({
    headers: { ...headers, "user-agent": "mfleet" },
    // A redirected POST arrives as a GET, which would pass for a delivery.
    redirect: "manual",
    timeout: false,
    // These ride out a hiccup. A longer wait, such as one that the server asks for, is the courier's.
    retry: {
      limit: 2,
      methods: ["post"],
      afterStatusCodes: [],
      shouldRetry: ({ error }) =>
        error instanceof HTTPError && retryAfterMsOf(error.response) > 0 ? false : undefined,
    },
  });
  // Kept here, as the alerts of a full disk have a courier of their own.
  let gone: ChannelGone | undefined;
  return {
    name: "webhook",
    async send(message, signal) {
      if (gone) throw gone;
      try {
        const response = await client.post(url, { ...SHAPES[format](message, url), signal });
        await response.body?.cancel();
      } catch (error) {
        const failure = failureOf(error);
        if (failure instanceof ChannelGone) gone = failure;
        throw failure;
      }
    },
  };
}
