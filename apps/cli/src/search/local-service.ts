import { type Coordinator, resultsFile, workFile } from "@mfleet/coordinator";
import type { Service } from "./service.ts";

const REPORT_MS = 250;

export function localService(coordinator: Coordinator, dataDir: string | undefined): Service {
  return {
    address: dataDir && `--data ${dataDir}`,
    submit: async (spec) => coordinator.submit(spec, { reuse: true }).search,
    search: async (id) => coordinator.search(id),
    searches: async (limit) => coordinator.searches({ limit }),
    steer: async (id, steering) => coordinator[steering](id),
    async follow(id, report, stop) {
      const timer = setInterval(() => report(coordinator.search(id)), REPORT_MS);
      try {
        return await coordinator.wait(id, stop);
      } finally {
        clearInterval(timer);
      }
    },
    async *rows(id, listing) {
      for await (const { rows } of coordinator.pages(id, listing === "results" ? "rows" : listing)) yield rows;
    },
    resultsFile: (id, reporter) => resultsFile(coordinator, id, reporter),
    workFile: (id, work) => workFile(coordinator, id, work),
    importFactors: async (factors) => (await coordinator.importFactors(factors)).added,
    workers: async () => coordinator.workers(),
    release: async (id) => coordinator.release(id),
  };
}
