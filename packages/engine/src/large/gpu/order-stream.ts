/**
 * One set of registers' orders on their way to the card. They are gathered into dispatches of the usual length, and the
 * caller goes on at once unless many are waiting, so the card never idles between two operations.
 */
import type { KeptBuffer, KeptMemory, Launch, Order } from "@mfleet/runtime";
import type { Checkpoint } from "../../backend.ts";
import type { DispatchQueue } from "../../gpu/dispatch-queue.ts";
import type { Pacer } from "../../gpu/pacer.ts";

/** As many as the queue may have in flight. */
const MOST_WAITING = 8;
/** Together they stay under the 1,024 launches past which NVIDIA's driver makes the host wait. */
const MOST_LAUNCHES = 120;
/** 8 MiB, which is then all the pinned memory that a dispatch needs. */
const MOST_TRANSFER_WORDS = 2 ** 21;

interface Dispatch {
  readonly orders: Order[];
  /** Launches and copies. */
  cost: number;
}

export class OrderStream {
  private readonly memory: KeptMemory;
  private readonly queue: DispatchQueue;
  private readonly pacer: Pacer;
  private readonly checkpoint: Checkpoint;
  private gathering: Dispatch = { orders: [], cost: 0 };
  /** The last order that is being gathered, if that is to launch. */
  private launches: Launch[] | undefined;
  /** Whichever call the queue picks takes the oldest, so they keep their order. */
  private readonly unsent: Dispatch[] = [];
  /** None of them rejects. */
  private readonly waiting: Promise<void>[] = [];
  private failure: { readonly error: unknown } | undefined;

  constructor(memory: KeptMemory, queue: DispatchQueue, pacer: Pacer, checkpoint: Checkpoint) {
    this.memory = memory;
    this.queue = queue;
    this.pacer = pacer;
    this.checkpoint = checkpoint;
  }

  async launch(launches: readonly Launch[]): Promise<void> {
    for (const launch of launches) {
      if (!this.launches) {
        this.launches = [];
        this.gathering.orders.push({ kind: "launch", launches: this.launches });
      }
      this.launches.push(launch);
      if (this.addCost()) await this.send();
    }
  }

  async copy(to: KeptBuffer, from: KeptBuffer): Promise<void> {
    this.launches = undefined;
    this.gathering.orders.push({ kind: "copy", to, from });
    if (this.addCost()) await this.send();
  }

  /** With the buffer's leading words. They are the stream's until `finish`. */
  async transfer(kind: "upload" | "download", buffer: KeptBuffer, words: Uint32Array): Promise<void> {
    for (let first = 0; first < words.length; first += MOST_TRANSFER_WORDS) {
      const part = words.subarray(first, first + MOST_TRANSFER_WORDS);
      this.launches = undefined;
      this.gathering.orders.push({ kind, buffer, first, words: part });
      if (this.addCost() || words.length > MOST_TRANSFER_WORDS / 64) await this.send();
    }
  }

  async finish(): Promise<void> {
    await this.send();
    await this.waitUntil(0);
  }

  /** Drops what has not been sent to the card. */
  async abandon(): Promise<void> {
    this.failure ??= { error: new Error("the registers are closed") };
    await Promise.all(this.waiting.splice(0));
  }

  /** Gives whether the dispatch is now full. */
  private addCost(): boolean {
    if (this.failure) throw this.failure.error;
    return ++this.gathering.cost >= Math.min(Math.floor(this.pacer.budget), MOST_LAUNCHES);
  }

  private async send(): Promise<void> {
    if (this.gathering.cost === 0) return;
    this.unsent.push(this.gathering);
    this.gathering = { orders: [], cost: 0 };
    this.launches = undefined;
    let isTaken = false;
    const call = this.queue.run({
      checkpoint: this.checkpoint,
      hasMore: () => !isTaken && !this.failure,
      dispatchNext: () => {
        isTaken = true;
        return this.dispatchOldest();
      },
    });
    this.waiting.push(
      call.catch((error) => {
        this.failure ??= { error };
      }),
    );
    await this.waitUntil(MOST_WAITING - 1);
  }

  private async dispatchOldest(): Promise<number> {
    const { orders = [], cost = 0 } = this.unsent.shift() ?? {};
    const timing = await this.memory.carryOut(orders);
    // A transfer's time says nothing of a launch's.
    return orders.some((order) => "words" in order) ? timing.elapsedMs : this.pacer.record(cost, timing);
  }

  private async waitUntil(mostWaiting: number): Promise<void> {
    while (this.waiting.length > mostWaiting) await this.waiting.shift();
    if (this.failure) throw this.failure.error;
  }
}
