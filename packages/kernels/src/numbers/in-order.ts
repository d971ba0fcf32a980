import type { Engine } from "../engine/engine.ts";

/** Starts tasks ahead of their reader, just enough to keep the engine busy, and yields their outputs in order. */
export async function* inOrder<Task, Output>(
  engine: Engine,
  tasks: Iterable<Task>,
  start: (task: Task) => Promise<Output>,
): AsyncGenerator<Output> {
  const started: Promise<Output>[] = [];
  for (const task of tasks) {
    const output = start(task);
    // Its failure is reported when its turn comes, or not at all if the reader has left.
    output.catch(() => {});
    started.push(output);
    if (started.length > engine.threads) yield await (started.shift() as Promise<Output>);
  }
  for (const output of started) yield await output;
}

/** All the outputs, joined. */
export async function joined<Item>(outputs: AsyncIterable<Iterable<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const output of outputs) for (const item of output) items.push(item);
  return items;
}
