import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | undefined | null | 0 | "";

/** Asks again until the answer is truthy, and returns it. The time limit only bounds a hang. */
export async function until<T>(what: string, ask: () => T | Falsy | Promise<T | Falsy>, limitMs = 100_000): Promise<T> {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(50);
  }
}
