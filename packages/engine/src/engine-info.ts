/** What an engine really got, which may be less than was asked for. */
export interface EngineInfo {
  /** Such as `cpu` or `opencl:1`: the value of `--device` that opens it again while the cards stay as they are. */
  readonly device: string;
  /** What it is known by for good: a card's PCI address or UUID. Failing those, `device`. */
  readonly label: string;
  /** What its runtime compiles, as the registry spells it. */
  readonly target: string;
  /** The adapter or the processor, as its driver or the system names it. */
  readonly name: string;
  /** It runs the GPU's passes, from one thread. */
  readonly isGpu: boolean;
  /** A GPU that is emulated on the CPU. */
  readonly software: boolean;
  /** The driver of a GPU; for the CPU, which target is in use and why. */
  readonly detail: string;
}

export function describeDevice({ device, name, software, target }: EngineInfo): string {
  return `${device} (${name}, ${software ? "a software adapter" : target})`;
}
