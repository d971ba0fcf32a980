import { execSync } from "node:child_process";

/** Tests that start processes run dist/, which must not be older than the source. */
export function setup(): void {
  execSync("npm run --silent build", { stdio: ["ignore", "ignore", "inherit"] });
}
