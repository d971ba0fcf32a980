import { type Candidate, divisorOf, type Form, fitsMod8, primesBelow, type Slice } from "@mfleet/math";

const SIEVE_PRIMES = primesBelow(4096).subarray(1);
/** A prime costs about as many steps as its size to place, and past this many times a slice's length saves less. */
const PRIMES_PER_LENGTH = 4;

/** The candidates of a short slice that a small sieve leaves, and so every prime among them. It shares no code with a kernel. */
export function* sift({ p, firstK, lastK }: Slice, form: Form): Generator<Candidate> {
  const [length, firstQ, twoP] = [Number(lastK - firstK) + 1, divisorOf({ p, k: firstK }), 2n * p];
  const isStruck = new Uint8Array(length);
  for (const prime of SIEVE_PRIMES) {
    // From `firstQ` on, a prime could be a candidate itself.
    if (prime > PRIMES_PER_LENGTH * length || prime >= firstQ) break;
    const step = Number(twoP % BigInt(prime));
    let [offset, rest] = [0, Number(firstQ % BigInt(prime))];
    for (; rest !== 0 && offset < length; offset++) rest += rest + step < prime ? step : step - prime;
    for (; offset < length; offset += prime) isStruck[offset] = 1;
  }
  const [firstMod8, stepMod8] = [Number(firstQ & 7n), Number(twoP & 7n)];
  for (let offset = 0; offset < length; offset++) {
    if (!isStruck[offset] && fitsMod8(form, (firstMod8 + offset * stepMod8) & 7))
      yield { p, k: firstK + BigInt(offset) };
  }
}
