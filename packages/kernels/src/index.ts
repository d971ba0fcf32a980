export type { EngineInfo, FactorTask } from "./engine/backend.ts";
export { type EngineOptions, listDevices, openEngine } from "./engine/devices.ts";
export type { Engine } from "./engine/engine.ts";
export { findWitnesses } from "./factor/find-witnesses.ts";
export { type SelfTestReport, selfTest } from "./factor/self-test.ts";
export { adapterEnvironment, listAdapters } from "./gpu/adapters.ts";
export * from "./numbers/index.ts";
