/* The gate's verdicts on changes whose effect on time is known, and the rules of --by. */
#include "tests/support/estimates.h"

static wm_process_result compare(const char *base, const char *now, const char *by) {
    return TEST_WARPMARK("compare", test_path(base), test_path(now), "--format", "json", "--by",
                         by);
}

static const char *member_of(wm_process_result result, const char *name) {
    return wm_json_text_at(
        json_array_get(json_object_get(test_json(result.output.data), "results"), 0), name);
}

static const struct {
    const char *before;
    const char *after;
    const char *grid_after;
    const char *verdict; /* NULL if it is not known */
    const char *reverse;
    const char *why;
} changes[] = {
    {"quads<false>", "quads<true>", "64", "unchanged", "unchanged", NULL},
    {"twice", "twice", "1", "regressed", "improved", "bound by latency"},
    {"halving<float>", "halving<double>", "64", "regressed", "improved",
     "machine_fp64_instructions 0 -> 102400"},
    {"tally<false>", "tally<true>", "64", "regressed", "improved",
     "machine_atomic_contention 16 -> 8192 (more atomics on one address)"},
    {"bins<false>", "bins<true>", "64", "regressed", "improved",
     "machine_shared_bank_conflicts 0 -> 253952"},
    {"flip<false>", "flip<true>", "64", "improved", "regressed", "global_sectors 73728 -> 16384"},
    {"apart", "aliased", "64", "regressed", "improved", "(fewer loads in flight)"},
    {"sixteen<false>", "sixteen<true>", "64", NULL, NULL,
     "machine_stack_bytes 0 -> 64 (a larger stack frame)"},
};

START_TEST(a_change_gets_its_verdict_in_both_directions) {
    TEST_ESTIMATE("base.json", test_launch(changes[_i].before, "64"));
    TEST_ESTIMATE("new.json", test_launch(changes[_i].after, changes[_i].grid_after));
    const wm_process_result forward = compare("base.json", "new.json", "both");
    if (changes[_i].why == NULL) {
        ck_assert_ptr_null(strstr(member_of(forward, "why"), "->"));
    } else {
        ASSERT_CONTAINS(member_of(forward, "why"), changes[_i].why);
    }
    if (changes[_i].verdict != NULL) {
        ck_assert_str_eq(member_of(forward, "verdict"), changes[_i].verdict);
        ck_assert_str_eq(member_of(compare("new.json", "base.json", "both"), "verdict"),
                         changes[_i].reverse);
    }
}
END_TEST

/* Scales one number of the first row, which lies at `object`.`name`. */
static void scale(json_t *document, const char *object, const char *name, double factor) {
    json_t *owner =
        json_object_get(json_array_get(json_object_get(document, "results"), 0), object);
    const json_t *old = json_object_get(owner, name);
    json_object_set_new(owner, name,
                        json_is_integer(old)
                            ? json_integer((json_int_t)(json_number_value(old) * factor))
                            : json_real(json_number_value(old) * factor));
}

static const struct {
    double estimate;
    double machine; /* instructions, of each kind */
    double ptx;
    double model;
    const char *thresholds;
    const char *verdicts[3]; /* by both, estimate and counts */
    const char *why;
} rules[] = {
    {1.06, 1, 1, 1, "{}", {"regressed", "regressed", "unchanged"}, "estimate"},
    {0.94, 1, 1, 1, "{}", {"improved", "improved", "unchanged"}, "estimate"},
    {1.02, 1, 1, 1, "{}", {"unchanged", "unchanged", "unchanged"}, "estimate"},
    {1, 1.1, 1, 1, "{}", {"regressed", "unchanged", "unchanged"}, "machine_instructions"},
    {1, 1, 1.1, 1, "{}", {"unchanged", "unchanged", "regressed"}, "warp_instructions"},
    {0.98, 1.1, 1.1, 1, "{}", {"unchanged", "unchanged", "regressed"}, "machine_instructions"},
    {1.02, 0.5, 0.5, 1, "{}", {"unchanged", "unchanged", "improved"}, "machine_instructions"},
    {2,
     1,
     1,
     2,
     "{}",
     {"unchanged", "unchanged", "unchanged"},
     "judged by counts: the estimates are of different models"},
    {0.5, 1.1, 1.1, 2, "{}", {"regressed", "regressed", "regressed"}, "judged by counts"},
    {1.1, 1, 1, 1, "{'*': {'estimate': 25}}", {"unchanged", "unchanged", "unchanged"}, "estimate"},
    {2, 1, 1, 1, "{'*': {'occupancy': null}}", {"regressed", "regressed", "unchanged"}, "estimate"},
    {1,
     1.1,
     1.1,
     1,
     "{'*': {'warp_instructions': 20, 'estimate': 5}}",
     {"unchanged", "unchanged", "unchanged"},
     "machine_instructions"},
};

START_TEST(each_basis_follows_its_rule) {
    static const char *const bases[] = {"both", "estimate", "counts"};
    ck_assert_int_eq(TEST_ESTIMATE("base.json", test_launch("halving<double>", "2048"),
                                   "'params': {'n': 262144}")
                         ->forecast->bound,
                     WM_BOUND_FP64);
    for (size_t rule = 0; rule < WM_COUNT(rules); rule++) {
        json_t *document = test_json(test_read(test_path("base.json")).data);
        scale(document, "estimate", "seconds", rules[rule].estimate);
        scale(document, "estimate", "model", rules[rule].model);
        scale(document, "machine_counts", "instructions", rules[rule].machine);
        scale(document, "counts", "warp_instructions", rules[rule].ptx);
        ck_assert_int_eq(json_dump_file(document, test_path("new.json"), 0), 0);
        for (size_t by = 0; by < WM_COUNT(bases); by++) {
            const wm_process_result result =
                TEST_WARPMARK("compare", test_path("base.json"), test_path("new.json"), "--format",
                              "json", "--by", bases[by], "--thresholds",
                              test_write("thresholds.json", test_quoted(rules[rule].thresholds)));
            ck_assert_msg(strcmp(member_of(result, "verdict"), rules[rule].verdicts[by]) == 0,
                          "rule %zu by %s: %s", rule, bases[by], result.output.data);
            ASSERT_EXITS(result, strcmp(rules[rule].verdicts[by], "regressed") == 0);
            if (by == 0) {
                ASSERT_CONTAINS(member_of(result, "why"), rules[rule].why);
            }
        }
    }
}
END_TEST

START_TEST(a_side_without_a_like_estimate_is_judged_by_counts) {
    const char *launch = test_launch("twice", "64");
    TEST_ESTIMATE("base.json", launch);
    ck_assert_ptr_null(
        TEST_ESTIMATE("bare.json", launch, .option = "--no-estimate")->machine_counts);
    TEST_ESTIMATE("large.json", launch, "'params': {'n': 1048576}, 'emu': {'n': 65536}");
    ASSERT_CONTAINS(member_of(compare("bare.json", "base.json", "estimate"), "why"),
                    "judged by counts: the base has no estimate");
    ASSERT_CONTAINS(member_of(compare("base.json", "large.json", "both"), "why"),
                    "for different parameters");
    const wm_process_result table =
        TEST_WARPMARK("compare", test_path("base.json"), test_path("large.json"));
    ASSERT_EXITS(table, 0);
    ASSERT_CONTAINS(table.output.data, "1 judged by counts alone");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_change_gets_its_verdict_in_both_directions, WM_COUNT(changes)),
           TEST(each_basis_follows_its_rule),
           TEST(a_side_without_a_like_estimate_is_judged_by_counts));
