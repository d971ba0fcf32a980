/**
 * A folder that mfleet shares with AutoPrimeNet, or with a person. The two programs take their locks in different
 * orders, so only one is held at a time. A method that needs a lock which another holds throws `Locked`.
 */
import * as fs from "node:fs";
import { join } from "node:path";
import { CHECKPOINT_NAME, type LargeJob, WorkText } from "@mfleet/gimps";
import { faultOf, keyOfJob, type Meaning, meaningOf, noticesOf, type WorkLine } from "./line-meanings.ts";
import { codeOf, recoverLock, withLock } from "./lock.ts";

/** Notepad adds the second ending, and mfakto reads it. */
const ADD_FILES = ["worktodo.add", "worktodo.add.txt"];
/** A file that is being copied in takes no lock, so it is left until it has been still for this long. */
const SETTLED_MS = 500;
const MAX_WARNINGS_PER_READ = 20;

/** Changes whenever the file does. */
function stampOf(path: string): string {
  const stats = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join() : "absent";
}

/** The file stays open meanwhile, as a line past the limit is never held: it is copied from there. */
function withText<T>(path: string, use: (text: WorkText) => T): T {
  if (!fs.existsSync(path)) return use(new WorkText(Buffer.alloc(0)));
  const file = fs.openSync(path, "r");
  function subarray(start: number, end: number): Buffer {
    const bytes = Buffer.alloc(end - start);
    fs.readSync(file, bytes, 0, bytes.length, start);
    return bytes;
  }
  try {
    return use(new WorkText({ length: fs.fstatSync(file).size, subarray }));
  } finally {
    fs.closeSync(file);
  }
}

function writeFlushed(path: string, pieces: Iterable<Buffer>): void {
  const file = fs.openSync(path, "w");
  try {
    for (const piece of pieces) fs.writeFileSync(file, piece);
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Adds or removes lines, atomically. It gives false, and changes nothing, if a writer that takes no lock got in. */
function rewrite(path: string, change: (text: WorkText) => unknown): boolean {
  const stamp = stampOf(path);
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const target = old ? fs.realpathSync(path) : path;
  const draft = `${target}.mfleet`;
  try {
    const isChanged = withText(path, (text) => {
      const before = text.lines.length;
      change(text);
      if (text.lines.length !== before) writeFlushed(draft, text.pieces());
      return text.lines.length !== before;
    });
    if (!isChanged) return true;
    try {
      if (old) fs.chmodSync(draft, old.mode);
      if (old) fs.chownSync(draft, process.getuid?.() === 0 ? old.uid : -1, old.gid);
    } catch (error) {
      if (!["EPERM", "EINVAL", "ENOTSUP", "ENOSYS"].includes(codeOf(error) ?? "")) throw error;
    }
    if (stampOf(path) !== stamp) return false;
    fs.renameSync(draft, target);
    return true;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

export class WorkFolder {
  readonly workFile: string;
  readonly resultsFile: string;
  /** Sentences on the lines of the work file that are not searched, as of the last read. */
  leftAlone: string[] = [];
  /** Its PRP and P-1 lines, likewise, if those are taken. */
  largeJobs: LargeJob[] = [];
  readonly #takesLarge: boolean;
  readonly #dir: string;
  readonly #warn: (message: string) => void;
  #stamp = "";
  /** What each line of the last read means, so that a line is parsed, and warned of, only once. */
  #meanings = new Map<string, Meaning>();
  #checkpoints: Set<string>;

  constructor(dir: string, warn: (message: string) => void, takesLarge = false) {
    this.#takesLarge = takesLarge;
    this.#dir = dir;
    this.#warn = warn;
    this.workFile = join(dir, "worktodo.txt");
    this.resultsFile = join(dir, "results.json.txt");
    this.#checkpoints = new Set(fs.readdirSync(dir).filter((name) => CHECKPOINT_NAME.test(name)));
  }

  /** Removes every lock that mfleet left in a crash, needed now or not, since AutoPrimeNet would wait on it for ever. */
  recoverLocks(): void {
    for (const path of [this.workFile, this.resultsFile, ...this.#addFiles]) recoverLock(path);
  }

  get hasLinesToAdd(): boolean {
    return this.#addFiles.some((path) => fs.existsSync(path) || fs.existsSync(`${path}.mfleet`));
  }

  get hasChanged(): boolean {
    return stampOf(this.workFile) !== this.#stamp;
  }

  /** Moves the lines of worktodo.add to the end of the work file, by way of a name that only mfleet touches. */
  takeAddedLines(): void {
    for (const path of this.#addFiles) {
      const taken = `${path}.mfleet`;
      const isLeftOver = fs.existsSync(taken);
      if (!isLeftOver) {
        const stats = fs.statSync(path, { throwIfNoEntry: false });
        if (!stats || Math.abs(Date.now() - stats.mtimeMs) < SETTLED_MS) continue;
        withLock(path, () => fs.existsSync(path) && fs.renameSync(path, taken));
      }
      withText(taken, (added) => this.#edit((text) => (isLeftOver && text.includes(added)) || text.append(added)));
      fs.rmSync(taken, { force: true });
    }
  }

  /** The assignments in the work file, in its order. */
  read(): WorkLine[] {
    const text = withLock(this.workFile, () => {
      const stamp = stampOf(this.workFile);
      const held = withText(this.workFile, (read) => read);
      this.#stamp = stamp;
      return held;
    });
    const meanings = this.#meaningsOf(text);
    this.leftAlone = noticesOf(meanings, this.#takesLarge);
    this.largeJobs = meanings.flatMap(({ large }) => large ?? []);
    return meanings.flatMap(({ work }) => work ?? []);
  }

  remove(keys: ReadonlySet<string>): void {
    this.#edit((text) => {
      const held = this.#meaningsOf(text).map(({ work, large }) => (large ? keyOfJob(large) : work?.key));
      text.lines = text.lines.filter((_, index) => !keys.has(held[index] ?? ""));
    });
  }

  /** Writes these checkpoints, and removes the others that mfleet wrote. */
  keepCheckpoints(checkpoints: readonly { name: string; text: string }[]): void {
    const names = new Set(checkpoints.map(({ name }) => name));
    for (const name of this.#checkpoints) if (!names.has(name)) fs.rmSync(join(this.#dir, name), { force: true });
    this.#checkpoints = names;
    const draft = join(this.#dir, "checkpoint.mfleet");
    for (const { name, text } of checkpoints) {
      fs.writeFileSync(draft, text);
      fs.renameSync(draft, join(this.#dir, name));
    }
  }

  get #addFiles(): string[] {
    return ADD_FILES.map((name) => join(this.#dir, name));
  }

  #edit(change: (text: WorkText) => unknown): void {
    withLock(this.workFile, () => {
      for (let isDone = false; !isDone; ) isDone = rewrite(this.workFile, change);
    });
  }

  #meaningsOf(text: WorkText): Meaning[] {
    const [known, meanings] = [this.#meanings, new Map<string, Meaning>()];
    const warnings: string[] = [];
    const lines = text.lines.map(({ units: raw }, index) => {
      const seen = meanings.get(raw) ?? known.get(raw);
      const meaning = seen ?? meaningOf(text.textOf(raw), this.#takesLarge);
      meanings.set(raw, meaning);
      if (!seen) warnings.push(...faultOf(meaning, index));
      return meaning;
    });
    this.#meanings = meanings;
    for (const warning of warnings.slice(0, MAX_WARNINGS_PER_READ))
      this.#warn(`${this.workFile}: ${warning}. It is left alone.`);
    const untold = warnings.length - MAX_WARNINGS_PER_READ;
    if (untold > 0) this.#warn(`${this.workFile}: ${untold} more lines cannot be read, and are left alone.`);
    return lines;
  }
}
