/* warpmark counters */
#include "report/counters.h"
#include "base/clock.h"
#include "base/process.h"
#include "cli/common.h"
#include "input/ncu.h"
#include "result/claim.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_SECONDS 400.0
#define READING_SECONDS "60"

enum {
    TRIES = 3
};

typedef struct {
    wm_arena *arena;
    const char *self; /* this program */
    const char *folder;
    const char *gpu;
    const char *card; /* the emulated one that is most like it */
    const char *metrics;
    double deadline; /* after which no reading starts */
    bool hopeless;   /* no variant will fare better than the last */
    wm_error *error;
} survey;

static wm_status choose_devices(wm_invocation *call, survey *state) {
    wm_device_list devices;
    WM_TRY(wm_cli_select_devices(call, "cuda:0", &devices, state->error));
    const wm_device_info *gpu = &devices.items[0];
    if (devices.count != 1 || !wm_device_can(gpu, WM_IS_GPU)) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "counters: --device must name one GPU");
    }
    state->gpu = gpu->id;
    const wm_card *card = wm_card_most_like(&gpu->card);
    if (card == NULL) {
        return WM_FAIL(state->error, WM_ENVIRONMENT,
                       "no emulated card has the compute capability of %s", gpu->id);
    }
    WM_NEED(state->card = wm_arena_format(state->arena, "emu:%s", card->name), state->error);
    return WM_OK;
}

static wm_status run_own(const survey *state, const char *const *arguments, wm_bytes *output) {
    wm_process_result result;
    WM_TRY(wm_process_run(state->arena, NULL, arguments, &result, state->error));
    const char *cause = strstr(result.errors.data, "warpmark: ");
    *output = result.output;
    return result.exit_code == 0
               ? WM_OK
               : WM_FAIL(state->error,
                         result.exit_code == WM_EXIT_BAD_INPUT ? WM_BAD_INPUT : WM_ENVIRONMENT,
                         "%s", cause == NULL ? result.errors.data : cause + strlen("warpmark: "));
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
                                     "--device",      state->gpu,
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
    WM_NEED(name, state->error);
    name[strcspn(name, "/")] = '-';
    const char *kept = wm_path_join(state->arena, state->folder, name);
    const char *log = wm_arena_format(state->arena, "%s/%s.failed", state->folder, name);
    WM_NEED(kept, state->error);
    WM_NEED(log, state->error);
    if (read_log(state, kept, counts) == WM_OK) {
        return WM_OK;
    }
    wm_status status = WM_FAIL(state->error, WM_SKIPPED, "time is up; run this again to go on");
    for (int i = 0;
         i < TRIES && status != WM_OK && !state->hopeless && wm_clock_now() < state->deadline;
         i++) {
        status = profile(state, row, log, counts);
    }
    if (status == WM_OK) {
        rename(log, kept);
    }
    return status;
}

static wm_static_figures static_figures(const json_t *profile_rows, const wm_row *row) {
    for (size_t i = 0; i < json_array_size(profile_rows); i++) {
        const json_t *other = json_array_get(profile_rows, i);
        if (strcmp(wm_json_text_at(other, "workload"), row->workload) == 0 &&
            strcmp(wm_json_text_at(other, "variant"), row->variant) == 0) {
            return (wm_static_figures){wm_json_number_at(other, "sectors_per_request"),
                                       wm_json_number_at(other, "l1_hit_rate")};
        }
    }
    return (wm_static_figures){NAN, NAN};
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

/* The emulated rows again, with the hit rates that were read. */
static wm_status save_hit_rates(const survey *state, const wm_results *emulated) {
    const char *path = wm_path_join(state->arena, state->folder, "measured.json");
    WM_NEED(path, state->error);
    char *text = json_dumps(emulated->document, 0);
    WM_NEED(text, state->error);
    const wm_status status = wm_file_replace(path, text, strlen(text), state->error);
    free(text);
    WM_TRY(status);
    wm_say(stdout, "`warpmark show %s --claims` sets the static profile against them.", path);
    return WM_OK;
}

/* WM_SKIPPED if only time was lacking. */
static wm_status read_rows(survey *state, const wm_results *emulated, const json_t *profile_rows) {
    size_t untried = 0;
    size_t wanted = 0;
    size_t read = 0;
    for (const wm_row *row = emulated->rows; row < emulated->rows + emulated->row_count; row++) {
        wm_counts counts;
        if (row->status != WM_ROW_OK) {
            continue;
        }
        wanted++;
        const wm_status status = read_row(state, row, &counts);
        untried += status == WM_SKIPPED;
        if (status == WM_OK) {
            read++;
            WM_TRY(add_hit_rate(emulated, row, &counts, state->error));
            WM_TRY(wm_print_counters(stdout, row, &counts, static_figures(profile_rows, row),
                                     state->error));
        } else if (state->hopeless) {
            return WM_ENVIRONMENT;
        } else {
            wm_say(stdout, "\n%s %s: NOT READ: %s", row->workload, row->variant,
                   state->error->text);
        }
        fflush(stdout);
    }
    wm_say(stdout, "\nCounters were read for %zu of %zu variants.", read, wanted);
    WM_TRY(save_hit_rates(state, emulated));
    return read == wanted && read > 0
               ? WM_OK
               : WM_FAIL(state->error,
                         untried > 0 && read + untried == wanted ? WM_SKIPPED : WM_ENVIRONMENT,
                         "%zu variants have no counters", wanted - read);
}

static wm_status prepare(wm_invocation *call, survey *state) {
    char self[PATH_MAX];
    double seconds = DEFAULT_SECONDS;
    WM_TRY(wm_option_real(call, "seconds", 0, 1e7, &seconds, state->error));
    state->deadline = wm_clock_now() + seconds;
    if (state->folder == NULL) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "counters: --out DIR is needed");
    }
    WM_TRY(choose_devices(call, state));
    WM_NEED(realpath("/proc/self/exe", self), state->error);
    WM_NEED(state->self = wm_arena_format(state->arena, "%s", self), state->error);
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        const char *metric = wm_counter_figure(counter)->ncu;
        if (metric != NULL) {
            WM_NEED(state->metrics =
                        state->metrics == NULL
                            ? metric
                            : wm_arena_format(state->arena, "%s,%s", state->metrics, metric),
                    state->error);
        }
    }
    /* ncu writes its numbers as the locale does. */
    setenv("LC_ALL", "C", 1);
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    survey state = {.arena = &call->arena, .folder = wm_option_text(call, "out"), .error = error};
    const char *filter =
        wm_option_text(call, "filter") == NULL ? "*" : wm_option_text(call, "filter");
    wm_bytes text;
    json_t *statics = NULL;
    wm_results emulated;
    WM_TRY(prepare(call, &state));
    const char *path = wm_path_join(state.arena, state.folder, "emulated.json");
    WM_NEED(path, error);
    WM_TRY(run_own(&state,
                   (const char *const[]){state.self, "run", "--device", state.card, "--filter",
                                         filter, "--out", path, NULL},
                   &text));
    WM_TRY(run_own(&state,
                   (const char *const[]){state.self, "locality", "--device", state.card, "--filter",
                                         filter, "--json", NULL},
                   &text));
    WM_TRY(wm_json_parse("the static profile", text, &statics, error));
    wm_status status = wm_results_load(path, &emulated, error);
    if (status == WM_OK) {
        status = read_rows(&state, &emulated, json_object_get(statics, "results"));
    }
    if (status == WM_SKIPPED) {
        call->exit_code = WM_EXIT_NOT_COMPARABLE;
        status = WM_OK;
    }
    wm_results_free(&emulated);
    json_decref(statics);
    return status;
}

static const wm_option options[] = {
    {"out", "DIR", "for ncu's logs; a later run goes on from them"},
    {"device", "D", "the GPU; cuda:0 by default"},
    {"filter", "GLOB", "only the workloads whose suite/workload matches"},
    {"seconds", "S", "start no more readings after this long; 400 by default"},
    {0},
};

const wm_command wm_counters_command = {
    .name = "counters",
    .operands = "",
    .summary = "set a GPU's counters, from Nsight Compute, beside the emulator's",
    .options = options,
    .run = run,
};
