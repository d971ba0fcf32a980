/**
 * The residues of a ledger, as files beside it. A file takes its name only once it is whole and on the disk, and is
 * checked against that name whenever it is read. The ledger's own tables say which of them are still needed.
 */
import { mkdtempSync, rmdirSync, rmSync, statfsSync, statSync } from "node:fs";
import { mkdir, open, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { assert, residueBytesOf } from "@mfleet/math";
import { ResidueId, type Residues, residueIdOf } from "@mfleet/protocol";
import { DiskError, messageOf, StorageError } from "../errors.ts";
import {
  codeOf,
  copyResidues,
  exponentsIn,
  flushInBackground,
  idOfFile,
  ifAbsent,
  namesIn,
  PARTIAL,
  removeInBackground,
  residuesIn,
} from "./residue-files.ts";

/** Of the disk's free space, this much is left to the ledger and its log. */
const LEDGER_ROOM_BYTES = 256 * 2 ** 20;
/** A partial file that has not grown for this long is one that nobody will finish. */
const STALE_PARTIAL_MS = 3_600_000;
/** Whoever meets a fault tries again more often than this, so one that is older has passed. */
const FAULT_LASTS_MS = 5000;
/** The check of a file holds for this many times as long as it took. */
const CHECK_REST_FACTOR = 10;
const DISK_FAULT = /^E(NOSPC|DQUOT|FBIG|IO)$/;
/** A smaller file is freed in under a millisecond. */
const LEAST_SLOW_BYTES = 2 ** 19;

const removeFile = (p: number, file: string): void =>
  residueBytesOf(p) < LEAST_SLOW_BYTES ? rmSync(file, { force: true }) : removeInBackground(file);

/** A stretch of a residue's bytes. */
export interface Piece {
  readonly p: number;
  readonly id: ResidueId;
  readonly offset: number;
}

export class ResidueStore implements Residues {
  /** Hears of a file that did not match its name, and has been deleted. */
  onDamage: ((file: string) => void) | undefined;
  readonly #onDiskError: (error: DiskError) => void;
  #dataDir: string | undefined;
  /** Stands in for the data folder of a temporary ledger. It is made at the first write. */
  #temporaryDir: string | undefined;
  /** The last write to each partial file that is being written. */
  readonly #writes = new Map<string, Promise<unknown>>();
  readonly #checks = new Map<string, Promise<boolean>>();
  #fault?: { readonly error: StorageError; readonly atMs: number };
  #writeCount = 0;
  #isClosed = false;

  constructor(dataDir: string | undefined, onDiskError: (error: DiskError) => void) {
    this.#dataDir = dataDir;
    this.#onDiskError = onDiskError;
  }

  /** Why residues cannot be read or written now: a full disk, as a rule. */
  get fault(): StorageError | undefined {
    return this.#fault && performance.now() - this.#fault.atMs < FAULT_LASTS_MS ? this.#fault.error : undefined;
  }

  async get(p: number, id: ResidueId): Promise<Uint8Array | undefined> {
    return this.#inFolder(p, async (folder) => {
      const file = join(folder, ResidueId.parse(id));
      const bytes = await readFile(file).catch(ifAbsent);
      if (!bytes) return undefined;
      return bytes.length === residueBytesOf(p) && (await residueIdOf(bytes)) === id ? bytes : this.#discard(file);
    });
  }

  async put(p: number, bytes: Uint8Array): Promise<ResidueId> {
    assert(bytes.length === residueBytesOf(p), `a residue of M${p} has ${residueBytesOf(p)} bytes`);
    const id = await residueIdOf(bytes);
    await this.#inFolder(p, async (folder) => {
      const partial = join(folder, `${id}.own-${this.#writeCount++}${PARTIAL}`);
      try {
        await this.#creatingIn(folder, () => writeFile(partial, bytes));
        await this.#publish(partial, join(folder, id));
      } catch (error) {
        await rm(partial, { force: true });
        throw error;
      }
    });
    return id;
  }

  /** Up to `length` bytes, or `undefined` if the residue is lost. The whole file is checked when its start is read. */
  readPiece({ p, id, offset }: Piece, length: number): Promise<Uint8Array | undefined> {
    const size = residueBytesOf(p);
    if (offset === 0 && length >= size) return this.get(p, id);
    return this.#inFolder(p, async (folder) => {
      const file = join(folder, ResidueId.parse(id));
      const handle = await open(file).catch(ifAbsent);
      if (!handle) return undefined;
      try {
        const isSound = (await handle.stat()).size === size && (offset > 0 || (await this.#matches(file, id)));
        if (!isSound) return await this.#discard(file);
        const bytes = Buffer.alloc(Math.max(0, Math.min(length, size - offset)));
        await handle.read(bytes, 0, bytes.length, offset);
        return bytes;
      } finally {
        await handle.close();
      }
    });
  }

  /**
   * Adds a piece to what one worker has sent of a residue, and gives the offset of the piece that is wanted next. That
   * is the residue's size once it is whole and on the disk, and 0 again if the whole did not match its name.
   */
  writePiece(piece: Piece, bytes: Uint8Array, worker: number): Promise<number> {
    // In turn, or a piece that is sent again could change the file between its check and its naming.
    const name = `${piece.p}/${piece.id}.${worker}`;
    const write = (): Promise<number> => this.#writePiece(piece, bytes, worker);
    const written: Promise<number> = (this.#writes.get(name)?.then(write, write) ?? write()).finally(() => {
      if (this.#writes.get(name) === written) this.#writes.delete(name);
    });
    this.#writes.set(name, written);
    return written;
  }

  #writePiece({ p, id, offset }: Piece, bytes: Uint8Array, worker: number): Promise<number> {
    const [size, end] = [residueBytesOf(p), offset + bytes.length];
    assert(end <= size, "a piece ends within its residue");
    return this.#inFolder(p, async (folder) => {
      const file = join(folder, ResidueId.parse(id));
      const partial = `${file}.${worker}${PARTIAL}`;
      const held = offset === 0 ? 0 : ((await stat(partial).catch(ifAbsent))?.size ?? 0);
      if (held < offset) {
        // The last piece comes twice if its answer was lost, and a long transfer must not begin again for that.
        return held === 0 && this.has(p, id) && (await this.#matches(file, id).catch(ifAbsent)) ? size : held;
      }
      const handle = await this.#creatingIn(folder, () => open(partial, offset === 0 ? "w" : "r+"));
      // On a disk that is nearly full, a write may be short. The rest is then asked for again.
      const { bytesWritten } = await handle.write(bytes, 0, bytes.length, offset).finally(() => handle.close());
      if (offset + bytesWritten < size) return offset + bytesWritten;
      if ((offset === 0 ? await residueIdOf(bytes) : await idOfFile(partial)) !== id) {
        await rm(partial, { force: true });
        return 0;
      }
      await this.#publish(partial, file);
      return size;
    });
  }

  /** By its size alone. Damage shows only when it is read. */
  has(p: number, id: ResidueId): boolean {
    const folder = this.#folderOf(p);
    return folder !== undefined && statSync(join(folder, id), { throwIfNoEntry: false })?.size === residueBytesOf(p);
  }

  remove(p: number, ids: Iterable<ResidueId>): void {
    const folder = this.#folderOf(p);
    if (folder) for (const id of ids) removeFile(p, join(folder, ResidueId.parse(id)));
  }

  /** Removes the exponent's other residues, if they are old enough, its stale partial files and its empty folder. */
  keepOnly(p: number, ids: Iterable<ResidueId>, { olderThanMs }: { olderThanMs?: number } = {}): void {
    const [folder, kept] = [this.#folderOf(p), new Set(ids)];
    if (!folder) return;
    for (const name of namesIn(folder)) {
      if (kept.has(name)) continue;
      const [file, leastAgeMs] = [join(folder, name), name.endsWith(PARTIAL) ? STALE_PARTIAL_MS : olderThanMs];
      const writtenAtMs = (): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (!leastAgeMs || Date.now() - writtenAtMs() > leastAgeMs) removeFile(p, file);
    }
    try {
      rmdirSync(folder);
    } catch {
      // It is not empty, or is not there.
    }
  }

  /** Those that have a folder. */
  exponents(): number[] {
    const home = this.#home;
    return home ? exponentsIn(residuesIn(home)) : [];
  }

  /** The room for more residues. */
  freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.#home ?? tmpdir());
    return Math.max(0, bavail * bsize - LEDGER_ROOM_BYTES);
  }

  /** The first half of a temporary ledger's move. `switchTo` must follow before the event loop runs again. */
  copyTo(dataDir: string): void {
    try {
      if (this.#temporaryDir) copyResidues(residuesIn(this.#temporaryDir), residuesIn(dataDir));
    } catch (error) {
      rmSync(residuesIn(dataDir), { recursive: true, force: true });
      throw new StorageError(`cannot copy the residues to ${dataDir}: ${messageOf(error)}`);
    }
  }

  switchTo(dataDir: string): void {
    this.#dataDir = dataDir;
    this.#removeTemporaryDir();
  }

  close(): void {
    this.#isClosed = true;
    this.#removeTemporaryDir();
  }

  get #home(): string | undefined {
    return this.#dataDir ?? this.#temporaryDir;
  }

  #folderOf(p: number): string | undefined {
    const home = this.#home;
    return home && join(residuesIn(home), `${p}`);
  }

  #removeTemporaryDir(): void {
    // A write in the background may add a file meanwhile.
    if (this.#temporaryDir) rmSync(this.#temporaryDir, { recursive: true, force: true, maxRetries: 5, retryDelay: 10 });
    this.#temporaryDir = undefined;
  }

  /** Runs `work` on an exponent's folder, and again on the new one if the ledger has moved meanwhile. */
  async #inFolder<T>(p: number, work: (folder: string) => Promise<T>): Promise<T> {
    for (;;) {
      if (this.#isClosed) throw new StorageError("the ledger is closed");
      const dataDir = this.#dataDir;
      try {
        if (dataDir === undefined) this.#temporaryDir ??= mkdtempSync(join(tmpdir(), "mfleet-residues-"));
        const result = await work(this.#folderOf(p) as string);
        if (dataDir === this.#dataDir) return result;
      } catch (error) {
        if (dataDir === this.#dataDir) throw this.#storageErrorOf(error, p);
      }
    }
  }

  /** Makes the folder only if `create` misses it. `keepOnly` may take it away again while it is empty. */
  async #creatingIn<T>(folder: string, create: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await create();
      } catch (error) {
        if (codeOf(error) !== "ENOENT" || attempt > 3) throw error;
      }
      // Never the data folder itself, which may just have been removed for good.
      for (const path of [dirname(folder), folder]) {
        await mkdir(path).catch((error) => (codeOf(error) === "EEXIST" ? undefined : Promise.reject(error)));
        await this.#flushFolder(dirname(path));
      }
    }
  }

  async #publish(partial: string, file: string): Promise<void> {
    if (this.#dataDir !== undefined) await flushInBackground(partial, "r+");
    await rename(partial, file);
    await this.#flushFolder(dirname(file));
  }

  async #flushFolder(folder: string): Promise<void> {
    // Windows and some network file systems cannot flush a folder.
    if (this.#dataDir !== undefined) await flushInBackground(folder, "r").catch(() => {});
  }

  /** A good answer is kept for a while, or a worker could have a large file hashed without a pause by asking for a byte of it. */
  #matches(file: string, id: ResidueId): Promise<boolean> {
    const check = async (): Promise<boolean> => {
      const startedMs = performance.now();
      const matches = (await idOfFile(file).finally(() => this.#checks.delete(file))) === id;
      if (!matches) return false;
      this.#checks.set(file, Promise.resolve(true));
      setTimeout(() => this.#checks.delete(file), CHECK_REST_FACTOR * (performance.now() - startedMs)).unref();
      return true;
    };
    const checked = this.#checks.get(file) ?? check();
    this.#checks.set(file, checked);
    return checked;
  }

  async #discard(file: string): Promise<undefined> {
    await rm(file, { force: true });
    this.onDamage?.(file);
  }

  #storageErrorOf(error: unknown, p: number): unknown {
    if (!(error instanceof Error && "syscall" in error)) return error;
    const message = `cannot use the residues in ${this.#folderOf(p) ?? tmpdir()}: ${error.message}`;
    const fault = DISK_FAULT.test(codeOf(error)) ? new DiskError(message) : new StorageError(message);
    this.#fault = { error: fault, atMs: performance.now() };
    if (fault instanceof DiskError) this.#onDiskError(fault);
    return fault;
  }
}
