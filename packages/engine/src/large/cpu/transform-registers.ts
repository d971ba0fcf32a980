/** Registers on the weighted transform in doubles. It cuts each operation into slices, shares them out, and watches the round-off. */
import { at } from "@mfleet/codegen";
import { CARRY, ERROR_SCALE, type Pass } from "@mfleet/kernels/large/cpu";
import { assert } from "@mfleet/math";
import { type AfterSquaring, type Register, type Registers, RoundOffError } from "../registers.ts";
import { type Layout, MOST_RUN, registerBytesOf, type Share, type Span } from "./layout.ts";
import { blocksOf, groupsOf } from "./shape.ts";
import { groupBytesOf } from "./stage-lists.ts";
import { Views } from "./tables.ts";
import type { Loan } from "./team-pool.ts";

/** A word that is this far from a whole number was still rounded rightly, unless it was off by 9/16. */
const MOST_ERROR = 7 / 16;
/** A thread handles about this many words between two pauses: a few milliseconds' worth. */
const SLICE_WORDS = 2 ** 20;
/**
 * Watching costs a twentieth. Well within a length's limit, chance cannot bring a word near an error, and only a pattern
 * in the number can, which a few squarings destroy. So there a run watches its first squarings, and then one in so many.
 */
const [FIRST_WATCHED, WATCH_PERIOD] = [8, 32];

export interface TransformSetup {
  readonly p: number;
  readonly layout: Layout;
  readonly loan: Loan;
  readonly isNearLimit: boolean;
  /** Throws if the caller has given up. */
  pause(): Promise<void> | undefined;
}

export class TransformRegisters implements Registers {
  readonly p: number;
  readonly length: number;
  private readonly setup: TransformSetup;
  private readonly layout: Layout;
  private readonly views: Views;
  /** One thread does a product within one slice. */
  private readonly isWhole: boolean;
  private isOpen = true;

  constructor(setup: TransformSetup) {
    this.p = setup.p;
    this.length = setup.layout.shape.length;
    this.setup = setup;
    this.layout = setup.layout;
    this.isWhole = setup.layout.shares.length === 1 && this.length <= SLICE_WORDS;
    this.views = new Views(setup.loan.team.module.memory);
    setup.layout.tables.fill(this.views);
  }

  /** The greatest distance from a whole number of any word that was watched. */
  get worstError(): number {
    const { shares, shape } = this.layout;
    let worst = 0;
    for (const { worstError } of shares) {
      for (let lane = 0; lane < shape.lanes; lane++)
        worst = Math.max(worst, at(this.views.doubles, worstError / 8 + lane));
    }
    return worst / ERROR_SCALE;
  }

  async write(to: Register, bytes: Uint8Array): Promise<void> {
    const { words, shape, columnLists } = this.layout;
    const [address, padded] = [this.addressOf(to), words.padded(bytes)];
    // The last group has spare lanes, in which a multiplier may have left something.
    this.doublesAt(address + registerBytesOf(shape) - groupBytesOf(shape), groupBytesOf(shape)).fill(0);
    await this.eachBlock((share, block, work) => {
      words.cut(padded, block, work);
      this.setup.loan.team.call("block", share.address, address, block, columnLists.forwardStages);
    });
  }

  async read(from: Register): Promise<Uint8Array> {
    const { words, columnLists } = this.layout;
    const [address, all] = [this.addressOf(from), new Int32Array(this.length)];
    await this.eachBlock((share, block, work) => {
      this.setup.loan.team.call("block", share.address, address, block, columnLists.inverseStages);
      words.collect(work, block, all);
    });
    return words.join(all);
  }

  async copy(to: Register, from: Register): Promise<void> {
    const [target, source, bytes] = [this.addressOf(to), this.addressOf(from), registerBytesOf(this.layout.shape)];
    for (let done = 0; done < bytes; done += 8 * SLICE_WORDS) {
      const end = Math.min(done + 8 * SLICE_WORDS, bytes);
      this.views.doubles.copyWithin((target + done) / 8, (source + done) / 8, (source + end) / 8);
      await this.setup.pause();
    }
  }

  async square(register: Register, times: number, { triples, minusTwo }: AfterSquaring = {}): Promise<void> {
    const { rowLists, modes } = this.layout;
    const address = this.addressOf(register);
    const modeAt = (index: number): number => {
      const isWatched = this.setup.isNearLimit || index < FIRST_WATCHED || index % WATCH_PERIOD === 0;
      const way = triples?.[index] ? CARRY.watched | CARRY.tripled : isWatched ? CARRY.watched : 0;
      return way | (minusTwo ? CARRY.minusTwo : 0);
    };
    const run = this.isWhole ? Math.min(MOST_RUN, Math.floor(SLICE_WORDS / this.length)) : 1;
    for (let done = 0; done < times; done += run) {
      if (this.isWhole) {
        const count = Math.min(run, times - done);
        for (let index = 0; index < count; index++) this.views.bytes[modes + index] = modeAt(done + index);
        await this.callWhole("squarings", address, modes, count);
      } else await this.productInSlices(address, rowLists.stages.square, 0, 0, modeAt(done));
      this.checkRoundOff();
    }
  }

  async toMultiplier(to: Register, from: Register): Promise<void> {
    const { rowLists, shape } = this.layout;
    const [address, rest] = [this.addressOf(from), [rowLists.stages.keep, this.addressOf(to), 0]];
    if (this.isWhole) await this.callWhole("rows", address, 0, groupsOf(shape), ...rest);
    else await this.inSlices("rows", "groups", address, ...rest);
  }

  async multiply(register: Register, by: Register, minus?: Register): Promise<void> {
    const list = this.layout.rowLists.stages[minus === undefined ? "multiply" : "multiplyDifference"];
    const words = [
      this.addressOf(register),
      list,
      this.addressOf(by),
      this.addressOf(minus ?? by),
      CARRY.watched,
    ] as const;
    await (this.isWhole ? this.callWhole("product", ...words) : this.productInSlices(...words));
    this.checkRoundOff();
  }

  async close(): Promise<void> {
    if (this.isOpen) this.setup.loan.giveBack();
    this.isOpen = false;
  }

  private addressOf(register: Register): number {
    assert(this.isOpen, "the registers are closed");
    return at(this.layout.registers, register);
  }

  private doublesAt = (address: number, bytes: number): Float64Array =>
    this.views.doubles.subarray(address / 8, (address + bytes) / 8);

  private checkRoundOff(): void {
    const { worstError, p, length } = this;
    if (worstError <= MOST_ERROR) return;
    throw new RoundOffError(`the round-off reached ${worstError.toFixed(3)} for M${p} in ${length} words`);
  }

  private async eachBlock(act: (share: Share, block: number, work: Float64Array) => void): Promise<void> {
    const { shares, shape } = this.layout;
    const share = at(shares, 0);
    const work = this.doublesAt(share.scratch, 16 * shape.lanes * shape.rows);
    const slice = Math.ceil(SLICE_WORDS / 4 / work.length);
    for (let block = 0; block < blocksOf(shape); block++) {
      act(share, block, work);
      if (block % slice === 0) await this.setup.pause();
    }
  }

  private callWhole(pass: Pass, ...words: number[]): Promise<void> | undefined {
    this.setup.loan.team.call(pass, at(this.layout.shares, 0).address, ...words);
    return this.setup.pause();
  }

  private async productInSlices(address: number, list: number, by: number, minus: number, mode: number): Promise<void> {
    await this.inSlices("rows", "groups", address, list, by, minus);
    await this.inSlices("columns", "blocks", address, mode);
    await this.setup.loan.team.callEach(
      "finish",
      this.layout.shares.map((share) => [share.address, address, mode]),
    );
  }

  private async inSlices(pass: Pass, over: "groups" | "blocks", address: number, ...rest: number[]): Promise<void> {
    const { shares } = this.layout;
    const slices = Math.ceil(this.length / shares.length / SLICE_WORDS);
    for (let slice = 0; slice < slices; slice++) {
      const cut = ([first, end]: Span): number[] =>
        [slice, slice + 1].map((edge) => first + Math.floor(((end - first) * edge) / slices));
      await this.setup.loan.team.callEach(
        pass,
        shares.map((share) => [share.address, address, ...cut(share[over]), ...rest]),
      );
      await this.setup.pause();
    }
  }
}
