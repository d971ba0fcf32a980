import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { scratchDir } from "../../testing/mfleet.ts";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** What Compose makes of these files. It needs no engine. The developer's settings and .env are left out. */
export function composeConfig(files: readonly string[], env: Record<string, string> = {}) {
  const hasPlugin = spawnSync("docker", ["compose", "version"]).status === 0;
  const [program, ...prefix] = hasPlugin ? ["docker", "compose"] : ["docker-compose"];
  const noSettings = join(scratchDir(), ".env");
  writeFileSync(noSettings, "");
  const args = [...prefix, "--env-file", noSettings, ...files.flatMap((file) => ["-f", file]), "config"];
  const { PATH, HOME } = process.env;
  return parse(execFileSync(program, args, { cwd: ROOT, env: { PATH, HOME, ...env }, stdio: "pipe" }).toString());
}
