/** No search or worker has this id. */
export class NotFoundError extends Error {
  override readonly name = "NotFoundError";
}

/** The request is well formed, and the present state rules it out. */
export class ConflictError extends Error {
  override readonly name = "ConflictError";
}

/** Too many searches are open. */
export class LimitError extends Error {
  override readonly name = "LimitError";
}

/** The coordinator's own engine is in quarantine, so the search that is waited for cannot end. */
export class QuarantineError extends Error {
  override readonly name = "QuarantineError";
  readonly worker: string;

  constructor(worker: string, reason: string) {
    super(`the engine cannot be trusted: it ${reason}`);
    this.worker = worker;
  }
}

/** The ledger cannot be opened or written. Nothing recorded before is lost. */
export class StorageError extends Error {
  override readonly name: string = "StorageError";
}

/** Another process holds the data folder. */
export class InUseError extends StorageError {}

/** The disk is full, or fails. */
export class DiskError extends StorageError {}

/** The ledger no longer holds what was written to it, so nothing in it is believed. */
export class DamageError extends StorageError {
  override readonly name = "DamageError";
  readonly finding: string;

  constructor(file: string, report: string) {
    // SQLite may quote many lines of a damaged schema.
    const finding = report.replace(/\s+/g, " ");
    super(`${file} is damaged: ${finding}. Put a backup in its place with mfleet restore`);
    this.finding = finding;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** `what` completes "there is no ...". */
export function idOf(text: string, what: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text))
    throw new NotFoundError(`there is no ${what} ${JSON.stringify(text.slice(0, 40))}`);
  return Number(text);
}
