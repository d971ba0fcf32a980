export * from "./input-error.ts";
export * from "./integers.ts";
export * from "./mersenne.ts";
export * from "./notation.ts";
export * from "./primality.ts";
export * from "./primes.ts";
