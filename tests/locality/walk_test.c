/* The profile of one warp in each kernel of tests/kernels/locality.cu. */
#include "locality/figures.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <stdlib.h>

typedef struct {
    const char *kernel;
    int32_t number;
    uint32_t launches; /* after the first, each with the next number */
    bool reads_in_setup;
    bool reads_in_run;
} script;

static wm_status plan(wm_case *problem) {
    wm_case_add_buffer(problem, "out", WM_I32, WM_GIB, WM_ROLE_OUT);
    wm_case_add_buffer(problem, "in", WM_I32, WM_GIB, WM_ROLE_IN);
    return WM_OK;
}

static wm_status read_back_if(bool wanted, wm_trial *trial) {
    int32_t value = 0;
    return wanted ? wm_trial_read(trial, &value, trial->buffers[0], sizeof value) : WM_OK;
}

static wm_status launch(wm_trial *trial, const char *kernel, int32_t number) {
    return WM_LAUNCH_FROM(trial, "tests/locality", kernel, wm_shape_linear(1, 1, WM_WARP_SIZE),
                          WM_PTR(trial->buffers[0]), WM_PTR(trial->buffers[1]), WM_I32(number));
}

static wm_status launch_another(wm_trial *trial) {
    return launch(trial, "guarded", *(const int32_t *)trial->problem->buffers[1].initial);
}

/* Nothing that this launches may show in the profile. */
static wm_status set_up(wm_trial *trial) {
    WM_TRY(wm_trial_measure(trial, "part", NULL, launch_another, NULL));
    return read_back_if(((const script *)trial->variant->config)->reads_in_setup, trial);
}

static wm_status run(wm_trial *trial) {
    const script *own = trial->variant->config;
    for (uint32_t i = 0; i <= own->launches; i++) {
        WM_TRY(launch(trial, own->kernel, own->number + (int32_t)i));
        WM_TRY(read_back_if(own->reads_in_run, trial));
    }
    return WM_OK;
}

static wm_status try_profile(script wanted, json_t **row, wm_error *error) {
    const wm_variant variant = {.name = "only", .config = &wanted, .setup = set_up, .run = run};
    const wm_workload workload = {
        .name = "tests/locality", .variants = &variant, .variant_count = 1, .plan = plan};
    const wm_job job = {.workload = &workload, .variants.words = {1}};
    const wm_card *card = NULL;
    WM_TRY(wm_card_find("h100", &card, error));
    const wm_device_info device = wm_emu_device_info(card);
    wm_locality_case made;
    const wm_status status =
        wm_locality_profile(&job, &device, 1, WM_LOCALITY_BUDGET / 4, NULL, &made, error);
    if (status == WM_OK && row != NULL) {
        *row = wm_locality_row_to_json(&made.rows[0]);
    }
    wm_locality_free(&made);
    return status;
}

static json_t *profile(script wanted) {
    wm_error error;
    json_t *row = NULL;
    ASSERT_OK(try_profile(wanted, &row, &error));
    char *text = json_dumps(row, 0);
    json_t *kept = test_json(text);
    free(text);
    json_decref(row);
    return kept;
}

static json_t *access_of(const json_t *row, const char *kind, size_t skipped) {
    size_t i = 0;
    json_t *access = NULL;
    json_array_foreach (json_object_get(row, "accesses"), i, access) {
        if (strcmp(wm_json_text_at(access, "kind"), kind) == 0 && skipped-- == 0) {
            return access;
        }
    }
    ck_abort_msg("too few accesses of the kind %s", kind);
}

static const char *first_flag(const json_t *row) {
    const char *flag = json_string_value(json_array_get(json_object_get(row, "flags"), 0));
    return flag != NULL ? flag : "";
}

#define ASSERT_NUMBER(object, key, value)                                                          \
    ck_assert_double_eq_tol(wm_json_number_at(object, key), value, 1e-3)

static const struct {
    script wanted;
    const char *kind;
    const char *pattern;
    double degree;
    double sectors;
    double requests;
    const char *address;
} known[] = {
    {{"strided", .number = 1}, "load", "contiguous", 100, 4, 1, "in + 4*tid.x + 4096"},
    {{"strided", .number = 0}, "load", "broadcast", 100, 1, 1, "in + 4096"},
    {{"strided", .number = 2}, "load", "stride 2", 50, 8, 1, "in + 8*tid.x + 4096"},
    {{"strided", .number = 4}, "load", "stride 4", 25, 16, 1, NULL},
    {{"strided", .number = 32}, "load", "stride 32", 3.125, 32, 1, NULL},
    {{"strided", .number = -1}, "load", "stride -1", 3.125, 5, 1, "in - 4*tid.x + 4096"},
    {{"guarded", .number = 9}, "store", "contiguous", 100, 2, 1, "out + 4*tid.x"},
    {{"guarded", .number = 1}, "store", "one lane", 100, 1, 1, NULL},
    {{"scattered", .number = 8}, "load", "irregular", 6.25, 32, 1, "in + 32*(tid.x * tid.x)"},
    {{"counted_loop", .number = 8},
     "load",
     "misaligned",
     89.0625,
     4.875,
     8,
     "in + 4*tid.x + 132*i1"},
    {{"counted_loop", .number = 2000000000}, "load", "misaligned", 89.0625, 4.875, 2e9, NULL},
    {{"counted_loop", .number = 2000000000}, "store", "contiguous", 100, 4, 1, NULL},
    {{"nested_loops", .number = 30011}, "load", "contiguous", 100, 4, 30011.0 * 30011, NULL},
    {{"spin_wait", .number = 1}, "store", "contiguous", 100, 4, 1, NULL},
    {{"spin_in_loop", .number = 7}, "store", "contiguous", 100, 4, 7, "out + 4*tid.x + 128*i1"},
    {{"divided", .number = 0},
     "store",
     "broadcast, in pieces",
     100,
     1,
     1,
     "out + 4*((256*ctaid.x + tid.x) / 5)"},
    {{"shuffled", .number = 1}, "store", "stride -1", 25, 4, 1, NULL},
    {{"calling", .number = 4}, "load", "stride 4", 25, 16, 1, NULL},
    {{"calling", .number = 4}, "store", "stride 2", 50, 8, 1, NULL},
    {{"counting", .number = 1}, "atomic", "broadcast", 100, 1, 1, "out"},
};

START_TEST(gives_the_figures_of_a_known_address) {
    const json_t *access = access_of(profile(known[_i].wanted), known[_i].kind, 0);
    ck_assert_str_eq(wm_json_text_at(access, "pattern"), known[_i].pattern);
    ck_assert_str_eq(wm_json_text_at(access, "file"), "locality.cu");
    ck_assert(json_is_false(json_object_get(access, "conditional")));
    ASSERT_NUMBER(access, "degree_of_coalescing", known[_i].degree);
    ASSERT_NUMBER(access, "sectors_per_request", known[_i].sectors);
    ASSERT_NUMBER(access, "requests", known[_i].requests);
    if (known[_i].address != NULL) {
        ck_assert_str_eq(wm_json_text_at(access, "address"), known[_i].address);
    }
}
END_TEST

START_TEST(the_graph_counts_the_lanes_in_each_word) {
    const json_t *graph = json_object_get(
        access_of(profile((script){"strided", .number = 2}), "load", 0), "coalescing_graph");
    ck_assert_uint_eq(json_array_size(graph), WM_WARP_SIZE);
    for (size_t word = 0; word < WM_WARP_SIZE; word++) {
        ck_assert_double_eq(json_number_value(json_array_get(graph, word)), word % 2 == 0);
    }
}
END_TEST

static const char *const guessless[] = {"through_shared", "foreign", "counting", "data_branch"};

START_TEST(does_not_guess_an_address) {
    const json_t *row = profile((script){guessless[_i], .number = 3});
    const json_t *access = access_of(row, "store", strcmp(guessless[_i], "data_branch") == 0);
    ck_assert_str_eq(wm_json_text_at(access, "pattern"), "data-dependent");
    ck_assert(json_is_null(json_object_get(access, "sectors_per_request")));
    ck_assert(json_is_null(json_object_get(row, "degree_of_coalescing")));
    ASSERT_NUMBER(row, "unknown_accesses", 1);
}
END_TEST

START_TEST(marks_an_access_that_data_may_skip) {
    const json_t *branch = access_of(profile((script){"data_branch", .number = 3}), "store", 0);
    ck_assert(json_is_true(json_object_get(branch, "conditional")));
    ck_assert_str_eq(wm_json_text_at(branch, "pattern"), "stride 4");
    const json_t *row = profile((script){"data_loop", .number = 3});
    ck_assert(json_is_true(json_object_get(access_of(row, "store", 0), "conditional")));
    ck_assert_str_eq(wm_json_text_at(access_of(row, "store", 0), "pattern"), "stride 2");
    ck_assert(json_is_false(json_object_get(access_of(row, "store", 1), "conditional")));
    ASSERT_NUMBER(access_of(row, "store", 1), "requests", 1);
}
END_TEST

START_TEST(reuse_hits_only_while_it_fits_in_l1) {
    const json_t *small = profile((script){"two_passes", .number = 1000});
    const json_t *large = profile((script){"two_passes", .number = 3000});
    ASSERT_NUMBER(json_object_get(small, "reuse"), "within_warp", 0.5);
    ASSERT_NUMBER(json_object_get(large, "reuse"), "within_warp", 0.5);
    ASSERT_NUMBER(small, "l1_hit_rate", 0.5);
    ASSERT_NUMBER(large, "l1_hit_rate", 0);
}
END_TEST

static const struct {
    script wanted;
    const char *flag;
} rough[] = {
    {{"counted_loop", .number = 100}, ""},
    {{"counted_loop", .number = 10000000}, "extrapolated_loops"},
    {{"endless", .number = 1}, "cut_short"},
    {{"recursive", .number = 5}, "calls_not_followed"},
    {{"strided", .launches = 1000}, "merged_launches"},
    {{"strided", .launches = 5, .reads_in_run = true}, "read_back"},
};

START_TEST(says_why_figures_are_not_exact) {
    const json_t *row = profile(rough[_i].wanted);
    const json_t *kernels = json_object_get(row, "kernels");
    ck_assert_str_eq(first_flag(row), rough[_i].flag);
    ck_assert_uint_eq(json_array_size(kernels), 1);
    ASSERT_NUMBER(json_array_get(kernels, 0), "launches",
                  rough[_i].wanted.reads_in_run ? 1 : 1 + rough[_i].wanted.launches);
}
END_TEST

START_TEST(a_variant_that_cannot_be_traced_gets_a_reason) {
    const json_t *row = profile((script){"strided", .reads_in_setup = true});
    ck_assert_str_eq(wm_json_text_at(row, "status"), "skipped");
    ASSERT_CONTAINS(wm_json_text_at(row, "reason"), "setup: it reads \"out\" back");
    ck_assert_str_eq(wm_json_text_at(profile((script){.kernel = "absent"}), "status"), "fault");
}
END_TEST

static wm_status profile_nested_loops(wm_error *error) {
    return try_profile((script){"nested_loops", .number = 1000}, NULL, error);
}

START_TEST(survives_each_failed_allocation) {
    ck_assert_int_gt(test_fail_each_allocation(profile_nested_loops), 4);
}
END_TEST

TEST_SUITE(TEST_LOOP(gives_the_figures_of_a_known_address, WM_COUNT(known)),
           TEST(the_graph_counts_the_lanes_in_each_word),
           TEST_LOOP(does_not_guess_an_address, WM_COUNT(guessless)),
           TEST(marks_an_access_that_data_may_skip), TEST(reuse_hits_only_while_it_fits_in_l1),
           TEST_LOOP(says_why_figures_are_not_exact, WM_COUNT(rough)),
           TEST(a_variant_that_cannot_be_traced_gets_a_reason),
           TEST(survives_each_failed_allocation));
