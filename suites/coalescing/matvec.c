/* coalescing/atax and mvt: a matrix times a vector, then its transpose times another.
 *
 *   atax  ax = A x;    y = A' ax
 *   mvt   x1 += A y1;  x2 += A' y2 */
#include "suites/coalescing/common.h"

/* atax has no COLUMNS_IN: it takes ROWS_OUT. */
enum {
    MATRIX,
    ROWS_IN,
    ROWS_OUT,
    COLUMNS_OUT,
    COLUMNS_IN
};
enum {
    LARGEST_SIDE = 1 << 16
};

static bool is_mvt(const wm_case *problem) {
    return problem->workload == &wm_coalescing_mvt;
}

static wm_status plan(wm_case *problem) {
    const uint64_t side = wm_coalescing_size(problem);
    const bool mvt = is_mvt(problem);
    const wm_role result = mvt ? WM_ROLE_INOUT : WM_ROLE_OUT;
    wm_case_add_buffer(problem, "a", WM_F32, side * side, WM_ROLE_IN);
    wm_case_add_buffer(problem, mvt ? "y1" : "x", WM_F32, side, WM_ROLE_IN);
    wm_case_add_buffer(problem, mvt ? "x1" : "ax", WM_F32, side, result);
    wm_case_add_buffer(problem, mvt ? "x2" : "y", WM_F32, side, result);
    if (mvt) {
        wm_case_add_buffer(problem, "y2", WM_F32, side, WM_ROLE_IN);
    }
    wm_coalescing_count_bytes(problem);
    return WM_OK;
}

/* With entries of -1, 0 and 1 the magnitudes of atax's last terms add up to about 0.35 size^1.5,
 * which is a third of 2^24 at the largest size. So every sum is exact. */
static wm_status fill(wm_case *problem) {
    wm_coalescing_fill_whole(problem, 1);
    return WM_OK;
}

static float start_of(const wm_buffer *result, uint64_t index) {
    return result->role == WM_ROLE_INOUT ? ((const float *)result->initial)[index] : 0;
}

static void multiply_rows(void *context, uint64_t begin, uint64_t end) {
    const wm_buffer *buffers = ((const wm_case *)context)->buffers;
    const uint64_t side = buffers[ROWS_IN].count;
    const float *matrix = buffers[MATRIX].initial;
    const float *in = buffers[ROWS_IN].initial;
    for (uint64_t i = begin; i < end; i++) {
        int32_t sum = 0;
        for (uint64_t k = 0; k < side; k++) {
            sum += (int32_t)(matrix[i * side + k] * in[k]);
        }
        ((float *)buffers[ROWS_OUT].expected)[i] = start_of(&buffers[ROWS_OUT], i) + (float)sum;
    }
}

static void multiply_columns(void *context, uint64_t begin, uint64_t end) {
    const wm_case *problem = context;
    const wm_buffer *buffers = problem->buffers;
    const uint64_t side = buffers[ROWS_IN].count;
    const float *matrix = buffers[MATRIX].initial;
    const float *in = is_mvt(problem) ? buffers[COLUMNS_IN].initial : buffers[ROWS_OUT].expected;
    float *out = buffers[COLUMNS_OUT].expected;
    for (uint64_t j = begin; j < end; j++) {
        out[j] = start_of(&buffers[COLUMNS_OUT], j);
    }
    for (uint64_t k = 0; k < side; k++) {
        const float scale = in[k];
        for (uint64_t j = begin; j < end; j++) {
            out[j] += scale * matrix[k * side + j];
        }
    }
}

static wm_status reference(wm_case *problem) {
    const uint64_t side = wm_coalescing_size(problem);
    wm_parallel_for(side, side, multiply_rows, problem);
    wm_parallel_for(side, side, multiply_columns, problem);
    return WM_OK;
}

static wm_status launch(wm_trial *trial, const char *kernel, wm_shape shape, size_t out) {
    const bool mvt = is_mvt(trial->problem);
    const size_t in = out == ROWS_OUT ? ROWS_IN : mvt ? COLUMNS_IN : ROWS_OUT;
    return WM_LAUNCH_FROM(trial, WM_MATRIX_IMAGE, kernel, shape, WM_PTR(trial->buffers[out]),
                          WM_PTR(trial->buffers[MATRIX]), WM_PTR(trial->buffers[in]),
                          WM_U32(wm_coalescing_size(trial->problem)), WM_U32(mvt));
}

static wm_status run_naive(wm_trial *trial) {
    const wm_shape shape = wm_coalescing_threads(wm_coalescing_size(trial->problem));
    WM_TRY(launch(trial, "rows_naive", shape, ROWS_OUT));
    return launch(trial, "columns_naive", shape, COLUMNS_OUT);
}

/* The variant's config names its kernel for the rows. */
static wm_status run_by_warps(wm_trial *trial) {
    const uint64_t side = wm_coalescing_size(trial->problem);
    WM_TRY(launch(trial, trial->variant->config, wm_coalescing_warps(side), ROWS_OUT));
    return launch(trial, "columns_sliced",
                  wm_shape_tiled(side, 1, COALESCING_WARP, 1, COALESCING_WARP, COLUMN_SLICES),
                  COLUMNS_OUT);
}

static const wm_param_spec params[] = {
    WM_COUNT_PARAM("size", LARGEST_SIDE, 8192, 384, "rows and columns")};

static const wm_variant variants[] = {
    {.name = "naive",
     .teaches = true,
     .idea = "a thread for each row, then for each column",
     .run = run_naive},
    {.name = "parallel",
     .idea = "a warp for each row, with a run for each lane; then a block for each 32 columns",
     .config = "rows_parallel",
     .run = run_by_warps},
    {.name = "coalesced",
     .idea = "the same threads, but a row's lanes read side by side",
     .config = "rows_coalesced",
     .run = run_by_warps},
};

const wm_workload wm_coalescing_atax = {
    .name = "coalescing/atax",
    .control = "parallel",
    .summary = "multiplies a vector by a matrix, then by its transpose",
    WM_TABLES(params, variants),
    .plan = plan,
    .fill = fill,
    .reference = reference,
};

const wm_workload wm_coalescing_mvt = {
    .name = "coalescing/mvt",
    .control = "parallel",
    .summary = "multiplies one vector by a matrix, and another by its transpose",
    WM_TABLES(params, variants),
    .plan = plan,
    .fill = fill,
    .reference = reference,
};
