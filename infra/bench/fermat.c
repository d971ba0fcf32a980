/* Fermat's test to base 3, for the stand-in workers. A product is taken in two halves, which fits for q below 2^84. */
#include <stdint.h>

typedef unsigned __int128 wide;

static wide product(wide a, wide b, wide q) {
  return ((a * (b >> 42) % q << 42) + a * (b & ((1ull << 42) - 1))) % q;
}

int passes_fermat(uint64_t high, uint64_t low) {
  wide q = (wide)high << 64 | low, power = 1;
  for (int bit = 83; bit >= 0; bit--) power = product(power, (q - 1) >> bit & 1 ? 3 * power % q : power, q);
  return power == 1;
}
