#include "ptx/formats.h"

#include "base/bits.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold a 64-bit integer");

static int fraction_bits(wm_ptx_type type) {
    return type == WM_PTX_F64 ? 52 : type == WM_PTX_F32 ? 23 : 10;
}

static uint64_t sign_bit(wm_ptx_type type) {
    return UINT64_C(1) << (wm_ptx_bits(type) - 1);
}

static uint64_t infinity_bits(wm_ptx_type type) {
    return sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
}

int wm_ptx_rounding(const wm_ptx_instruction *instruction) {
    if (WM_PTX_HAS(instruction, RZ) || WM_PTX_HAS(instruction, RZI)) {
        return FE_TOWARDZERO;
    }
    if (WM_PTX_HAS(instruction, RM) || WM_PTX_HAS(instruction, RMI)) {
        return FE_DOWNWARD;
    }
    return WM_PTX_HAS(instruction, RP) || WM_PTX_HAS(instruction, RPI) ? FE_UPWARD : FE_TONEAREST;
}

long double wm_ptx_round(long double value, int rounding) {
    switch (rounding) {
    case FE_TOWARDZERO:
        return truncl(value);
    case FE_DOWNWARD:
        return floorl(value);
    case FE_UPWARD:
        return ceill(value);
    default:
        return rintl(value);
    }
}

long double wm_ptx_decode_real(uint64_t bits, wm_ptx_type type) {
    if (type != WM_PTX_F16) {
        return type == WM_PTX_F32 ? (long double)wm_f32_of(bits) : (long double)wm_f64_of(bits);
    }
    const int exponent = (int)(bits >> 10) & 31;
    const int fraction = (int)bits & 1023;
    long double size = ldexpl(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 31) {
        size = fraction == 0 ? HUGE_VALL : nanl("");
    }
    return bits & sign_bit(type) ? -size : size;
}

uint64_t wm_ptx_encode_real(long double value, wm_ptx_type type, int rounding) {
    const uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    const uint64_t infinity = infinity_bits(type);
    if (isnan(value)) {
        return type == WM_PTX_F64 ? UINT64_C(0xfff8000000000000) : sign_bit(type) - 1;
    }
    if (isinf(value) || value == 0) {
        return sign | (value == 0 ? 0 : infinity);
    }
    const int fraction = fraction_bits(type);
    const int bias = (int)(infinity >> fraction) / 2;
    const int exponent = ilogbl(value) < 1 - bias ? 1 - bias : ilogbl(value);
    if (exponent > bias) {
        const bool outward =
            rounding == FE_TONEAREST || rounding == (sign ? FE_DOWNWARD : FE_UPWARD);
        return sign | (outward ? infinity : infinity - 1);
    }
    /* The leading one adds to the exponent field, as does a carry out of the fraction. */
    const uint64_t digits =
        (uint64_t)fabsl(wm_ptx_round(ldexpl(value, fraction - exponent), rounding));
    return sign | (((uint64_t)(exponent + bias - 1) << fraction) + digits);
}

uint64_t wm_ptx_flush(const wm_ptx_instruction *instruction, uint64_t bits, wm_ptx_type type) {
    return WM_PTX_HAS(instruction, FTZ) && (bits & infinity_bits(type)) == 0 ? bits & sign_bit(type)
                                                                             : bits;
}

long double wm_ptx_clamp_real(const wm_ptx_instruction *instruction, long double value) {
    if (WM_PTX_HAS(instruction, SAT)) {
        return value > 1 ? 1 : value > 0 ? value : 0;
    }
    return WM_PTX_HAS(instruction, RELU) && value <= 0 ? 0 : value;
}
