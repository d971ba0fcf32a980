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

/** The ledger cannot be opened or written. Nothing recorded before is lost. */
export class StorageError extends Error {
  override readonly name = "StorageError";
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
