/** The Markdown of `bench --report`. What a driver says stays text, and names nobody. */

import { cpus, homedir, hostname, release, type, userInfo } from "node:os";
import { LINE_END } from "@mfleet/gimps/line-splitter";
import { VERSION } from "@mfleet/protocol";
import type { Finding } from "./examination.ts";

const MAX_LOG_LINES = 30;

/** Messages can hold paths, such as that of a compiler's cache. */
export function anonymous(text: string): string {
  const withoutHome = homedir().length > 1 ? text.replaceAll(homedir(), "~") : text;
  const names = new Set([hostname(), ...hostname().split(".", 1), userName()]);
  return withoutHome.replace(/[\p{L}\d_.-]+/gu, (word) => (names.has(word.replace(/\.$/, "")) ? "(name)" : word));
}

/** A container's user may have no entry. */
function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

export const inline = (text: unknown): string =>
  anonymous(`${text ?? ""}`)
    .replace(/\p{Cc}+/gu, " ")
    .replace(/[\\`*[\]<>|@#]/g, "\\$&");

const tableLine = (cells: readonly unknown[]): string => `| ${cells.map(inline).join(" | ")} |\n`;

export function pageHeading(absences: readonly string[]): string {
  const facts = [
    `mfleet ${VERSION} on Node ${process.versions.node}, ${new Date().toISOString().slice(0, 10)}`,
    `${type()} ${release()}, ${process.arch}`,
    `${cpus()[0]?.model.trim() ?? "An unknown processor"}, ${cpus().length} threads`,
    ...absences,
  ];
  return `# mfleet benchmark\n\n${facts.map((fact) => `- ${inline(fact)}\n`).join("")}`;
}

export function markdownOf(finding: Finding): string {
  if ("sentence" in finding) return `\n${inline(finding.sentence)}\n`;
  if ("columns" in finding) return `\n${tableLine(finding.columns)}${tableLine(finding.columns.map(() => "---"))}`;
  if ("cells" in finding) return tableLine(finding.cells);
  const log = anonymous(finding.log ?? "").split(LINE_END, MAX_LOG_LINES);
  return `\n**Failed:** ${inline(finding.fault)}\n${finding.log ? `\n${log.map((line) => `    ${line}\n`).join("")}` : ""}`;
}
