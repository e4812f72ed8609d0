/* Each operation that runs on all lanes at once, against the one-thread definition. */
#include "emu/exec/vector_ops.h"
#include "ptx/semantics/evaluate.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

typedef struct {
    const char *mnemonics;
    uint32_t bits[4];
} form;

/* A star stands for each of these in turn. */
static const char *const relations[] = {"eq", "ne", "lt", "le", "gt", "ge"};

#define FORM(name, result, first, second, third, mnemonics, expression)                            \
    {mnemonics, {result, first, second, third}},
static const form forms[] = {
    WM_VECTOR_OPS(FORM){"setp.lt.s16 setp.ge.u16 setp.ne.b16", {1, 16, 16, 0}},
    {"setp.le.s32 setp.gt.u32 setp.eq.b32 setp.lt.f32 setp.geu.f32 setp.ne.f32 setp.nan.f32",
     {1, 32, 32, 0}},
    {"setp.lt.s64 setp.hs.u64 setp.gt.f64 setp.equ.f64 setp.num.f64", {1, 64, 64, 0}},
    {"add.sat.f16x2 sub.ftz.f16x2 mul.ftz.sat.f16x2 min.NaN.f16x2 max.ftz.f16x2 max.NaN.bf16x2 "
     "set.gt.f16x2.f16x2 set.leu.u32.f16x2 set.ne.bf16x2.bf16x2 set.eq.ftz.u32.f16x2",
     {32, 32, 32, 0}},
    {"fma.rn.relu.f16x2 fma.rn.sat.f16x2 fma.rn.ftz.f16x2 fma.rn.relu.bf16x2", {32, 32, 32, 32}},
    {"ex2.approx.f16x2 ex2.approx.ftz.bf16x2 tanh.approx.f16x2 tanh.approx.bf16x2", {32, 32, 0, 0}},
    {"sub.sat.f16 min.NaN.bf16 set.ge.f16.f16 set.nan.u16.bf16", {16, 16, 16, 0}},
    {"setp.lt.f16 setp.neu.bf16 setp.eq.ftz.f16", {1, 16, 16, 0}},
    {"selp.b32", {32, 32, 32, 1}},
    {"selp.b64", {64, 64, 64, 1}},
    {"and.pred or.pred xor.pred", {1, 1, 1, 0}},
};

/* Each is an edge both as 64 bits and, in its low half, as 32. */
static const uint64_t edges[] = {
    0,
    1,
    31,
    32,
    63,
    64,
    UINT64_MAX,
    0x8000000000000000,
    0x7fffffffffffffff,
    0x0000000080000000,
    0x7ff000007f800000,
    0xfff00000ff800000,
    0x7ff800007fc00000,
    0x3ff000003f800000,
    0xc008000040490fdb,
    0x0010000000800000,
    0x47efffff7f7fffff,
    0x36a0000080000001,
    0x41e000004f000000,
    0x123456789abc8000,
    /* Pairs of 16-bit reals: ties of a product, subnormals, and the largest. */
    0x3fc04e00,
    0x3f814c03,
    0x80010001,
    0x7f7f7bff,
    0x04003c01,
    0x477ff000,
    0x33807c00,
};

enum {
    EDGES = WM_COUNT(edges),
    THREADS = EDGES * EDGES
};

static const char *register_for(uint32_t bits) {
    return bits == 1 ? "p" : bits == 16 ? "h" : bits == 32 ? "r" : "l";
}

/* Every fifth thread is guarded off, and must keep its zero. */
static const char *kernel_for(const char *mnemonic, const uint32_t *bits) {
    const bool moves = strncmp(mnemonic, "mov", 3) == 0;
    const char *sources = test_format("%s0", register_for(bits[1]));
    for (size_t i = 2; i < 4 && bits[i] != 0; i++) {
        sources = test_format("%s, %s%zu", sources, register_for(bits[i]), i - 1);
    }
    const char *operands = test_format(moves && bits[0] > bits[1]          ? "%s3, {%s}"
                                       : moves && bits[0] < bits[1]        ? "{_, %s3}, %s"
                                       : strcmp(mnemonic, "lop3.b32") == 0 ? "%s3, %s, 0x1e"
                                                                           : "%s3, %s",
                                       register_for(bits[0]), sources);
    return test_format(
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry one(.param .u64 out, "
        ".param .u64 in, .param .u32 n) {\n"
        ".reg .pred p<5>; .reg .b16 h<4>; .reg .b32 r<5>; .reg .b64 l<7>;\n"
        "mov.u32 r4, %%tid.x; ld.param.u64 l4, [in]; ld.param.u64 l5, [out]; "
        "mad.wide.u32 l4, r4, 32, l4; mad.wide.u32 l5, r4, 8, l5;\n"
        "ld.v4.u64 {l0, l1, l2, l3}, [l4]; cvt.u32.u64 r0, l0; cvt.u32.u64 r1, l1; "
        "cvt.u32.u64 r2, l2; cvt.u16.u64 h0, l0; cvt.u16.u64 h1, l1; cvt.u16.u64 h2, l2;\n"
        "setp.gt.u64 p0, l0, 40; setp.gt.u64 p1, l1, 40; setp.gt.u64 p2, l2, 40; "
        "mov.u32 r3, 0; mov.u16 h3, 0; mov.pred p3, 0;\n"
        "rem.u32 r4, r4, 5; setp.ne.u32 p4, r4, 4;\n@p4 %s %s;\n"
        "cvt.u64.u32 l6, r3; or.b64 l3, l3, l6; cvt.u64.u16 l6, h3; or.b64 l3, l3, "
        "l6; @p3 mov.u64 l3, 1; st.u64 [l5], l3; }\n",
        mnemonic, operands);
}

static uint64_t definition(const wm_ptx_instruction *tested, const uint32_t *bits,
                           uint64_t *sources) {
    bool carry = false;
    if (tested->opcode == WM_PTX_MOV && bits[0] != bits[1]) {
        return bits[0] < bits[1] ? sources[0] >> bits[0]
                                 : (sources[0] & ((1ULL << bits[1]) - 1)) | sources[1] << bits[1];
    }
    sources[3] = tested->opcode == WM_PTX_LOP3 ? tested->operands[4].value : 0;
    return wm_ptx_evaluate(tested, sources, &carry);
}

static void check_mnemonic(const char *mnemonic, const uint32_t *bits, bool portable) {
    static uint64_t in[THREADS][4];
    for (size_t t = 0; t < THREADS; t++) {
        in[t][0] = edges[t % EDGES];
        in[t][1] = edges[t / EDGES];
        in[t][2] = edges[(t + t / EDGES * 7) % EDGES];
    }
    const char *text = kernel_for(mnemonic, bits);
    const test_outcome outcome =
        TEST_LAUNCH(NULL, "one", TEST_SHAPE(1, THREADS), 0, sizeof in / 4,
                    (const uint32_t *)(void *)in, text, .options.portable = portable);
    ASSERT_RAN(outcome);
    wm_error error;
    wm_ptx_module module;
    ASSERT_OK(wm_ptx_parse(test_arena(), "one", text, &module, &error));
    const wm_ptx_instruction *tested = module.functions[0].instructions;
    while (tested->guard == WM_PTX_NO_INDEX) {
        tested++;
    }
    for (size_t t = 0; t < THREADS; t++) {
        uint64_t sources[WM_PTX_MOST_SOURCES] = {0};
        uint64_t actual = 0;
        for (size_t i = 0; i < 3; i++) {
            sources[i] = bits[i + 1] == 1 ? in[t][i] > 40 : in[t][i];
        }
        const uint64_t expected =
            t % 5 == 4 ? 0 : definition(tested, bits, sources) & (UINT64_MAX >> (64 - bits[0]));
        memcpy(&actual, &outcome.out[2 * t], sizeof actual);
        if (actual != expected) {
            ck_abort_msg("%s of %lx, %lx, %lx gives %lx, not %lx", mnemonic, in[t][0], in[t][1],
                         in[t][2], actual, expected);
        }
    }
}

START_TEST(equals_the_definition_at_edge_values) {
    for (char *rest = test_format("%s", forms[_i].mnemonics); rest != NULL;) {
        char *end = strsep(&rest, " ");
        const char *start = strsep(&end, "*");
        for (size_t i = 0; i < (end == NULL ? 1 : WM_COUNT(relations)); i++) {
            const char *mnemonic =
                end == NULL ? start : test_format("%s%s%s", start, relations[i], end);
            if (i < 2 || strstr(mnemonic, ".b") == NULL) {
                check_mnemonic(mnemonic, forms[_i].bits, false);
                check_mnemonic(mnemonic, forms[_i].bits, true);
            }
        }
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(equals_the_definition_at_edge_values, WM_COUNT(forms)));
