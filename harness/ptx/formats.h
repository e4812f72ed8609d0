/* Floating-point formats: f16, f32 and f64 as bit patterns. A long double holds every value of
 * these and of the 64-bit integers exactly, so it is the common form. */
#ifndef WM_PTX_FORMATS_H
#define WM_PTX_FORMATS_H

#include "ptx/module.h"

/* The rounding of the instruction, as a mode of <fenv.h>. */
int wm_ptx_rounding(const wm_ptx_instruction *instruction);

/* Rounds to a whole number. */
long double wm_ptx_round(long double value, int rounding);

long double wm_ptx_decode_real(uint64_t bits, wm_ptx_type type);

/* Rounds once. A NaN becomes the format's canonical one. */
uint64_t wm_ptx_encode_real(long double value, wm_ptx_type type, int rounding);

/* Turns a subnormal into a zero of its sign if the instruction has .ftz. */
uint64_t wm_ptx_flush(const wm_ptx_instruction *instruction, uint64_t bits, wm_ptx_type type);

/* Applies .sat and .relu. */
long double wm_ptx_clamp_real(const wm_ptx_instruction *instruction, long double value);

#endif
