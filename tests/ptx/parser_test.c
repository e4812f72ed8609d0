#include "base/random.h"
#include "compile/image.h"
#include "ptx/analysis/graph.h"
#include "ptx/analysis/reach.h"
#include "ptx/symbol.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define HEADING ".version 8.0\n.target sm_80\n.address_size 64\n"

static const char *const bad[][2] = {
    {"", "bad.ptx:1: expected .version, but the file ends"},
    {".version 8.0\n.target sm_80\n.address_size 32\n", "bad.ptx:3: expected .address_size 64"},
    {HEADING ".entry k() {\nret;", "bad.ptx:5: expected an instruction, but the file ends"},
    {HEADING ".entry k() {\n@p ret; }", "bad.ptx:5: the guard is not a declared predicate"},
    {HEADING ".entry k() { .reg .b32 r<2000000>; }", "more registers than the limit"},
    {HEADING ".global .b8 a[2] = {1, 2, 3};", "a has more initial values than elements"},
    {HEADING ".global .align 3 .b8 a[2];", "no power of two"},
    {HEADING ".global .b64 a[4294967295][4294967295];", "larger than the limit"},
    {HEADING ".entry k() { ret; }\n.entry k() { ret; }", "k is defined twice"},
};

START_TEST(bad_text_is_refused_with_its_line) {
    wm_error error;
    wm_ptx_module module;
    ASSERT_FAILS(wm_ptx_parse(test_arena(), "bad.ptx", bad[_i][0], &module, &error), WM_BAD_INPUT,
                 bad[_i][1]);
}
END_TEST

static const wm_ptx_module *parse(const char *text) {
    wm_error error;
    wm_ptx_module *module = wm_arena_take(test_arena(), 1, sizeof *module);
    ASSERT_OK(wm_ptx_parse(test_arena(), "good.ptx", text, module, &error));
    return module;
}

START_TEST(a_label_belongs_to_its_scope) {
    const wm_ptx_instruction *code =
        parse(HEADING ".entry k() { L: { bra L; L: bra L; } { bra L; } bra M; }")
            ->functions[0]
            .instructions;
    ck_assert_uint_eq(code[0].operands[0].index, 1);
    ck_assert_uint_eq(code[1].operands[0].index, 1);
    ck_assert_uint_eq(code[2].operands[0].index, 0);
    ck_assert_int_eq(code[3].opcode, WM_PTX_UNKNOWN);
}
END_TEST

START_TEST(a_loops_blocks_are_adjacent_wherever_they_stand) {
    wm_error error;
    wm_ptx_graph graph;
    const wm_ptx_module *module = parse(
        HEADING
        ".entry k() { .reg .pred p; HEAD: @p bra COLD; BACK: @p bra HEAD; ret; COLD: bra BACK; }");
    ASSERT_OK(wm_ptx_graph_build(test_arena(), module->functions, &graph, &error));
    ck_assert_uint_eq(graph.order_count, 4);
    ck_assert_mem_eq(graph.order, ((const uint32_t[]){0, 3, 1, 2}), 4 * sizeof(uint32_t));
    ck_assert_uint_eq(graph.blocks[0].loop_end, 3);
}
END_TEST

static uint64_t code_hash(const char *text) {
    wm_error error;
    wm_ptx_reach reach;
    const wm_ptx_module *module = parse(text);
    ASSERT_OK(wm_ptx_reach_from(test_arena(), module,
                                &module->functions[module->function_count - 1], &reach, &error));
    return reach.code_hash;
}

START_TEST(the_code_hash_sees_code_and_not_names) {
    const uint64_t hash = code_hash(HEADING ".entry k() { .reg .b32 r; A: mov.b32 r, 1; bra A; }");
    ck_assert_uint_eq(hash, code_hash(HEADING ".entry other() { ret; }\n.entry j() { .reg .b32 s; "
                                              "// note\n.loc 1 2 3\nB: mov.b32 s, 1; bra B; }"));
    ck_assert_uint_ne(hash,
                      code_hash(HEADING ".entry k() { .reg .b32 r; A: mov.b32 r, 2; bra A; }"));
}
END_TEST

static const char *const libraries[] = {"/opt/x/bin/../include/a.h",
                                        "/usr/local/cuda-13.0/include/a.h",
                                        "/env/targets/x86_64-linux/include/a.h"};

START_TEST(a_recursive_library_counts_at_the_users_line) {
    const wm_ptx_module *module = parse(test_format(
        HEADING ".entry k() {\n.loc 1 13 5\n.loc 2 534 5, function_name F, inlined_at 1 13 5\n"
                ".loc 2 534 5, function_name F, inlined_at 2 534 5\nret; }\n"
                ".file 1 \"/src/cuda/include/k.cu\"\n.file 2 \"%s\"\n",
        libraries[_i]));
    const wm_ptx_location *location = &module->functions[0].instructions[0].location;
    ck_assert_str_eq(location->path, "/src/cuda/include/k.cu");
    ck_assert_uint_eq(location->line, 13);
}
END_TEST

START_TEST(a_symbol_gives_its_name_and_parameters) {
    wm_error error;
    wm_symbol symbol;
    ASSERT_OK(
        wm_symbol_read(test_arena(), "_ZN2ns6reduceIfLj256EEEvPT_PKS1_4PairIiiE", &symbol, &error));
    ck_assert_uint_eq(symbol.param_count, 3);
    ck_assert_str_eq(symbol.params[1], "float const*");
    ck_assert_str_eq(symbol.params[2], "Pair<int, int>");
    ck_assert(wm_symbol_is_called(&symbol, "reduce<float,256>"));
    ck_assert(wm_symbol_is_called(&symbol, "ns::reduce<float, 256>"));
    ck_assert(!wm_symbol_is_called(&symbol, "duce<float, 256>"));
    ck_assert(!wm_symbol_is_called(&symbol, "reduce<float, 25>"));
}
END_TEST

/* Under the sanitizers, this shows that no damage lets the emulator out of its buffers. */
START_TEST(damaged_ptx_ends_in_a_result_or_a_message) {
    static const char *const kernels[] = {"calls",      "uses_every_space", "jumps",
                                          "hands_over", "prints",           "trades_within_warps"};
    static const char replacements[] = "0123456789-+[]{},;rdp.";
    const char *original = wm_image_ptx(wm_image_find("tests/language"), 90);
    const char *kernel = kernels[(size_t)_i % WM_COUNT(kernels)];
    const size_t start = (size_t)(strstr(original, test_format(".entry %s", kernel)) - original);
    const size_t length = (size_t)(strstr(original + start, "\n}") - (original + start));
    wm_random random = wm_random_start((uint64_t)_i, 0);
    size_t outcomes[WM_ENVIRONMENT + 1] = {0};
    for (size_t round = 0; round < 150; round++) {
        char *text = test_format("%s", original);
        size_t at = start + wm_random_below(&random, length);
        at += round % 2 == 0 ? strcspn(text + at, "0123456789") : 0;
        text[at] =
            replacements[wm_random_below(&random, round % 2 == 0 ? 10 : sizeof replacements - 1)];
        const test_outcome outcome =
            TEST_LAUNCH(NULL, kernel, TEST_SHAPE(1, 64), 1, 256, .ptx = text, .card = "t4",
                        .options.block_instruction_limit = 20000);
        ck_assert(outcome.status == WM_OK || outcome.error.text[0] != '\0');
        outcomes[outcome.status]++;
    }
    ck_assert_uint_gt(outcomes[WM_OK], 0);
    ck_assert_uint_gt(outcomes[WM_BAD_INPUT] + outcomes[WM_SKIPPED], 0);
    ck_assert_uint_eq(outcomes[WM_ENVIRONMENT], 0);
}
END_TEST

static wm_status launch_small_kernel(wm_error *error) {
    const char *text = HEADING ".global .u32 a[2] = {1, 2}; .shared .u32 s;\n"
                               ".func f() { ret; }\n"
                               ".entry k(.param .u64 o, .param .u64 i, .param .u32 n) { .reg .b32 "
                               "r; ld.u32 r, [a]; st.shared.u32 [s], r; call f; }";
    const test_outcome outcome =
        TEST_LAUNCH(NULL, "k", TEST_SHAPE(1, 32), .ptx = text, .card = "t4");
    *error = outcome.error;
    return outcome.status;
}

START_TEST(each_failed_allocation_is_reported) {
    ck_assert_int_gt(test_fail_each_allocation(launch_small_kernel), 4);
}
END_TEST

TEST_SUITE(TEST_LOOP(bad_text_is_refused_with_its_line, WM_COUNT(bad)),
           TEST(a_label_belongs_to_its_scope),
           TEST(a_loops_blocks_are_adjacent_wherever_they_stand),
           TEST(the_code_hash_sees_code_and_not_names),
           TEST_LOOP(a_recursive_library_counts_at_the_users_line, WM_COUNT(libraries)),
           TEST(a_symbol_gives_its_name_and_parameters),
           TEST_LOOP(damaged_ptx_ends_in_a_result_or_a_message, 6),
           TEST(each_failed_allocation_is_reported));
