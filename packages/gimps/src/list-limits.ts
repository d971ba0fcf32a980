/** The limits of a list of exponents. The ledger needs them, and should not wait for the readers of files to load. */
export const MAX_LISTED_EXPONENTS = 10_000_000;
export const MAX_LISTED_RANGES = 1000;
export const TOO_MANY_RANGES = `a list holds at most ${MAX_LISTED_RANGES} ranges`;
