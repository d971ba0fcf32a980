export const code = (words: string): string => `\`${words}\``;

/** Plain text, with the characters that Markdown would take for emphasis or a tag escaped. */
export const text = (words: string): string => words.replace(/[*<](?! )/g, "\\$&");

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}
