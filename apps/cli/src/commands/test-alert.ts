import { hostname } from "node:os";
import { InputError } from "@mfleet/math";
import { Command } from "../command.ts";
import { type AlertFlags, addAlertOptions, readAlertOptions } from "../options/alerts.ts";
import { notice } from "../output/terminal.ts";

async function testAlert(flags: AlertFlags): Promise<void> {
  const { channels = [], source = hostname() } = await readAlertOptions(flags);
  if (channels.length === 0) throw new InputError("give --alert-webhook (MFLEET_ALERT_WEBHOOK) or --alert-command");
  const { deliver } = await import("@mfleet/coordinator/alerts");
  const message = {
    source,
    title: `mfleet on ${source}: a test`,
    text: "Alerts will come here.",
    counts: {},
    alerts: [],
  };
  const failures: string[] = [];
  for (const channel of channels) {
    await deliver(channel, message).then(
      () => notice(`The ${channel.name} took the test`),
      (error: Error) => failures.push(`the ${channel.name} did not take the test: ${error.message}`),
    );
  }
  if (failures.length > 0) throw new Error(failures.join("; "));
}

export function testAlertCommand(): Command {
  return addAlertOptions(new Command("test-alert").description("Send a message to where alerts are set to go"))
    .examples({
      "test-alert": "With the settings in the environment",
      'test-alert --alert-command "mail -s mfleet root"': "By mail",
    })
    .action(testAlert);
}
