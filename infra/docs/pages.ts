/** The pages that hold generated tables. Each table stands between `<!-- generated: NAME -->` and `<!-- end -->`. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commandTables, optionTables } from "./command-tables.ts";
import { routeTable } from "./route-table.ts";

export interface Page {
  readonly file: string;
  readonly text: string;
}

function filledIn(name: string, tables: Record<string, string>): Page {
  const file = join(import.meta.dirname, "../../docs", name);
  let text = readFileSync(file, "utf8");
  for (const [marker, table] of Object.entries(tables)) {
    const place = new RegExp(`(?<=<!-- generated: ${marker} -->).*?(?=<!-- end -->)`, "s");
    assert.match(text, place, `${name} has no place for its ${marker}`);
    text = text.replace(place, () => `\n\n${table}\n\n`);
  }
  return { file, text };
}

/** What those pages should hold now. */
export async function currentPages(): Promise<Page[]> {
  return [
    filledIn("commands.md", { commands: commandTables(), options: optionTables() }),
    filledIn("api.md", { routes: await routeTable() }),
  ];
}
