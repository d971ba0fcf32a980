export * from "./credit.ts";
