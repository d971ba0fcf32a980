/** Times a GET, over and over, from a process of its own: the stand-ins' event loop has stalls that would count too. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const REST_MS = 500;

/** `stop` gives the milliseconds that each request took. */
export function timeRequests(url: string): { stop(): Promise<number[]> } {
  const child = fork(import.meta.filename, [url]);
  const exited = once(child, "exit");
  const times: number[] = [];
  child.on("message", (ms: number) => times.push(ms));
  return {
    async stop() {
      child.kill();
      const [status] = await exited;
      if (status !== null) throw new Error(`a request to ${url} failed`);
      return times;
    },
  };
}

async function timeOne(url: string): Promise<number> {
  const startMs = performance.now();
  const response = await fetch(url);
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return performance.now() - startMs;
}

const [, script, url] = process.argv;
if (script === import.meta.filename && url) {
  // The first loads the client.
  await timeOne(url);
  for (; process.connected; await sleep(REST_MS)) process.send?.(await timeOne(url));
}
