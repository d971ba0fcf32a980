export * from "./gpu-device.ts";
export { type Deliver, GuardedDevice } from "./guarded-device.ts";
export * from "./machine.ts";
