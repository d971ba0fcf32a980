/*
 * Stands in for <immintrin.h> on a host without AVX-512: the intrinsics that the generated C uses, lane by lane.
 * Like the instructions, the products ignore the bits of an operand above 32 or 52, so a limb that overflows shows.
 */
typedef lanes __m512i;
typedef stored_lanes32 __m256i;

#define _mm512_cvtepu32_epi64(words) __builtin_convertvector(words, lanes)
#define _mm512_fnmadd_pd(a, b, sum) _mm512_fmadd_pd(-(a), b, sum)
#define EMULATED static __attribute__((noinline))
#define LOW_52 ((1ull << 52) - 1)

EMULATED lanes _mm512_mul_epu32(lanes a, lanes b) {
  return (a & 0xffffffff) * (b & 0xffffffff);
}

EMULATED uint8_t _mm512_test_epi64_mask(lanes a, lanes b) {
  uint8_t mask = 0;
  for (int lane = 0; lane < 8; lane++) mask |= ((a[lane] & b[lane]) != 0) << lane;
  return mask;
}

EMULATED doubles _mm512_fmadd_pd(doubles a, doubles b, doubles sum) {
  for (int lane = 0; lane < 8; lane++) sum[lane] = __builtin_fma(a[lane], b[lane], sum[lane]);
  return sum;
}

EMULATED doubles _mm512_max_pd(doubles a, doubles b) {
  for (int lane = 0; lane < 8; lane++) a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
  return a;
}

EMULATED lanes _mm512_madd52lo_epu64(lanes sum, lanes a, lanes b) {
  return sum + (a * b & LOW_52);
}

EMULATED lanes _mm512_madd52hi_epu64(lanes sum, lanes a, lanes b) {
  for (int lane = 0; lane < 8; lane++) sum[lane] += (unsigned __int128)(a[lane] & LOW_52) * (b[lane] & LOW_52) >> 52;
  return sum;
}
