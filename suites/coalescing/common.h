/* What the small workloads of this suite share. */
#ifndef WM_SUITES_COALESCING_COMMON_H
#define WM_SUITES_COALESCING_COMMON_H

#include "base/parallel.h"
#include "kernels/coalescing/shapes.h"
#include "suites/registry.h"

#define WM_MOVES_IMAGE "coalescing/moves"
#define WM_MATRIX_IMAGE "coalescing/matrix"
#define WM_APPLICATIONS_IMAGE "coalescing/applications"

/* A parameter from 1 to `largest`. */
#define WM_COUNT_PARAM(called, largest, gpu, cpu, text)                                            \
    {                                                                                              \
        .name = (called), .least = 1, .most = (largest), .gpu_default = (gpu),                     \
        .cpu_default = (cpu), .help = (text)                                                       \
    }

#define WM_STATIC_L1_METRIC "static_l1_hit_rate"

/* Where L1 hits are counted, adds what the static profile expects of them. */
wm_status wm_coalescing_describe(wm_trial *trial, const void *const *outputs);

/* The members of a workload that name its two tables, and that hook. */
#define WM_TABLES(param_table, variant_table)                                                      \
    .params = (param_table), .param_count = WM_COUNT(param_table), .variants = (variant_table),    \
    .variant_count = WM_COUNT(variant_table), .describe = wm_coalescing_describe

static inline uint64_t wm_coalescing_size(const wm_case *problem) {
    return (uint64_t)wm_case_integer(problem, "size");
}

/* Sets the least traffic to one pass over each input and one over each output. */
void wm_coalescing_count_bytes(wm_case *problem);

/* Fills every f32 input with whole numbers from -limit to limit. Sums of their products are exact,
 * in any order, while they stay below 2^24; such a workload needs no tolerance. */
void wm_coalescing_fill_whole(const wm_case *problem, uint32_t limit);

/* A thread for each item; a warp for each item; and a thread for each cell of a square. */
wm_shape wm_coalescing_threads(uint64_t items);
wm_shape wm_coalescing_warps(uint64_t items);
wm_shape wm_coalescing_square(uint64_t side);

/* to[i] = from[i * stride + offset], for `size` floats. */
wm_status wm_coalescing_pick(wm_trial *trial, wm_address to, wm_address from, uint64_t stride,
                             uint64_t offset);

/* A variant's own array, as trial->state. Each of its rows holds `size` floats and starts a line.
 */
typedef struct {
    wm_address address;
    uint64_t pitch; /* floats */
} wm_coalescing_array;

wm_status wm_coalescing_make_array(wm_trial *trial, const char *name, uint64_t rows);

/* Makes that array from `size` records of `fields` floats, with a row for each field. */
wm_status wm_coalescing_split_fields(wm_trial *trial, wm_address records, uint64_t fields);

/* From `plan`, for a variant that makes such an array. */
void wm_coalescing_reserve_array(wm_case *problem, const char *variant, uint64_t rows);

#endif
