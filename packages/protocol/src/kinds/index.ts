export * from "./kind.ts";
export * from "./pacer.ts";
export * from "./registry.ts";
