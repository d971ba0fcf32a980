export * from "./column-passes.ts";
export { FIELDS } from "./fields.ts";
export * from "./row-passes.ts";
export * from "./shape.ts";
export * from "./twiddle-table.ts";
export { termsFor } from "./words.ts";
