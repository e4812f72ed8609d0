/* Seeded random kernels, watched and translated. They mix uniform, affine and varying values under
 * every kind of control flow, and race with nothing. */
#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#include <glib.h>
#include <stdlib.h>

enum {
    REGISTERS = 12,
    BLOCKS = 3,
    ROW_WORDS = 32, /* of a thread's outputs */
    WORDS = BLOCKS * 128 * ROW_WORDS + 1,
    DEEPEST = 3
};

/* In a statement, D is a register to write; A, B and C are ones to read; K is a literal. */
static const char *const anywhere[] = {
    "add.s32 D, A, B;",
    "add.s32 D, A, K;",
    "sub.s32 D, A, B;",
    "mul.lo.s32 D, A, K;",
    "mad.lo.s32 D, A, B, C;",
    "shl.b32 D, A, 3;",
    "shr.s32 D, A, 2;",
    "and.b32 D, A, K;",
    "xor.b32 D, A, B;",
    "neg.s32 D, A;",
    "mov.u32 D, A;",
    "mov.u32 D, K;",
    "mov.u32 D, %tid.x;",
    "mov.u32 D, %tid.y;",
    "mov.u32 D, %ctaid.x;",
    "ld.param.u32 D, [n];",
    "div.u32 D, A, B;",
    "rem.s32 D, A, B;",
    "min.s32 D, A, B;",
    "popc.b32 D, A;",
    "bfe.u32 D, A, 3, 9;",
    "lop3.b32 D, A, B, C, 0x6a;",
    "setp.lt.s32 q, A, B;",
    "setp.gt.u32 p, A, K; and.pred q, q, p;",
    "not.pred q, q;",
    "selp.b32 D, A, B, q;",
    "@q add.s32 D, A, B;",
    "@!q mov.u32 D, K;",
    "cvt.rn.f32.s32 t, A; fma.rn.f32 t, t, B, C; add.f32 D, t, t;",
    "mul.f32 t, A, B; max.f32 D, t, C;",
    "cvt.rn.f32.s32 t, A; mul.f32 t, t, 0f3D000000; ex2.approx.f32 D, t;",
    "fma.rn.f16x2 D, A, B, C;",
    "cvt.u16.u32 h, A; add.s16 h, h, 77; cvt.s32.s16 D, h;",
    "mul.wide.s32 w, A, 12; add.s64 kept, kept, w;",
    "mul.wide.u32 kept, A, K;",
    "cvt.s64.s32 w, A; shl.b64 w, w, 4; mov.b64 {t, u}, w; add.s32 D, t, u;",
    "cvt.u64.u32 kept, A;",
    "mov.b64 {t, D}, kept;",
    "and.b32 t, A, 1023; mad.wide.u32 w, t, 4, from; ld.global.u32 D, [w];",
    "and.b32 t, A, 1023; add.s32 t, t, me; mad.wide.s32 w, t, 4, from; ld.global.u32 D, [w+8];",
    "mad.wide.u32 w, me, 8, from; ld.global.v2.u32 {t, u}, [w]; sub.s32 D, t, u;",
    "mad.wide.u32 w, me, 3, from; @q ld.global.s8 D, [w];",
    "mov.u32 t, A; setp.lt.u32 p, t, 5000; mad.wide.u32 w, t, 4, from; @p ld.u32 D, [w];",
    "st.global.u32 [mine+96], A;",
    "@q st.global.v2.u32 [mine+104], {A, B};",
    "ld.global.u32 D, [mine+96];",
    ("and.b32 t, A, 12; mov.u64 w, stack; cvt.u64.u32 v, t; add.s64 w, w, v; st.local.u32 [w], B; "
     "ld.local.u32 D, [stack+4];"),
    "red.global.add.u32 [total], A;",
    ("{ .param .b32 x; .param .b32 y; st.param.b32 [x], A; call (y), bend, (x); "
     "ld.param.b32 D, [y]; }"),
};

static const char *const together[] = {
    ("bar.sync 0; st.shared.u32 [cell], A; bar.sync 0; and.b32 t, B, 124; mov.u32 u, cells; "
     "add.s32 t, t, u; ld.shared.u32 D, [t];"),
    "bar.sync 0; st.shared.u32 [cell], A; bar.sync 0; ld.shared.u32 D, [cells+8];",
    "setp.lt.s32 p, A, B; bar.red.popc.u32 D, 0, p;",
    "shfl.sync.bfly.b32 D, A, 5, 31, -1;",
    "shfl.sync.down.b32 D|q, A, 3, 31, -1;",
    "shfl.sync.up.b32 D, A, 2, 0x1000, -1;",
    "shfl.sync.idx.b32 D, A, B, 31, -1;",
    "vote.sync.ballot.b32 D, q, -1;",
    "vote.sync.any.pred q, !q, -1;",
    "redux.sync.add.u32 D, A, -1;",
    "bar.warp.sync -1;",
};

typedef struct {
    wm_random random;
    GString *text;
    uint32_t labels;
} author;

static uint32_t below(author *self, uint64_t bound) {
    return (uint32_t)wm_random_below(&self->random, bound);
}

static void write_statement(author *self, const char *pattern) {
    static const uint32_t literals[] = {0, 1, 2, 7, 40, 255, 0x7ffffff0, 0xfffffff0, 0x10000001};
    for (const char *next = pattern; *next != '\0'; next++) {
        const bool alone = next > pattern && !g_ascii_isalnum(next[-1]);
        if (alone && *next == 'K') {
            g_string_append_printf(self->text, "%u", literals[below(self, WM_COUNT(literals))]);
        } else if (alone && *next >= 'A' && *next <= 'D') {
            g_string_append_printf(self->text, "r%u", below(self, REGISTERS));
        } else {
            g_string_append_c(self->text, *next);
        }
    }
    g_string_append_c(self->text, '\n');
}

static void write_block(author *self, uint32_t depth, bool all_here, uint32_t way_out);

static void write_choice(author *self, uint32_t depth, uint32_t way_out) {
    const uint32_t other = ++self->labels;
    const uint32_t end = ++self->labels;
    write_statement(self, below(self, 2) ? "setp.lt.s32 p, A, B;" : "setp.lt.u32 p, A, K;");
    g_string_append_printf(self->text, "@p bra L%u;\n", other);
    write_block(self, depth + 1, false, way_out);
    g_string_append_printf(self->text, "bra L%u;\nL%u:\n", end, other);
    if (below(self, 2)) {
        write_block(self, depth + 1, false, way_out);
    }
    g_string_append_printf(self->text, "L%u:\n", end);
}

static void write_loop(author *self, uint32_t depth, bool all_here) {
    const uint32_t top = ++self->labels;
    const uint32_t end = ++self->labels;
    const bool even = below(self, 2);
    write_statement(self, test_format(even ? "mov.u32 i%u, 3;" : "and.b32 i%u, A, 7;", depth));
    g_string_append_printf(self->text, "L%u:\n", top);
    write_block(self, depth + 1, all_here && even, all_here && even ? 0 : end);
    g_string_append_printf(self->text,
                           "sub.s32 i%u, i%u, 1; setp.gt.s32 p, i%u, 0; @p bra L%u;\nL%u:\n", depth,
                           depth, depth, top, end);
}

/* `way_out` is the label after a loop that may be left early, or 0. */
static void write_block(author *self, uint32_t depth, bool all_here, uint32_t way_out) {
    for (uint32_t left = depth == 0 ? 30 : 1 + below(self, 6); left > 0; left--) {
        const uint32_t kind = below(self, 16);
        if (kind < 2 && depth < DEEPEST) {
            write_choice(self, depth, way_out);
        } else if (kind == 2 && depth < DEEPEST) {
            write_loop(self, depth, all_here);
        } else if (kind == 3 && way_out != 0) {
            write_statement(self, test_format("setp.gt.s32 p, A, B; @p bra L%u;", way_out));
        } else if (kind < 6 && all_here) {
            write_statement(self, together[below(self, WM_COUNT(together))]);
        } else {
            write_statement(self, anywhere[below(self, WM_COUNT(anywhere))]);
        }
    }
}

static const char *random_kernel(uint64_t seed) {
    static const char *const starts[] = {"mov.u32 t, me;", "mov.u32 t, %ctaid.x;",
                                         "add.s32 t, me, K;", "mov.u32 t, K;",
                                         "mad.wide.u32 w, me, 4, from; ld.global.u32 t, [w];"};
    g_autoptr(GString) text = g_string_new("");
    author self = {wm_random_start(seed, 0), text};
    g_string_printf(
        text,
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".func (.param .b32 y) bend(.param .b32 x) { .reg .b32 a, b; .reg .pred odd; ld.param.b32 "
        "a, [x]; and.b32 b, a, 1; setp.ne.u32 odd, b, 0; @odd bra ODD; shr.u32 a, a, 1; "
        "st.param.b32 [y], a; ret; ODD: mad.lo.s32 a, a, 3, 1; st.param.b32 [y], a; ret; }\n"
        ".entry one(.param .u64 out, .param .u64 in, .param .u32 n) {\n"
        ".reg .pred p, q; .reg .b16 h; .reg .b32 t, u, me, cell, i<%d>, r<%d>; .reg .b64 v, w, "
        "kept, from, mine, total;\n"
        ".shared .align 4 .b8 cells[512]; .local .align 4 .b8 stack[16];\n"
        "ld.param.u64 from, [in]; ld.param.u64 mine, [out]; add.s64 total, mine, %d; mov.u64 kept, "
        "5; st.local.u32 [stack+4], 9;\n"
        "mov.u32 t, %%tid.y; mov.u32 u, %%ntid.x; mov.u32 me, %%tid.x; mad.lo.s32 me, t, u, me; "
        "mov.u32 cell, cells; mad.lo.s32 cell, me, 4, cell;\n"
        "mov.u32 t, %%ctaid.x; mad.lo.s32 me, t, 128, me; mad.wide.u32 mine, me, %d, mine; "
        "setp.lt.u32 q, me, 150;\n",
        DEEPEST, REGISTERS, 4 * (WORDS - 1), 4 * ROW_WORDS);
    for (uint32_t i = 0; i < REGISTERS; i++) {
        write_statement(
            &self, test_format("%s mov.u32 r%u, t;", starts[below(&self, WM_COUNT(starts))], i));
    }
    write_block(&self, 0, true, 0);
    write_statement(&self, "setp.eq.s32 p, A, K; @p ret;");
    write_block(&self, 1, false, 0);
    for (uint32_t i = 0; i < REGISTERS; i++) {
        g_string_append_printf(text, "st.global.u32 [mine+%u], r%u;\n", 4 * i, i);
    }
    return test_format("%sst.global.u64 [mine+80], kept; @q st.global.u32 [mine+88], 1; ret; }\n",
                       text->str);
}

START_TEST(a_random_kernel_gives_the_same_bits_both_ways) {
    static const wm_dim3 blocks[] = {{128, 1, 1}, {16, 4, 1}, {12, 8, 1}};
    static uint32_t in[WORDS];
    wm_random random = wm_random_start((uint64_t)_i, 1);
    for (size_t i = 0; i < WORDS; i++) {
        in[i] = (uint32_t)wm_random_next(&random) >> wm_random_below(&random, 32);
    }
    test_launch launch = {
        NULL,  "one", {{BLOCKS, 1, 1}, blocks[_i % 3]}, 37,
        WORDS, in,    random_kernel((uint64_t)_i),      .options.portable = _i % 8 == 7};
    const test_outcome watched = test_run_kernel(launch);
    ASSERT_RAN(watched);
    launch.unwatched = true;
    launch.options.translating = WM_TRANSLATE_ALL;
    const test_outcome fast = test_run_kernel(launch);
    ASSERT_RAN(fast);
    for (size_t i = 0; i < WORDS; i++) {
        if (fast.out[i] != watched.out[i]) {
            fputs(launch.ptx, stderr);
            ck_abort_msg("word %zu of thread %zu is %x, not %x", i % ROW_WORDS, i / ROW_WORDS,
                         fast.out[i], watched.out[i]);
        }
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(a_random_kernel_gives_the_same_bits_both_ways,
                     getenv("WARPMARK_TEST_AT_LENGTH") != NULL ? 400 : 24));
