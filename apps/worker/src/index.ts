export { startWorker } from "./start.ts";
export type { Coordinator } from "./worker.ts";
