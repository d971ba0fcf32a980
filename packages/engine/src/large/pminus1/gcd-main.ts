/** The thread that takes a gcd with 2^p - 1, by GMP, and splits it into primes. Either may last minutes. */
import { MAX_DIVISOR_BITS, powMod, residueBytesOf, residueOfBytes, splitSmooth } from "@mfleet/math";
import gmp from "gmp-wasm";
import type { GcdAnswer } from "./gcd.ts";

export interface GcdQuestion {
  readonly p: number;
  readonly y: Uint8Array;
  /** They guide the splitting. */
  readonly b1: number;
  readonly b2: number;
}

const { binding } = await gmp.init();

/** The gcd g of y and M, and an s with s y = g. Both are reduced modulo M. */
function extendedGcd(p: number, bytes: Uint8Array): { divisor: Uint8Array; multiplier: Uint8Array } {
  const length = residueBytesOf(p);
  const buffer = binding.malloc(length);
  const numbers = [binding.mpz_t(), binding.mpz_t(), binding.mpz_t(), binding.mpz_t()] as const;
  const [y, mersenne, g, s] = numbers;
  for (const number of numbers) binding.mpz_init(number);
  const bytesOf = (number: number): Uint8Array => {
    binding.mpz_mod(number, number, mersenne);
    binding.mem.fill(0, buffer, buffer + length);
    binding.mpz_export(buffer, 0, -1, 1, 0, 0, number);
    return binding.mem.slice(buffer, buffer + length);
  };
  binding.mem.set(bytes, buffer);
  binding.mpz_import(y, length, -1, 1, 0, 0, buffer);
  binding.mpz_setbit(mersenne, p);
  binding.mpz_sub_ui(mersenne, mersenne, 1);
  binding.mpz_gcdext(g, s, 0, y, mersenne);
  // For y = 0 any s will do, and 1 makes the check compute y again.
  if (binding.mpz_sgn(y) === 0) binding.mpz_set_ui(s, 1);
  const answer = { divisor: bytesOf(g), multiplier: bytesOf(s) };
  for (const number of numbers) binding.mpz_clear(number);
  binding.mpz_t_frees(...numbers);
  binding.free(buffer);
  return answer;
}

export default function answer({ p, y, b1, b2 }: GcdQuestion): GcdAnswer {
  const certificate = extendedGcd(p, y);
  // A divisor of 0 stands for M.
  const length = certificate.divisor.findLastIndex((byte) => byte > 0) + 1;
  if ((length ? 8 * length : p) > MAX_DIVISOR_BITS) return certificate;
  const exponent = BigInt(p);
  const mersenne = (1n << exponent) - 1n;
  const divisor = residueOfBytes(certificate.divisor.subarray(0, length)) || mersenne;
  if (divisor > 1n && powMod(2n, exponent, divisor) !== 1n) return certificate;
  const { primes, rest } = splitSmooth(exponent, divisor, b1, b2);
  return { ...certificate, split: { primes: primes.filter((prime) => prime !== mersenne), rest } };
}
