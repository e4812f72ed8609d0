/* The arithmetic that kernels spend their time in, as expressions over one lane's sources a, b
 * and c. A test holds each of these to wm_ptx_evaluate, which is the definition. */
#ifndef WM_EMU_EXEC_VECTOR_OPS_H
#define WM_EMU_EXEC_VECTOR_OPS_H

/* Name; the bits of the result's slot and of each source's (16 is kept in 32, and 0 is absent); the
 * mnemonics; the expression. S, S16 and S64 read a source as signed, F and D as real; RF and RD
 * give a real result's bits, and Z flushes a subnormal. ONE and PAIR apply an operation to 16-bit
 * reals. A predicate has 1 bit, and is all ones or zero. `detail` is a comparison's relation, for
 * which a star stands, lop3's table, or the part that is unpacked. The first row to match is taken.
 */
#define WM_VECTOR_OPS(X)                                                                           \
    X(move, 32, 32, 0, 0, "mov.u32 mov.b32 mov.s32 mov.f32 cvt.u32.u32", a)                        \
    X(add, 32, 32, 32, 0, "add.s32 add.u32", a + b)                                                \
    X(subtract, 32, 32, 32, 0, "sub.s32 sub.u32", a - b)                                           \
    X(multiply, 32, 32, 32, 0, "mul.lo.s32 mul.lo.u32", a *b)                                      \
    X(multiply_add, 32, 32, 32, 32, "mad.lo.s32 mad.lo.u32", a *b + c)                             \
    X(high_product, 32, 32, 32, 0, "mul.hi.u32", (uint64_t)a *b >> 32)                             \
    X(signed_high_product, 32, 32, 32, 0, "mul.hi.s32", (int64_t)S(a) * S(b) >> 32)                \
    X(divide, 32, 32, 32, 0, "div.u32", b == 0 ? UINT32_MAX : a / b)                               \
    X(signed_divide, 32, 32, 32, 0, "div.s32", b == 0 ? -1 : (int64_t)S(a) / S(b))                 \
    X(modulo, 32, 32, 32, 0, "rem.u32", b == 0 ? UINT32_MAX : a % b)                               \
    X(signed_modulo, 32, 32, 32, 0, "rem.s32", b == 0 ? -1 : (int64_t)S(a) % S(b))                 \
    X(negate, 32, 32, 0, 0, "neg.s32", 0 - a)                                                      \
    X(magnitude, 32, 32, 0, 0, "abs.s32", S(a) < 0 ? 0 - a : a)                                    \
    X(least, 32, 32, 32, 0, "min.u32", a < b ? a : b)                                              \
    X(most, 32, 32, 32, 0, "max.u32", a > b ? a : b)                                               \
    X(signed_least, 32, 32, 32, 0, "min.s32", S(a) < S(b) ? a : b)                                 \
    X(signed_most, 32, 32, 32, 0, "max.s32", S(a) > S(b) ? a : b)                                  \
    X(both, 32, 32, 32, 0, "and.b32", a &b)                                                        \
    X(either, 32, 32, 32, 0, "or.b32", a | b)                                                      \
    X(differ, 32, 32, 32, 0, "xor.b32", a ^ b)                                                     \
    X(invert, 32, 32, 0, 0, "not.b32", ~a)                                                         \
    X(left, 32, 32, 32, 0, "shl.b32", (a << (b & 31)) & (b > 31 ? 0 : UINT32_MAX))                 \
    X(right, 32, 32, 32, 0, "shr.u32 shr.b32", (a >> (b & 31)) & (b > 31 ? 0 : UINT32_MAX))        \
    X(signed_right, 32, 32, 32, 0, "shr.s32", S(a) >> (b > 31 ? 31 : b))                           \
    X(funnel_left, 32, 32, 32, 32, "shf.l.wrap.b32", b << (c & 31) | a >> 1 >> (~c & 31))          \
    X(funnel_right, 32, 32, 32, 32, "shf.r.wrap.b32", a >> (c & 31) | b << 1 << (~c & 31))         \
    X(permute, 32, 32, 32, 32, "prmt.b32", permute_bytes(a, b, c))                                 \
    X(count_ones, 32, 32, 0, 0, "popc.b32", __builtin_popcount(a))                                 \
    X(count_ones_64, 32, 64, 0, 0, "popc.b64", __builtin_popcountll(a))                            \
    X(move_16, 16, 16, 0, 0, "mov.u16 mov.b16", a)                                                 \
    X(add_16, 16, 16, 16, 0, "add.s16 add.u16", a + b)                                             \
    X(subtract_16, 16, 16, 16, 0, "sub.s16 sub.u16", a - b)                                        \
    X(multiply_16, 16, 16, 16, 0, "mul.lo.s16 mul.lo.u16", a *b)                                   \
    X(both_16, 16, 16, 16, 0, "and.b16", a &b)                                                     \
    X(either_16, 16, 16, 16, 0, "or.b16", a | b)                                                   \
    X(differ_16, 16, 16, 16, 0, "xor.b16", a ^ b)                                                  \
    X(invert_16, 16, 16, 0, 0, "not.b16", ~a)                                                      \
    X(least_16, 16, 16, 16, 0, "min.u16", a < b ? a : b)                                           \
    X(most_16, 16, 16, 16, 0, "max.u16", a > b ? a : b)                                            \
    X(left_16, 16, 16, 32, 0, "shl.b16", b > 15 ? 0 : a << b)                                      \
    X(right_16, 16, 16, 32, 0, "shr.u16", b > 15 ? 0 : a >> b)                                     \
    X(wide_product_16, 32, 16, 16, 0, "mul.wide.u16", a *b)                                        \
    X(widen_16, 32, 16, 0, 0, "cvt.u32.u16", a)                                                    \
    X(signed_widen_16, 32, 16, 0, 0, "cvt.s32.s16", S16(a))                                        \
    X(narrow_16, 16, 32, 0, 0, "cvt.u16.u32", a)                                                   \
    X(move_64, 64, 64, 0, 0, "mov.u64 mov.b64 mov.s64 mov.f64", a)                                 \
    X(add_64, 64, 64, 64, 0, "add.s64 add.u64", a + b)                                             \
    X(subtract_64, 64, 64, 64, 0, "sub.s64 sub.u64", a - b)                                        \
    X(multiply_64, 64, 64, 64, 0, "mul.lo.s64 mul.lo.u64", a *b)                                   \
    X(multiply_add_64, 64, 64, 64, 64, "mad.lo.s64 mad.lo.u64", a *b + c)                          \
    X(wide_product, 64, 32, 32, 0, "mul.wide.u32", (uint64_t)a *b)                                 \
    X(signed_wide_product, 64, 32, 32, 0, "mul.wide.s32", (int64_t)S(a) * S(b))                    \
    X(wide_multiply_add, 64, 32, 32, 64, "mad.wide.u32", (uint64_t)a *b + c)                       \
    X(signed_wide_multiply_add, 64, 32, 32, 64, "mad.wide.s32",                                    \
      (uint64_t)((int64_t)S(a) * S(b)) + c)                                                        \
    X(both_64, 64, 64, 64, 0, "and.b64", a &b)                                                     \
    X(either_64, 64, 64, 64, 0, "or.b64", a | b)                                                   \
    X(differ_64, 64, 64, 64, 0, "xor.b64", a ^ b)                                                  \
    X(invert_64, 64, 64, 0, 0, "not.b64", ~a)                                                      \
    X(left_64, 64, 64, 32, 0, "shl.b64", (a << ((uint64_t)b & 63)) & (b > 63 ? 0 : UINT64_MAX))    \
    X(right_64, 64, 64, 32, 0, "shr.u64 shr.b64",                                                  \
      (a >> ((uint64_t)b & 63)) & (b > 63 ? 0 : UINT64_MAX))                                       \
    X(signed_right_64, 64, 64, 32, 0, "shr.s64", S64(a) >> (b > 63 ? 63 : b))                      \
    X(widen, 64, 32, 0, 0, "cvt.u64.u32", a)                                                       \
    X(signed_widen, 64, 32, 0, 0, "cvt.s64.s32", S(a))                                             \
    X(narrow, 32, 64, 0, 0, "cvt.u32.u64", a)                                                      \
    X(add_f32, 32, 32, 32, 0, "add.f32 add.rn.f32", RF(F(a) + F(b)))                               \
    X(subtract_f32, 32, 32, 32, 0, "sub.f32 sub.rn.f32", RF(F(a) - F(b)))                          \
    X(multiply_f32, 32, 32, 32, 0, "mul.f32 mul.rn.f32", RF(F(a) * F(b)))                          \
    X(fused_f32, 32, 32, 32, 32, "fma.rn.f32", RF(fmaf(F(a), F(b), F(c))))                         \
    X(fused_down_f32, 32, 32, 32, 32, "fma.rm.f32", fuse_downward(F(a), F(b), F(c)))               \
    X(saturate_f32, 32, 32, 0, 0, "cvt.sat.f32.f32", F(a) > 1 ? RF(1) : F(a) > 0 ? a : 0)          \
    X(nearest_f32, 32, 32, 0, 0, "cvt.rni.f32.f32", RF(rintf(F(a))))                               \
    X(floor_f32, 32, 32, 0, 0, "cvt.rmi.f32.f32", RF(floorf(F(a))))                                \
    X(round_to_signed, 32, 32, 0, 0, "cvt.rni.s32.f32", truncate_f32(rintf(F(a))))                 \
    X(divide_f32, 32, 32, 32, 0, "div.rn.f32 div.full.f32", RF(F(a) / F(b)))                       \
    X(divide_roughly, 32, 32, 32, 0, "div.approx.f32", divide_by_reciprocal(F(a), F(b)))           \
    X(divide_flushed, 32, 32, 32, 0, "div.approx.ftz.f32",                                         \
      Z(divide_by_reciprocal(F(Z(a)), F(Z(b)))))                                                   \
    X(reciprocal_f32, 32, 32, 0, 0, "rcp.rn.f32 rcp.approx.f32", RF(1 / F(a)))                     \
    X(reciprocal_flushed, 32, 32, 0, 0, "rcp.approx.ftz.f32", Z(RF(1 / F(Z(a)))))                  \
    X(root_flushed, 32, 32, 0, 0, "sqrt.approx.ftz.f32", RF(sqrtf(F(Z(a)))))                       \
    X(root_f32, 32, 32, 0, 0, "sqrt.rn.f32 sqrt.approx.f32", RF(sqrtf(F(a))))                      \
    X(inverse_root_f32, 32, 32, 0, 0, "rsqrt.approx.f32", RF((float)(1 / sqrt((double)F(a)))))     \
    X(negate_f32, 32, 32, 0, 0, "neg.f32", a ^ 0x80000000U)                                        \
    X(magnitude_f32, 32, 32, 0, 0, "abs.f32", a & 0x7fffffffU)                                     \
    X(copy_sign_f32, 32, 32, 32, 0, "copysign.f32", (a & 0x80000000U) | (b & 0x7fffffffU))         \
    X(least_f32, 32, 32, 32, 0, "min.f32", RF(wm_f32_least(F(a), F(b))))                           \
    X(most_f32, 32, 32, 32, 0, "max.f32", RF(wm_f32_most(F(a), F(b))))                             \
    X(add_flushed, 32, 32, 32, 0, "add.ftz.f32 add.rn.ftz.f32", Z(RF(F(Z(a)) + F(Z(b)))))          \
    X(subtract_flushed, 32, 32, 32, 0, "sub.ftz.f32 sub.rn.ftz.f32", Z(RF(F(Z(a)) - F(Z(b)))))     \
    X(multiply_flushed, 32, 32, 32, 0, "mul.ftz.f32 mul.rn.ftz.f32", Z(RF(F(Z(a)) * F(Z(b)))))     \
    X(fused_flushed, 32, 32, 32, 32, "fma.rn.ftz.f32", Z(RF(fmaf(F(Z(a)), F(Z(b)), F(Z(c))))))     \
    X(power_flushed, 32, 32, 0, 0, "ex2.approx.ftz.f32", Z(RF(wm_f32_exp2(F(Z(a))))))              \
    X(power_f32, 32, 32, 0, 0, "ex2.approx.f32", RF(wm_f32_exp2(F(a))))                            \
    X(signed_to_f32, 32, 32, 0, 0, "cvt.rn.f32.s32", RF((float)S(a)))                              \
    X(unsigned_to_f32, 32, 32, 0, 0, "cvt.rn.f32.u32", RF((float)a))                               \
    X(signed_16_to_f32, 32, 16, 0, 0, "cvt.rn.f32.s16", RF((float)S16(a)))                         \
    X(unsigned_16_to_f32, 32, 16, 0, 0, "cvt.rn.f32.u16", RF((float)a))                            \
    X(f32_to_signed, 32, 32, 0, 0, "cvt.rzi.s32.f32", truncate_f32(F(a)))                          \
    X(f32_to_f64, 64, 32, 0, 0, "cvt.f64.f32", RD((double)F(a)))                                   \
    X(f64_to_f32, 32, 64, 0, 0, "cvt.rn.f32.f64", RF((float)D(a)))                                 \
    X(add_f16, 16, 16, 16, 0, "add.f16 add.rn.f16", ONE(f16, SUM))                                 \
    X(add_f16x2, 32, 32, 32, 0, "add.f16x2 add.rn.f16x2", PAIR(f16, SUM))                          \
    X(subtract_f16, 16, 16, 16, 0, "sub.f16 sub.rn.f16", ONE(f16, DIFFERENCE))                     \
    X(subtract_f16x2, 32, 32, 32, 0, "sub.f16x2 sub.rn.f16x2", PAIR(f16, DIFFERENCE))              \
    X(multiply_f16, 16, 16, 16, 0, "mul.f16 mul.rn.f16", ONE(f16, PRODUCT))                        \
    X(multiply_f16x2, 32, 32, 32, 0, "mul.f16x2 mul.rn.f16x2", PAIR(f16, PRODUCT))                 \
    X(fused_f16, 16, 16, 16, 16, "fma.rn.f16", ONE(f16, FUSED))                                    \
    X(fused_f16x2, 32, 32, 32, 32, "fma.rn.f16x2", PAIR(f16, FUSED))                               \
    X(least_f16, 16, 16, 16, 0, "min.f16", ONE(f16, LEAST))                                        \
    X(least_f16x2, 32, 32, 32, 0, "min.f16x2", PAIR(f16, LEAST))                                   \
    X(most_f16, 16, 16, 16, 0, "max.f16", ONE(f16, MOST))                                          \
    X(most_f16x2, 32, 32, 32, 0, "max.f16x2", PAIR(f16, MOST))                                     \
    X(f16_to_f32, 32, 16, 0, 0, "cvt.f32.f16", RF(wm_f16_value(a)))                                \
    X(f32_to_f16, 16, 32, 0, 0, "cvt.rn.f16.f32", wm_f16_result(F(a)))                             \
    X(f32_to_f16x2, 32, 32, 32, 0, "cvt.rn.f16x2.f32",                                             \
      wm_f16_result(F(a)) << 16 | wm_f16_result(F(b)))                                             \
    X(add_bf16, 16, 16, 16, 0, "add.bf16 add.rn.bf16", ONE(bf16, SUM))                             \
    X(add_bf16x2, 32, 32, 32, 0, "add.bf16x2 add.rn.bf16x2", PAIR(bf16, SUM))                      \
    X(subtract_bf16, 16, 16, 16, 0, "sub.bf16 sub.rn.bf16", ONE(bf16, DIFFERENCE))                 \
    X(subtract_bf16x2, 32, 32, 32, 0, "sub.bf16x2 sub.rn.bf16x2", PAIR(bf16, DIFFERENCE))          \
    X(multiply_bf16, 16, 16, 16, 0, "mul.bf16 mul.rn.bf16", ONE(bf16, PRODUCT))                    \
    X(multiply_bf16x2, 32, 32, 32, 0, "mul.bf16x2 mul.rn.bf16x2", PAIR(bf16, PRODUCT))             \
    X(fused_bf16, 16, 16, 16, 16, "fma.rn.bf16", ONE(bf16, FUSED))                                 \
    X(fused_bf16x2, 32, 32, 32, 32, "fma.rn.bf16x2", PAIR(bf16, FUSED))                            \
    X(least_bf16, 16, 16, 16, 0, "min.bf16", ONE(bf16, LEAST))                                     \
    X(least_bf16x2, 32, 32, 32, 0, "min.bf16x2", PAIR(bf16, LEAST))                                \
    X(most_bf16, 16, 16, 16, 0, "max.bf16", ONE(bf16, MOST))                                       \
    X(most_bf16x2, 32, 32, 32, 0, "max.bf16x2", PAIR(bf16, MOST))                                  \
    X(bf16_to_f32, 32, 16, 0, 0, "cvt.f32.bf16", RF(wm_bf16_value(a)))                             \
    X(f32_to_bf16, 16, 32, 0, 0, "cvt.rn.bf16.f32", wm_bf16_result(F(a)))                          \
    X(f32_to_bf16x2, 32, 32, 32, 0, "cvt.rn.bf16x2.f32",                                           \
      wm_bf16_result(F(a)) << 16 | wm_bf16_result(F(b)))                                           \
    X(negate_half, 16, 16, 0, 0, "neg.f16 neg.bf16", a ^ 0x8000U)                                  \
    X(magnitude_half, 16, 16, 0, 0, "abs.f16 abs.bf16", a & 0x7fffU)                               \
    X(negate_pair, 32, 32, 0, 0, "neg.f16x2 neg.bf16x2", a ^ 0x80008000U)                          \
    X(magnitude_pair, 32, 32, 0, 0, "abs.f16x2 abs.bf16x2", a & 0x7fff7fffU)                       \
    X(f32_to_tf32, 32, 32, 0, 0, "cvt.rna.tf32.f32",                                               \
      (isnan(F(a)) ? INT32_MAX : a + 0x1000) & 0xffffe000U)                                        \
    X(look_up_table, 32, 32, 32, 32, "lop3.b32", look_up(a, b, c, detail))                         \
    X(select, 32, 32, 32, 1, "selp.b32 selp.u32 selp.s32 selp.f32", c ? a : b)                     \
    X(select_16, 16, 16, 16, 1, "selp.b16 selp.u16 selp.s16", c ? a : b)                           \
    X(select_64, 64, 64, 64, 1, "selp.b64 selp.u64 selp.s64 selp.f64", c ? a : b)                  \
    X(compare, 1, 32, 32, 0, "setp.*.u32 setp.*.b32", ORDERS(a, b))                                \
    X(signed_compare, 1, 32, 32, 0, "setp.*.s32", ORDERS(S(a), S(b)))                              \
    X(compare_16, 1, 16, 16, 0, "setp.*.u16 setp.*.b16", ORDERS(a, b))                             \
    X(signed_compare_16, 1, 16, 16, 0, "setp.*.s16", ORDERS(S16(a), S16(b)))                       \
    X(compare_64, 1, 64, 64, 0, "setp.*.u64 setp.*.b64", ORDERS(a, b))                             \
    X(signed_compare_64, 1, 64, 64, 0, "setp.*.s64", ORDERS(S64(a), S64(b)))                       \
    X(compare_flushed, 1, 32, 32, 0, "setp.*.ftz.f32", RELATES(F(Z(a)), F(Z(b))))                  \
    X(compare_f32, 1, 32, 32, 0, "setp.*.f32", RELATES(F(a), F(b)))                                \
    X(compare_f64, 1, 64, 64, 0, "setp.*.f64", RELATES(D(a), D(b)))                                \
    X(pack, 32, 16, 16, 0, "mov.b32", a | b << 16)                                                 \
    X(pack_64, 64, 32, 32, 0, "mov.b64", a | (uint64_t)b << 32)                                    \
    X(unpack, 16, 32, 0, 0, "mov.b32", a >> 16 * detail)                                           \
    X(unpack_64, 32, 64, 0, 0, "mov.b64", a >> 32 * detail)                                        \
    X(leading_zeros, 32, 32, 0, 0, "clz.b32", a == 0 ? 32 : __builtin_clz(a))                      \
    X(leading_zeros_64, 32, 64, 0, 0, "clz.b64", a == 0 ? 64 : __builtin_clzll(a))                 \
    X(shift_to_top, 32, 32, 0, 0, "bfind.shiftamt.u32", a == 0 ? -1 : __builtin_clz(a))            \
    X(reverse, 32, 32, 0, 0, "brev.b32", reverse_bits(a))                                          \
    X(signed_byte, 32, 32, 0, 0, "cvt.s32.s8", (int8_t)a)                                          \
    X(signed_product_16, 32, 16, 16, 0, "mul.wide.s16", S16(a) * S16(b))                           \
    X(widen_16_to_64, 64, 16, 0, 0, "cvt.u64.u16", a)                                              \
    X(narrow_64_to_16, 16, 64, 0, 0, "cvt.u16.u64", a)                                             \
    X(low_word, 64, 64, 0, 0, "cvt.s64.s32", S(a))                                                 \
    X(negate_64, 64, 64, 0, 0, "neg.s64", 0 - a)                                                   \
    X(signed_least_64, 64, 64, 64, 0, "min.s64", S64(a) < S64(b) ? a : b)                          \
    X(signed_most_64, 64, 64, 64, 0, "max.s64", S64(a) > S64(b) ? a : b)                           \
    X(least_64, 64, 64, 64, 0, "min.u64", a < b ? a : b)                                           \
    X(most_64, 64, 64, 64, 0, "max.u64", a > b ? a : b)                                            \
    X(high_product_64, 64, 64, 64, 0, "mul.hi.u64", (__uint128_t)a *b >> 64)                       \
    X(divide_64, 64, 64, 64, 0, "div.u64", b == 0 ? UINT64_MAX : a / b)                            \
    X(modulo_64, 64, 64, 64, 0, "rem.u64", b == 0 ? UINT64_MAX : a % b)                            \
    X(f32_to_unsigned, 32, 32, 0, 0, "cvt.rzi.u32.f32",                                            \
      F(a) >= 0x1p32F ? UINT32_MAX                                                                 \
      : F(a) > 0      ? (uint32_t)F(a)                                                             \
                      : 0)                                                                              \
    X(whole_f32, 32, 32, 0, 0, "cvt.rzi.f32.f32", RF(truncf(F(a))))                                \
    X(ceiling_f32, 32, 32, 0, 0, "cvt.rpi.f32.f32", RF(ceilf(F(a))))                               \
    X(negate_flushed, 32, 32, 0, 0, "neg.ftz.f32", Z(a) ^ 0x80000000U)                             \
    X(magnitude_flushed, 32, 32, 0, 0, "abs.ftz.f32", Z(a) & 0x7fffffffU)                          \
    X(least_flushed, 32, 32, 32, 0, "min.ftz.f32", RF(wm_f32_least(F(Z(a)), F(Z(b)))))             \
    X(most_flushed, 32, 32, 32, 0, "max.ftz.f32", RF(wm_f32_most(F(Z(a)), F(Z(b)))))               \
    X(inverse_root_flushed, 32, 32, 0, 0, "rsqrt.approx.ftz.f32",                                  \
      RF((float)(1 / sqrt((double)F(Z(a))))))                                                      \
    X(logarithm_f32, 32, 32, 0, 0, "lg2.approx.f32", RF((float)log2((double)F(a))))                \
    X(logarithm_flushed, 32, 32, 0, 0, "lg2.approx.ftz.f32", RF((float)log2((double)F(Z(a)))))     \
    X(sine_f32, 32, 32, 0, 0, "sin.approx.f32", RF((float)sin((double)F(a))))                      \
    X(sine_flushed, 32, 32, 0, 0, "sin.approx.ftz.f32", RF((float)sin((double)F(Z(a)))))           \
    X(cosine_f32, 32, 32, 0, 0, "cos.approx.f32", RF((float)cos((double)F(a))))                    \
    X(cosine_flushed, 32, 32, 0, 0, "cos.approx.ftz.f32", RF((float)cos((double)F(Z(a)))))         \
    X(tangent_f32, 32, 32, 0, 0, "tanh.approx.f32", RF((float)tanh((double)F(a))))                 \
    X(signed_to_f64, 64, 32, 0, 0, "cvt.rn.f64.s32", RD((double)S(a)))                             \
    X(unsigned_to_f64, 64, 32, 0, 0, "cvt.rn.f64.u32", RD((double)a))                              \
    X(negate_f64, 64, 64, 0, 0, "neg.f64", a ^ UINT64_C(1) << 63)                                  \
    X(magnitude_f64, 64, 64, 0, 0, "abs.f64", a &INT64_MAX)                                        \
    X(reciprocal_f64, 64, 64, 0, 0, "rcp.rn.f64", RD(1 / D(a)))                                    \
    X(root_f64, 64, 64, 0, 0, "sqrt.rn.f64", RD(sqrt(D(a))))                                       \
    X(add_f64, 64, 64, 64, 0, "add.f64 add.rn.f64", RD(D(a) + D(b)))                               \
    X(subtract_f64, 64, 64, 64, 0, "sub.f64 sub.rn.f64", RD(D(a) - D(b)))                          \
    X(multiply_f64, 64, 64, 64, 0, "mul.f64 mul.rn.f64", RD(D(a) * D(b)))                          \
    X(divide_f64, 64, 64, 64, 0, "div.rn.f64", RD(D(a) / D(b)))                                    \
    X(fused_f64, 64, 64, 64, 64, "fma.rn.f64", RD(fma(D(a), D(b), D(c))))

typedef enum {
    WM_NO_FORMULA,
#define WM_FORMULA_NAME(name, ...) WM_FORMULA_##name,
    WM_VECTOR_OPS(WM_FORMULA_NAME) WM_FORMULA_COUNT
} wm_formula;

#endif
