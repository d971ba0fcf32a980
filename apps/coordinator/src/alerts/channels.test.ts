import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { ALERT_EVENTS, MAX_ALERT_LENGTH } from "@mfleet/protocol";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { until } from "../../../../test/testing/until.ts";
import { startWebhook } from "../../../../test/testing/webhook.ts";
import { commandChannel } from "./command.ts";
import { deliver } from "./courier.ts";
import { ChannelGone, composeMessage } from "./message.ts";
import { formatOf, webhookChannel } from "./webhook.ts";

afterAll(removeScratchDirs);

const alert = (event, text, count = 1) => ({ event, text, count, raisedAt: 0, facts: "{}" });
const TEXT = "Worker <!channel> @everyone ```$(exit 1)``` & é is lost";
const MESSAGE = composeMessage("rigé", [alert("worker-lost", TEXT)], 0);
const TITLE = "mfleet on rigé: 1 lost worker";

describe("a message", () => {
  test("counts all, lists a few, and puts first what needs a person", () => {
    const factors = Array.from({ length: 100 }, (_, n) => alert("factor", `factor ${n}`));
    const { title, text, alerts } = composeMessage(
      "rig",
      [...factors, alert("factor", null, 900), alert("quarantine", "q")],
      0,
    );
    expect(title).toBe("mfleet on rig: 1 quarantine, 1000 factors");
    expect(text.split("\n")).toEqual(["q", ...factors.slice(0, 10).map(({ text }) => text), "and 990 more"]);
    expect(alerts).toHaveLength(101);
  });

  test("dates what is late", () => {
    expect(composeMessage("rig", [alert("factor", "f")], 3_600_000).text).toBe("1970-01-01 00:00 UTC: f");
  });

  test("always fits Discord, and has a line of text", () => {
    const texts = fc.tuple(fc.constantFrom("x", "€"), fc.integer({ min: 1, max: MAX_ALERT_LENGTH }));
    const alerts = fc
      .tuple(fc.constantFrom(...ALERT_EVENTS), texts)
      .map(([event, [sign, length]]) => alert(event, sign.repeat(length), 1e9));
    const fits = fc.property(fc.array(alerts, { minLength: 1, maxLength: 80, size: "max" }), (waiting) => {
      const { title, text } = composeMessage("n".repeat(100), waiting);
      expect(title.length + text.length).toBeLessThan(1990);
      expect(text).toMatch(/[x€]/);
    });
    fc.assert(fits, { seed: 1 });
  });
});

describe("a webhook", () => {
  async function requestOf(format, edit = (url) => url) {
    const hook = await startWebhook();
    await deliver(webhookChannel(new URL(edit(hook.url)), format), MESSAGE);
    return hook.taken[0];
  }

  test.each([
    [undefined, MESSAGE],
    [
      "slack",
      {
        text: `${TITLE}\nWorker &lt;!channel&gt; @everyone \`\`\`$(exit 1)\`\`\` &amp; é is lost`,
        mrkdwn: false,
        unfurl_links: false,
      },
    ],
    [
      "discord",
      {
        content: `\`\`\`\n${TITLE}\nWorker <!channel> @everyone '''$(exit 1)''' & é is lost\n\`\`\``,
        allowed_mentions: { parse: [] },
      },
    ],
  ])("of format %s gets its JSON", async (format, json) => {
    const { method, headers, body } = await requestOf(format);
    expect([method, headers["content-type"], JSON.parse(body)]).toEqual(["POST", "application/json", json]);
  });

  test("of ntfy gets the text, a title, and the login and query of its URL", async () => {
    const { path, headers, body } = await requestOf(
      "ntfy",
      (url) => `${url.replace("//", "//me:p%40ss%@")}?priority=4`,
    );
    expect(body).toBe(TEXT);
    expect(Object.fromEntries(new URLSearchParams(path.split("?")[1]))).toEqual({ priority: "4", title: TITLE });
    expect(headers.authorization).toBe(`Basic ${btoa("me:p@ss%")}`);
  });

  test("of Discord is asked to wait for the outcome, and keeps the query of its URL", async () => {
    const { path } = await requestOf("discord", (url) => `${url}?thread_id=7&wait=false`);
    expect(path).toBe("/s3cret?thread_id=7&wait=true");
  });

  test.each([401, 404, 410])("that answers %i is never asked again", async (status) => {
    const hook = await startWebhook((response) => response.writeHead(status).end());
    const channel = webhookChannel(new URL(hook.url));
    for (const _ of [1, 2]) await expect(deliver(channel, MESSAGE)).rejects.toThrow(ChannelGone);
    expect(hook.requests).toHaveLength(1);
  });

  test("has the format of its host", () => {
    const hosts = [
      "ntfy.sh",
      "ntfy.example.org",
      "hooks.slack.com",
      "discord.com",
      "ptb.discordapp.com",
      "nodiscord.com",
    ];
    const formats = hosts.map((host) => formatOf(new URL(`https://${host}/x`)));
    expect(formats).toEqual(["ntfy", "ntfy", "slack", "discord", "discord", "json"]);
  });

  test.each([
    [400, {}, 1, { message: "it answered 400", retryAfterMs: 0 }],
    [404, {}, 1, { message: "it answered 404: check its URL" }],
    ...[{}, ...["0", "-1", "soon", new Date(0).toUTCString()].map((after) => ({ "retry-after": after }))].map(
      (headers) => [429, headers, 1, { retryAfterMs: 2000 }],
    ),
    [302, { location: "/elsewhere" }, 1, { message: "it answered 302, a redirect: give the final URL" }],
    [429, { "retry-after": "90" }, 1, { message: "it answered 429", retryAfterMs: 90_000 }],
    [502, {}, 3, { message: "it answered 502" }],
  ])("that answers %i fails without naming its URL", async (status, headers, tries, expected) => {
    const hook = await startWebhook((response) => response.writeHead(status, headers).end("no /s3cret here"));
    const error = await deliver(webhookChannel(new URL(hook.url)), MESSAGE).catch((error) => error);
    expect(error).toMatchObject(expected);
    expect(inspect(error, { depth: 9 })).not.toContain("s3cret");
    expect(hook.requests).toHaveLength(tries);
  });

  test("that hangs up says so, and one that hangs is given up", async () => {
    const hook = await startWebhook((response) => response.destroy());
    const channel = webhookChannel(new URL(hook.url));
    await expect(deliver(channel, MESSAGE)).rejects.toThrow(/^it cannot be reached \(\w+\)$/);
    const limit = new AbortController();
    hook.answer = () => limit.abort();
    await expect(deliver(channel, MESSAGE, limit)).rejects.toThrow("it did not finish in time");
  });
});

describe("a command", () => {
  const node = (script, ...args) => commandChannel([process.execPath, "-e", script, ...args]);

  test("reads the message, and gets its arguments as they are", async () => {
    const file = join(scratchDir(), "$HOME; *");
    await deliver(node("process.stdin.pipe(fs.createWriteStream(process.argv[1]))", file), MESSAGE);
    expect(readFileSync(file, "utf8")).toBe(`${TITLE}\n${TEXT}\n`);
  });

  test("that fails or is missing says why", async () => {
    await expect(deliver(node("console.error('no mail\\nserver'); process.exit(3)"), MESSAGE)).rejects.toThrow(
      /status 3/,
    );
    const missing = join(scratchDir(), "notify");
    await expect(deliver(commandChannel([missing]), MESSAGE)).rejects.toThrow(
      `cannot run ${missing}: there is no such program`,
    );
  });

  test("that hangs is killed", async () => {
    const [file, limit] = [join(scratchDir(), "pid"), new AbortController()];
    const sending = deliver(
      node("fs.writeFileSync(process.argv[1], String(process.pid)); setInterval(() => {}, 1e3)", file),
      MESSAGE,
      limit,
    );
    const pid = await until("it to start", () => existsSync(file) && Number(readFileSync(file, "utf8")));
    limit.abort();
    await expect(sending).rejects.toThrow("it did not finish in time");
    await until("it to be gone", () => !existsSync(`/proc/${pid}`));
  });
});
