#include "scratchpad/hints.h"
#include "scratchpad/insert.h"
#include "scratchpad/rewrite.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

/* %a and %b point into the arrays, %some holds in some threads, and %all in all or none. */
static const char skeleton[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n"
    ".extern .shared .align 16 .b8 dynamic[];\n"
    ".func waits() { bar.sync 0; ret; }\n.func idles(.reg .b32 x) { ret; }\n"
    ".entry k(.param .u64 memory, .param .u32 flag) {\n"
    ".reg .b32 %a, %b, %t, %v, %x; .reg .b64 %g, %w; .reg .pred %some, %all, %p;\n"
    ".shared .align 4 .b8 a[1024];\n.shared .align 16 .b8 b[1024];\n"
    "ld.param.u64 %g, [memory]; ld.param.u32 %v, [flag]; setp.eq.u32 %all, %v, 0;\n"
    "mov.u32 %t, %tid.x; setp.lt.u32 %some, %t, 32;\n"
    "mov.u32 %a, a; mad.lo.u32 %a, %t, 4, %a; mov.u32 %b, b; mad.lo.u32 %b, %t, 4, %b;\n";

#define BAR "bar.sync 0;\n"
#define PUT(array) "st.shared.u32 [%" #array "], %t;\n"
#define GET(array) "ld.shared.u32 %v, [%" #array "];\n"
#define USE(array) PUT(array) GET(array)
#define IF(test, yes, no) "@!%" #test " bra NO;\n" yes "bra END;\nNO:\n" no "END:\n"
#define LOOP(test, body) "TOP:\n" body "@%" #test " bra TOP;\n"
#define COPY(array) "cp.async.ca.shared.global [%" #array "], [%g], 4;\n"
#define COMMIT "cp.async.commit_group;\n"
#define WAIT(groups) "cp.async.wait_group " #groups ";\n"

static const struct {
    const char *body;
    bool shares;
    const char *note;
} cases[] = {
    {USE(a) BAR USE(b), true},
    {USE(a) USE(b), false},
    {PUT(a) BAR USE(b) BAR GET(a), false},
    {PUT(a) BAR USE(b) BAR PUT(a) GET(a), false}, /* the second store may be partial */
    {IF(some, USE(a), USE(b)), false},
    {IF(some, USE(a), USE(b)) BAR, false},
    {IF(all, PUT(a) BAR GET(a), PUT(b) BAR GET(b)), true},
    {IF(some, PUT(a), "") BAR USE(b) BAR "@%some " GET(a), false},
    {IF(some, PUT(a) "ret;\n", "") BAR USE(b) BAR GET(a), false},
    {"@%some ret;\n" USE(a) BAR USE(b), true},
    {IF(some, USE(a), "") BAR USE(b), true},
    {LOOP(all, USE(a) BAR USE(b) BAR), false},
    {LOOP(all, USE(a) BAR) USE(b), true},
    {LOOP(all, BAR USE(a)) USE(b), false},
    {LOOP(some, USE(a)) BAR USE(b), true},
    {USE(a) IF(all, BAR, "") USE(b), false},
    {USE(a) "@%all " BAR USE(b), false},
    {USE(a) "bar.sync 1, 64;\n" USE(b), false},
    {"bar.sync 1, 64;\n" USE(a) BAR USE(b), true},
    {USE(a) "bar.red.or.pred %p, 0, %some;\n" IF(p, BAR USE(b), ""), true},
    {IF(some, BAR USE(a) BAR, BAR USE(b) BAR), false, "different barriers"},
    {IF(some, BAR, "") USE(a) BAR USE(b), false, "different barriers"},
    {"@%some " BAR USE(a) BAR USE(b), false, "different barriers"},
    {"@%some bar.arrive 0, 64;\n" USE(a) BAR USE(b), false, "different barriers"},
    {"call waits;\n" USE(a) BAR USE(b), false, "different barriers"},
    {"mov.u32 %x, 0;\n@%some bra SET;\nmov.u32 %x, 1;\nSET:\nsetp.eq.u32 %p, %x, 0;\n" IF(
         p, USE(a), USE(b)) BAR,
     false},
    {COPY(a) COMMIT BAR USE(b) WAIT(0), false},
    {COPY(a) COMMIT WAIT(0) BAR USE(b), true},
    {COPY(a) COMMIT WAIT(1) BAR USE(b), false},
    {COPY(a) COMMIT COMMIT WAIT(1) BAR USE(b), true},
    {COPY(a) WAIT(0) BAR USE(b), false},
    {COPY(a) "cp.async.wait_all;\n" BAR USE(b), true},
    {COPY(a) COMMIT BAR WAIT(0) USE(b), false},
    {COPY(a) COMMIT IF(some, "ret;\n", "") WAIT(0) BAR USE(b), false, "in flight"},
    {"mbarrier.init.shared.b64 [a], 1;\n" BAR USE(b), false, "a is live throughout: an mbarrier"},
    {"cp.async.bulk.global.shared::cta.bulk_group [%g], [b], 16;\n" BAR USE(a), false, "bulk copy"},
    {"st.global.u32 [%g], %a;\n" BAR USE(b), false, "stored in memory"},
    {"call idles, (%a);\n" BAR USE(b), false, "passed to a function"},
    {"call idles, (%t);\n" USE(a) BAR USE(b), true},
    {"mapa.shared::cluster.u32 %x, %a, 1;\n" BAR USE(b), false, "another block"},
    {"novel.u32 %x, %a, 1;\n" BAR USE(b), false, "unknown instruction"},
    {PUT(a) "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%a];\n" BAR USE(b), true},
    {PUT(a) BAR "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%v}, [%a];\n" USE(b), false},
    {USE(a) BAR USE(b) GET(t), false, "cannot be traced"},
    {USE(a) BAR USE(b) "selp.u32 %x, %a, %b, %all;\n" GET(x), false},
    {"mov.u32 %x, %a;\n" USE(x) BAR "mov.u32 %x, %b;\n" USE(x), true},
    {"mov.u32 %x, %a;\n" USE(x) BAR "@%some mov.u32 %x, %b;\n" USE(x), false},
    {"mov.u32 %x, %a;\n" LOOP(all, USE(x) BAR "mov.u32 %x, %b;\n") USE(b), false},
    {USE(a) BAR USE(b) "cvta.shared.u64 %w, a;\nld.u32 %v, [%w];\n", false},
    {USE(a) BAR USE(b) "atom.shared.add.u32 %v, [a+4], 1;\n", false},
    {USE(a) BAR USE(b) "setp.eq.u32 %p, %a, %b;\n", false, "compared"},
    {USE(a) BAR USE(b) "st.shared.u32 [dynamic], %t;\n", true, "dynamic shared memory"},
};

static const char *source_of(const char *body) {
    return test_format("%s%sret;\n}\n", skeleton, body);
}

static const wm_kernel_plan *plan_of(const char *text) {
    wm_ptx_module *module = wm_arena_take(test_arena(), 1, sizeof *module);
    wm_kernel_plans plans;
    wm_error error;
    ASSERT_OK(wm_ptx_parse(test_arena(), "k.ptx", text, module, &error));
    ASSERT_OK(wm_kernel_plans_make(test_arena(), module, WM_PLANNER_PACKED, WM_PLAN_KERNEL_STEPS,
                                   &plans, &error));
    return &plans.items[0];
}

static const char *notes_of(const wm_kernel_plan *plan) {
    const char *notes = "";
    for (size_t i = 0; i < plan->note_count; i++) {
        notes = test_format("%s%s\n", notes, plan->notes[i]);
    }
    return notes;
}

START_TEST(shares_only_what_is_proved_apart) {
    const wm_kernel_plan *plan = plan_of(source_of(cases[_i].body));
    ck_assert_uint_eq(plan->plan.bytes_before, 2048);
    ck_assert_msg(plan->plan.bytes_after == (cases[_i].shares ? 1024 : 2048), "%s", cases[_i].body);
    if (cases[_i].note != NULL) {
        ASSERT_CONTAINS(notes_of(plan), cases[_i].note);
    } else {
        ck_assert_str_eq(notes_of(plan), "");
    }
}
END_TEST

static const char *rewritten(const char *text) {
    const char *result = NULL;
    wm_error error;
    ASSERT_OK(wm_scratchpad_rewrite(test_arena(), "k.ptx", text, WM_PLANNER_COLOURED, false,
                                    &result, &error));
    return result;
}

START_TEST(rewrites_only_a_kernel_that_gains) {
    const char *busy = source_of(USE(a) USE(b));
    ck_assert_str_eq(rewritten(busy), busy);
    const char *once = rewritten(source_of(USE(a) BAR "ld.shared.u32 %v, [b+8];\n"));
    ASSERT_CONTAINS(once, ".shared .align 16 .b8 shared_arena[1024];");
    ASSERT_CONTAINS(once, "[shared_arena+0+8]");
    ck_assert_ptr_null(strstr(once, " a[1024]"));
    ck_assert_str_eq(rewritten(once), once);
}
END_TEST

START_TEST(an_array_that_a_function_names_keeps_its_storage) {
    const char *text = ".version 8.0\n.target sm_75\n.address_size 64\n"
                       ".shared .b8 common[64];\n.shared .b8 a[32], b[32];\n"
                       ".func f() { st.shared.u8 [common], 1; ret; }\n"
                       ".entry k() { st.shared.u8 [a], 1; " BAR "st.shared.u8 [b], 1; call f; }\n";
    const wm_kernel_plan *plan = plan_of(text);
    ck_assert_uint_eq(plan->plan.bytes_before, 128);
    ck_assert_uint_eq(plan->plan.bytes_after, 96);
    ASSERT_CONTAINS(notes_of(plan), "common keeps its own storage");
    ck_assert_uint_eq(plan_of(rewritten(text))->flow.reach.static_shared_bytes, 96);
}
END_TEST

START_TEST(arrays_past_the_limit_keep_their_storage) {
    const char *body = "";
    for (int i = 0; i < 70; i++) {
        body = test_format("%s.shared .b8 s%d[16];\nst.shared.u8 [s%d], 1;\n" BAR, body, i, i);
    }
    const wm_kernel_plan *plan = plan_of(source_of(body));
    ck_assert_uint_eq(plan->plan.bytes_after, 1024 + 9 * 16);
    ASSERT_CONTAINS(notes_of(plan), "s69 keeps its own storage");
}
END_TEST

START_TEST(points_out_a_barrier_that_would_help) {
    wm_hints hints;
    wm_error error;
    ASSERT_OK(wm_hints_find(plan_of(source_of(PUT(a) BAR GET(a) USE(b))), WM_PLANNER_PACKED, &hints,
                            &error));
    ck_assert_uint_eq(hints.count, 1);
    ck_assert_str_eq(hints.items[0].array, "b");
    ck_assert_uint_eq(hints.items[0].bytes, 1024);
    ck_assert_uint_eq(hints.items[0].place->ptx_line, 17);
    ASSERT_OK(wm_hints_find(plan_of(source_of(IF(some, USE(a) USE(b), "") BAR)), WM_PLANNER_PACKED,
                            &hints, &error));
    ck_assert_uint_eq(hints.count, 0);
}
END_TEST

static const struct {
    const char *body;
    const char *note; /* NULL for none */
    const char *text; /* NULL where the kernel must stay as it is */
} insertions[] = {
    {PUT(a) BAR GET(a) USE(b), "from 2048 to 1024 bytes", GET(a) "bar.sync 0; " PUT(b)},
    {PUT(a) BAR GET(a) "HERE: @%some " USE(b), "use of b", "HERE: bar.sync 0; @%some st"},
    {USE(a) IF(some, USE(b), ""), "use of b", GET(a) "bar.sync 0; @!%some bra"},
    {USE(a) IF(all, PUT(b), PUT(b)) BAR GET(b), "use of b", GET(a) "bar.sync 0; @!%all bra"},
    {IF(some, USE(a) USE(b), "")},
    {PUT(a) BAR GET(a) USE(b) GET(a)},
    {USE(a) IF(some, "bar.sync 1, 64;\n", "") USE(b), "no barrier is added"},
    {LOOP(p, "ld.volatile.global.u32 %x, [%g]; setp.eq.u32 %p, %x, 0;\n") BAR USE(a) USE(b),
     "no barrier is added"},
};

START_TEST(adds_a_barrier_only_where_it_is_safe_and_saves) {
    const char *text = source_of(insertions[_i].body);
    wm_ptx_module module;
    wm_barrier_notes notes;
    wm_error error;
    ASSERT_OK(wm_ptx_parse(test_arena(), "k.ptx", text, &module, &error));
    ASSERT_OK(wm_barriers_insert(test_arena(), &module, WM_PLANNER_PACKED, WM_PLAN_KERNEL_STEPS,
                                 &notes, &error));
    ck_assert_uint_eq(notes.count, insertions[_i].note != NULL);
    if (notes.count > 0) {
        ASSERT_CONTAINS(notes.items[0].text, insertions[_i].note);
    }
    ASSERT_CONTAINS(module.text, insertions[_i].text == NULL ? text : insertions[_i].text);
}
END_TEST

TEST_SUITE(TEST_LOOP(adds_a_barrier_only_where_it_is_safe_and_saves, WM_COUNT(insertions)),
           TEST_LOOP(shares_only_what_is_proved_apart, WM_COUNT(cases)),
           TEST(rewrites_only_a_kernel_that_gains),
           TEST(an_array_that_a_function_names_keeps_its_storage),
           TEST(arrays_past_the_limit_keep_their_storage),
           TEST(points_out_a_barrier_that_would_help));
