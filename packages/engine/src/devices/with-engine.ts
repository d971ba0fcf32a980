import type { Engine } from "../threads/engine.ts";
import { type EngineOptions, openEngine } from "./open-engine.ts";

/** Opens an engine for as long as `use` runs. */
export async function withEngine<T>(options: EngineOptions, use: (engine: Engine) => Promise<T>): Promise<T> {
  const engine = await openEngine(options);
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}
