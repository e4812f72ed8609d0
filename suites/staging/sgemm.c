/* staging/sgemm: c[y][x] = the sum over k of a[k][y] * b[k][x], in plain FP32. */
#include "base/parallel.h"
#include "suites/registry.h"
#include "suites/staging/cublas.h"
#include "suites/staging/ladder.h"

#include <math.h>
#include <string.h>

enum {
    A,
    B,
    C
};
enum {
    LARGEST_SIDE = 1 << 16,
    EXACT_INTEGERS = 1 << 24,
    PATCH = 64,
    TERMS = 4
};

static wm_status plan(wm_case *problem) {
    WM_TRY(wm_ladder_check_tile(problem, SGEMM_UNROLL));
    const wm_extent extent = wm_ladder_extent(problem);
    const uint64_t counts[] = {(uint64_t)extent.depth * extent.height,
                               (uint64_t)extent.depth * extent.width,
                               (uint64_t)extent.height * extent.width};
    wm_case_add_buffer(problem, "a", WM_F32, counts[A], WM_ROLE_IN);
    wm_case_add_buffer(problem, "b", WM_F32, counts[B], WM_ROLE_IN);
    wm_case_add_buffer(problem, "c", WM_F32, counts[C], WM_ROLE_OUT);
    wm_ladder_reserve(problem, extent.height, extent.depth);
    wm_ladder_reserve(problem, extent.width, extent.depth);
    problem->bytes = (double)(sizeof(float) * (counts[A] + counts[B] + counts[C]));
    problem->work = 2.0 * (double)counts[C] * extent.depth;
    problem->work_name = "flops";
    return WM_OK;
}

static void fill_integers(const wm_case *problem, size_t buffer, uint32_t largest) {
    float *values = problem->buffers[buffer].initial;
    wm_case_fill_random(problem, buffer, -(long double)largest, largest);
    for (uint64_t i = 0; i < problem->buffers[buffer].count; i++) {
        values[i] = rintf(values[i]);
    }
}

/* Integers, as large as they can be while no sum passes 2^24. The product is then exact in any
 * order, and needs no tolerance. One that covered the rounding of long sums would also pass TF32.
 */
static wm_status fill(wm_case *problem) {
    fill_integers(problem, A, EXACT_INTEGERS / wm_ladder_extent(problem).depth);
    fill_integers(problem, B, 1);
    return WM_OK;
}

static void multiply_patch(const wm_case *problem, wm_extent extent, uint64_t top, uint64_t left) {
    const float *a = problem->buffers[A].initial;
    const float *b = problem->buffers[B].initial;
    float *c = problem->buffers[C].expected;
    const uint64_t rows = wm_min(PATCH, extent.height - top);
    const size_t row_bytes = wm_min(PATCH, extent.width - left) * sizeof(float);
    float sums[PATCH][PATCH] = {{0}};
    for (uint64_t k = 0; k < extent.depth; k += TERMS) {
        float down[TERMS][PATCH] = {{0}};
        float across[TERMS][PATCH] = {{0}};
        for (uint64_t term = 0; term < wm_min(TERMS, extent.depth - k); term++) {
            memcpy(down[term], &a[(k + term) * extent.height + top], rows * sizeof(float));
            memcpy(across[term], &b[(k + term) * extent.width + left], row_bytes);
        }
        for (uint64_t y = 0; y < rows; y++) {
            for (size_t x = 0; x < PATCH; x++) {
                sums[y][x] += (down[0][y] * across[0][x] + down[1][y] * across[1][x]) +
                              (down[2][y] * across[2][x] + down[3][y] * across[3][x]);
            }
        }
    }
    for (uint64_t y = 0; y < rows; y++) {
        memcpy(&c[(top + y) * extent.width + left], sums[y], row_bytes);
    }
}

static void multiply_patches(void *context, uint64_t begin, uint64_t end) {
    const wm_extent extent = wm_ladder_extent(context);
    const uint64_t columns = wm_divide_up(extent.width, PATCH);
    for (uint64_t patch = begin; patch < end; patch++) {
        multiply_patch(context, extent, patch / columns * PATCH, patch % columns * PATCH);
    }
}

static wm_status reference(wm_case *problem) {
    const wm_extent extent = wm_ladder_extent(problem);
    wm_parallel_for(wm_divide_up(extent.width, PATCH) * wm_divide_up(extent.height, PATCH),
                    (uint64_t)extent.depth * PATCH * PATCH, multiply_patches, problem);
    return WM_OK;
}

static wm_status prepare(wm_trial *trial, wm_staged *staged) {
    const wm_extent extent = wm_ladder_extent(trial->problem);
    WM_TRY(wm_ladder_add_array(trial, staged,
                               (wm_tiling){A, {extent.height, extent.depth, 1}, SGEMM_SIDE, 0}));
    WM_TRY(wm_ladder_add_array(trial, staged,
                               (wm_tiling){B, {extent.width, extent.depth, 1}, SGEMM_SIDE, 0}));
    staged->shape.grid = (wm_dim3){(uint32_t)wm_divide_up(extent.width, SGEMM_SIDE),
                                   (uint32_t)wm_divide_up(extent.height, SGEMM_SIDE), 1};
    staged->shape.block.x = SGEMM_THREADS;
    return WM_OK;
}

static wm_status launch(wm_trial *trial, const wm_staged *staged) {
    return WM_LAUNCH(trial, staged->kernel, staged->shape, WM_STRUCT(staged->maps[A]),
                     WM_STRUCT(staged->maps[B]), WM_STRUCT(staged->arrays[A]),
                     WM_STRUCT(staged->arrays[B]), WM_PTR(trial->buffers[C]),
                     WM_STRUCT(staged->options));
}

static wm_status open_vendor(wm_trial *trial) {
    static const char *const names[] = {"libcublas.so.13", "libcublas.so.12", "libcublas.so",
                                        "/usr/local/cuda/lib64/libcublas.so", NULL};
    void *stream = NULL;
    WM_TRY(wm_trial_native_stream(trial, &stream));
    wm_cublas *cublas = NULL;
    WM_NEW(trial->arena, cublas, 1, trial->error);
    trial->state = cublas;
    return wm_cublas_open(cublas, names, stream, trial->error);
}

static wm_status run_vendor(wm_trial *trial) {
    return wm_cublas_multiply(trial->state, trial->buffers[C], trial->buffers[A], trial->buffers[B],
                              wm_ladder_extent(trial->problem), trial->error);
}

static void close_vendor(wm_trial *trial) {
    wm_cublas_close(trial->state);
}

static const wm_param_spec params[] = {
    WM_LADDER_SIZE(LARGEST_SIDE, 4096, 256, "rows, columns and terms of each sum"),
    WM_LADDER_SIDE("width", LARGEST_SIDE, "columns of the product, in place of size"),
    WM_LADDER_SIDE("height", LARGEST_SIDE, "rows of the product, in place of size"),
    WM_LADDER_SIDE("depth", LARGEST_SIDE, "terms of each sum, in place of size"),
    WM_LADDER_PARAM("tile", SGEMM_UNROLL, 64, 16, "terms in a buffer; a multiple of 8"),
    WM_LADDER_STAGES(3),
};

static const wm_variant variants[] = {
    WM_LADDER_VARIANTS,
    {.name = "vendor",
     .vendor = true,
     .idea = "cuBLAS in plain FP32",
     .setup = open_vendor,
     .run = run_vendor,
     .teardown = close_vendor},
};

const wm_workload wm_staging_sgemm = {
    .name = "staging/sgemm",
    .control = "load_store",
    .summary = "multiplies two matrices of floats, from strided tiles",
    .params = params,
    .param_count = WM_COUNT(params),
    .variants = variants,
    .variant_count = WM_COUNT(variants),
    .config = &(const wm_staged_workload){"sgemm", prepare, launch},
    .plan = plan,
    .fill = fill,
    .reference = reference,
};
