/** `npm run docs`: rewrites the manual's tables of commands, options and routes. */
import { writeFileSync } from "node:fs";
import { currentPages } from "./pages.ts";

for (const { file, text } of await currentPages()) writeFileSync(file, text);
