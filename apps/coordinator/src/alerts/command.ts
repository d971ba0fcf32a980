import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "../ledger/stores/alert-store.ts";
import { type Channel, DeliveryError } from "./message.ts";

const COMPLAINT_LENGTH = 200;
/** For the last of a failed program's standard error, which a child of its own may hold open for ever. */
const DRAIN_MS = 100;

/** The program is run with no shell. The message is its standard input, and never part of its command line. */
export function commandChannel([program, ...args]: readonly [string, ...string[]]): Channel {
  return {
    name: "command",
    async send({ title, text }, signal) {
      // Standard output may be carrying a search's rows.
      const child = spawn(program, args, {
        stdio: ["pipe", "ignore", "pipe"],
        signal,
        killSignal: "SIGKILL",
        windowsHide: true,
      });
      let complaint = "";
      child.stderr.setEncoding("utf8").on("data", (chunk) => {
        complaint = (complaint + chunk).slice(-COMPLAINT_LENGTH);
      });
      // A program need not read what it is given.
      child.stdin.on("error", () => {}).end(`${title}\n${text}\n`);
      try {
        const [status, killer] = await once(child, "exit").catch(({ code }) => {
          throw new DeliveryError(`cannot run ${program}: ${code === "ENOENT" ? "there is no such program" : code}`);
        });
        if (status === 0) return;
        await sleep(DRAIN_MS);
        const said = complaint && `: ${oneLine(complaint)}`;
        throw new DeliveryError(`${program} ended with ${killer ?? `status ${status}`}${said}`);
      } finally {
        child.stderr.destroy();
      }
    },
  };
}
