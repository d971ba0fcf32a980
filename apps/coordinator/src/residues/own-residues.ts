import { setTimeout as sleep } from "node:timers/promises";
import type { Residues } from "@mfleet/protocol";
import { StorageError } from "../errors.ts";

const RETRY_MS = 1000;

async function untilStored<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}

/** The store, as the coordinator's own engines use it. They wait out a full disk, which is no fault of their units. */
export const ownResidues = (store: Residues): Residues => ({
  get: (p, id, signal) => untilStored(() => store.get(p, id, signal), signal),
  put: (p, bytes, signal) => untilStored(() => store.put(p, bytes, signal), signal),
});
