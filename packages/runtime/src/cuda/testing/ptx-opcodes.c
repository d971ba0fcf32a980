// What each instruction does, by NVIDIA's "Parallel Thread Execution ISA". An instruction is one row.
#include <math.h>
#include <string.h>
#include "ptx.h"

typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;
// 0 or 1.
typedef u32 pred;
// An operand that the instruction does not have.
typedef char none;

static Opcode opcodes[256];
static int opcodeCount;

#define PASTE(a, b) a##b
#define NAMED(prefix, line) PASTE(prefix, line)
#define BYTES(type) (sizeof(type) == sizeof(none) ? 0 : sizeof(type))
#define OPCODE(...) \
  __attribute__((constructor)) static void NAMED(add, __LINE__)(void) { opcodes[opcodeCount++] = (Opcode){__VA_ARGS__}; }

// The expression has the operands a, b and c, and the flag `carry`, which it may set.
// Every lane computes it, so that the loop becomes vector code. It must not trap on any input.
#define ROW(name, D, A, B, C, expression)                                                   \
  static void NAMED(compute, __LINE__)(char *registers, const u32 *operands, u32 lanes) {   \
    D *ds = (D *)(registers + operands[0]);                                                 \
    const A *as = (A *)(registers + operands[1]);                                           \
    const B *bs = (B *)(registers + operands[2]);                                           \
    const C *cs = (C *)(registers + operands[3]);                                           \
    u32 *carries = (u32 *)(registers + CARRY), nextCarries[WARP_LANES];                     \
    D results[WARP_LANES];                                                                  \
    for (int lane = 0; lane < WARP_LANES; lane++) {                                         \
      A a = as[lane];                                                                       \
      B b = bs[lane];                                                                       \
      C c = cs[lane];                                                                       \
      u32 carry = carries[lane];                                                            \
      results[lane] = (expression);                                                         \
      nextCarries[lane] = carry;                                                            \
    }                                                                                       \
    COMMIT(ds, results);                                                                    \
    if (strstr(name, ".cc")) COMMIT(carries, nextCarries);                                  \
  }                                                                                         \
  OPCODE(name, COMPUTE, {BYTES(D), BYTES(A), BYTES(B), BYTES(C)}, NAMED(compute, __LINE__))

#define COMMIT(to, from)                                                                    \
  do {                                                                                      \
    if (lanes == ~0u) memcpy(to, from, sizeof from);                                        \
    else for (u32 lane = 0; lane < WARP_LANES; lane++) if (lanes >> lane & 1) to[lane] = from[lane]; \
  } while (0)

ROW("mov.b32", u32, u32, none, none, a)
// Only the form that joins two words.
ROW("mov.b64", u64, u32, u32, none, (u64)b << 32 | a)
ROW("cvt.u32.u64", u32, u64, none, none, a)
ROW("ld.param.u64", u64, u64, none, none, a)
ROW("selp.b32", u32, u32, u32, pred, c ? a : b)
ROW("setp.eq.u32", pred, u32, u32, none, a == b)
ROW("setp.ne.u32", pred, u32, u32, none, a != b)
ROW("setp.lt.u32", pred, u32, u32, none, a < b)

ROW("add.u32", u32, u32, u32, none, a + b)
ROW("sub.u32", u32, u32, u32, none, a - b)
ROW("min.u32", u32, u32, u32, none, a < b ? a : b)
ROW("mad.lo.u32", u32, u32, u32, u32, a * b + c)
ROW("mad.wide.u32", u64, u32, u32, u64, (u64)a * b + c)
// The manual leaves division by zero to the machine.
ROW("div.u32", u32, u32, u32, none, b ? a / b : POISON * 0x01010101u)
ROW("rem.u32", u32, u32, u32, none, b ? a % b : POISON * 0x01010101u)

ROW("add.cc.u32", u32, u32, u32, none, (carry = a + b < b, a + b))
ROW("addc.u32", u32, u32, u32, none, a + b + carry)
ROW("mad.lo.cc.u32", u32, u32, u32, u32, (carry = a * b + c < c, a * b + c))
ROW("madc.hi.u32", u32, u32, u32, u32, (u32)((u64)a * b >> 32) + c + carry)
ROW("sub.cc.u32", u32, u32, u32, none, (carry = a < b, a - b))
ROW("subc.u32", u32, u32, u32, none, a - b - carry)
ROW("mad.lo.cc.s32", u32, u32, u32, u32, (carry = a * b + c < c, a * b + c))
ROW("madc.hi.s32", u32, s32, s32, u32, (u32)((s64)a * b >> 32) + c + carry)

ROW("and.b32", u32, u32, u32, none, a & b)
ROW("or.b32", u32, u32, u32, none, a | b)
ROW("xor.b32", u32, u32, u32, none, a ^ b)
// Unlike those of C and WGSL, these shifts clamp their count.
ROW("shl.b32", u32, u32, u32, none, b < 32 ? a << b : 0)
ROW("shr.u32", u32, u32, u32, none, b < 32 ? a >> b : 0)
ROW("shr.s32", s32, s32, u32, none, a >> (b < 32 ? b : 31))
ROW("shl.b64", u64, u64, u32, none, b < 64 ? a << b : 0)
ROW("shr.u64", u64, u64, u32, none, b < 64 ? a >> b : 0)
ROW("shr.s64", s64, s64, u32, none, a >> (b < 64 ? b : 63))
ROW("shf.r.wrap.b32", u32, u32, u32, u32, a >> (c & 31) | b << 1 << (~c & 31))
ROW("bfind.u32", u32, u32, none, none, a ? 31 - __builtin_clz(a) : ~0u)
ROW("popc.b32", u32, u32, none, none, __builtin_popcount(a))

ROW("cvt.rn.f32.u32", f32, u32, none, none, a)
ROW("cvt.rzi.u32.f32", u32, f32, none, none, a >= 0x1p32f ? ~0u : a > 0 ? (u32)a : 0)
ROW("mul.rn.f32", f32, f32, f32, none, a * b)
ROW("fma.rn.f32", f32, f32, f32, f32, fmaf(a, b, c))
// It may err by one part in 2^23, so here it does: upwards in odd lanes, and downwards in even ones.
ROW("rcp.approx.ftz.f32", f32, f32, none, none, (lane & 1 ? 1 + 0x1p-24 : 1 - 0x1p-24) / a)

// An address in global memory has 8 bytes, and one in shared memory has 4.
OPCODE("ld.global.u32", LOAD, {4, 8})
OPCODE("ld.global.v2.u32", LOAD, {4, 4, 8})
OPCODE("ld.global.v4.u32", LOAD, {4, 4, 4, 4, 8})
OPCODE("ld.global.nc.u32", LOAD, {4, 8})
OPCODE("ld.global.nc.v2.u32", LOAD, {4, 4, 8})
OPCODE("ld.global.nc.v4.u32", LOAD, {4, 4, 4, 4, 8})
OPCODE("ld.shared.u32", LOAD, {4, 4})
OPCODE("ld.shared.v2.u32", LOAD, {4, 4, 4})
OPCODE("st.global.u32", STORE, {8, 4})
OPCODE("st.global.v2.u32", STORE, {8, 4, 4})
OPCODE("st.global.v4.u32", STORE, {8, 4, 4, 4, 4})
OPCODE("st.shared.u32", STORE, {4, 4})
OPCODE("st.shared.v2.u32", STORE, {4, 4, 4})
OPCODE("atom.global.add.u32", ATOMIC_ADD, {4, 8, 4})
OPCODE("atom.global.or.b32", ATOMIC_OR, {4, 8, 4})
OPCODE("atom.shared.add.u32", ATOMIC_ADD, {4, 4, 4})
OPCODE("atom.shared.or.b32", ATOMIC_OR, {4, 4, 4})

OPCODE("bra", BRANCH)
OPCODE("bar.sync", BARRIER, {4})
OPCODE("ret", RETURN)

const Opcode *findOpcode(const char *name) {
  for (int index = 0; index < opcodeCount; index++)
    if (strcmp(opcodes[index].name, name) == 0) return &opcodes[index];
  return NULL;
}
