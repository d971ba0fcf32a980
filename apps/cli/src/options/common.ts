/** Options and help that several commands share. */

import { InputError, parseInteger } from "@mfleet/math";
import { DEVICE_NAMES } from "@mfleet/runtime/registry";
import { Option } from "commander";
import type { Command } from "../command.ts";
import { FORMATS, type Format } from "../output/rows.ts";

const MAX_THREADS = 1024;

export interface FormatOptions {
  readonly format: Format;
}

export interface DeviceOptions {
  readonly device: string;
  readonly threads?: number;
  readonly duty?: number;
  /** No option: a command that tests or runs P-1 sets it. */
  readonly forSteps?: boolean;
}

/** Makes a parser's refusal say which option or argument it is about. */
export function named<T>(name: string, parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${name}: ${error.message}`) : error;
    }
  };
}

/** An option with a value, whose parser throws InputError. */
export function parsedOption<T>(flags: string, description: string, parse: (text: string) => T): Option {
  const option = new Option(flags, description);
  return option.argParser(named(`${option.long}`, parse));
}

/** An option that can also come from the environment: `--lease-ms` from MFLEET_LEASE_MS. */
export function setting<T = string>(flags: string, description: string, parse?: (text: string) => T): Option {
  const option = new Option(flags, description);
  const variable = `MFLEET_${option.name().toUpperCase().replaceAll("-", "_")}`;
  option.env(variable);
  return parse ? option.argParser(named(`${option.long} (${variable})`, parse)) : option;
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = parseInteger(text);
    if (value < least || value > most) throw new InputError(`${text} is not between ${least} and ${most}`);
    return Number(value);
  };
}

export function formatOption(): Option {
  return new Option("--format <format>", "how rows are printed").choices(FORMATS).default("table");
}

function parseDuty(text: string): number {
  const percent = Number(/^\s*(\d+(?:\.\d+)?)\s*%?\s*$/.exec(text)?.[1]);
  if (percent >= 1 && percent <= 100) return percent;
  throw new InputError(`"${text}" is not a percentage from 1 to 100, such as 50 or 50%`);
}

/** For a command that tests or times a device, and so runs it flat out. */
export function addDeviceChoice(command: Command): Command {
  const devices = `${DEVICE_NAMES}; a list such as opencl:0,cpu; or all for every card`;
  return command
    .addOption(setting("--device <device>", devices).default("auto"))
    .addOption(setting("--threads <count>", "CPU threads; by default one a core", wholeNumber(1, MAX_THREADS)));
}

export function addDeviceOptions(command: Command): Command {
  return addDeviceChoice(command).addOption(
    setting("--duty <percent>", "compute for this share of the time, to keep a desktop usable", parseDuty),
  );
}

/** `--format`, `--device`, `--threads` and `--duty`: what every command that computes rows takes. */
export function addComputeOptions(command: Command): Command {
  return addDeviceOptions(command.addOption(formatOption()));
}
