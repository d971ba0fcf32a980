export { exponentsOf, kRangeOf, levelOf } from "./factor/depth.ts";
export * from "./kind.ts";
export * from "./pacer.ts";
export * from "./ranges.ts";
export * from "./registry.ts";
