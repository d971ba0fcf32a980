export { startWorker } from "./start.ts";
export { type Coordinator, runWorker } from "./worker.ts";
