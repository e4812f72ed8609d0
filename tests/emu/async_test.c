#include "tests/kernels/async.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

enum {
    IN,
    OUT,
    LAYOUT
};
enum {
    CHUNK = 4,
    TILE = ASYNC_THREADS * CHUNK,
    FLOATS = ASYNC_TILES * TILE,
    TENSOR_ROWS = ASYNC_BOX_ROWS - ASYNC_SHIFT_Y - 1,
    SEEDS = 4
};

static const wm_shape one_block = {{1, 1, 1}, {ASYNC_THREADS, 1, 1}};

static const wm_param_spec params[] = {{.name = "mistake", .most = MISTAKE_COUNT - 1, .help = ""},
                                       {.name = "swizzle", .most = 128, .help = ""}};

static wm_status fill(wm_case *problem) {
    wm_case_fill_random(problem, IN, 2, 3);
    return WM_OK;
}

static wm_status plan_reversal(wm_case *problem) {
    wm_case_add_buffer(problem, "in", WM_F32, FLOATS, WM_ROLE_IN);
    wm_case_add_buffer(problem, "out", WM_F32, FLOATS, WM_ROLE_OUT);
    return WM_OK;
}

static wm_status reverse(wm_case *problem) {
    const float *in = problem->buffers[IN].initial;
    float *out = problem->buffers[OUT].expected;
    for (size_t i = 0; i < FLOATS; i++) {
        out[i] = in[i ^ (TILE - CHUNK)];
    }
    return WM_OK;
}

static wm_status run_reversal(wm_trial *trial) {
    return WM_LAUNCH(trial, trial->variant->name, one_block, WM_PTR(trial->buffers[OUT]),
                     WM_PTR(trial->buffers[IN]),
                     WM_U32(wm_case_integer(trial->problem, "mistake")));
}

static const wm_variant reversals[] = {{.name = "groups", .idea = "", .run = run_reversal},
                                       {.name = "arrivals", .idea = "", .run = run_reversal},
                                       {.name = "bulk", .idea = "", .run = run_reversal}};

static const wm_workload reversal = {.name = "tests/async",
                                     .params = params,
                                     .param_count = WM_COUNT(params),
                                     .variants = reversals,
                                     .variant_count = WM_COUNT(reversals),
                                     .plan = plan_reversal,
                                     .fill = fill,
                                     .reference = reverse};

/* Also the stride of both tensors, which are narrower and shorter than the box. */
static size_t box_width(const wm_case *problem) {
    const size_t swizzle = (size_t)wm_case_integer(problem, "swizzle");
    return swizzle == 0 ? ASYNC_WIDEST_BOX : swizzle / sizeof(float);
}

static wm_status plan_shift(wm_case *problem) {
    const size_t count = box_width(problem) * ASYNC_BOX_ROWS;
    wm_case_add_buffer(problem, "in", WM_F32, count, WM_ROLE_IN);
    wm_case_add_buffer(problem, "out", WM_F32, count, WM_ROLE_INOUT);
    wm_case_add_buffer(problem, "layout", WM_F32, count, WM_ROLE_OUT);
    return WM_OK;
}

static size_t tensor_width(const wm_case *problem, size_t buffer) {
    return box_width(problem) - 1 - (buffer == IN ? ASYNC_SHIFT_X : 0);
}

/* A swizzle of 32, 64 or 128 bytes xors 1, 2 or 3 bits of an address, from bit 7 up, onto those
 * from bit 4 up. */
static wm_status shift(wm_case *problem) {
    const float *in = problem->buffers[IN].initial;
    float *out = problem->buffers[OUT].expected;
    float *layout = problem->buffers[LAYOUT].expected;
    const size_t width = box_width(problem);
    const size_t swizzle = (size_t)wm_case_integer(problem, "swizzle");
    const size_t bits = swizzle == 0 ? 0 : (swizzle - 1) & 0x70;
    for (size_t i = 0; i < width * ASYNC_BOX_ROWS; i++) {
        const size_t x = i % width - ASYNC_SHIFT_X;
        const size_t y = i / width - ASYNC_SHIFT_Y;
        const float value =
            x < tensor_width(problem, IN) && y < TENSOR_ROWS ? in[y * width + x] : 0;
        const size_t address = i * sizeof(float);
        layout[(address ^ (address >> 3 & bits)) / sizeof(float)] = value;
        out[i] = i % width < tensor_width(problem, OUT) && i / width < TENSOR_ROWS ? value : 0;
    }
    return WM_OK;
}

static wm_status run_shift(wm_trial *trial) {
    const wm_case *problem = trial->problem;
    const size_t width = box_width(problem);
    wm_tensor_map maps[2];
    for (size_t i = IN; i <= OUT; i++) {
        const wm_tensor tensor = {
            .address = trial->buffers[i],
            .extents = {tensor_width(problem, i), TENSOR_ROWS, 1},
            .strides = {width * sizeof(float), width * sizeof(float) * TENSOR_ROWS},
            .box = {(uint32_t)width, ASYNC_BOX_ROWS, 1},
            .rank = 3,
            .element_bytes = sizeof(float),
            .swizzle_bytes = (uint32_t)wm_case_integer(problem, "swizzle")};
        WM_TRY(wm_trial_tensor_map(trial, &tensor, &maps[i]));
    }
    return WM_LAUNCH(trial, "tensor", one_block, WM_STRUCT(maps[IN]), WM_STRUCT(maps[OUT]),
                     WM_PTR(trial->buffers[LAYOUT]), WM_U32(width * ASYNC_BOX_ROWS),
                     WM_U32(wm_case_integer(problem, "mistake")));
}

static const wm_workload shifting = {
    .name = "tests/async",
    .params = params,
    .param_count = WM_COUNT(params),
    .variants = &(const wm_variant){.name = "tensor", .idea = "", .run = run_shift},
    .variant_count = 1,
    .plan = plan_shift,
    .fill = fill,
    .reference = shift};

static void assert_clean(const wm_row *row) {
    ck_assert_msg(row->status == WM_ROW_OK, "%s: %s", row->variant, row->reason);
    ck_assert_uint_eq(row->warning_count, 0);
}

START_TEST(correct_copies_raise_no_fault_and_count_their_sectors) {
    const wm_case_rows *rows = TEST_RUN(.own = &reversal, .seed = (uint64_t)_i);
    ck_assert_uint_eq(rows->count, WM_COUNT(reversals));
    for (const wm_row *row = rows->items; row < rows->items + rows->count; row++) {
        assert_clean(row);
        ck_assert_uint_eq(TEST_COUNT(row, GLOBAL_LOAD_SECTORS), FLOATS * sizeof(float) / 32);
        ck_assert_uint_eq(TEST_COUNT(row, GLOBAL_STORE_SECTORS), FLOATS * sizeof(float) / 32);
    }
}
END_TEST

START_TEST(a_wait_counts_once_on_any_schedule) {
    const wm_case_rows *first = TEST_RUN(.own = &reversal);
    const wm_case_rows *other = TEST_RUN(.own = &reversal, .seed = (uint64_t)_i + 1);
    for (size_t i = 0; i < first->count; i++) {
        ck_assert_uint_eq(TEST_COUNT(&first->items[i], WARP_INSTRUCTIONS),
                          TEST_COUNT(&other->items[i], WARP_INSTRUCTIONS));
    }
}
END_TEST

static const char *const swizzles[] = {"swizzle=0", "swizzle=32", "swizzle=64", "swizzle=128"};

START_TEST(a_tensor_load_fills_and_swizzles_and_a_store_clips) {
    assert_clean(test_row(TEST_RUN(.own = &shifting, .settings = swizzles[_i]), "tensor"));
}
END_TEST

#define UNWAITED "before the wait for the asynchronous copy"
#define ENDLESS "on an mbarrier whose phase never ends"

static const struct {
    const char *kernel;
    async_mistake mistake;
    const char *message;
} mistakes[] = {
    {"groups", MISTAKE_NO_WAIT, UNWAITED},
    {"groups", MISTAKE_WRONG_GROUP, UNWAITED},
    {"groups", MISTAKE_WRONG_BUFFER, UNWAITED},
    /* What these are called depends on which warp comes first. */
    {"groups", MISTAKE_NO_BARRIER, "buffers"},
    {"groups", MISTAKE_EARLY_REFILL, "buffers"},
    {"bulk", MISTAKE_EARLY_REFILL, "buffers"},
    {"arrivals", MISTAKE_NO_WAIT, UNWAITED},
    {"arrivals", MISTAKE_MISSING_ARRIVAL, ENDLESS},
    {"arrivals", MISTAKE_NO_INIT, "mbarrier that is not initialised"},
    {"bulk", MISTAKE_NO_WAIT, UNWAITED},
    {"bulk", MISTAKE_WRONG_BUFFER, UNWAITED},
    {"bulk", MISTAKE_WRONG_PARITY, ENDLESS},
    {"bulk", MISTAKE_MISALIGNED_SOURCE, "align"},
    {"bulk", MISTAKE_MISALIGNED_TARGET, "align"},
    {"bulk", MISTAKE_ODD_SIZE, "no multiple of 16"},
    {"bulk", MISTAKE_NO_FENCE, "no fence.proxy.async"},
    {"bulk", MISTAKE_NO_STORE_WAIT,
     "before the wait for an asynchronous copy or a wgmma that uses it"},
    {"bulk", MISTAKE_MISSING_BYTES, ENDLESS},
    {"tensor", MISTAKE_NO_WAIT, UNWAITED},
    {"tensor", MISTAKE_MISALIGNED_SOURCE, "innermost offset"},
    {"tensor", MISTAKE_MISALIGNED_TARGET, "align"},
    {"tensor", MISTAKE_NO_FENCE, "no fence.proxy.async"},
    {"tensor", MISTAKE_NEGATIVE_STORE, "negative coordinate"},
};

START_TEST(each_mistake_is_caught_on_any_schedule) {
    const char *kernel = mistakes[_i].kernel;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const wm_row *row =
            test_row(TEST_RUN(.own = strcmp(kernel, "tensor") == 0 ? &shifting : &reversal,
                              .settings = test_format("mistake=%d", mistakes[_i].mistake),
                              .variants = kernel, .seed = seed),
                     kernel);
        ck_assert_int_eq(row->status, WM_ROW_FAULT);
        const char *told = row->reason;
        for (size_t i = 0; i < row->findings.count; i++) {
            told = test_format("%s\n%s", told, row->findings.items[i].message);
        }
        ASSERT_CONTAINS(told, mistakes[_i].message);
        ASSERT_CONTAINS(row->reason, "async.cu");
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(correct_copies_raise_no_fault_and_count_their_sectors, SEEDS),
           TEST_LOOP(a_wait_counts_once_on_any_schedule, SEEDS),
           TEST_LOOP(a_tensor_load_fills_and_swizzles_and_a_store_clips, WM_COUNT(swizzles)),
           TEST_LOOP(each_mistake_is_caught_on_any_schedule, WM_COUNT(mistakes)));
