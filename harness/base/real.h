/* Floating-point formats as bit patterns. A long double holds every value of these and of the
 * 64-bit integers exactly, so it is the common form. */
#ifndef WM_BASE_REAL_H
#define WM_BASE_REAL_H

#include <fenv.h>
#include <stdint.h>

typedef enum {
    WM_REAL_F32,
    WM_REAL_F64,
    WM_REAL_F16,
    WM_REAL_BF16,
    WM_REAL_E4M3, /* has no infinities, and one NaN of each sign */
    WM_REAL_E5M2,
    WM_REAL_TF32 /* in the upper 19 bits of 32 */
} wm_real_format;

/* A rounding is a mode of <fenv.h>, or this: to nearest, with ties away from zero. Nothing is
 * rounded to f64 that way. */
enum {
    WM_ROUND_AWAY = -1
};

/* Rounds to a whole number. */
long double wm_real_round(long double value, int rounding);

long double wm_real_decode(wm_real_format format, uint64_t bits);

/* Rounds once. A NaN becomes the format's canonical one, as does an infinity that it lacks. */
uint64_t wm_real_encode(wm_real_format format, long double value, int rounding);

/* The value, or the nearest end of the format's finite range. NaN stays. */
long double wm_real_saturate(wm_real_format format, long double value);

/* Turns a subnormal into a zero of its sign. */
uint64_t wm_real_flush(wm_real_format format, uint64_t bits);

#endif
