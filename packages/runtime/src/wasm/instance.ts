import type { Callable, Signature } from "../machine.ts";

export function instantiate(
  code: WebAssembly.Module,
  signatures: readonly Signature[],
  memory: WebAssembly.Memory,
): Callable[] {
  const { exports } = new WebAssembly.Instance(code, { host: { memory } });
  return signatures.map(({ name }) => exports[name] as Callable);
}
