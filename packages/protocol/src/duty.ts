/** A duty is the percentage of the time in which a worker computes. An engine's thread needs this without the schemas. */
export const FULL_DUTY = 100;
