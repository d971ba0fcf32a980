import { useEffect, useRef, useState } from "preact/hooks";
import type { Command, Status } from "./messages.ts";

export const hasStopped = ({ phase }: Status): boolean => phase === "stopped" || phase === "failed";

/**
 * The Web Worker, and with it the kernels, is loaded at the first Start. There is no status before that.
 * Another `key` ends the work of the last, and what became of that is no longer told.
 */
export function useWorker(key: string | undefined): [Status | undefined, (command: Command) => void] {
  const [status, setStatus] = useState<Status>();
  const worker = useRef<Worker | undefined>(undefined);
  const startedKey = useRef(key);
  const isOtherKey = key !== undefined && key !== startedKey.current;
  useEffect(() => {
    if (isOtherKey) worker.current?.postMessage({ type: "stop" });
  }, [isOtherKey]);

  function load(): Worker {
    const loaded = new Worker(new URL("./worker/main.ts", import.meta.url), { type: "module" });
    loaded.addEventListener("message", ({ data }: MessageEvent<Status>) => setStatus(data));
    loaded.addEventListener("error", ({ message }) => {
      loaded.terminate();
      worker.current = undefined;
      const reason = message ?? "the program could not be fetched from the coordinator: load this page again";
      setStatus((last) => ({ ...last, phase: "failed", reason }));
    });
    return loaded;
  }

  function send(command: Command): void {
    if (command.type === "start") {
      startedKey.current = command.key;
      worker.current ??= load();
      setStatus((last) => ({ phase: "testing", figures: last?.figures }));
    }
    worker.current?.postMessage(command);
  }
  return [isOtherKey && status && hasStopped(status) ? undefined : status, send];
}
