/* warpmark calibrate */
#include "base/workspace.h"
#include "calibrate/probes.h"
#include "calibrate/solver.h"
#include "card/file.h"
#include "cli/common.h"
#include "report/text/table.h"
#include "report/text/text.h"
#include "result/ladders.h"
#include "suites/registry.h"

#include <glib.h>

#define MADE_UP "its times are made up, so they say nothing of any card"

static wm_status run_probes(wm_invocation *call, const char *device, const char *path,
                            wm_error *error) {
    const char *text = wm_probes_config(&call->arena, NULL);
    wm_workspace work;
    wm_process_result result;
    WM_TRY(wm_workspace_open(&call->arena, &work, error));
    const char *config = wm_path_join(&call->arena, work.path, "probes.json");
    const char *const arguments[] = {"/proc/self/exe", "run",   config, "--device",
                                     device,           "--out", path,   NULL};
    wm_say(stderr, "Running the suite `machine` on %s, into %s.", device, path);
    wm_status status = wm_file_replace(config, text, strlen(text), error);
    status =
        status == WM_OK ? wm_process_run(&call->arena, NULL, arguments, &result, error) : status;
    wm_workspace_close(&work);
    WM_TRY(status);
    return result.exit_code == WM_EXIT_SUCCESS ? WM_OK
           : result.exit_code == WM_EXIT_BROKEN
               ? WM_FAIL(error, WM_WRONG, "a probe has failed; `warpmark show %s` says how", path)
               : wm_self_failed(&result, error);
}

static wm_status measure(wm_invocation *call, const char *out, const char **path, wm_error *error) {
    wm_device_list devices;
    WM_TRY(wm_cli_select_devices(call, "cuda:0", &devices, error));
    if (devices.count != 1 || !wm_device_can(devices.items, WM_CAN_LAUNCH)) {
        return WM_FAIL(error, WM_BAD_INPUT, "--device: name one card, such as cuda:0");
    }
    if (devices.items->stand_in) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: " MADE_UP, devices.items->id);
    }
    const size_t stem = strlen(out) - (wm_path_has_suffix(out, ".json") ? strlen(".json") : 0);
    *path = wm_arena_format(&call->arena, "%.*s.probes.json", (int)stem, out);
    return run_probes(
        call, wm_option_text(call, "device") == NULL ? "cuda:0" : wm_option_text(call, "device"),
        *path, error);
}

static wm_status print_constants(const wm_card *card, const wm_settlement *settlements,
                                 bool emulated, wm_error *error) {
    wm_table table = {0};
    wm_card own = *card;
    WM_TABLE_ROW(&table, "constant", "value", "guess", "unit", "probe", "kept, because");
    for (const wm_card_constant *constant = wm_card_constants; constant->name != NULL;
         constant++, settlements++) {
        wm_table_cell(&table, "%s", constant->name);
        wm_table_cell(&table, "%.4g", *wm_card_value(&own, constant));
        wm_table_cell(&table, "%.4g", settlements->before);
        WM_TABLE_ROW(&table, constant->unit,
                     (emulated ? wm_text_estimate : wm_text_seconds)(settlements->seconds).text,
                     settlements->kept == NULL ? "" : settlements->kept);
    }
    return wm_table_print(&table, stdout, WM_STYLE_PLAIN, error);
}

static wm_status write_card(wm_invocation *call, const wm_card *card, const char *description,
                            const char *out, wm_error *error) {
    json_t *document = json_pack("{soso}", "description", wm_json_text(description), "name",
                                 wm_json_text(card->name));
    wm_card_put(&document, card);
    g_autofree char *text = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    json_decref(document);
    WM_NEED(text, error);
    const char *line = wm_arena_format(&call->arena, "%s\n", text);
    return wm_file_replace(out, line, strlen(line), error);
}

static wm_status solve(wm_invocation *call, const wm_results *probed, const char *out,
                       wm_error *error) {
    const wm_result_device *device = probed->devices;
    wm_settlement *settlements = NULL;
    wm_card card;
    if (probed->device_count != 1 || wm_device_is_host(device) || probed->row_count == 0 ||
        !g_str_has_prefix(probed->rows->workload, "machine/")) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%s: these are not the probes of one card, as `calibrate` keeps them",
                       probed->path);
    }
    if (device->stand_in) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: " MADE_UP, probed->path);
    }
    WM_TRY_AT(wm_card_from_facts(json_array_get(json_object_get(probed->document, "devices"), 0),
                                 &card, error),
              error, "%s", probed->path);
    const bool emulated = wm_device_is_emulated(device);
    const char *description =
        wm_arena_format(&call->arena, "calibrated from %s of %s, starting from %s",
                        emulated ? "the model's own estimates" : "times", device->name, card.name);
    const wm_status status =
        wm_calibrate(&call->arena, wm_builtin_workloads, probed, &card, &settlements, error);
    if (status == WM_SKIPPED) {
        wm_say(stderr,
               "warpmark: %s; where it can be, finish with `warpmark calibrate %s --out %s`",
               error->text, probed->path, out);
        call->exit_code = WM_EXIT_NOT_COMPARABLE;
        return WM_OK;
    }
    WM_TRY(status);
    snprintf(card.name, sizeof card.name, "%.80s-calibrated", device->name);
    WM_TRY(print_constants(&card, settlements, emulated, error));
    WM_TRY(write_card(call, &card, description, out, error));
    wm_say(stdout, "%s is %s.%s", out, description,
           emulated ? " That tries the solver, and says nothing of a real card." : "");
    wm_say(stdout,
           "Use it with --device emu:%s. `warpmark report %s --out FILE.html` draws the curves.",
           out, probed->path);
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *out = wm_option_text(call, "out");
    const char *path = call->operand_count > 0 ? call->operands[0] : NULL;
    wm_results probed;
    if (out == NULL || (path != NULL && wm_option_text(call, "device") != NULL)) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "give --out CARD.json, and either a device or the probes' results");
    }
    WM_TRY(wm_cli_prepare_out(out, WM_OUT_CARD, NULL, error));
    WM_TRY(path == NULL ? measure(call, out, &path, error) : WM_OK);
    wm_status status = wm_results_load(path, &probed, error);
    status = status == WM_OK ? solve(call, &probed, out, error) : status;
    wm_results_free(&probed);
    return status;
}

const wm_command wm_calibrate_command = {
    .name = "calibrate",
    .operands = "[PROBES.json]",
    .most_operands = 1,
    .summary = "measure a card with the suite `machine`, and write its card file",
    .options =
        (const wm_option[]){{"device", "D", "the card; cuda:0 by default"},
                            {"out", "CARD.json", "its file; the probes' results go beside it"},
                            {0}},
    .run = run,
};
