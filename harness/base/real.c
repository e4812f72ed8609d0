#include "base/real.h"

#include "base/bits.h"
#include "base/sizes.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold a 64-bit integer");

typedef struct {
    int exponent; /* bits of each field */
    int fraction;
    int padding;
    uint64_t largest; /* the finite magnitude */
    uint64_t nan;
} layout;

static const layout layouts[] = {
    [WM_REAL_F32] = {8, 23, 0, 0x7f7fffff, 0x7fffffff},
    [WM_REAL_F64] = {11, 52, 0, 0x7fefffffffffffff, 0xfff8000000000000},
    [WM_REAL_F16] = {5, 10, 0, 0x7bff, 0x7fff},
    [WM_REAL_BF16] = {8, 7, 0, 0x7f7f, 0x7fff},
    [WM_REAL_E4M3] = {4, 3, 0, 0x7e, 0x7f},
    [WM_REAL_E5M2] = {5, 2, 0, 0x7b, 0x7f},
    [WM_REAL_TF32] = {8, 10, 13, 0x3fbff, 0x3ffff}};

static uint64_t sign_bit(const layout *own) {
    return UINT64_C(1) << (own->exponent + own->fraction);
}

static int bias_of(const layout *own) {
    return (1 << (own->exponent - 1)) - 1;
}

long double wm_real_round(long double value, int rounding) {
    switch (rounding) {
    case FE_TOWARDZERO:
        return truncl(value);
    case FE_DOWNWARD:
        return floorl(value);
    case FE_UPWARD:
        return ceill(value);
    case WM_ROUND_AWAY:
        return roundl(value);
    default:
        return rintl(value);
    }
}

long double wm_real_decode(wm_real_format format, uint64_t bits) {
    if (format == WM_REAL_F32 || format == WM_REAL_F64) {
        return format == WM_REAL_F32 ? (long double)wm_f32_of(bits) : (long double)wm_f64_of(bits);
    }
    const layout *own = &layouts[format];
    bits >>= own->padding;
    const uint64_t magnitude = bits & (sign_bit(own) - 1);
    const int exponent = (int)(magnitude >> own->fraction);
    const int one = 1 << own->fraction;
    const int fraction = (int)magnitude & (one - 1);
    const int power = exponent - bias_of(own) - own->fraction;
    double size = (exponent == 0 ? 2 * fraction : one + fraction) *
                  wm_f64_of((uint64_t)(DBL_MAX_EXP - 1 + power) << (DBL_MANT_DIG - 1));
    if (magnitude > own->largest) {
        size = fraction == 0 ? HUGE_VAL : (double)NAN;
    }
    return (long double)(bits & sign_bit(own) ? -size : size);
}

/* Of a double's magnitude, not a NaN; above `largest` if it overflows. */
static uint64_t narrowed(const layout *own, uint64_t size, int rounding, bool outward) {
    const layout *wide = &layouts[WM_REAL_F64];
    const int field = (int)(size >> wide->fraction);
    const int least = bias_of(wide) + 1 - bias_of(own);
    const int exponent = field < least ? least : field;
    const uint64_t digits = (size & wm_low_bits((uint32_t)wide->fraction)) | (uint64_t)(field != 0)
                                                                                 << wide->fraction;
    const uint64_t dropped =
        wm_min((uint64_t)(wide->fraction - own->fraction + exponent - field), 62);
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    const uint64_t push = rounding == FE_TONEAREST    ? half - 1 + ((digits >> dropped) & 1)
                          : rounding == WM_ROUND_AWAY ? half
                          : outward                   ? 2 * half - 1
                                                      : 0;
    /* The leading one adds to the exponent field, as does a carry out of the fraction. */
    return ((uint64_t)(exponent - least) << own->fraction) + ((digits + push) >> dropped);
}

uint64_t wm_real_encode(wm_real_format format, long double value, int rounding) {
    const layout *own = &layouts[format];
    if (isnan(value)) {
        return own->nan << own->padding;
    }
    const double nearest = (double)value;
    const bool negative = signbit(nearest);
    const bool outward = rounding == FE_TONEAREST || rounding == WM_ROUND_AWAY ||
                         rounding == (negative ? FE_DOWNWARD : FE_UPWARD);
    const bool inexact = (long double)nearest != value;
    const uint64_t truncated =
        wm_bits_of_f64(fabs(nearest)) - (inexact && fabsl((long double)nearest) > fabsl(value));
    uint64_t magnitude = own->largest + 1;
    if (format == WM_REAL_F64) {
        magnitude = rounding == FE_TONEAREST ? wm_bits_of_f64(fabs(nearest))
                                             : truncated + (inexact && outward);
    } else if (inexact || isfinite(nearest)) {
        /* An odd last bit stands for all that a double lacks. */
        magnitude = narrowed(own, truncated | inexact, rounding, outward);
        magnitude = magnitude > own->largest ? own->largest + outward : magnitude;
    }
    return ((negative ? sign_bit(own) : 0) | magnitude) << own->padding;
}

long double wm_real_saturate(wm_real_format format, long double value) {
    const long double most =
        wm_real_decode(format, layouts[format].largest << layouts[format].padding);
    return value > most ? most : value < -most ? -most : value;
}

uint64_t wm_real_flush(wm_real_format format, uint64_t bits) {
    const layout *own = &layouts[format];
    const uint64_t sign = sign_bit(own) << own->padding;
    return (bits & (sign - 1)) >> (own->fraction + own->padding) == 0 ? bits & sign : bits;
}
