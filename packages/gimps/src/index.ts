export * from "./credit.ts";
export * from "./known-factors.ts";
export { numberedLines } from "./lines.ts";
export { type LevelResult, MAX_REPORTER_LENGTH, type Reporter, resultLine } from "./results.ts";
export * from "./text.ts";
export * from "./worktodo.ts";
