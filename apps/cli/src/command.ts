import { Command as PlainCommand } from "commander";

/** Commander's command, with examples in its help. */
export class Command extends PlainCommand {
  /** Each entry is a command line, less `mfleet`, and what it does. */
  examples(purposes: Readonly<Record<string, string>>): this {
    const entries = Object.entries(purposes).map(([line, purpose]) => `  # ${purpose}\n  mfleet ${line}`);
    return this.addHelpText("after", `\nExamples:\n${entries.join("\n\n")}`);
  }

  override createCommand(name?: string): Command {
    return new Command(name);
  }
}
