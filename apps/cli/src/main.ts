#!/usr/bin/env node
import { outliveTerminal } from "./output/terminal.ts";
import { runProgram } from "./program.ts";
import { honourNohup } from "./signals.ts";

const LINGER_MS = 2000;

honourNohup();
outliveTerminal();
process.exitCode = await runProgram(process.argv);
// All is written and closed by now. A socket that a library left open must not keep a stopped service alive.
setTimeout(() => process.exit(), LINGER_MS).unref();
