#include "run/counters.h"

#include "base/clock.h"
#include "base/self.h"
#include "input/ncu.h"
#include "result/claim.h"

#include <glib.h>
#include <unistd.h>
#define READING_SECONDS "60"

enum {
    TRIES = 3
};

typedef struct {
    wm_counter_survey *asked;
    wm_arena *arena;
    const char *self; /* this program */
    const char *metrics;
    bool hopeless; /* no variant will fare better than the last */
    wm_error *error;
} survey;

static wm_status run_own(const survey *state, const char *const *arguments, wm_bytes *output) {
    wm_process_result result;
    WM_TRY(wm_process_run(state->arena, NULL, arguments, &result, state->error));
    *output = result.output;
    return result.exit_code == 0 ? WM_OK : wm_self_failed(&result, state->error);
}

static wm_status read_log(const survey *state, const char *path, wm_counts *counts) {
    wm_bytes log;
    WM_TRY(wm_file_read_text(state->arena, path, WM_LIMIT_JSON_BYTES, &log, state->error));
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        const char *metric = wm_counter_figure(counter)->ncu;
        double total = 0;
        if (metric != NULL) {
            WM_TRY(wm_ncu_total(state->arena, log.data, metric, &total, state->error));
        }
        counts->of[counter] = metric == NULL ? WM_COUNT_ABSENT : (uint64_t)fmin(total, 0x1p63);
    }
    return WM_OK;
}

/* Replaying the whole program, with the caches left alone, keeps the hits between its launches. */
static wm_status profile(survey *state, const wm_row *row, const char *log, wm_counts *counts) {
    const char *const arguments[] = {"timeout",       READING_SECONDS,
                                     "ncu",           "--clock-control",
                                     "none",          "--replay-mode",
                                     "application",   "--cache-control",
                                     "none",          "--profile-from-start",
                                     "off",           "--target-processes",
                                     "all",           "--csv",
                                     "--print-units", "base",
                                     "--log-file",    log,
                                     "--metrics",     state->metrics,
                                     state->self,     "run",
                                     "--device",      state->asked->gpu->id,
                                     "--filter",      row->workload,
                                     "--variants",    row->variant,
                                     "--small",       "--once",
                                     "--strict",      "--out",
                                     "/dev/null",     NULL};
    wm_process_result result;
    unlink(log);
    WM_TRY(wm_process_run(state->arena, NULL, arguments, &result, state->error));
    if (result.exit_code == 127) {
        state->hopeless = true;
        return WM_FAIL(state->error, WM_ENVIRONMENT, "Nsight Compute (ncu) is not on PATH");
    }
    const wm_status status = read_log(state, log, counts);
    state->hopeless = status != WM_OK && strstr(state->error->text, "ERR_NVGPUCTRPERM") != NULL;
    if (result.exit_code != 0 && !state->hopeless) {
        const char *cause = strstr(result.errors.data, "warpmark: ");
        const wm_error own = status == WM_OK ? (wm_error){""} : *state->error;
        return WM_FAIL(state->error, WM_ENVIRONMENT, "ncu ended with exit code %d: %s",
                       result.exit_code, cause != NULL ? cause : own.text);
    }
    return status;
}

/* Only a reading that succeeded is kept, under the hash of its code. WM_SKIPPED when time is up. */
static wm_status read_row(survey *state, const wm_row *row, wm_counts *counts) {
    char *name = wm_arena_format(state->arena, "%s-%s-%s.csv", row->workload, row->variant,
                                 row->code_hash == NULL ? "" : row->code_hash);
    name[strcspn(name, "/")] = '-';
    const char *kept = wm_path_join(state->arena, state->asked->folder, name);
    const char *log = wm_arena_format(state->arena, "%s/%s.failed", state->asked->folder, name);
    if (read_log(state, kept, counts) == WM_OK) {
        return WM_OK;
    }
    wm_status status = WM_FAIL(state->error, WM_SKIPPED, "time is up; run this again to go on");
    for (int i = 0; i < TRIES && status != WM_OK && !state->hopeless &&
                    wm_clock_now() < state->asked->deadline;
         i++) {
        status = profile(state, row, log, counts);
    }
    if (status == WM_OK) {
        rename(log, kept);
    }
    return status;
}

static wm_counter_reading with_static_figures(const json_t *profile_rows, const wm_row *row) {
    const json_t *own = NULL;
    for (size_t i = 0; i < json_array_size(profile_rows) && own == NULL; i++) {
        const json_t *other = json_array_get(profile_rows, i);
        if (strcmp(wm_json_text_at(other, "workload"), row->workload) == 0 &&
            strcmp(wm_json_text_at(other, "variant"), row->variant) == 0) {
            own = other;
        }
    }
    return (wm_counter_reading){
        row, .sectors_per_request = wm_json_number_at(own, "sectors_per_request"),
        .l1_hit_rate = wm_json_number_at(own, "l1_hit_rate")};
}

static wm_status add_hit_rate(const wm_results *emulated, const wm_row *row,
                              const wm_counts *counts, wm_error *error) {
    const json_t *rows = json_object_get(emulated->document, "results");
    json_t *metrics =
        json_object_get(json_array_get(rows, (size_t)(row - emulated->rows)), "metrics");
    const double rate =
        wm_count(counts, WM_COUNT_L1_HIT_SECTORS) / wm_count(counts, WM_COUNT_GLOBAL_LOAD_SECTORS);
    return metrics == NULL || !isfinite(rate) ||
                   json_object_set_new(metrics, WM_MEASURED_L1_METRIC, json_real(rate)) == 0
               ? WM_OK
               : WM_NO_MEMORY(error);
}

static wm_status read_rows(survey *state, const wm_results *emulated, const json_t *profile_rows) {
    wm_counter_survey *asked = state->asked;
    for (const wm_row *row = emulated->rows; row < emulated->rows + emulated->row_count; row++) {
        if (row->status != WM_ROW_OK) {
            continue;
        }
        wm_counter_reading reading = with_static_figures(profile_rows, row);
        const wm_status status = read_row(state, row, &reading.card);
        asked->wanted++;
        asked->untried += status == WM_SKIPPED;
        asked->read += status == WM_OK;
        reading.failure = status == WM_OK ? NULL : state->error->text;
        WM_TRY(state->hopeless ? WM_ENVIRONMENT : asked->hear(&reading, state->error));
        WM_TRY(status == WM_OK ? add_hit_rate(emulated, row, &reading.card, state->error) : WM_OK);
    }
    g_autofree char *path = g_build_filename(asked->folder, WM_COUNTERS_FILE, NULL);
    g_autofree char *text = json_dumps(emulated->document, 0);
    WM_NEED(text, state->error);
    return wm_file_replace(path, text, strlen(text), state->error);
}

wm_status wm_counters_read(wm_counter_survey *asked, wm_error *error) {
    const wm_card *card = wm_card_most_like(&asked->gpu->card);
    if (card == NULL) {
        return WM_FAIL(error, WM_ENVIRONMENT, "no emulated card has the compute capability of %s",
                       asked->gpu->id);
    }
    g_autofree char *device = g_strconcat("emu:", card->name, NULL);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(asked->folder, "emulated.json", NULL);
    g_autoptr(GString) metrics = g_string_new("");
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        if (wm_counter_figure(counter)->ncu != NULL) {
            g_string_append_printf(metrics, ",%s", wm_counter_figure(counter)->ncu);
        }
    }
    survey state = {asked, asked->arena, self, metrics->str + 1, .error = error};
    wm_bytes text;
    json_t *statics = NULL;
    wm_results emulated;
    /* ncu writes its numbers as the locale does. */
    g_setenv("LC_ALL", "C", TRUE);
    WM_TRY(run_own(&state,
                   (const char *const[]){self, "run", "--device", device, "--filter", asked->filter,
                                         "--out", path, NULL},
                   &text));
    WM_TRY(run_own(&state,
                   (const char *const[]){self, "locality", "--device", device, "--filter",
                                         asked->filter, "--json", NULL},
                   &text));
    WM_TRY(wm_json_parse("the static profile", text, &statics, error));
    wm_status status = wm_results_load(path, &emulated, error);
    if (status == WM_OK) {
        status = read_rows(&state, &emulated, json_object_get(statics, "results"));
    }
    wm_results_free(&emulated);
    json_decref(statics);
    return status;
}
