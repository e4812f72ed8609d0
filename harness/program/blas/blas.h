/* cuBLAS's routines for a program: by OpenBLAS on the emulator, and by the real library on a card.
 */
#ifndef WM_PROGRAM_BLAS_BLAS_H
#define WM_PROGRAM_BLAS_BLAS_H

#include "program/server.h"
#include "runtime/libraries/blas.h"

typedef struct wm_blas {
    void *library;
    void *handle; /* the real one's */
    wm_map idle;  /* a hash of each call, with its operands' content, that changed nothing */
} wm_blas;

typedef struct {
    wm_server *server;
    wm_blas_call given;
    wm_blas_reading read;
    double operations;
} wm_blas_job;

/* Every argument of these libraries' functions fits a word, and they ignore those past their own.
 */
#define WM_SIX_WORDS uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
#define WM_SIX_OF(words, at)                                                                       \
    (words)[at], (words)[(at) + 1], (words)[(at) + 2], (words)[(at) + 3], (words)[(at) + 4],       \
        (words)[(at) + 5]
#define WM_CALL_WITH_WORDS(Result, function, words)                                                \
    ((Result(*)(WM_SIX_WORDS, WM_SIX_WORDS, WM_SIX_WORDS, WM_SIX_WORDS))(function))(               \
        WM_SIX_OF(words, 0), WM_SIX_OF(words, 6), WM_SIX_OF(words, 12), WM_SIX_OF(words, 18))

enum {
    WM_CALLED_WORDS = 24
};

/* The bytes from an operand's first element to the end of its last. */
static inline uint64_t wm_blas_extent(const wm_blas_operand *operand) {
    return operand->rows == 0 || operand->columns == 0
               ? 0
               : wm_size_product((uint64_t)((operand->columns - 1) * operand->step + operand->rows),
                                 wm_blas_bytes(operand->type));
}

/* WM_ELEMENT_COUNT for a type that is not supported. A complex number is two of these. */
wm_element wm_blas_element(wm_blas_type type);

/* Each takes a wm_blas_job. */
wm_status wm_blas_compute(void *context, wm_error *error);
wm_status wm_blas_forward(void *context, wm_error *error);

/* Before each call that is forwarded, and after the last. */
wm_status wm_blas_prepare_forwarding(wm_blas_job *job, wm_error *error);
void wm_blas_end_forwarding(const wm_blas *blas);

/* compute.c: one member of a batch. `memory` has each operand's first element, and `scalars` each
 * of those. */
wm_status wm_blas_work_out(const wm_blas_job *job, void *const *memory, void *const *scalars,
                           void *result, wm_error *error);

#endif
