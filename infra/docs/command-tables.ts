/** The manual's tables of commands and options, from the definitions that `mfleet help` prints. */
import { isAbsolute } from "node:path";
import type { Command, Option } from "commander";
import { commandGroups } from "../../apps/cli/src/commands/index.ts";
import { code, table, text } from "./markdown.ts";

interface NamedCommand {
  /** With its parent's, as in `keys add`. */
  readonly name: string;
  readonly command: Command;
}

function withSubcommands(command: Command, name = command.name()): NamedCommand[] {
  return [{ name, command }, ...command.commands.flatMap((sub) => withSubcommands(sub, `${name} ${sub.name()}`))];
}

interface Group {
  /** Its heading in the help. */
  readonly title: string;
  readonly commands: readonly NamedCommand[];
}

const groups = (): Group[] =>
  Object.entries(commandGroups).map(([heading, creators]) => ({
    title: heading.replace(/:$/, ""),
    commands: creators.flatMap((create) => withSubcommands(create())),
  }));

function commandRow({ name, command }: NamedCommand): string[] {
  const operands = command.registeredArguments.map((operand) => {
    const word = operand.name().toUpperCase() + (operand.variadic ? "..." : "");
    return operand.required ? word : `[${word}]`;
  });
  return [code([name, ...operands].join(" ")), text(command.description())];
}

export function commandTables(): string {
  return groups()
    .map(({ title, commands }) => table([title, ""], commands.map(commandRow)))
    .join("\n\n");
}

function optionRow(option: Option): string[] {
  const { flags, argChoices, envVar, description, defaultValue } = option;
  const choices = argChoices ? `: ${argChoices.map(code).join(", ")}` : "";
  // A default path depends on the machine that generates the page.
  const showsDefault = defaultValue !== undefined && !isAbsolute(String(defaultValue));
  const fallback = showsDefault ? ` (default ${code(String(defaultValue))})` : "";
  return [code(flags) + (envVar ? "†" : ""), text(description) + choices + fallback];
}

/** Lists commands, with a group's title in place of three or more that make up the whole group. */
function listOf(takers: readonly string[], all: readonly Group[]): string {
  const parts = all.flatMap(({ title, commands }) => {
    const names = commands.map(({ name }) => name).filter((name) => takers.includes(name));
    return names.length >= 3 && names.length === commands.length ? [title] : names.map(code);
  });
  return parts.join(", ");
}

/** Each option appears once, beside the commands that take it. */
export function optionTables(): string {
  const all = groups();
  const options = new Map<string, { row: string[]; takers: string[] }>();
  for (const { name, command } of all.flatMap((group) => group.commands)) {
    for (const row of command.options.filter((option) => !option.hidden).map(optionRow)) {
      const key = row.join();
      options.set(key, { row, takers: [...(options.get(key)?.takers ?? []), name] });
    }
  }
  const tableOf = (title: string, isShared: boolean): string => {
    const rowsByTakers = new Map<string, string[][]>();
    for (const { row, takers } of options.values()) {
      if (takers.length > 1 !== isShared) continue;
      const list = listOf(takers, all);
      rowsByTakers.set(list, [...(rowsByTakers.get(list) ?? []), row]);
    }
    const rows = [...rowsByTakers].flatMap(([list, rows]) => rows.map((row, i) => [i === 0 ? list : "", ...row]));
    return table([title, "Option", "Meaning"], rows);
  };
  return `${tableOf("Command", false)}\n\n${tableOf("Shared by", true)}`;
}
