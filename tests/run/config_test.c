#include "base/random.h"
#include "recipe/values/expression.h"
#include "run/config/config.h"
#include "suites/registry.h"
#include "tests/support/runs.h"

#define TRANSPOSE(rest) "{'benchmarks': [{'workload': 'coalescing/transpose'" rest "}]}"
#define THIRTY "[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30]"

static wm_status plan(const char *text, wm_overrides overrides, wm_device_kind kind,
                      const char **cases, wm_error *error) {
    const wm_device_info device = {.kind = kind, .card = *wm_card_at(0)};
    wm_config config;
    wm_jobs jobs = {0};
    wm_status status = wm_config_parse("sweep.json", test_quoted(text), wm_builtin_workloads,
                                       &overrides, &config, error);
    status = status == WM_OK ? wm_config_jobs(&config, &device, &jobs, error) : status;
    *cases = "";
    for (size_t i = 0; i < jobs.count && status == WM_OK; i++) {
        *cases = test_format("%s%s/%x;", *cases, wm_params_format(&jobs.items[i].params).text,
                             (unsigned)jobs.items[i].variants.words[0]);
    }
    wm_config_free(&config);
    return status;
}

static const char *const bad[][2] = {
    {"{'benchmarks': [", "sweep.json:1:16: not valid JSON"},
    {"[]", "expected an object"},
    {"{'seed': 1, 'seed': 2}", "duplicate object key"},
    {"{'benchmarks': []}", "benchmarks: expected a list of at least one"},
    {"{'sead': 1}", "unknown key \"sead\"; did you mean \"seed\"?"},
    {"{'seed': -1}", "seed: expected a whole number"},
    {"{'timing': {'mode': 'warm'}}", "timing: unknown mode \"warm\""},
    {"{'timing': {'precision': '1%'}}", "timing: precision: expected a number above 0"},
    {"{'benchmarks': [{'workload': 'patterns/lfe'}]}", "did you mean \"patterns/life\"?"},
    {TRANSPOSE(", 'params': {'sise': 1}"),
     "sweep.json: benchmarks[0].params: unknown parameter \"sise\" for coalescing/transpose; did "
     "you mean \"size\"?"},
    {TRANSPOSE(", 'params': {'size': 0}"), "benchmarks[0].params.size: 0 is outside the limits"},
    {TRANSPOSE(", 'emu': {'size': [8, 1.5]}"),
     "benchmarks[0].emu.size: expected a whole number, found 1.5"},
    {TRANSPOSE(", 'params': {'size': []}"), "at least one value"},
    {TRANSPOSE(", 'variants': ['tild']"), "did you mean \"tiled\"?"},
    {TRANSPOSE(", 'tolerate': ['races']"), "did you mean \"race\"?"},
    {"{'benchmarks': [{'workload': 'patterns/life', 'params': {'pattern': 'absent.rle'}}]}",
     "absent.rle: cannot read"},
    {"{'benchmarks': [{'workload': 'patterns/life', 'params': {'width': " THIRTY
     ", 'height': " THIRTY ", 'steps': " THIRTY "}}]}",
     "more than the limit of 10000 cases"},
};

START_TEST(a_bad_config_is_refused_with_its_place_and_cause) {
    wm_error error;
    const char *cases = NULL;
    ASSERT_FAILS(plan(bad[_i][0], (wm_overrides){0}, WM_DEVICE_EMU, &cases, &error), WM_BAD_INPUT,
                 bad[_i][1]);
}
END_TEST

START_TEST(lists_multiply_and_overrides_follow_their_order) {
    static const char text[] = TRANSPOSE(", 'params': {'width': [1, 2], 'height': [3, 4.0]}, "
                                         "'emu': {'height': 9}, 'variants': ['padded', 'naive']");
    wm_error error;
    const char *cases = NULL;
    ASSERT_OK(plan(text, (wm_overrides){0}, WM_DEVICE_CUDA, &cases, &error));
    ck_assert_str_eq(
        cases, "width=1 height=3/5;width=1 height=4/5;width=2 height=3/5;width=2 height=4/5;");
    ASSERT_OK(plan(text, (wm_overrides){0}, WM_DEVICE_HOST, &cases, &error));
    ck_assert_str_eq(cases, "width=1 height=9/5;width=2 height=9/5;");
    ASSERT_OK(plan(text,
                   (wm_overrides){.sets = (const char *const[]){"height=5,6,5", "width=7"},
                                  .set_count = 2,
                                  .variants = "tiled,padded"},
                   WM_DEVICE_EMU, &cases, &error));
    ck_assert_str_eq(cases, "width=7 height=5/4;width=7 height=6/4;");
    ASSERT_FAILS(plan(text,
                      (wm_overrides){.sets = (const char *const[]){"steps=1"}, .set_count = 1},
                      WM_DEVICE_EMU, &cases, &error),
                 WM_BAD_INPUT, "no selected workload has the parameter \"steps\"");
    ASSERT_FAILS(plan(text, (wm_overrides){.filter = "patterns/*"}, WM_DEVICE_EMU, &cases, &error),
                 WM_BAD_INPUT, "matches no workload");
    ASSERT_FAILS(plan(text, (wm_overrides){.variants = "paded"}, WM_DEVICE_EMU, &cases, &error),
                 WM_BAD_INPUT, "did you mean \"padded\"?");
}
END_TEST

START_TEST(a_size_replaces_the_width_and_height_that_it_overrides) {
    static const char text[] =
        TRANSPOSE(", 'params': {'width': 64, 'height': 32}, 'emu': {'size': 8}");
    wm_error error;
    const char *cases = NULL;
    ASSERT_OK(plan(text, (wm_overrides){0}, WM_DEVICE_EMU, &cases, &error));
    ck_assert_str_eq(cases, "size=8/f;");
    ASSERT_OK(plan(text, (wm_overrides){0}, WM_DEVICE_CUDA, &cases, &error));
    ck_assert_str_eq(cases, "width=64 height=32/f;");
}
END_TEST

static const wm_binding bindings[] = {{{.name = "n", .integer = 100}},
                                      {{.name = "half", .type = WM_PARAM_REAL, .real = 0.5}},
                                      {{.name = "kind", .type = WM_PARAM_TEXT, .text = "float"}}};
static const wm_scope scope = {bindings, WM_COUNT(bindings)};

static const struct {
    const char *text;
    double value;
    const char *message;
} expressions[] = {
    {"2 + 3*n", 302},
    {"(n + 31)/32", 4},
    {"n - 10 - 1", 89},
    {"-n/3", -33},
    {"n % 7 * 2", 4},
    {"0x10 + 010", 26},
    {"n/(n - n)", 0, "division by zero"},
    {"n*n*n*n*n*n*n*n*n*n", 0, "overflows"},
    {"(n", 0, "a closing bracket at the end"},
    {"m + 1", 0, "unknown parameter \"m\"; did you mean \"n\"?"},
    {"1 << 2 + 1", 8},
    {"-7 >> 1", -4},
    {"half*3", 1.5},
    {"1.0/8 + .25f + 1e1", 10.375},
    {"1/8*2.0", 0},
    {"ceil_div(n, 32) + ceil_div(-7, 2) + ceil_div(64, 32)", 3},
    {"min(n, 7, 9) + max(half, 0) + sqrt(n)", 17.5},
    {"n > 99 == n <= 100", 1},
    {"(n & n - 1) + (n | 3)", 199},
    {"0 && 1/0 || !n || n != 5 && 7", 1},
    {"n || 1/0", 1},
    {"n >= 101 || n < 100", 0},
    {"1 << 63", 0, "overflows"},
    {"1 << -1", 0, "a shift must be by 0 to 63"},
    {"n % half", 0, "take whole numbers"},
    {"1e308*10", 0, "overflows"},
    {"kind + 1", 0, "not a number"},
    {"ceil(n)", 0, "unknown function \"ceil\""},
    {"min(n)", 0, "a comma"},
    {"n ^ 1", 0, "at \"^ 1\""},
    {"", 0, "at the end"},
};

static wm_status evaluate(const char *text, double *value, wm_error *error) {
    wm_expression expression;
    wm_number result;
    WM_TRY(wm_expression_parse(test_arena(), text, &expression, error));
    WM_TRY(wm_expression_evaluate(&expression, &scope, &result, error));
    *value = (double)result.value;
    return WM_OK;
}

START_TEST(an_expression_gives_its_value_or_the_cause) {
    wm_error error;
    double value = 0;
    const wm_status status = evaluate(expressions[_i].text, &value, &error);
    if (expressions[_i].message != NULL) {
        ASSERT_FAILS(status, WM_BAD_INPUT, expressions[_i].message);
    } else {
        ASSERT_OK(status);
        ck_assert_double_eq(value, expressions[_i].value);
    }
}
END_TEST

START_TEST(deep_nesting_is_refused) {
    enum {
        DEPTH = 1000000
    };
    char *text = wm_arena_take(test_arena(), DEPTH + 1, 1);
    wm_error error;
    double value = 0;
    const char *cases = NULL;
    ASSERT_FAILS(evaluate(memset(text, '(', DEPTH), &value, &error), WM_BAD_INPUT,
                 "deeper than the limit");
    ASSERT_FAILS(plan(memset(text, '[', DEPTH), (wm_overrides){0}, WM_DEVICE_EMU, &cases, &error),
                 WM_BAD_INPUT, "maximum parsing depth");
}
END_TEST

/* Digits change to other digits, so that most documents stay JSON and reach our own checks. */
START_TEST(damaged_files_are_read_or_refused) {
    const wm_bytes original =
        test_read(_i == 0 ? "tests/samples/config-1.json" : "tests/samples/results-1.json");
    wm_random random = wm_random_start(1, (uint64_t)_i);
    size_t refused = 0;
    for (size_t round = 0; round < 300; round++) {
        char *text = test_format("%s", original.data);
        char *place = text + wm_random_below(&random, original.size);
        *place = (char)(*place >= '0' && *place <= '9' ? "-09"[wm_random_below(&random, 3)] : 'x');
        wm_config config;
        wm_error error = {""};
        const wm_status status =
            wm_config_load(test_write("damaged.json", text), wm_builtin_workloads,
                           &(wm_overrides){0}, &config, &error);
        wm_config_free(&config);
        ck_assert(status == WM_OK ||
                  (status == WM_BAD_INPUT && strstr(error.text, "damaged.json") != NULL));
        refused += status != WM_OK;
    }
    ck_assert(refused > 0 && refused < 300);
}
END_TEST

START_TEST(the_shipped_configs_are_valid) {
    wm_error error;
    const char *cases = NULL;
    ASSERT_OK(plan(test_read("configs/full.json").data, (wm_overrides){0}, WM_DEVICE_CUDA, &cases,
                   &error));
    ASSERT_CONTAINS(cases, "stride=32");
    ASSERT_OK(plan(test_read("configs/scale/compaction.json").data, (wm_overrides){0},
                   WM_DEVICE_CUDA, &cases, &error));
    ASSERT_CONTAINS(cases, "objects=248242");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_bad_config_is_refused_with_its_place_and_cause, WM_COUNT(bad)),
           TEST(lists_multiply_and_overrides_follow_their_order),
           TEST_LOOP(an_expression_gives_its_value_or_the_cause, WM_COUNT(expressions)),
           TEST(deep_nesting_is_refused),
           TEST(a_size_replaces_the_width_and_height_that_it_overrides),
           TEST_LOOP(damaged_files_are_read_or_refused, 2), TEST(the_shipped_configs_are_valid));
