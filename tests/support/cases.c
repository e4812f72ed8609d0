#include "tests/support/cases.h"

#include "device/discovery.h"
#include "result/results.h"
#include "result/write.h"
#include "suites/registry.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

static const char **split(const char *text, size_t *count) {
    char *rest = test_format("%s", text == NULL ? "" : text);
    const char **words = wm_arena_take(test_arena(), strlen(rest) + 1, sizeof *words);
    for (*count = 0; rest != NULL && rest[0] != '\0'; ++*count) {
        words[*count] = strsep(&rest, " ");
    }
    return words;
}

static wm_status plan(test_case wanted, wm_config *config, wm_device_list *devices, wm_jobs *jobs,
                      wm_error *error) {
    wm_overrides overrides = {.has_seed = true, .seed = wanted.seed};
    overrides.sets = split(wanted.settings, &overrides.set_count);
    size_t count = 0;
    const char **names = split(wanted.variants, &count);
    const char *variants = "";
    for (size_t i = 0; i < count; i++) {
        variants = test_format("%s%s\"%s\"%s", variants, i == 0 ? ", \"variants\": [" : ", ",
                               names[i], i + 1 == count ? "]" : "");
    }
    const char *text = test_format(
        "{\"timing\": {\"max_seconds\": 0.01}, \"benchmarks\": [{\"workload\": \"%s\"%s}]}",
        wanted.own != NULL ? wanted.own->name : wanted.workload, variants);
    const wm_workload *const own[] = {wanted.own, NULL};
    WM_TRY(wm_config_parse("test", text, wanted.own != NULL ? own : wm_builtin_workloads,
                           &overrides, config, error));
    WM_TRY(wm_select_devices(test_arena(), wanted.device == NULL ? "emu:h100" : wanted.device,
                             devices, error));
    return wm_config_jobs(config, &devices->items[0], jobs, error);
}

wm_status test_plan_case(test_case wanted, wm_error *error) {
    wm_config config;
    wm_device_list devices;
    wm_jobs jobs;
    const wm_status status = plan(wanted, &config, &devices, &jobs, error);
    wm_config_free(&config);
    return status;
}

const wm_case_rows *test_run_case(test_case wanted) {
    wm_error error;
    wm_config config;
    wm_device_list devices = {0};
    wm_jobs jobs = {0};
    wm_device *device = NULL;
    wm_arena arena = {0};
    ASSERT_OK(plan(wanted, &config, &devices, &jobs, &error));
    ck_assert_uint_eq(jobs.count, 1);
    ASSERT_OK(wm_device_open(&devices.items[0], &device, &error));
    const wm_case_options options = {.seed = config.seed,
                                     .timing = config.timing,
                                     .estimates = wanted.estimates,
                                     .watching = wanted.translated ? WM_WATCH_NONE : WM_WATCH_FIRST,
                                     .translating = wanted.translated ? WM_TRANSLATE_ALL
                                                                      : WM_TRANSLATE_LONG_RUNS,
                                     .dump_folder = wanted.dump_folder};
    wm_case_rows *rows = wm_arena_take(test_arena(), 1, sizeof *rows);
    ASSERT_OK(wm_case_run(device, &jobs.items[0], &options, &arena, rows, &error));
    /* Through JSON, as a user would see them; that also frees the case's buffers. */
    const wm_row *made = rows->items;
    rows->items = wm_arena_take(test_arena(), rows->count, sizeof *made);
    for (size_t i = 0; i < rows->count; i++) {
        json_t *object = test_json(wm_json_line(&arena, wm_row_to_json(&made[i])));
        ASSERT_OK(
            wm_row_from_json(&(wm_reader){test_arena(), NULL, &error}, object, &rows->items[i]));
    }
    wm_arena_free(&arena);
    wm_device_close(device);
    wm_config_free(&config);
    return rows;
}

const wm_row *test_row(const wm_case_rows *rows, const char *variant) {
    size_t index = 0;
    while (index < rows->count && strcmp(rows->items[index].variant, variant) != 0) {
        index++;
    }
    ck_assert_msg(index < rows->count, "no row for the variant %s", variant);
    return &rows->items[index];
}

void test_assert_verified(const wm_case_rows *rows) {
    ck_assert_uint_gt(rows->count, 0);
    for (const wm_row *row = rows->items; row < rows->items + rows->count; row++) {
        const bool excused =
            row->status == WM_ROW_SKIPPED &&
            (row->standing == WM_VENDOR || strncmp(row->reason, "needs sm_", 9) == 0);
        ck_assert_msg(excused || (row->status == WM_ROW_OK && row->checked_against != NULL),
                      "%s %s, %s, on %s: %s", row->workload, wm_params_format(&row->params).text,
                      row->variant, row->device, row->reason == NULL ? "not checked" : row->reason);
        if (row->warning_count > 0) {
            ck_abort_msg("%s, %s: %s", row->workload, row->variant, row->warnings[0]);
        }
    }
}

uint64_t test_count(const wm_row *row, wm_counter counter) {
    ck_assert_msg(row->counts != NULL, "%s has no counts: %s", row->variant,
                  row->reason == NULL ? "not emulated" : row->reason);
    return row->counts->of[counter];
}
