// Runs in a browser too. What computes and verifies is in the `kinds` entry.
export * from "./api.ts";
export * from "./factor-spec.ts";
export * from "./jobs.ts";
export * from "./number-specs.ts";
export * from "./search-spec.ts";
export * from "./spec-fields.ts";
export * from "./views.ts";
