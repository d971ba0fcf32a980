/**
 * The end of P-1: the gcd of M with y, which is x - 1 times stage 2's products.
 *
 * A faulty gcd would say 1 and lose a factor. So it comes with a certificate, an s with s y = g (mod M), which is checked
 * here by other arithmetic and from the residues themselves. Every factor that y and M share then divides g.
 */
import { isSame } from "../bytes.ts";
import { CheckFailed, type Workbench } from "../workbench.ts";
import { loadMultiplier, multiplyByAll, ONE } from "./loading.ts";

export interface GcdAnswer {
  /** g and s, modulo M. */
  readonly divisor: Uint8Array;
  readonly multiplier: Uint8Array;
  /** g's primes, but never M itself, and any composite that is left, or 1. None for a g that P-1 cannot have given. */
  readonly split?: { readonly primes: readonly bigint[]; readonly rest: bigint };
}

const [PRODUCT, SPARE, UNIT] = [0, 1, 2];

/** The device's memory is free while `ask` takes its minutes. */
export async function certifiedGcd(
  bench: Workbench,
  x: Uint8Array,
  products: readonly Uint8Array[],
  ask: (y: Uint8Array) => Promise<GcdAnswer>,
): Promise<GcdAnswer> {
  const timesY = (first: Uint8Array): Promise<Uint8Array> =>
    bench.attempt({ count: 3, withDifferences: true }, async (registers) => {
      await registers.write(PRODUCT, first);
      await loadMultiplier(registers, SPARE, x);
      await loadMultiplier(registers, UNIT, ONE);
      await registers.multiply(PRODUCT, SPARE, UNIT);
      await multiplyByAll(registers, PRODUCT, SPARE, products);
      return registers.read(PRODUCT);
    });
  for (let inARow = 1; ; inARow++) {
    const answer = await ask(await timesY(ONE));
    if (isSame(await timesY(answer.multiplier), answer.divisor)) return answer;
    bench.countFault(inARow, new CheckFailed("the gcd's certificate failed"));
  }
}
