/* Reals of 16 and 32 bits with no branches, so that loops over lanes become vector code. A test
 * holds each use to wm_ptx_evaluate. All rounding is to nearest, and a NaN becomes canonical. */
#ifndef WM_EMU_EXEC_NARROW_H
#define WM_EMU_EXEC_NARROW_H

#include "base/bits.h"
#include "emu/masks.h"

#include <math.h>

WM_INLINE uint32_t wm_f32_result(float value) {
    const uint32_t bits = wm_bits_of_f32(value);
    return (int32_t)(bits & INT32_MAX) > 0x7f800000 ? INT32_MAX : bits;
}

WM_INLINE uint32_t wm_f32_flush(uint32_t bits) {
    return (bits & 0x7f800000U) == 0 ? bits & 0x80000000U : bits;
}

/* These two read the lower 16 bits. */
WM_INLINE float wm_f16_value(uint32_t bits) {
    const uint32_t moved = (bits & 0x7fff) << 13;
    const float tiny = (float)(int32_t)(bits & 0x7fff) * 0x1p-24F;
    const uint32_t size = moved < 0x00800000   ? wm_bits_of_f32(tiny)
                          : moved < 0x0f800000 ? moved + 0x38000000
                                               : moved | 0x70000000;
    return wm_f32_of(size | (bits & 0x8000) << 16);
}

WM_INLINE float wm_bf16_value(uint32_t bits) {
    return wm_f32_of(bits << 16);
}

WM_INLINE uint32_t wm_f16_result(float value) {
    const uint32_t bits = wm_bits_of_f32(value);
    const int32_t size = (int32_t)(bits & INT32_MAX);
    /* Beside a half, the last place of a float is that of a subnormal f16. */
    const uint32_t tiny = wm_bits_of_f32(fabsf(value) + 0.5F) - 0x3f000000;
    const uint32_t normal = ((uint32_t)size - 0x38000000 + 0xfff + ((bits >> 13) & 1)) >> 13;
    const uint32_t finite = size < 0x38800000 ? tiny : size < 0x47800000 ? normal : 0x7c00;
    return size > 0x7f800000 ? 0x7fff : finite | ((bits >> 16) & 0x8000);
}

WM_INLINE uint32_t wm_bf16_result(float value) {
    const uint32_t bits = wm_bits_of_f32(value);
    return isnan(value) ? 0x7fff : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

/* a * b + c of 16-bit reals, with its last bit set if it is inexact, so that rounding it again
 * gives what rounding once would. The product is exact, and so is the error of the sum. */
WM_INLINE float wm_fuse_to_odd(float a, float b, float c) {
    const float product = a * b;
    const float sum = fmaf(a, b, c);
    const float part = sum - product;
    const float error = (product - (sum - part)) + (c - part);
    const uint32_t bits = wm_bits_of_f32(sum);
    const uint32_t inexact = fabsf(error) > 0;
    return wm_f32_of((bits - (((bits ^ wm_bits_of_f32(error)) >> 31) & inexact)) | inexact);
}

/* By a series in doubles, so that it is all but always the nearest float. */
WM_INLINE float wm_f32_exp2(float value) {
    const double held = (double)(value > 200 ? 200 : value < -200 ? -200 : value);
    const double shifted = held + 0x1.8p52;
    const double x = (held - (shifted - 0x1.8p52)) * 0x1.62e42fefa39efp-1;
    const double square = x * x;
    const double even =
        1 +
        square * (1.0 / 2 +
                  square * (1.0 / 24 + square * (1.0 / 720 + square * (1.0 / 40320 +
                                                                       square * (1.0 / 3628800)))));
    const double odd =
        1 + square * (1.0 / 6 +
                      square * (1.0 / 120 +
                                square * (1.0 / 5040 +
                                          square * (1.0 / 362880 + square * (1.0 / 39916800)))));
    return (float)((even + x * odd) * wm_f64_of((wm_bits_of_f64(shifted) + 1023) << 52));
}

/* Of two floats' bits; a NaN loses, and -0 is below +0. */
WM_INLINE float wm_f32_least(float a, float b) {
    const float both = wm_f32_of(wm_bits_of_f32(a) | wm_bits_of_f32(b));
    return a == b ? both : a < b || isnan(b) ? a : b;
}

WM_INLINE float wm_f32_most(float a, float b) {
    const float both = wm_f32_of(wm_bits_of_f32(a) & wm_bits_of_f32(b));
    return a == b ? both : a > b || isnan(b) ? a : b;
}

#endif
