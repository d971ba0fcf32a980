/**
 * The lock that GIMPS's programs share: whoever creates `<file>.lck` holds the file. Theirs are empty, and cannot be
 * told from one that a crash left, so they are never broken. Ours name their process, and can be.
 */
import { existsSync, linkSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";

const OURS = /^mfleet (\d+) (.*)\n$/;
/**
 * mfleet holds a lock for one read or write, so one of its own that is this old was abandoned. The age decides where the
 * process id cannot: after a reboot, or for a lock from another machine.
 */
const LONGEST_HOLD_MS = 60_000;
/** Another program's lock is reported to the user once it is this old. */
const USUAL_HOLD_MS = 3000;

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

export class Locked extends Error {
  override readonly name = "Locked";
  readonly isStale: boolean;

  constructor(lock: string) {
    const { mtime } = statSync(lock, { throwIfNoEntry: false }) ?? { mtime: new Date() };
    super(
      `waiting for ${lock}, which another program has held since ${mtime.toISOString()}. If none is running, delete it`,
    );
    this.isStale = Math.abs(Date.now() - mtime.getTime()) > USUAL_HOLD_MS;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Removes the file's lock if it is one that mfleet left in a crash. */
export function recoverLock(file: string): void {
  const lock = `${file}.lck`;
  const stats = statSync(lock, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return;
  try {
    const [, pid, host] = OURS.exec(readFileSync(lock, "utf8")) ?? [];
    if (!pid) return;
    // No lock is held across a turn of the event loop, so one under our own id is from an earlier container.
    const isGone = host === hostname() && (Number(pid) === process.pid || !isRunning(Number(pid)));
    if (isGone || Math.abs(Date.now() - stats.mtimeMs) > LONGEST_HOLD_MS)
      for (const path of [`${lock}.mfleet`, lock]) rmSync(path, { force: true });
  } catch (error) {
    if (codeOf(error) !== "ENOENT" && codeOf(error) !== "EACCES") throw error;
  }
}

/** The lock appears with its text or not at all: an empty one would pass for another program's. */
function create(lock: string): void {
  const [draft, text] = [`${lock}.mfleet`, `mfleet ${process.pid} ${hostname()}\n`];
  try {
    // A draft that a crash left is the same file as its lock was.
    rmSync(draft, { force: true });
    writeFileSync(draft, text);
    linkSync(draft, lock);
  } catch (error) {
    // FAT and some network shares have no hard links.
    if (!["EPERM", "ENOTSUP", "ENOSYS", "EISDIR"].includes(codeOf(error) ?? "")) throw error;
    writeFileSync(lock, text, { flag: "wx" });
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Runs `use` under the file's lock, or throws `Locked` at once. Being synchronous, no signal's handler cuts it short. */
export function withLock<T>(file: string, use: () => T): T {
  const lock = `${file}.lck`;
  recoverLock(file);
  if (existsSync(lock)) throw new Locked(lock);
  try {
    create(lock);
  } catch (error) {
    // The second means that another mfleet is taking the lock, and has removed the draft.
    if (
      codeOf(error) === "EEXIST" ||
      ((error as NodeJS.ErrnoException).syscall === "link" && codeOf(error) === "ENOENT")
    )
      throw new Locked(lock);
    // A file may be writable in a folder that is not. Nobody else holds it now, which is all that can be known.
    if (codeOf(error) === "EACCES") return use();
    throw error;
  }
  try {
    return use();
  } finally {
    rmSync(lock, { force: true });
  }
}
