/* The elements of matrix products, as the doubles in which they are summed. */
#ifndef WM_EMU_EXEC_ELEMENTS_H
#define WM_EMU_EXEC_ELEMENTS_H

#include "emu/exec/narrow.h"
#include "emu/lanes.h"
#include "ptx/semantics/formats.h"
#include "ptx/semantics/semantics.h"

typedef double wm_quad __attribute__((vector_size(32), aligned(8), may_alias));

/* A sample needs no product that steers nothing. */
static inline bool wm_is_moot(const wm_warp *warp, const wm_op *op) {
    return op->fusion.steers_nothing && warp->launch->emu->options.sampling;
}

/* Each element is in the low bits of its word, and has at most 32. */
WM_INLINE void wm_elements_widen(wm_ptx_type type, const uint32_t *restrict bits, size_t count,
                                 double *restrict values) {
    if (type == WM_PTX_F16) {
        for (size_t i = 0; i < count; i++) {
            values[i] = (double)wm_f16_value(bits[i]);
        }
    } else if (type == WM_PTX_BF16 || type == WM_PTX_F32 || type == WM_PTX_TF32) {
        const uint32_t kept = type == WM_PTX_TF32 ? 0xffffe000U : UINT32_MAX;
        const uint32_t shift = 32 - wm_ptx_bits(type);
        for (size_t i = 0; i < count; i++) {
            values[i] = (double)wm_f32_of((bits[i] << shift) & kept);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            values[i] = wm_ptx_is_real(type)
                            ? (double)wm_real_decode(wm_ptx_format(type), bits[i] & UINT8_MAX)
                            : (double)(int64_t)wm_ptx_extend(bits[i], type);
        }
    }
}

static inline uint64_t wm_element_encode(const wm_ptx_instruction *product, wm_ptx_type type,
                                         double value) {
    if (type == WM_PTX_S32) {
        return WM_PTX_HAS(product, SATFINITE) ? (uint32_t)wm_ptx_saturate((int64_t)value, 32, true)
                                              : (uint32_t)(int64_t)value;
    }
    return wm_real_encode(wm_ptx_format(type), (long double)value, FE_TONEAREST);
}

#endif
