/* The lines that a regression names. */
#include "compare/blame.h"
#include "result/lean.h"
#include "result/write.h"
#include "tests/support/runs.h"

static wm_line loading(const char *file, uint32_t number, const char *text, uint64_t sectors) {
    return (wm_line){
        file,
        number,
        0,
        text,
        {{[WM_COUNT_GLOBAL_LOAD_REQUESTS] = 100, [WM_COUNT_GLOBAL_LOAD_SECTORS] = sectors}}};
}

static wm_blame blame_of(wm_line *base, size_t base_count, wm_line *now, size_t count) {
    wm_blame blame;
    wm_error error;
    ASSERT_OK(wm_blame_lines(test_arena(), &(wm_row){.lines = base, .line_count = base_count},
                             &(wm_row){.lines = now, .line_count = count}, WM_SPENT_ON_ALL, &blame,
                             &error));
    return blame;
}

#define BLAME(base, now) blame_of(base, WM_COUNT(base), now, WM_COUNT(now))

START_TEST(lines_that_moved_or_were_edited_keep_their_past) {
    /* With _i, the base is of the first format, which has no text. */
    wm_line base[] = {loading("k.cu", 10, _i ? NULL : "a = A[i * 32];", 3200),
                      loading("k.cu", 11, _i ? NULL : "b = B[i];", 400),
                      loading("k.cu", 12, _i ? NULL : "c = C[i];", 500)};
    wm_line now[] = {loading("k.cu", 10, "  c = C[ i ];", 500),
                     loading("k.cu", 11, "a = A[i * 32];", 3200),
                     loading("k.cu", 12, "b = B[i * 2];", 800)};
    const wm_blame blame = BLAME(base, now);
    ck_assert(blame.line_count == 1 && blame.edit_count == 0 && blame.lines[0].place.line == 12);
    ck_assert_uint_eq(blame.lines[0].base.of[WM_COUNT_GLOBAL_LOAD_SECTORS], 400);
    ck_assert_double_eq(blame.lines[0].share, 1);
    ck_assert_uint_eq(BLAME(now, base).line_count, 0);
}
END_TEST

START_TEST(equal_lines_of_files_of_one_name_stay_apart) {
    wm_line base[] = {loading("a/u.h", 3, "x = p[i];", 3200),
                      loading("b/u.h", 3, "x = p[i];", 400)};
    wm_line now[] = {loading("b/u.h", 3, "x = p[i];", 3200),
                     loading("a/u.h", 4, "x = p[i];", 3200)};
    const wm_blame blame = BLAME(base, now);
    ck_assert_uint_eq(blame.line_count, 1);
    ck_assert_str_eq(blame.lines[0].place.file, "b/u.h");
}
END_TEST

START_TEST(an_edited_helper_is_named_before_its_caller) {
    wm_line base[] = {{"k.cu", 7, 0, "o = f(p, i);"}, loading("f.h", 1, "return p[i];", 400)};
    wm_line now[] = {base[0], loading("f.h", 1, "return p[8 * i];", 3200)};
    base[1].caller = now[1].caller = 1;
    const wm_blame blame = BLAME(base, now);
    ck_assert_str_eq(blame.lines[0].place.file, "f.h");
    ck_assert_uint_eq(blame.lines[0].caller.line, 7);
}
END_TEST

START_TEST(an_edited_call_is_named_before_its_long_helper) {
    wm_line base[] = {{"k.cu", 7, 0, "o = f(y, x);"},
                      {"f.h", 1, 1, "int at = r * n + c;"},
                      {"f.h", 2, 1, "if (r >= n) return 0;"},
                      loading("f.h", 3, "return p[at];", 400)};
    wm_line now[] = {
        {"k.cu", 7, 0, "o = f(x, y);"}, base[1], base[2], loading("f.h", 3, "return p[at];", 3200)};
    base[3].caller = now[3].caller = 1;
    const wm_blame blame = BLAME(base, now);
    ck_assert(blame.lines[0].place.line == 7 && blame.lines[0].helper.line == 3 &&
              blame.edit_count == 0);
}
END_TEST

START_TEST(a_line_that_only_lost_its_hits_comes_last) {
    wm_line base[] = {loading("k.cu", 1, "a = p[i];", 400), loading("k.cu", 2, "b = p[j];", 3200)};
    wm_line now[] = {loading("k.cu", 1, "a = p[2 * i];", 800), base[1]};
    base[1].counts.of[WM_COUNT_L1_HIT_SECTORS] = 3200;
    const wm_blame blame = BLAME(base, now);
    ck_assert(blame.line_count == 2 && blame.lines[0].place.line == 1);
    ck_assert_double_gt(blame.lines[1].share, blame.lines[0].share);
}
END_TEST

START_TEST(lines_are_ranked_by_cost_and_not_by_waste) {
    wm_line lines[] = {loading("k.cu", 1, NULL, 112), loading("k.cu", 2, NULL, 36864)};
    wm_ranked_line *ranked = NULL;
    wm_error error;
    lines[1].counts.of[WM_COUNT_GLOBAL_LOAD_BYTES] = UINT64_C(36864) * 32;
    ASSERT_OK(
        wm_lines_rank(test_arena(), &(wm_row){.lines = lines, .line_count = 2}, &ranked, &error));
    ck_assert_uint_eq(ranked[0].line->line, 2);
}
END_TEST

static const char project[] =
    "export GIT_CONFIG_GLOBAL=/dev/null; mkdir a b bench; mv k.cu config.json bench\n"
    "echo '__device__ float get(const float *p, int i) { return __ldg(p + i); }' >a/u.h\n"
    "echo '__device__ void put(float *p, int i, float v) { p[i] = v; }' >b/u.h\n"
    "git init -q; git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm "
    "a\n"
    "sed -i -e '1i // Moves every line.' -e 's/get(z, i)/get(z, 8 * i)/' bench/k.cu\n"
    "$W gate bench/config.json --base HEAD --device emu:t4 --keep runs";

START_TEST(the_gate_names_the_call_that_changed) {
    test_write("k.cu", "#include \"../a/u.h\"\n#include \"../b/u.h\"\n"
                       "__global__ void k(float *o, const float *z) {\n"
                       "    const int i = blockIdx.x * 128 + threadIdx.x;\n"
                       "    float x = get(z, 32 * i % 8192);\n"
                       "    x += get(z, i); // 100% <b>\n"
                       "    put(o, i, x + i);\n}\n");
    test_config(
        "{'benchmarks': [{'workload': 'mine/k', 'source': 'k.cu', 'buffers': {'z': {'type': "
        "'f32', 'count': 65536, 'fill': 1}, 'o': {'type': 'f32', 'count': 8192, 'role': 'out'}}, "
        "'variants': [{'name': 'v', 'kernel': 'k', 'grid': 64, 'block': 128, 'args': ['o', "
        "'z']}]}]}");
    const wm_process_result gate = test_script(project);
    ASSERT_EXITS(gate, 1);
    ASSERT_CONTAINS(gate.output.data,
                    "  mine/k, v:\n    k.cu:7  x += get(z, 8 * i); // 100% <b>  4 -> 32 "
                    "sectors a request, ");
    ASSERT_CONTAINS(gate.output.data, "      in ../a/u.h:1  __device__ float get(");
    ASSERT_CONTAINS(gate.output.data, "Try: let neighbouring threads");
    ASSERT_CONTAINS(gate.output.data, "Geometric mean of new/base: ");
    const char *lines = TEST_WARPMARK("show", test_path("runs/new"), "--lines").output.data;
    ASSERT_CONTAINS(lines, "in ../a/u.h:1");
    ASSERT_CONTAINS(lines, "in ../b/u.h:1");
    const wm_process_result github = TEST_WARPMARK("compare", test_path("runs/base"),
                                                   test_path("runs/new"), "--format", "github");
    ASSERT_EXITS(github, 1);
    ASSERT_CONTAINS(
        github.output.data,
        "::error file=bench/k.cu,line=7,title=mine/k%2C v%3A regressed::4 -> 32 sectors");
    ASSERT_CONTAINS(github.output.data, "%25 of the rise%0A");
}
END_TEST

START_TEST(a_line_that_slows_many_rows_is_explained_once) {
    static const char row[] =
        "{'workload': '%s', 'params': {}, 'variant': 'v', 'device': '%s', 'status': 'ok', "
        "'counts': "
        "{'warp_instructions': %d}, 'lines': [{'file': 'k.cu', 'line': %d, 'text': 'x++;', "
        "'warp_instructions': %d}]}";
    const char *paths[2];
    for (int side = 0; side < 2; side++) {
        const int count = 100 << side;
        paths[side] = test_write(
            side == 0 ? "base.json" : "new.json",
            test_quoted(test_format(
                "{'format': 'warpmark-results', 'version': 1, 'devices': [{'id': 'd', 'kind': "
                "'emu', 'name': 'old'}, {'id': 'e', 'kind': 'emu', 'name': 'new'}], 'results': "
                "[%s, %s, %s]}",
                test_format(row, "a", "d", count, 3, count),
                test_format(row, "a", "e", count, 3, count),
                test_format(row, "b", "d", count, 4, count))));
    }
    const char *text = TEST_WARPMARK("compare", paths[0], paths[1]).output.data;
    ASSERT_CONTAINS(text, "a, v, on old:\n    k.cu:3  x++;");
    ASSERT_CONTAINS(text, "a, v, on new: k.cu:3 again, 100 -> 200 instructions");
    ASSERT_CONTAINS(text, "b, v, on old:\n    k.cu:4  x++;");
    text = TEST_WARPMARK("compare", paths[0], paths[1], "--format", "github").output.data;
    ASSERT_CONTAINS(text, "line=4,");
    ck_assert_ptr_null(strstr(strstr(text, "line=3,") + 1, "line=3,"));
    ASSERT_CONTAINS(TEST_WARPMARK("compare", paths[0], paths[1], "--filter", "b*").output.data,
                    "(1 regressed)");
    ASSERT_EXITS(TEST_WARPMARK("compare", paths[0], paths[1], "--filter", "c"), 4);
}
END_TEST

START_TEST(the_mean_is_geometric) {
    static const char text[] =
        "{'format': 'warpmark-results', 'version': 1, 'devices': [{'id': 'd', 'kind': 'emu', "
        "'name': "
        "'card'}], 'results': [{'workload': 'a', 'params': {}, 'variant': 'v', 'device': 'd', "
        "'status': 'ok', 'counts': {'warp_instructions': %d}}, {'workload': 'b', 'params': {}, "
        "'variant': 'v', 'device': 'd', 'status': 'ok', 'counts': {'warp_instructions': %d}}]}";
    const char *base = test_write("base.json", test_quoted(test_format(text, 100, 100)));
    ASSERT_CONTAINS(
        TEST_WARPMARK("compare", base, test_config(test_format(text, 800, 50))).output.data,
        "Geometric mean of new/base: instructions 2.00x over 2 rows.");
}
END_TEST

/* Under the sanitizers, this also finds text that a lean row still borrows. */
START_TEST(a_lean_row_holds_all_but_the_bulk) {
    wm_lean_pool pool = {{test_arena()}};
    wm_results lean;
    wm_results again;
    wm_error error;
    const char *path = _i == 0 ? "tests/samples/results-1.json" : "results/baseline.json";
    const wm_results *whole = test_load_results(path);
    ASSERT_OK(wm_results_load_lean(path, &pool, &lean, &error));
    ck_assert_uint_eq(lean.row_count, whole->row_count);
    ASSERT_OK(wm_results_load_lean(path, &pool, &again, &error));
    for (size_t i = 0; i < lean.row_count; i++) {
        wm_row row = whole->rows[i];
        ck_assert(again.rows[i].counts == lean.rows[i].counts &&
                  again.rows[i].forecast == lean.rows[i].forecast &&
                  again.rows[i].outputs == lean.rows[i].outputs);
        row.line_count = row.series_count = row.layout_count = row.workings.count = 0;
        ck_assert_str_eq(wm_json_line(test_arena(), wm_row_to_json(&lean.rows[i])),
                         wm_json_line(test_arena(), wm_row_to_json(&row)));
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(lines_that_moved_or_were_edited_keep_their_past, 2),
           TEST(equal_lines_of_files_of_one_name_stay_apart),
           TEST(an_edited_helper_is_named_before_its_caller),
           TEST(an_edited_call_is_named_before_its_long_helper),
           TEST(a_line_that_only_lost_its_hits_comes_last),
           TEST(lines_are_ranked_by_cost_and_not_by_waste),
           TEST(the_gate_names_the_call_that_changed),
           TEST(a_line_that_slows_many_rows_is_explained_once), TEST(the_mean_is_geometric),
           TEST_LOOP(a_lean_row_holds_all_but_the_bulk, 2));
