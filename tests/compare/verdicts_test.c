/* The rules of `compare`, on small files written here. */
#include "tests/support/runs.h"

#define COUNTS(instructions, rest)                                                                 \
    "'status': 'ok', 'checked_against': 'reference', 'counts': "                                   \
    "{'warp_instructions': " #instructions rest "}"
#define BASE COUNTS(1000, "")
#define SECTORS(stored) COUNTS(1000, ", 'global_load_sectors': 0, 'global_store_sectors': " #stored)
#define SKIPPED "'status': 'skipped', 'reason': 'too large'"
#define MACHINE SKIPPED ", 'flags': ['environment_failure']"
#define NAMED(name, count, hash, inputs)                                                           \
    "'status': 'ok', 'checked_against': null, 'counts': {'warp_instructions': 1}, 'outputs': "     \
    "{'" name "': {'hash': '" hash "'}}, 'elements': {'" name                                      \
    "': {'type': 'i32', 'count': " #count "}}, " inputs
#define INPUTS(all, own) "'input_hash': '" all "', 'input_buffers': {'a': '" own "'}"
#define OCCUPANCY(share) BASE ", 'resources': {'occupancy': " #share "}"
#define OUTPUT(against, hash, rest)                                                                \
    "'status': 'ok', 'checked_against': " against                                                  \
    ", 'input_hash': 'i', 'counts': {'warp_instructions': 1}, 'outputs': {'out': {'hash': '" hash  \
    "'" rest "}}"
#define REALS(projection) ", 'sum': 5, 'norm': 3, 'tolerance': 0.001, 'projection': " #projection
#define TIMES(a, b)                                                                                \
    "'status': 'ok', 'checked_against': 'file', 'code_hash': 'c', 'time': {'mode': 'cold', "       \
    "'rounds': [[" #a "], [" #b "], [" #a "], [" #b "], [" #a "], [" #b "], [" #a "], [" #b        \
    "], [" #a "], [" #b "]]}"

/* A second row, the same on both sides, keeps a comparison from being empty. */
static const char *write_results(const char *name, const char *kind, const char *compiler,
                                 const char *row) {
    const char *subject = row == NULL ? ""
                                      : test_format(", {'workload': 'a/b', 'params': {'n': 1, 'm': "
                                                    "2}, 'variant': 'v', 'device': '%s', %s}",
                                                    name, row);
    return test_write(
        name,
        test_quoted(test_format(
            "{'format': 'warpmark-results', 'version': 1, 'run': {'toolchain': {'nvcc': '%s'}}, "
            "'devices': [{'id': '%s', 'kind': '%s', 'name': 'card'}], 'results': [{'workload': "
            "'a/c', 'params': {}, 'variant': 'v', 'device': '%s', " BASE "}%s]}",
            compiler, name, kind, name, subject)));
}

static const struct {
    const char *kind;
    const char *base;
    const char *now;
    const char *option;
    int exit_code;
    const char *verdict;
    const char *why;
} rules[] = {
    {"emu", BASE, COUNTS(1009, ""), NULL, 0, "unchanged", "warp_instructions 1000 -> 1009"},
    {"emu", BASE, COUNTS(1011, ""), "--by=counts", 1, "regressed",
     "warp_instructions 1000 -> 1011"},
    {"emu", BASE, COUNTS(1049, ""), NULL, 0, "unchanged", NULL},
    {"emu", BASE, COUNTS(1051, ""), NULL, 1, "regressed", "warp_instructions 1000 -> 1051"},
    {"emu", BASE, COUNTS(1051, ""), "--threshold=6", 0, "unchanged", NULL},
    {"emu", BASE, COUNTS(500, ""), "--strict", 0, "improved", NULL},
    {"emu", COUNTS(1000, ", 'shared_bank_conflicts': 0"),
     COUNTS(500, ", 'shared_bank_conflicts': 1"), NULL, 1, "regressed", "bank conflicts"},
    {"emu", SECTORS(0), SECTORS(4), NULL, 1, "regressed", "global_sectors 0 -> 4"},
    {"emu", COUNTS(1000, ", 'dram_bytes': 0"), COUNTS(1000, ", 'dram_bytes': 64"), NULL, 0,
     "unchanged", "dram_bytes 0 -> 64"},
    {"emu", OCCUPANCY(1), OCCUPANCY(0.75), NULL, 1, "regressed", "occupancy 1 -> 0.75"},
    {"emu", OCCUPANCY(0.75), OCCUPANCY(1), NULL, 0, "improved", NULL},
    {"emu", BASE ", 'resources': {'spill_bytes': 0}", BASE ", 'resources': {'spill_bytes': 8}",
     NULL, 1, "regressed", "spill_bytes"},
    {"emu", BASE, NULL, NULL, 4, "missing", NULL},
    {"emu", BASE, NULL, "--allow-missing", 0, "missing", NULL},
    {"emu", BASE, "'status': 'skipped', 'reason': 'too large'", NULL, 4, "missing", "too large"},
    {"emu", NULL, BASE, NULL, 0, "added", NULL},
    {"emu", NULL, "'status': 'fault', 'reason': 'a race'", NULL, 3, "broken", "a race"},
    {"emu", OUTPUT("null", "1", ""), OUTPUT("null", "2", ""), NULL, 3, "broken",
     "changed on the same input"},

    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 4, "2", INPUTS("j", "b")), NULL, 4,
     "unchanged", "the inputs differ"},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 4, "2", INPUTS("j", "b")), "--strict",
     4, "unchanged", "not compared"},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 4, "2", INPUTS("i", "b")), "--strict",
     4, "unchanged", "not compared"},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 4, "2", INPUTS("scratch", "a")), NULL,
     3, "broken", "by digest"},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 4, "1", INPUTS("scratch", "a")),
     "--strict", 0, "unchanged", NULL},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("p", 4, "2", INPUTS("i", "a")), NULL, 3,
     "broken", NULL},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("p", 5, "2", INPUTS("i", "a")), "--strict",
     4, "unchanged", "only the base has it"},
    {"emu", NAMED("o", 4, "1", INPUTS("i", "a")), NAMED("o", 5, "2", INPUTS("i", "a")), NULL, 3,
     "broken", "was 4 of i32"},
    {"emu", NULL, NAMED("o", 4, "1", INPUTS("i", "a")), "--strict", 0, "added", "has no reference"},
    {"emu", NULL, BASE, "--strict", 0, "added", NULL},
    {"emu", NULL, SKIPPED, NULL, 0, "skipped", "too large"},
    {"emu", NULL, SKIPPED, "--strict", 4, "skipped", "too large"},
    {"emu", SKIPPED, SKIPPED, "--strict", 0, "skipped", "too large"},
    {"emu", MACHINE, MACHINE, "--strict", 4, "skipped", NULL},
    {"emu", "'status': 'wrong'", BASE, "--strict", 0, "added", "in the base is wrong"},
    {"emu", BASE, BASE ", 'flags': ['weak_check'], 'weakness': 'zeros'", "--strict", 4, "unchanged",
     "weak check: zeros"},
    {"emu", SECTORS(4),
     "'status': 'ok', 'checked_against': 'file', 'counts': {'global_load_sectors': 0, "
     "'global_store_sectors': 2}",
     NULL, 4, "inconclusive", "warp_instructions is absent from the new row"},
    {"emu", BASE, SECTORS(4), "--strict", 4, "inconclusive", "absent from the base"},
    {"emu", OUTPUT("null", "1", ", 'sum': null, 'norm': null"), OUTPUT("null", "2", REALS(1)),
     "--strict", 4, "unchanged", "cannot tell"},
    {"emu", OUTPUT("'reference'", "1", ""), OUTPUT("'reference'", "2", ""), NULL, 0, "unchanged",
     NULL},
    {"emu", OUTPUT("'baseline'", "1", REALS(1)), OUTPUT("'baseline'", "2", REALS(1.0001)), NULL, 0,
     "unchanged", NULL},
    {"emu", OUTPUT("'baseline'", "1", REALS(1)), OUTPUT("'baseline'", "2", REALS(2)), NULL, 3,
     "broken", NULL},
    {"cuda", TIMES(1, 1.001), TIMES(1.08, 1.081), NULL, 0, "unchanged", NULL},
    {"cuda", TIMES(1, 1.001), TIMES(1.08, 1.081), "--threshold=5", 1, "regressed", NULL},
    {"cuda", TIMES(1, 1.001), TIMES(1.2, 1.201), NULL, 1, "regressed", "code is identical"},
    {"cuda", TIMES(1, 1.001), TIMES(1.2, 1.201) ", 'flags': ['throttled']", NULL, 1, "regressed",
     "only the new run was throttled"},
    {"cuda", TIMES(1, 1.001), TIMES(0.5, 0.501), NULL, 0, "improved", NULL},
    {"cuda", TIMES(1, 1.001), TIMES(0.9, 1.6), NULL, 0, "inconclusive", NULL},
    {"cuda", TIMES(1, 1.001), TIMES(0.9, 1.6), "--strict", 4, "inconclusive", NULL},
    {"host", TIMES(1, 1.001), TIMES(2, 2.001), NULL, 0, "inconclusive", "too weak"},
    {"host", TIMES(1, 1.001), TIMES(2, 2.001), "--threshold=10", 1, "regressed", NULL},
};

START_TEST(each_rule_gives_its_verdict_and_exit_code) {
    const char *base = write_results("base", rules[_i].kind, "13", rules[_i].base);
    const wm_process_result run =
        TEST_WARPMARK("compare", base, write_results("new", rules[_i].kind, "13", rules[_i].now),
                      "--format", "json", rules[_i].option);
    const json_t *row = json_array_get(json_object_get(test_json(run.output.data), "results"), 1);
    ASSERT_EXITS(run, rules[_i].exit_code);
    ck_assert_str_eq(wm_json_text_at(row, "verdict"), rules[_i].verdict);
    if (rules[_i].why != NULL) {
        ASSERT_CONTAINS(wm_json_text_at(row, "why"), rules[_i].why);
    }
    const char *junit =
        TEST_WARPMARK("compare", base, test_path("new"), "--format", "junit", rules[_i].option)
            .output.data;
    ck_assert_int_eq(strstr(junit, "<failure") != NULL, rules[_i].exit_code != 0);
    const bool unchecked = wm_json_text_at(row, "not_checked") != NULL;
    ck_assert(!unchecked || strstr(junit, "<failure") != NULL || strstr(junit, "<skipped") != NULL);
    for (size_t i = 0; i < 2; i++) {
        const char *text = TEST_WARPMARK("compare", base, test_path("new"), "--format",
                                         i == 0 ? "table" : "markdown", rules[_i].option)
                               .output.data;
        ck_assert_int_eq(strstr(text, "passed") != NULL, rules[_i].exit_code == 0);
        ck_assert_int_eq(strstr(strstr(text, "Result: "), "1 not checked: a/b n=1 m=2, v") != NULL,
                         unchecked);
    }
}
END_TEST

START_TEST(what_cannot_be_compared_does_not_pass) {
    const char *base = write_results("base", "emu", "13", BASE);
    const wm_process_result compilers =
        TEST_WARPMARK("compare", base, write_results("other", "emu", "12", COUNTS(2000, "")));
    ASSERT_EXITS(compilers, 4);
    ASSERT_CONTAINS(compilers.output.data, "nvcc 13 and 12");
    const wm_process_result cards =
        TEST_WARPMARK("compare", base, write_results("card", "cuda", "13", BASE), "--allow-missing",
                      "--format", "junit");
    ASSERT_EXITS(cards, 4);
    ASSERT_CONTAINS(cards.output.data, "<failure type=\"not comparable\"");
}
END_TEST

START_TEST(an_interrupted_base_is_named) {
    const char *whole = test_read(write_results("base", "emu", "13", NULL)).data;
    const char *run = strstr(whole, "\"toolchain");
    const char *base = test_write(
        "base", test_format("%.*s\"complete\": false, %s", (int)(run - whole), whole, run));
    const char *now = write_results("new", "emu", "13", BASE);
    const wm_process_result result = TEST_WARPMARK("compare", base, now);
    ASSERT_EXITS(result, 4);
    ASSERT_CONTAINS(result.output.data, "the run of the base was interrupted; 1 not checked: a/b");
    ASSERT_EXITS(TEST_WARPMARK("compare", base, base, "--strict"), 4);
}
END_TEST

START_TEST(a_file_sets_thresholds_by_workload_and_metric) {
    const char *base = write_results("base", "emu", "13", COUNTS(1000, ", 'atomics': 10"));
    const char *now = write_results("new", "emu", "13", COUNTS(1100, ", 'atomics': 20"));
    static const struct {
        const char *text;
        int exit_code;
    } files[] = {{"{'a/*': {'warp_instructions': 20}}", 0},
                 {"{'z/*': {'warp_instructions': 20}}", 1},
                 {"{'*': {'warp_instructions': null}, 'a/b/v': {'atomics': 50}}", 1},
                 {"{'*': {'instructions': 1}}", 2}};
    for (size_t i = 0; i < WM_COUNT(files); i++) {
        const wm_process_result run =
            TEST_WARPMARK("compare", base, now, "--thresholds", test_config(files[i].text));
        ASSERT_EXITS(run, files[i].exit_code);
    }
}
END_TEST

START_TEST(every_new_run_in_a_folder_is_judged) {
    wm_error error;
    const char *base = write_results("base", "emu", "13", BASE);
    ASSERT_OK(wm_folder_make(test_path("runs"), &error));
    write_results("runs/1.json", "emu", "13", BASE);
    write_results("runs/2.json", "emu", "13", COUNTS(2000, ""));
    ASSERT_EXITS(TEST_WARPMARK("compare", base, test_path("runs")), 1);
    write_results("runs/2.json", "emu", "12", BASE);
    ASSERT_EXITS(TEST_WARPMARK("compare", base, test_path("runs")), 4);
}
END_TEST

#define TWO_CARDS(first, second)                                                                   \
    "{'format': 'warpmark-results', 'version': 1, 'devices': [{'id': '0', 'kind': 'cuda', "        \
    "'name': 'card'}, {'id': '1', 'kind': 'cuda', 'name': 'card'}], 'results': [{'workload': "     \
    "'a/b', 'params': {}, 'variant': 'v', 'device': '0', " first                                   \
    "}, {'workload': 'a/b', 'params': {}, 'variant': 'v', 'device': '1', " second "}]}"

START_TEST(one_run_on_identical_cards_is_still_one_run) {
    const char *base =
        test_write("base", test_quoted(TWO_CARDS(TIMES(1, 1.001), TIMES(1.05, 1.051))));
    const wm_process_result run = TEST_WARPMARK(
        "compare", base, test_config(TWO_CARDS(TIMES(1.3, 1.301), TIMES(1.25, 1.251))));
    ASSERT_EXITS(run, 1);
    ASSERT_CONTAINS(run.output.data, "the evidence is weaker");
}
END_TEST

static const char *const bad_files[][2] = {
    {"{'format': 'warpmark-results', 'version': 1, 'results': [{", "truncated"},
    {"{'context': {}, 'benchmarks': []}", "not a result file"},
    {"{'format': 'warpmark-results', 'version': 2}", "version 2 is newer"},
    {"{'format': 'warpmark-results', 'version': 1, 'devices': [], 'results': [{'workload': 'a'}]}",
     "results[0]: params: expected an object"},
};

START_TEST(a_bad_file_gets_exit_2_and_the_cause) {
    const wm_process_result run = TEST_WARPMARK("compare", write_results("base", "emu", "13", BASE),
                                                test_config(bad_files[_i][0]));
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, bad_files[_i][1]);
}
END_TEST

TEST_SUITE(TEST(an_interrupted_base_is_named),
           TEST_LOOP(each_rule_gives_its_verdict_and_exit_code, WM_COUNT(rules)),
           TEST(what_cannot_be_compared_does_not_pass), TEST(every_new_run_in_a_folder_is_judged),
           TEST(one_run_on_identical_cards_is_still_one_run),
           TEST(a_file_sets_thresholds_by_workload_and_metric),
           TEST_LOOP(a_bad_file_gets_exit_2_and_the_cause, WM_COUNT(bad_files)));
