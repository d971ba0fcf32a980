/** Where the dashboard and the HTTP API listen. */
import type { Option } from "commander";
import { setting, wholeNumber } from "./common.ts";

export function portOption(description: string): Option {
  return setting("--port <port>", `${description}; 0 takes a free one`, wholeNumber(0, 65_535));
}

export function hostOption(): Option {
  return setting("--host <address>", "the dashboard's address; any but loopback needs a token").default("127.0.0.1");
}
