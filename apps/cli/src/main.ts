#!/usr/bin/env node
import { runProgram } from "./program.ts";

const LINGER_MS = 2000;

process.exitCode = await runProgram(process.argv);
// All is written and closed by now. A socket that a library left open must not keep a stopped service alive.
setTimeout(() => process.exit(), LINGER_MS).unref();
