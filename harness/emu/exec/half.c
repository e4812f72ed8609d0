/* The usual f16 arithmetic, through x86's conversions. A register is 64 values side by side; where
 * it holds no pair, the upper halves are zeros, and stay so. */
#include "emu/exec/narrow.h"
#include "emu/handlers.h"
#include "emu/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>

enum {
    AT_ONCE = 8
};

WM_WIDE WM_INLINE __m256 widen(const wm_warp *warp, wm_slot slot, size_t part) {
    return _mm256_cvtph_ps(
        _mm_loadu_si128((const __m128i *)(const void *)wm_words(warp, slot.offset) + part));
}

WM_WIDE WM_INLINE __m128i narrow(__m256 values) {
    const __m256 canonical = _mm256_castsi256_ps(_mm256_set1_epi32(INT32_MAX));
    return _mm256_cvtps_ph(
        _mm256_blendv_ps(values, canonical, _mm256_cmp_ps(values, values, _CMP_UNORD_Q)),
        _MM_FROUND_TO_NEAREST_INT);
}

/* As wm_fuse_to_odd. Only a sum whose low bits are zeros can be a tie of f16. */
WM_WIDE WM_INLINE __m256 fuse(__m256 a, __m256 b, __m256 c) {
    const __m256 sum = _mm256_fmadd_ps(a, b, c);
    const __m256i bits = _mm256_castps_si256(sum);
    const __m256i ties = _mm256_cmpeq_epi32(_mm256_slli_epi32(bits, 20), _mm256_setzero_si256());
    if (_mm256_testz_si256(ties, ties)) {
        return sum;
    }
    const __m256 product = a * b;
    const __m256 part = sum - product;
    const __m256 error = (product - (sum - part)) + (c - part);
    const __m256i inexact = _mm256_srli_epi32(
        _mm256_castps_si256(_mm256_cmp_ps(error, _mm256_setzero_ps(), _CMP_NEQ_OQ)), 31);
    const __m256i inward = _mm256_srli_epi32(bits ^ _mm256_castps_si256(error), 31) & inexact;
    return _mm256_castsi256_ps(_mm256_sub_epi32(bits, inward) | inexact);
}

#define SOURCE(index) widen(warp, op->in[index], part)
#define DEFINE(name, expression)                                                                   \
    WM_WIDE static wm_control name(wm_warp *warp, const wm_op *op, uint32_t mask) {                \
        uint32_t spare[WM_WARP_SIZE];                                                              \
        uint32_t *result = wm_words(warp, op->out[0].offset);                                      \
        __m128i *into = (void *)(mask == WM_ALL_LANES ? result : spare);                           \
        for (size_t part = 0; part < 2 * WM_WARP_SIZE / AT_ONCE; part++) {                         \
            _mm_storeu_si128(into + part, narrow(expression));                                     \
        }                                                                                          \
        if (mask != WM_ALL_LANES) {                                                                \
            wm_commit_32(result, spare, mask);                                                     \
        }                                                                                          \
        return WM_CONTROL_NEXT;                                                                    \
    }

DEFINE(add, SOURCE(0) + SOURCE(1))
DEFINE(subtract, SOURCE(0) - SOURCE(1))
DEFINE(multiply, SOURCE(0) * SOURCE(1))
DEFINE(fused, fuse(SOURCE(0), SOURCE(1), SOURCE(2)))

wm_handler wm_half_handler(const wm_op *op) {
    static const wm_handler handlers[WM_PTX_OPCODE_COUNT] = {
        [WM_PTX_ADD] = add, [WM_PTX_SUB] = subtract, [WM_PTX_MUL] = multiply, [WM_PTX_FMA] = fused};
    return wm_ptx_element(op->source->types[0]) == WM_PTX_F16 ? handlers[op->source->opcode] : NULL;
}
#else
wm_handler wm_half_handler(const wm_op *op) {
    (void)op;
    return NULL;
}
#endif
