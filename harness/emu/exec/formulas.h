/* Each row of vector_ops.h as a function of one lane. The interpreter's handlers are made from
 * these, and translated kernels are compiled with this text. */
#ifndef WM_EMU_EXEC_FORMULAS_H
#define WM_EMU_EXEC_FORMULAS_H

#include "emu/exec/narrow.h"
#include "emu/exec/vector_ops.h"
#include "ptx/semantics/relation.h"

#include <stdbool.h>

#define S(value) ((int32_t)(value))
#define S16(value) ((int16_t)(value))
#define S64(value) ((int64_t)(value))
#define F(value) wm_f32_of(value)
#define D(value) wm_f64_of(value)
#define RF(value) (exact ? wm_f32_result(value) : wm_bits_of_f32(value))
#define RD(value) (exact ? result_f64(value) : wm_bits_of_f64(value))
#define Z(value) wm_f32_flush(value)
#define ONES(condition) (0 - (uint32_t)(condition))
#define WHERE(outcome, condition) (ONES(condition) & ONES((detail & WM_PTX_##outcome) != 0))
#define ORDERS(a, b) (WHERE(LESS, (a) < (b)) | WHERE(EQUAL, (a) == (b)) | WHERE(GREATER, (a) > (b)))
#define RELATES(a, b) (ORDERS(a, b) | WHERE(UNORDERED, isunordered(a, b)))
#define SUM(a, b, c) ((a) + (b))
#define DIFFERENCE(a, b, c) ((a) - (b))
#define PRODUCT(a, b, c) ((a) * (b))
#define FUSED(a, b, c) wm_fuse_to_odd(a, b, c)
#define LEAST(a, b, c) wm_f32_least(a, b)
#define MOST(a, b, c) wm_f32_most(a, b)
#define HALF_AT(type, operation, shift)                                                            \
    wm_##type##_result(operation(wm_##type##_value(a >> (shift)), wm_##type##_value(b >> (shift)), \
                                 wm_##type##_value(c >> (shift))))
#define ONE(type, operation) HALF_AT(type, operation, 0)
#define PAIR(type, operation) (HALF_AT(type, operation, 16) << 16 | HALF_AT(type, operation, 0))

WM_INLINE uint64_t result_f64(double value) {
    const uint64_t bits = wm_bits_of_f64(value);
    return S64(bits & INT64_MAX) > INT64_C(0x7ff0000000000000) ? UINT64_C(0xfff8000000000000)
                                                               : bits;
}

WM_INLINE int32_t truncate_f32(float value) {
    return isnan(value)        ? 0
           : value >= 0x1p31F  ? INT32_MAX
           : value <= -0x1p31F ? INT32_MIN
                               : (int32_t)value;
}

/* The reciprocal of a very large divisor is zero. */
WM_INLINE uint32_t divide_by_reciprocal(float a, float b) {
    return wm_f32_result(a / (fabsf(b) > 0x1p126F ? copysignf(INFINITY, b) : b));
}

/* A selector's nibble picks a byte, and its top bit spreads that byte's sign. */
WM_INLINE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t result = 0;
    for (uint32_t i = 0; i < 4; i++, selector >>= 4) {
        const uint32_t byte = ((selector & 4 ? b : a) >> 8 * (selector & 3)) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

WM_INLINE uint32_t reverse_bits(uint32_t a) {
    a = (a >> 1 & 0x55555555U) | (a & 0x55555555U) << 1;
    a = (a >> 2 & 0x33333333U) | (a & 0x33333333U) << 2;
    return __builtin_bswap32((a >> 4 & 0x0f0f0f0fU) | (a & 0x0f0f0f0fU) << 4);
}

/* fma.rm, which expf uses. The product is exact as a double, and so is the error of the sum. */
WM_INLINE uint32_t fuse_downward(float a, float b, float c) {
    const double product = (double)a * (double)b;
    const double sum = product + (double)c;
    const double part = sum - product;
    const double error = (product - (sum - part)) + ((double)c - part);
    if (sum == 0) {
        return signbit(product) || signbit(c) ? 0x80000000U : 0;
    }
    const float nearest = fmaf(a, b, c);
    const bool above = (double)nearest > sum || ((double)nearest == sum && error < 0);
    const uint32_t bits = wm_f32_result(nearest);
    return !above ? bits : S(bits) < 0 ? bits + 1 : bits - 1;
}

/* Bit i of the table is the result for the bits of i. */
WM_INLINE uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
#define CHOOSE(by, clear, set) ((clear) ^ (((clear) ^ (set)) & (by)))
#define BY_C(row) CHOOSE(c, ONES((table >> (row)) & 1), ONES((table >> ((row) + 1)) & 1))
    return CHOOSE(a, CHOOSE(b, BY_C(0), BY_C(2)), CHOOSE(b, BY_C(4), BY_C(6)));
}

typedef uint32_t wm_word_0, wm_word_1, wm_word_16, wm_word_32;
typedef uint64_t wm_word_64;
#define WM_KEPT_1 uint32_t
#define WM_KEPT_16 uint16_t
#define WM_KEPT_32 uint32_t
#define WM_KEPT_64 uint64_t

/* Unless it is `exact`, a NaN is left as the CPU made it. */
#define WM_DEFINE_FORMULA(name, result, first, second, third, mnemonics, expression)               \
    WM_INLINE wm_word_##result wm_formula_##name(wm_word_##first a, wm_word_##second b,            \
                                                 wm_word_##third c, uint32_t detail, bool exact) { \
        (void)b, (void)c, (void)detail, (void)exact;                                               \
        return (WM_KEPT_##result)(expression);                                                     \
    }
WM_VECTOR_OPS(WM_DEFINE_FORMULA)

#endif
