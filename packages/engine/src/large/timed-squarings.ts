/** The speed of a device's bare squarings, for `mfleet bench`. */
import { randomBytes } from "node:crypto";
import type { Backend, Checkpoint } from "../backend.ts";
import { largeOf } from "./workbench.ts";

export interface SquaringsTask {
  readonly p: number;
  readonly count: number;
  readonly threads: number;
}

export interface Spent {
  readonly seconds: number;
  /** Of the whole process. */
  readonly cpuSeconds: number;
}

async function spentOn(work: () => Promise<unknown>): Promise<Spent> {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(startCpu);
  return { seconds: (performance.now() - startMs) / 1000, cpuSeconds: (user + system) / 1e6 };
}

/** Leaves out the opening and the conversions, which a step of a test spreads over thousands of squarings. */
export async function timeSquarings(
  backend: Backend,
  { p, count, threads }: SquaringsTask,
  checkpoint: Checkpoint,
): Promise<Spent> {
  const registers = await (await largeOf(backend)).open({ p, count: 1, threads }, checkpoint);
  try {
    // Small numbers would flatter a processor that slows down as it draws more power.
    await registers.write(0, randomBytes(p >> 3));
    await registers.square(0, 1);
    await registers.read(0);
    // Only a reading shows that a card has done its queue, so the time of a second one is taken off.
    const both = await spentOn(() => registers.square(0, count).then(() => registers.read(0)));
    const reading = await spentOn(() => registers.read(0));
    return { seconds: both.seconds - reading.seconds, cpuSeconds: both.cpuSeconds - reading.cpuSeconds };
  } finally {
    await registers.close();
  }
}
