/**
 * A file that says that a device has passed the self-test, and how fast it was if that was asked. It holds for one
 * card, driver, tuning and release. It is only a cache: one that cannot be read or written costs another test.
 */
import { readFile, rm } from "node:fs/promises";
import { VERSION } from "@mfleet/protocol/version";
import { GPU_RUNTIMES } from "@mfleet/runtime/registry";
import { z } from "zod";
import { kernelsOf } from "../gpu/print-kernel.ts";
import { digestOf, fileFor, store } from "./stored.ts";

const Entry = z.object({
  kPerSecond: z.number().positive().optional(),
  /** Exponents a second, by the k of each. */
  sweepRates: z.record(z.string(), z.number().positive()).optional(),
});
type Entry = z.output<typeof Entry>;

let release: string | undefined;

/** Main is released more often than its version changes, so a sample of what it generates counts too. */
function releaseOf(): string {
  const cards = Object.values(GPU_RUNTIMES).flatMap(({ typicalCards }) => Object.values(typicalCards).slice(0, 1));
  const sources = cards.flatMap((card) => {
    const kernels = kernelsOf(card);
    const passes = [
      kernels.strips(),
      kernels.roots(),
      kernels.sieve(kernels.shallowShape),
      kernels.test(kernels.layoutFor(1)),
    ];
    return passes.map(({ shader }) => card.print(shader()));
  });
  return `${VERSION} ${digestOf(sources.join())}`;
}

export class SelfTestRecord {
  private readonly file: string;

  /** `setup` is all that tells this device, as it is set up, from another. */
  constructor(setup: unknown) {
    release ??= releaseOf();
    this.file = fileFor("cache", "self-tests", JSON.stringify([setup, release]));
  }

  /** `undefined` unless it has passed. */
  read(): Promise<Entry | undefined> {
    return readFile(this.file, "utf8")
      .then((text) => Entry.parse(JSON.parse(text)))
      .catch(() => undefined);
  }

  async save(entry: Entry = {}): Promise<void> {
    await store(this.file, { ...(await this.read()), ...entry }).catch(() => {});
  }

  async remove(): Promise<void> {
    await rm(this.file, { force: true }).catch(() => {});
  }
}
