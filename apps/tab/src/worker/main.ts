/**
 * The page's Web Worker. The loop runs here and not in the page, whose timers a browser slows to one a minute while
 * it is hidden. The engine has Web Workers of its own, so no kernel holds up a heartbeat.
 */
import type { Command } from "../messages.ts";
import { Contribution } from "./contribution.ts";
import { Shift } from "./shift.ts";

const STATUS_MS = 500;

const contribution = new Contribution();
let shift: Shift | undefined;

const announce = (): void => shift && postMessage(shift.status);

addEventListener("message", ({ data: command }: MessageEvent<Command>) => {
  if (command.type === "start") {
    shift?.stop();
    shift = new Shift(command, contribution);
    const timer = setInterval(announce, STATUS_MS);
    void shift.ended.then(() => clearInterval(timer)).then(announce);
  }
  if (command.type === "duty") shift?.setDuty(command.duty);
  if (command.type === "stop") shift?.stop();
  announce();
});
