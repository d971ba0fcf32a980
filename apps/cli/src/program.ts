import { inspect } from "node:util";
import { InputError } from "@mfleet/math";
import { VERSION } from "@mfleet/protocol/version";
import { CommanderError } from "commander";
import { Command } from "./command.ts";
import { commandGroups } from "./commands/index.ts";
import { isReaderGone } from "./output/stdout.ts";
import { notice } from "./output/terminal.ts";
import { wasStopped } from "./signals.ts";

const EXIT_FAILURE = 1;
const EXIT_BAD_INPUT = 2;

function inheriting(command: Command, parent: Command): Command {
  for (const subcommand of command.commands) subcommand.copyInheritedSettings(parent);
  return command.copyInheritedSettings(parent);
}

function createProgram(): Command {
  const program = new Command("mfleet")
    .description("Hunt for even perfect numbers: factor and test 2^p - 1, on one machine or a fleet of them.")
    .version(VERSION)
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} })
    .examples({
      "perfect 2..2300": "The first 17 even perfect numbers",
      "factor 138000000..138010000 --bits 1..48": "Factors below 2^48 of the prime exponents in a range",
      serve: "The dashboard and the HTTP API, computing on this machine",
      "help factor": "A command's options and examples",
    });
  for (const [heading, commands] of Object.entries(commandGroups)) {
    program.commandsGroup(heading);
    for (const create of commands) program.addCommand(inheriting(create(), program));
  }
  return program;
}

function reportFailure(error: unknown, logLevel: unknown): number {
  // A signal may have ended the reader too, and what it cut short is no success.
  if (isReaderGone(error)) return wasStopped() ? EXIT_FAILURE : 0;
  if (error instanceof CommanderError && error.exitCode === 0) return 0;
  // With no command at all, commander has printed the help, which says more than a line would.
  if (error instanceof CommanderError && error.code === "commander.help") return EXIT_BAD_INPUT;

  const message = error instanceof Error ? error.message : String(error);
  notice(`mfleet: ${message.replace(/^error: /, "").replace(/\s*\n\s*/g, " ")}`);
  if (error instanceof InputError || error instanceof CommanderError) return EXIT_BAD_INPUT;
  if (logLevel === "debug") for (const line of inspect(error).split("\n")) notice(line);
  return EXIT_FAILURE;
}

/** Runs one command line and returns its exit status. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  // Compose files pass every variable, and leave empty those that are not set.
  for (const [name, value] of Object.entries(process.env)) {
    if (name.startsWith("MFLEET_") && value === "") delete process.env[name];
  }
  let logLevel = process.env.MFLEET_LOG_LEVEL;
  const program = createProgram().hook("preAction", (_, command) => {
    logLevel = command.getOptionValue("logLevel") ?? logLevel;
  });
  try {
    await program.parseAsync(argv);
    return 0;
  } catch (error) {
    return reportFailure(error, logLevel);
  }
}
