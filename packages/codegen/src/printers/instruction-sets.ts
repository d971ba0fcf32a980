/** The vector units for which C is printed. All else in that C is the vector extension of GCC and Clang. */
import type { Target } from "../target.ts";

export interface InstructionSet {
  readonly name: string;
  /** The compiler defines these macros when the host has the set. */
  readonly macros: readonly string[];
  readonly vectorLanes: number;
  readonly target: Target;
  /**
   * Defines `multiply`, the 64-bit products of each lane's low 32 bits, `any`, `widen_words`, `greater` of two doubles,
   * and what the target adds.
   */
  readonly definitions: string;
}

const WORD_MULTIPLIER: Target = { wordBits: 64, multiplier: "word", limbBits: [30] };
const WITH_FLOATS: Target = { ...WORD_MULTIPLIER, hasFloats: true, fusesFloats: true };

/** GCC takes longer to read the whole of its intrinsics than to compile a kernel, so it gets only the parts in use. */
const intrinsics = (...parts: string[]): string => `#ifdef __clang__
#include <immintrin.h>
#else
#define _IMMINTRIN_H_INCLUDED
${["smm", "avx", "avx2", ...parts].map((part) => `#include <${part}intrin.h>`).join("\n")}
#endif`;

const AVX512 = `${intrinsics("avx512f", "avx512ifma")}
#define multiply(a, b) ((lanes)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#define any(a) _mm512_test_epi64_mask((__m512i)(a), (__m512i)(a))
#define widen_words(a) ((lanes)_mm512_cvtepu32_epi64((__m256i)(a)))
#define greater _mm512_max_pd
#define fused _mm512_fmadd_pd
#define fused_negated _mm512_fnmadd_pd`;

/** Fastest first. */
export const INSTRUCTION_SETS: readonly InstructionSet[] = [
  {
    name: "AVX-512 IFMA",
    macros: ["__AVX512IFMA__"],
    vectorLanes: 8,
    target: { wordBits: 64, multiplier: "split", limbBits: [52], hasFloats: true },
    definitions: `${AVX512}
#define add_low_half(a, b, c) ((lanes)_mm512_madd52lo_epu64((__m512i)(c), (__m512i)(a), (__m512i)(b)))
#define add_high_half(a, b, c) ((lanes)_mm512_madd52hi_epu64((__m512i)(c), (__m512i)(a), (__m512i)(b)))`,
  },
  {
    name: "AVX-512",
    macros: ["__AVX512F__"],
    vectorLanes: 8,
    target: WITH_FLOATS,
    definitions: AVX512,
  },
  {
    name: "AVX2",
    macros: ["__AVX2__", "__FMA__"],
    vectorLanes: 4,
    target: WITH_FLOATS,
    definitions: `${intrinsics("fma")}
#define multiply(a, b) ((lanes)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#define any(a) _mm256_movemask_epi8((__m256i)(a))
#define widen_words(a) ((lanes)_mm256_cvtepu32_epi64((__m128i)(a)))
#define greater _mm256_max_pd
#define fused _mm256_fmadd_pd
#define fused_negated _mm256_fnmadd_pd`,
  },
  {
    name: "SSE4.2",
    macros: ["__SSE4_2__"],
    vectorLanes: 2,
    target: WORD_MULTIPLIER,
    definitions: `#include <nmmintrin.h>
#define multiply(a, b) ((lanes)_mm_mul_epu32((__m128i)(a), (__m128i)(b)))
#define any(a) _mm_movemask_epi8((__m128i)(a))
#define widen_words(a) __builtin_convertvector(a, lanes)
#define greater _mm_max_pd`,
  },
  {
    name: "NEON",
    // Every 64-bit ARM has NEON. Its own macro is also that of 32-bit ARM, which lacks 128-bit integers.
    macros: ["__aarch64__"],
    vectorLanes: 2,
    target: WITH_FLOATS,
    definitions: `#include <arm_neon.h>
#define multiply(a, b) ((lanes)vmull_u32(vmovn_u64((uint64x2_t)(a)), vmovn_u64((uint64x2_t)(b))))
#define any(a) vmaxvq_u32((uint32x4_t)(a))
#define widen_words(a) ((lanes)vmovl_u32((uint32x2_t)(a)))
#define greater(a, b) vmaxq_f64((float64x2_t)(a), (float64x2_t)(b))
#define fused(a, b, c) vfmaq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b))
#define fused_negated(a, b, c) vfmsq_f64((float64x2_t)(c), (float64x2_t)(a), (float64x2_t)(b))`,
  },
];
