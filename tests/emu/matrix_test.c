/* Tensor-core instructions against a plain product, with fragments packed as the manual says. */
#include "base/element.h"
#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define HEAD                                                                                       \
    ".version 8.4\n.target sm_90\n.address_size 64\n"                                              \
    ".entry k(.param .u64 out, .param .u64 in, .param .u32 n) {\n"                                 \
    ".reg .b32 t, u, a<8>, b<8>, c<8>; .reg .b64 to, from, da<8>, db<8>, dc<8>; .reg .pred p;\n"   \
    ".shared .align 128 .b8 cells[16384];\n"                                                       \
    "ld.param.u64 to, [out]; ld.param.u64 from, [in]; mov.u32 t, %tid.x;\n"

enum {
    MATRIX_BYTES = 16384, /* between A, B and C in `in` */
    STRIDE = 48
};

typedef struct {
    const char *name;
    wm_element element;
} type;

static const type f16 = {"f16", WM_F16};
static const type bf16 = {"bf16", WM_BF16};
static const type tf32 = {"tf32", WM_F32};
static const type f32 = {"f32", WM_F32};
static const type f64 = {"f64", WM_F64};
static const type e4m3 = {"e4m3", WM_E4M3};
static const type e5m2 = {"e5m2", WM_E5M2};
static const type s8 = {"s8", WM_I8};
static const type u8 = {"u8", WM_U8};
static const type s32 = {"s32", WM_I32};

typedef struct {
    uint32_t m;
    uint32_t n;
    uint32_t k;
    const type *factor;
    const type *sum;
} form;

static const form mma_forms[] = {
    {16, 8, 8, &f16, &f32},   {16, 8, 8, &f16, &f16},  {16, 8, 16, &f16, &f32},
    {16, 8, 16, &f16, &f16},  {16, 8, 8, &bf16, &f32}, {16, 8, 16, &bf16, &f32},
    {16, 8, 4, &tf32, &f32},  {16, 8, 8, &tf32, &f32}, {8, 8, 16, &s8, &s32},
    {16, 8, 16, &u8, &s32},   {16, 8, 32, &s8, &s32},  {16, 8, 32, &e4m3, &f32},
    {16, 8, 16, &e5m2, &f16}, {8, 8, 4, &f64, &f64},   {16, 8, 4, &f64, &f64},
    {16, 8, 8, &f64, &f64},   {16, 8, 16, &f64, &f64}};

static const form wmma_forms[] = {
    {16, 16, 16, &f16, &f32},  {32, 8, 16, &f16, &f32},  {8, 32, 16, &f16, &f32},
    {16, 16, 16, &f16, &f16},  {32, 8, 16, &f16, &f16},  {8, 32, 16, &f16, &f16},
    {16, 16, 16, &bf16, &f32}, {32, 8, 16, &bf16, &f32}, {8, 32, 16, &bf16, &f32},
    {16, 16, 16, &s8, &s32},   {32, 8, 16, &u8, &s32},   {8, 32, 16, &s8, &s32},
    {16, 16, 8, &tf32, &f32},  {8, 8, 4, &f64, &f64}};

/* Whole numbers that every type holds: from -4 to 4, or from 0 if it has no sign. */
static int entry(const form *tested, size_t matrix, size_t row, size_t column) {
    const int value = (int)(wm_mix(matrix * 4096 + row * 64 + column) % 9);
    return tested->factor == &u8 ? value : value - 4;
}

static int product_at(const form *tested, size_t row, size_t column) {
    int sum = entry(tested, 2, row, column);
    for (size_t k = 0; k < tested->k; k++) {
        sum += entry(tested, 0, row, k) * entry(tested, 1, k, column);
    }
    return sum;
}

static const type *type_of(const form *tested, size_t matrix) {
    return matrix < 2 ? tested->factor : tested->sum;
}

static size_t rows_of(const form *tested, size_t matrix) {
    return matrix == 1 ? tested->k : tested->m;
}

static size_t columns_of(const form *tested, size_t matrix) {
    return matrix == 0 ? tested->k : tested->n;
}

static size_t elements_of(const form *tested, size_t matrix) {
    return rows_of(tested, matrix) * columns_of(tested, matrix) / 32;
}

static size_t registers_of(const form *tested, size_t matrix) {
    const size_t bytes = wm_element_bytes(type_of(tested, matrix)->element);
    return elements_of(tested, matrix) * bytes / (bytes == 8 ? 8 : 4);
}

static const char *list_of(const form *tested, size_t matrix, size_t count) {
    const char *list = "{";
    for (size_t i = 0; i < count; i++) {
        list = test_format("%s%s%c%zu%c", list, tested->sum == &f64 ? "d" : "", "abc"[matrix], i,
                           i + 1 < count ? ',' : '}');
    }
    return list;
}

/* The manual's formulas for the row and column of element i of a lane. */
static void place(const form *tested, size_t matrix, size_t lane, size_t i, size_t at[2]) {
    const size_t group = lane >> 2;
    const size_t member = lane % 4;
    const size_t bytes = wm_element_bytes(tested->factor->element);
    if (matrix == 2) {
        at[0] = group + (i >= 2 ? 8 : 0);
        at[1] = member * 2 + (i & 1);
    } else if (matrix == 1) {
        at[0] = bytes == 1   ? member * 4 + (i & 3) + (i >= 4 ? 16 : 0)
                : bytes == 2 ? member * 2 + (i & 1) + (i >= 2 ? 8 : 0)
                             : member + 4 * i;
        at[1] = group;
    } else if (bytes == 1) {
        at[0] = group + (i < 4 || (i >= 8 && i < 12) ? 0 : 8);
        at[1] = member * 4 + (i & 3) + (i >= 8 ? 16 : 0);
    } else if (bytes == 2) {
        at[0] = group + (i < 2 || (i >= 4 && i < 6) ? 0 : 8);
        at[1] = member * 2 + (i & 1) + (i >= 4 ? 8 : 0);
    } else {
        at[0] = group + (i % 2 == 0 ? 0 : 8);
        at[1] = member + 4 * (i / 2);
    }
}

static test_outcome run(const char *body, const void *in, uint32_t threads) {
    return TEST_LAUNCH(NULL, "k", TEST_SHAPE(1, threads), 0, 3 * MATRIX_BYTES / 4, in,
                       test_format("%s%s}", HEAD, body));
}

/* Each lane's registers lie side by side, in 64 bytes of its own. */
static const char *mma_body(const form *tested) {
    const size_t size = tested->sum == &f64 ? 8 : 4;
    const char *wide = size == 8 ? "d" : "";
    const char *body = "mad.wide.u32 from, t, 64, from; mad.wide.u32 to, t, 64, to;";
    const char *lists[3];
    for (size_t matrix = 0; matrix < 3; matrix++) {
        lists[matrix] = list_of(tested, matrix, registers_of(tested, matrix));
        for (size_t i = 0; i < registers_of(tested, matrix); i++) {
            body = test_format("%s ld.b%zu %s%c%zu, [from+%zu];", body, 8 * size, wide,
                               "abc"[matrix], i, matrix * MATRIX_BYTES + i * size);
        }
    }
    body = test_format("%s mma.sync.aligned.m%un%uk%u.row.col.%s.%s.%s.%s %s, %s, %s, %s;", body,
                       tested->m, tested->n, tested->k, tested->sum->name, tested->factor->name,
                       tested->factor->name, tested->sum->name, lists[2], lists[0], lists[1],
                       lists[2]);
    for (size_t i = 0; i < registers_of(tested, 2); i++) {
        body = test_format("%s st.b%zu [to+%zu], %sc%zu;", body, 8 * size, i * size, wide, i);
    }
    return body;
}

START_TEST(mma_gives_the_product_in_each_layout) {
    const form *tested = &mma_forms[_i];
    uint8_t *in = wm_arena_take(test_arena(), 3, MATRIX_BYTES);
    size_t at[2];
    for (size_t matrix = 0; matrix < 3; matrix++) {
        for (size_t i = 0; i < 32 * elements_of(tested, matrix); i++) {
            place(tested, matrix, i % 32, i / 32, at);
            wm_element_set(type_of(tested, matrix)->element,
                           in + matrix * MATRIX_BYTES + i % 32 * 64, i / 32,
                           entry(tested, matrix, at[0], at[1]));
        }
    }
    const test_outcome outcome = run(mma_body(tested), in, 32);
    ASSERT_RAN(outcome);
    for (size_t i = 0; i < 32 * elements_of(tested, 2); i++) {
        place(tested, 2, i % 32, i / 32, at);
        ck_assert(wm_element_get(tested->sum->element, outcome.out + i % 32 * 16, i / 32) ==
                  product_at(tested, at[0], at[1]));
    }
}
END_TEST

/* Bit 0 of `ways` stores A by column, bit 1 B, bit 2 C and bit 3 D. */
static const char *wmma_body(const form *tested, uint32_t ways) {
    static const char *const names[] = {"row", "col"};
    const char *shape = test_format("m%un%uk%u", tested->m, tested->n, tested->k);
    const char *body = "";
    const char *lists[3];
    for (size_t matrix = 0; matrix < 3; matrix++) {
        const bool repeats = matrix < 2 && tested->factor == &f16;
        lists[matrix] = list_of(tested, matrix, repeats ? 8 : registers_of(tested, matrix));
        body = test_format("%s wmma.load.%c.sync.aligned.%s.%s.%s %s, [from+%zu], %d;", body,
                           "abc"[matrix], names[(ways >> matrix) & 1], shape,
                           type_of(tested, matrix) -> name, lists[matrix], matrix *MATRIX_BYTES,
                           STRIDE);
    }
    const char *factor = tested->factor->name;
    const char *sum = tested->sum->name;
    return test_format("%s wmma.mma.sync.aligned.%s.%s.%s.%s%s.%s %s, %s, %s, %s;"
                       "wmma.store.d.sync.aligned.%s.%s.global.%s [to], %s, %d;",
                       body, names[ways & 1], names[(ways >> 1) & 1], shape, sum,
                       tested->factor == &f16 ? "" : test_format(".%s.%s", factor, factor), sum,
                       lists[2], lists[0], lists[1], lists[2], names[ways >> 3], shape, sum,
                       lists[2], STRIDE);
}

static size_t index_in(uint32_t by_column, size_t row, size_t column) {
    return by_column & 1 ? column * STRIDE + row : row * STRIDE + column;
}

START_TEST(wmma_gives_the_product_however_its_matrices_lie) {
    const form *tested = &wmma_forms[_i];
    for (uint32_t ways = 0; ways < 16; ways++) {
        uint8_t *in = wm_arena_take(test_arena(), 3, MATRIX_BYTES);
        for (size_t matrix = 0; matrix < 3; matrix++) {
            const size_t columns = columns_of(tested, matrix);
            for (size_t i = 0; i < rows_of(tested, matrix) * columns; i++) {
                wm_element_set(type_of(tested, matrix)->element, in + matrix * MATRIX_BYTES,
                               index_in(ways >> matrix, i / columns, i % columns),
                               entry(tested, matrix, i / columns, i % columns));
            }
        }
        const test_outcome outcome = run(wmma_body(tested, ways), in, 32);
        ASSERT_RAN(outcome);
        size_t wrong = 0;
        for (size_t i = 0; i < (size_t)tested->m * tested->n; i++) {
            wrong += wm_element_get(tested->sum->element, outcome.out,
                                    index_in(ways >> 3, i / tested->n, i % tested->n)) !=
                     product_at(tested, i / tested->n, i % tested->n);
        }
        ck_assert_uint_eq(wrong, 0);
        ck_assert_uint_eq(outcome.counts.of[WM_COUNT_GLOBAL_STORE_BYTES],
                          (uint64_t)tested->m * tested->n * wm_element_bytes(tested->sum->element));
    }
}
END_TEST

#define ROWS(pitch) "mov.u32 u, cells; mad.lo.u32 u, t, " #pitch ", u;"
#define FOUR "{a0, a1, a2, a3}"
#define STORE_AND_LOAD                                                                             \
    "stmatrix.sync.aligned.m8n8.x4.shared.b16 [u], " FOUR                                          \
    "; ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 " FOUR ", [u];"
#define WMMA_ROWS(stride)                                                                          \
    "wmma.store.d.sync.aligned.row.m16n16k16.shared.f16 [cells], " FOUR ", " #stride               \
    "; wmma.load.a.sync.aligned.col.m16n16k16.shared.bf16 " FOUR ", [cells], " #stride ";"

/* Four tiles each way. Eight rows of 16 bytes fill the banks, if they lie in different ones. */
static const struct {
    const char *body;
    uint64_t wavefronts;
} traffic[] = {
    {ROWS(16) STORE_AND_LOAD, 4},  {ROWS(32) STORE_AND_LOAD, 8}, {ROWS(128) STORE_AND_LOAD, 32},
    {ROWS(144) STORE_AND_LOAD, 4}, {WMMA_ROWS(64), 32},          {WMMA_ROWS(72), 4}};

START_TEST(tiles_count_their_wavefronts_and_conflicts) {
    const test_outcome outcome = run(traffic[_i].body, NULL, 32);
    ASSERT_RAN(outcome);
    ck_assert_uint_eq(outcome.counts.of[WM_COUNT_SHARED_LOAD_WAVEFRONTS], traffic[_i].wavefronts);
    ck_assert_uint_eq(outcome.counts.of[WM_COUNT_SHARED_STORE_WAVEFRONTS], traffic[_i].wavefronts);
    ck_assert_uint_eq(outcome.counts.of[WM_COUNT_SHARED_BANK_CONFLICTS],
                      2 * (traffic[_i].wavefronts - 4));
}
END_TEST

static const struct {
    const char *body;
    uint32_t threads;
    wm_status status;
    const char *message;
} mistakes[] = {
    {ROWS(24) STORE_AND_LOAD, 32, WM_FAULT, "thread (1,0,0) writes 16 bytes at a misaligned"},
    {ROWS(16) STORE_AND_LOAD, 20, WM_FAULT, "needs all 32 lanes, in a warp that has 20"},
    {ROWS(16) "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {a0}, [u]; add.u32 a0, a0, 1; "
              "st.global.u32 [to], a0;",
     32, WM_OK, "has written"},
    {ROWS(16) "and.b32 t, t, 32; mul.lo.u32 t, t, 16; sub.u32 u, u, t; mov.u32 a0, "
              "%tid.x;" STORE_AND_LOAD,
     64, WM_OK, "in a race"},
    {"setp.lt.u32 p, t, 8; @p movmatrix.sync.aligned.m8n8.trans.b16 a0, a0; bar.sync 0;", 32,
     WM_FAULT, "deadlocks"},
    {WMMA_ROWS(20), 32, WM_FAULT, "its stride of 40 bytes, must be multiples of 16"},
    {WMMA_ROWS(t), 32, WM_FAULT, "another address or stride"},
    {"wmma.store.d.sync.aligned.row.m16n16k16.f16 [to+49024], " FOUR ";", 32, WM_FAULT,
     "past the end of \"out\""},
    {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 " FOUR ", {b0}, {b0}, " FOUR ";", 32,
     WM_SKIPPED, "does not implement mma.sync"},
    {"tcgen05.fence::before_thread_sync;", 32, WM_SKIPPED, "(Blackwell's tensor memory)"},
    {"mov.u32 t, %gridid;", 32, WM_SKIPPED, "the operand %gridid"},
    {"sust.b.1d.b32.trap [to, {t}], {t};", 32, WM_SKIPPED, "(surfaces)"}};

START_TEST(a_mistake_or_a_missing_feature_is_named) {
    const test_outcome outcome = run(mistakes[_i].body, NULL, mistakes[_i].threads);
    ck_assert_int_eq(outcome.status, mistakes[_i].status);
    ASSERT_CONTAINS(outcome.status == WM_OK ? outcome.found : outcome.error.text,
                    mistakes[_i].message);
}
END_TEST

TEST_SUITE(TEST_LOOP(mma_gives_the_product_in_each_layout, WM_COUNT(mma_forms)),
           TEST_LOOP(wmma_gives_the_product_however_its_matrices_lie, WM_COUNT(wmma_forms)),
           TEST_LOOP(tiles_count_their_wavefronts_and_conflicts, WM_COUNT(traffic)),
           TEST_LOOP(a_mistake_or_a_missing_feature_is_named, WM_COUNT(mistakes)));
