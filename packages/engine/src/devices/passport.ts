/**
 * A passport says that a device has passed the self-test, and how fast it was if that was asked. It holds for one
 * card, driver, tuning and release. It is only a cache: one that cannot be read or written costs another test.
 */

import { readFile, rm } from "node:fs/promises";
import { emitOpenCl, emitWgsl, NARROW_GPU, WIDE_GPU } from "@mfleet/codegen";
import { type Layout, rootsPass, sievePass, testPass } from "@mfleet/kernels";
import { VERSION } from "@mfleet/protocol";
import { z } from "zod";
import { digestOf, fileFor, store } from "./stored.ts";

const Entry = z.object({ kPerSecond: z.number().positive().optional() });
type Entry = z.output<typeof Entry>;

let release: string | undefined;

/** Main is released more often than its version changes, so a sample of what it generates counts too. */
function releaseOf(): string {
  const layout = (limbBits: number): Layout => ({
    limbBits,
    limbCount: 3,
    bits: 32,
    range: "folded",
    doubles: "factors",
  });
  const sources = [
    emitOpenCl(testPass(WIDE_GPU, { lanes: 64, interleave: 1 }, layout(30)), "ptx"),
    emitWgsl(testPass(NARROW_GPU, { lanes: 64, interleave: 1 }, layout(14))),
    emitWgsl(sievePass(NARROW_GPU, { lanes: 64, laneWords: 1 }, 32)),
    emitOpenCl(rootsPass(WIDE_GPU), "plain"),
  ];
  return `${VERSION} ${digestOf(sources.join())}`;
}

export class Passport {
  private readonly file: string;

  /** `holder` is all that tells this device, as it is set up, from another. */
  constructor(holder: unknown) {
    release ??= releaseOf();
    this.file = fileFor("cache", "self-tests", JSON.stringify([holder, release]));
  }

  /** `undefined` unless it has passed. */
  read(): Promise<Entry | undefined> {
    return readFile(this.file, "utf8")
      .then((text) => Entry.parse(JSON.parse(text)))
      .catch(() => undefined);
  }

  async stamp(entry: Entry = {}): Promise<void> {
    await store(this.file, { ...(await this.read()), ...entry }).catch(() => {});
  }

  async revoke(): Promise<void> {
    await rm(this.file, { force: true }).catch(() => {});
  }
}
