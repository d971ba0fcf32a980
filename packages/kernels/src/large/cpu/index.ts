export { type Coefficient, rootOfUnity, tableOf } from "./butterfly.ts";
export * from "./passes.ts";
export * from "./records.ts";
