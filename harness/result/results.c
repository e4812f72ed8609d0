#include "result/results.h"

#include "base/skim.h"
#include "result/keys.h"
#include "result/nvbench.h"
#include "result/write.h"
#include "stats/ratio.h"

#include <string.h>

const wm_result_device *wm_results_device(const wm_results *results, const wm_row *row) {
    for (size_t i = 0; i < results->device_count; i++) {
        if (strcmp(results->devices[i].id, row->device) == 0) {
            return &results->devices[i];
        }
    }
    return NULL;
}

static wm_status read_devices(wm_results *results, const json_t *list, wm_error *error) {
    enum {
        MOST_DEVICES = 1024
    };
    if (!json_is_array(list) || json_array_size(list) > MOST_DEVICES) {
        return wm_json_expected("a list of at most 1024 devices", list, error);
    }
    size_t i = 0;
    json_t *object = NULL;
    json_array_foreach (list, i, object) {
        const wm_result_device device = {
            .id = wm_json_text_at(object, "id"),
            .kind = wm_json_text_at(object, "kind"),
            .name = wm_json_text_at(object, "name"),
            .mig_profile = wm_json_text_at(object, "mig_profile"),
            .driver = wm_json_text_at(object, "driver"),
            .compute_capability = wm_json_text_at(object, "compute_capability"),
            .sms = wm_json_number_at(object, "sms"),
            .stand_in = json_is_true(json_object_get(object, "stand_in")),
            .peak_bandwidth = wm_json_number_at(object, "peak_bandwidth"),
            .copy_bandwidth = wm_json_number_at(object, "copy_bandwidth"),
            .sm_clock = wm_json_number_at(object, "sm_clock"),
        };
        if (device.id == NULL || device.kind == NULL || device.name == NULL) {
            return wm_json_expected("a device with an id, a kind and a name", object, error);
        }
        WM_PUSH(&results->arena, results->devices, results->device_count, error, device);
    }
    return WM_OK;
}

static wm_status read_rows(wm_results *results, const json_t *list, wm_error *error) {
    if (!json_is_array(list) || json_array_size(list) > WM_LIMIT_ROWS) {
        WM_TRY_AT(wm_json_expected("a list of at most 320,000 rows", list, error), error,
                  "results");
    }
    WM_NEW(&results->arena, results->rows, json_array_size(list), error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        wm_row *row = &results->rows[results->row_count++];
        WM_TRY_AT(wm_row_from_json(&results->arena, json_array_get(list, i), row, error), error,
                  "results[%zu]", i);
        if (wm_results_device(results, row) == NULL) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "results[%zu]: the device \"%s\" is not among the file's devices", i,
                           row->device);
        }
    }
    return WM_OK;
}

/* A case's rows stand together, and its baseline is the first that passed. */
static wm_status work_out_speedups(wm_results *results, wm_error *error) {
    const wm_row *baseline = NULL;
    double *reference = NULL;
    for (wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
        double *medians = NULL;
        if (row->time.round_count == 0 || row->baseline == NULL || row->status != WM_ROW_OK) {
            continue;
        }
        WM_TRY(wm_round_medians(&results->arena, row->time.rounds, row->time.round_count, &medians,
                                error));
        if (strcmp(row->baseline, row->variant) == 0) {
            baseline = row;
            reference = medians;
        }
        if (baseline != NULL && baseline->time.round_count == row->time.round_count &&
            strcmp(baseline->device, row->device) == 0 &&
            wm_case_key(baseline) == wm_case_key(row)) {
            row->speedup = wm_ratio_paired(reference, medians, row->time.round_count, 0.025);
        }
    }
    return WM_OK;
}

static wm_subject read_subject(const json_t *object) {
    return (wm_subject){.commit = wm_json_text_at(object, "commit"),
                        .branch = wm_json_text_at(object, "branch"),
                        .committed = wm_json_text_at(object, "committed"),
                        .title = wm_json_text_at(object, "title"),
                        .folder = wm_json_text_at(object, "folder"),
                        .depth = wm_json_number_at(object, "depth"),
                        .dirty = json_is_true(json_object_get(object, "dirty"))};
}

static wm_status read_document(wm_results *results, wm_error *error) {
    const json_t *document = results->document;
    const char *format = wm_json_text_at(document, "format");
    if (format == NULL && wm_nvbench_recognise(document)) {
        return wm_nvbench_import(results, error);
    }
    if (format == NULL || strcmp(format, WM_RESULT_FORMAT) != 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "not a result file: its \"format\" is not \"%s\"",
                       WM_RESULT_FORMAT);
    }
    const double version = wm_json_number_at(document, "version");
    if (version > WM_RESULT_VERSION) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "format version %g is newer than this warpmark's, %d; upgrade warpmark",
                       version, WM_RESULT_VERSION);
    }
    if (version != WM_RESULT_VERSION) {
        WM_TRY_AT(wm_json_expected("1", json_object_get(document, "version"), error), error,
                  "version");
    }
    const json_t *run = json_object_get(document, "run");
    results->started = wm_json_text_at(run, "started");
    results->commit = wm_json_text_at(run, "commit");
    results->subject = read_subject(json_object_get(run, "subject"));
    results->compiler = wm_json_text_at(json_object_get(run, "toolchain"), "nvcc");
    results->source_compiler = wm_json_text_at(json_object_get(run, "toolchain"), "source_nvcc");
    results->mode =
        wm_json_text_at(json_object_get(json_object_get(run, "config"), "timing"), "mode");
    results->complete = !json_is_false(json_object_get(run, "complete"));
    WM_TRY_AT(read_devices(results, json_object_get(document, "devices"), error), error, "devices");
    WM_TRY(read_rows(results, json_object_get(document, "results"), error));
    return work_out_speedups(results, error);
}

wm_status wm_results_adopt(const char *name, json_t *document, wm_results *results,
                           wm_error *error) {
    *results = (wm_results){.document = document};
    WM_NEED(results->path = wm_arena_copy(&results->arena, name, strlen(name)), error);
    WM_TRY_AT(read_document(results, error), error, "%s", name);
    return WM_OK;
}

wm_status wm_results_load(const char *path, wm_results *results, wm_error *error) {
    *results = (wm_results){0};
    json_t *document = NULL;
    WM_TRY(wm_json_load(path, WM_LIMIT_JSON_BYTES, &document, error));
    return wm_results_adopt(path, document, results, error);
}

wm_status wm_results_skim(const char *path, const char *const *left_out, wm_results *results,
                          wm_error *error) {
    enum {
        ROW_DEPTH = 3
    };
    *results = (wm_results){0};
    json_t *document = NULL;
    WM_TRY(wm_json_skim(path, WM_LIMIT_JSON_BYTES, ROW_DEPTH, left_out, &document, error));
    return wm_results_adopt(path, document, results, error);
}

void wm_results_free(wm_results *results) {
    json_decref(results->document);
    wm_arena_free(&results->arena);
    *results = (wm_results){0};
}
