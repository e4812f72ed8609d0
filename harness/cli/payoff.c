#include "cli/payoff.h"

#include "cli/common.h"
#include "report/text/table.h"
#include "report/text/text.h"
#include "result/ladders.h"
#include "suites/registry.h"

#include <string.h>

enum {
    AS_WRITTEN,
    PACKED,
    BARRIERS,
    WAYS
};

static const char *const ways[WAYS] = {"as written", "packed", "barriers"};

static json_t *copy_of(const json_t *variant, size_t way) {
    json_t *copy = json_deep_copy(variant);
    json_object_del(copy, "scratchpad");
    if (way != AS_WRITTEN) {
        wm_json_put(&copy, "name",
                    json_sprintf("%s+%s", wm_json_text_at(variant, "name"), ways[way]));
        wm_json_put(&copy, "scratchpad", json_string(ways[way]));
    }
    return copy;
}

/* All the variants as they are written come first, so a case's rows are WAYS runs of equal length.
 */
static wm_status add_ways(json_t *document, wm_error *error) {
    const json_t *benchmarks = json_object_get(document, "benchmarks");
    for (size_t b = 0; b < json_array_size(benchmarks); b++) {
        json_t *entry = json_array_get(benchmarks, b);
        const json_t *variants = json_object_get(entry, "variants");
        const size_t count = json_array_size(variants);
        bool own = count > 0 && json_object_get(entry, "program") == NULL;
        for (size_t i = 0; i < count; i++) {
            own &= wm_json_text_at(json_array_get(variants, i), "name") != NULL;
        }
        if (!own) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "benchmarks[%zu]: the pass needs named variants that launch kernels of "
                           "your own",
                           b);
        }
        json_t *all = json_array();
        for (size_t i = 0; i < WAYS * count; i++) {
            wm_json_add(&all, copy_of(json_array_get(variants, i % count), i / count));
        }
        if (json_object_set_new(entry, "variants", all) != 0) {
            return WM_NO_MEMORY(error);
        }
    }
    return WM_OK;
}

static const char *verdict_on(const wm_row *row, const wm_row *before) {
    if (row->status != WM_ROW_OK) {
        return row->reason != NULL ? row->reason : wm_row_status_names[row->status];
    }
    if (row->forecast == NULL) {
        return row->unestimated;
    }
    if (row == before) {
        return "";
    }
    if (before->status != WM_ROW_OK) {
        return "pays: the row above cannot run";
    }
    if (row->resources.shared_bytes == before->resources.shared_bytes) {
        return "saves no memory";
    }
    if (isnan(wm_estimated_speedup(row, before)) || wm_too_close(row, before)) {
        return "too close to tell";
    }
    return wm_estimated_speedup(row, before) > 1 ? "pays" : "does not pay";
}

static wm_status print_case(wm_invocation *call, const wm_case_rows *rows, wm_error *error) {
    const size_t count = rows->count / WAYS;
    const wm_row *first = rows->items;
    wm_table table = {0};
    wm_print_heading(
        stdout, WM_STYLE_PLAIN, "%s %s on %s", first->workload,
        wm_params_format(first->forecast != NULL ? first->forecast->params : &first->params).text,
        first->device);
    WM_TABLE_ROW(&table, "variant", "pass", "shared", "blocks/SM", "estimate",
                 "against the row above");
    for (size_t i = 0; i < rows->count; i++) {
        const wm_row *row = &rows->items[i % WAYS * count + i / WAYS];
        if (row->status != WM_ROW_OK && row->status != WM_ROW_SKIPPED) {
            call->exit_code = WM_EXIT_BROKEN;
        }
        WM_TABLE_ROW(&table, rows->items[i / WAYS].variant, ways[i % WAYS],
                     wm_text_bytes(row->resources.shared_bytes).text,
                     wm_text_count(row->resources.blocks_per_sm).text,
                     wm_text_estimate(wm_row_estimated_seconds(row)).text,
                     verdict_on(row, i % WAYS == AS_WRITTEN ? row : row - count));
    }
    return wm_table_print(&table, stdout, WM_STYLE_PLAIN, error);
}

static wm_status judge_on(wm_invocation *call, wm_config *config, const wm_device_info *info,
                          wm_error *error) {
    const wm_case_options options = {
        .seed = config->seed, .timing = config->timing, .without_lines = true, .estimates = true};
    wm_device *device = NULL;
    wm_jobs jobs;
    if (!wm_device_can(info, WM_CAN_COUNT)) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "--device: an estimate needs an emulated card, such as emu:h100; to time "
                       "the pass, give a variant the key \"scratchpad\" and use `run`");
    }
    WM_TRY(wm_config_jobs(config, info, &jobs, error));
    wm_status status = wm_device_open(info, &device, error);
    for (size_t i = 0; i < jobs.count && status == WM_OK; i++) {
        wm_arena arena = {0};
        wm_case_rows rows;
        status = wm_case_run(device, &jobs.items[i], &options, &arena, &rows, error);
        if (status == WM_OK) {
            status = print_case(call, &rows, error);
        }
        wm_arena_free(&arena);
    }
    wm_device_close(device);
    return status;
}

wm_status wm_cli_judge_pass(wm_invocation *call, wm_error *error) {
    const wm_overrides overrides = {.edit = add_ways};
    wm_device_list devices;
    wm_config config;
    WM_TRY(wm_cli_select_devices(call, "emu:h100", &devices, error));
    wm_status status =
        wm_config_load(call->operands[0], wm_builtin_workloads, &overrides, &config, error);
    for (size_t i = 0; status == WM_OK && i < devices.count; i++) {
        status = judge_on(call, &config, &devices.items[i], error);
    }
    wm_config_free(&config);
    return status;
}
