export * from "./across-pass.ts";
export * from "./column-passes.ts";
export { FIELDS } from "./fields.ts";
export * from "./lines-pass.ts";
export * from "./shape.ts";
export * from "./twiddle-table.ts";
export { termsFor } from "./words.ts";
