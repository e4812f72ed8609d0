/* The checks on shared memory take short cuts for rows and broadcasts. These hold them to the same
 * verdicts for each width and pattern of lanes. */
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

enum {
    SEEDS = 8
};

/* `body` has t, the thread; s, the array's address; and a, b, p and w to work in. */
static test_outcome run(const char *body, uint64_t seed) {
    const char *ptx =
        test_format(".version 8.0\n.target sm_90\n.address_size 64\n"
                    ".entry k(.param .u64 out, .param .u64 in, .param .u32 n) {\n"
                    ".shared .align 16 .b8 tile[4096]; .shared .b64 object;\n"
                    ".reg .b32 t, s, a, b, v<4>; .reg .b64 w; .reg .pred p;\n"
                    "mov.u32 t, %%tid.x; mov.u32 s, tile;\n%s\n"
                    "ld.param.u64 w, [out]; mad.wide.u32 w, t, 4, w; st.global.u32 [w], b; }",
                    body);
    return TEST_LAUNCH(NULL, "k", TEST_SHAPE(2, 64), .ptx = ptx, .options.seed = seed);
}

static void assert_verdict(const char *body, const char *fault) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const test_outcome outcome = run(body, seed);
        ck_assert_msg(outcome.status == WM_OK && (outcome.checks == 0) == (fault == NULL),
                      "%s\n%s%s", body, outcome.error.text, outcome.found);
        ASSERT_CONTAINS(outcome.found, fault == NULL ? "" : fault);
    }
}

static const struct {
    int bytes;
    const char *store;
    const char *load;
} widths[] = {
    {1, "st.shared.u8 [a], t;", "ld.shared.u8 b, [a];"},
    {4, "st.shared.u32 [a], t;", "ld.shared.u32 b, [a];"},
    {8, "cvt.u64.u32 w, t; st.shared.u64 [a], w;", "ld.shared.u64 w, [a]; cvt.u32.u64 b, w;"},
    {16, "st.shared.v4.u32 [a], {t, t, t, t};",
     "ld.shared.v4.u32 {v0, v1, v2, v3}, [a]; lop3.b32 b, v0, v1, v2, 1; or.b32 b, b, v3;"}};

/* Each sets b to the element that the thread loads, which some other thread stores. */
static const char *const patterns[] = {"xor.b32 b, t, 32;", "mov.u32 b, 5;", "xor.b32 b, t, 1;",
                                       "xor.b32 b, t, 32; setp.lt.u32 p, t, 61; @p bra SKIP;"};

START_TEST(each_width_and_pattern_gets_the_same_verdicts) {
    const size_t width = (size_t)_i % WM_COUNT(widths);
    const int bytes = widths[width].bytes;
    const char *store = test_format("mad.lo.u32 a, t, %d, s; %s", bytes, widths[width].store);
    const char *load =
        test_format("%s mad.lo.u32 a, b, %d, s; %s SKIP:", patterns[(size_t)_i / WM_COUNT(widths)],
                    bytes, widths[width].load);
    const char *again = test_format("mad.lo.u32 a, t, %d, s; not.b32 t, t; %s not.b32 t, t;", bytes,
                                    widths[width].store);
    assert_verdict(test_format("%s bar.sync 0; %s bar.sync 0; %s", store, load, again), NULL);
    assert_verdict(load, "has written");
    assert_verdict(test_format("%s %s", store, load), "shared \"tile\"");
    assert_verdict(test_format("%s bar.sync 0; %s %s", store, load, again), "in a race");
}
END_TEST

START_TEST(only_the_used_elements_of_a_vector_must_be_written) {
    const char *load =
        "mad.lo.u32 a, t, 16, s; st.shared.u32 [a+8], t; ld.shared.v4.u32 {v0, v1, v2, v3}, [a];";
    assert_verdict(test_format("%s mov.u32 b, v2;", load), NULL);
    assert_verdict(test_format("%s add.u32 b, v2, v3;", load), "has written");
}
END_TEST

START_TEST(a_copy_of_padding_stays_unwritten) {
    const char *copy = "mad.lo.u32 a, t, 16, s; st.shared.u8 [a], t; ld.shared.v2.u32 {v0, v1}, "
                       "[a]; st.shared.v2.u32 [a+8], {v0, v1};";
    assert_verdict(test_format("%s ld.shared.u8 b, [a+8];", copy), NULL);
    assert_verdict(test_format("%s ld.shared.u8 b, [a+9];", copy), "has written");
    assert_verdict(test_format("%s ld.shared.u32 b, [a+12];", copy), "has written");
}
END_TEST

START_TEST(every_warp_must_wait_for_a_bulk_copy) {
    for (int skipper = 0; skipper <= 2; skipper++) {
        assert_verdict(
            test_format("setp.eq.u32 p, t, 0; ld.param.u64 w, [in]; @p mbarrier.init.shared.b64 "
                        "[object], 1;"
                        "@p mbarrier.arrive.expect_tx.shared.b64 _, [object], 256;"
                        "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], "
                        "[w], 256, [object];"
                        "bar.sync 0; shr.u32 a, t, 5; setp.eq.u32 p, a, %d; @p bra READ;"
                        "WAIT: mbarrier.try_wait.parity.shared.b64 p, [object], 0; @!p bra WAIT;"
                        "READ: mad.lo.u32 a, t, 4, s; ld.shared.u32 b, [a];",
                        skipper),
            skipper == 2 ? NULL : "before the wait for the asynchronous copy");
    }
}
END_TEST

START_TEST(the_holder_of_a_lock_soon_runs) {
    const test_outcome outcome =
        run("st.shared.v2.u32 [s], {0, 0}; bar.sync 0;"
            "TRY: atom.shared.cas.b32 a, [s], 0, 1; setp.ne.u32 p, a, 0; @p bra TRY;"
            "membar.cta; ld.shared.u32 b, [s+4]; add.u32 b, b, 1; st.shared.u32 [s+4], b;"
            "membar.cta; atom.shared.exch.b32 a, [s], 0; bar.sync 0; ld.shared.u32 b, [s+4];",
            1);
    ASSERT_RAN(outcome);
    ck_assert_uint_eq(outcome.out[0], 64);
    ck_assert_uint_lt(outcome.counts.of[WM_COUNT_ATOMICS], 50000);
}
END_TEST

static const struct {
    const char *text;
    uint32_t value;
} constants[] = {{"2 + 3 * 4", 14},      {"(2 + 3) * 4", 20},           {"10 - 3 - 2", 5},
                 {"1 << 4 | 3 & 2", 18}, {"-(2 * 3) + 64 / 4 >> 1", 5}, {"~0 ^ 1", UINT32_MAX - 1}};

START_TEST(an_operand_may_be_an_expression) {
    const test_outcome outcome =
        run(test_format("st.shared.u32 [s + 2*8 - 4], %s; bar.sync 0; ld.shared.u32 b, [tile+12];",
                        constants[_i].text),
            0);
    ASSERT_RAN(outcome);
    ck_assert_uint_eq(outcome.out[0], constants[_i].value);
}
END_TEST

START_TEST(a_strange_operand_spoils_only_its_kernel) {
    const test_outcome outcome = run("mov.u32 b, 1 / 0;", 0);
    ck_assert_int_eq(outcome.status, WM_SKIPPED);
    ASSERT_CONTAINS(outcome.error.text, "1 / 0");
    ASSERT_RAN(run("} .entry other() { .reg .b32 t, b; .reg .b64 w; mov.u32 b, 1 ? 2 : 3;", 0));
}
END_TEST

TEST_SUITE(TEST_LOOP(each_width_and_pattern_gets_the_same_verdicts,
                     WM_COUNT(widths) * WM_COUNT(patterns)),
           TEST(only_the_used_elements_of_a_vector_must_be_written),
           TEST(a_copy_of_padding_stays_unwritten), TEST(every_warp_must_wait_for_a_bulk_copy),
           TEST(the_holder_of_a_lock_soon_runs),
           TEST_LOOP(an_operand_may_be_an_expression, WM_COUNT(constants)),
           TEST(a_strange_operand_spoils_only_its_kernel));
