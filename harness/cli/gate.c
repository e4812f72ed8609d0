/* warpmark gate */
#include "base/process.h"
#include "cli/comparing.h"
#include "compare/revision.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    TIMED_RUNS = 5,
    MOST_RUNS = 1000
};

typedef struct {
    const char *name;
    const char *config;
    const char *folder; /* of its results */
    bool is_base;
    bool machine_failed; /* for some rows of a run */
} side;

/* A signal handler can reach nothing else. */
static volatile sig_atomic_t interruption;

static void note_signal(int number) {
    interruption = number;
}

static wm_status list_arguments(wm_invocation *call, const char *config, const char *out,
                                const char ***arguments, wm_error *error) {
    static const char *const passed_on[] = {"device", "filter", "variants", "set"};
    const char *const first[] = {"/proc/self/exe", "run", "--out", out};
    size_t count = 0;
    for (size_t i = 0; i < WM_COUNT(first); i++) {
        WM_PUSH(&call->arena, *arguments, count, error, first[i]);
    }
    for (const wm_given_option *option = call->options; option < call->options + call->option_count;
         option++) {
        for (size_t i = 0; i < WM_COUNT(passed_on); i++) {
            if (strcmp(option->name, passed_on[i]) == 0) {
                const char *word =
                    wm_arena_format(&call->arena, "--%s=%s", option->name, option->value);
                WM_NEED(word, error);
                WM_PUSH(&call->arena, *arguments, count, error, word);
            }
        }
    }
    WM_PUSH(&call->arena, *arguments, count, error, "--");
    WM_PUSH(&call->arena, *arguments, count, error, config);
    WM_PUSH(&call->arena, *arguments, count, error, NULL);
    return WM_OK;
}

/* A wrong kernel is left to the comparison. */
static wm_status run_side(wm_invocation *call, side *which, uint64_t number, uint64_t runs,
                          wm_error *error) {
    const char *out = wm_arena_format(&call->arena, "%s/%" PRIu64 ".json", which->folder, number);
    const char **arguments = NULL;
    wm_process_result result;
    WM_NEED(out, error);
    WM_TRY(list_arguments(call, which->config, out, &arguments, error));
    wm_say(stderr, "[%" PRIu64 "/%" PRIu64 "] %s", number, runs, which->name);
    WM_TRY(wm_process_run(&call->arena, NULL, arguments, &result, error));
    const char *cause = strstr(result.errors.data, "warpmark: ");
    const bool partial = result.exit_code == WM_EXIT_ENVIRONMENT && access(out, F_OK) == 0;
    if (partial) {
        which->machine_failed = true;
        fputs(cause == NULL ? "" : cause, stderr);
    }
    if (interruption == 0 &&
        (partial || result.exit_code == WM_EXIT_SUCCESS || result.exit_code == WM_EXIT_BROKEN)) {
        return WM_OK;
    }
    if (which->is_base && result.exit_code == WM_EXIT_BAD_INPUT) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%s cannot run this config, so there is nothing to compare with; it may "
                       "lack a file, workload or variant that is new: %s",
                       which->name, cause == NULL ? "" : cause + strlen("warpmark: "));
    }
    return WM_FAIL(error, result.exit_code == WM_EXIT_BAD_INPUT ? WM_BAD_INPUT : WM_ENVIRONMENT,
                   "running %s: %s", which->name,
                   cause == NULL ? result.errors.data : cause + strlen("warpmark: "));
}

/* Counts are exact, so one run a side is enough where nothing is timed. */
static wm_status count_runs(wm_invocation *call, uint64_t *runs, wm_error *error) {
    wm_config config;
    wm_device_list devices;
    const wm_status status = wm_cli_load_config(call, &config, error);
    bool has_references = false;
    for (size_t i = 0; i < config.benchmark_count; i++) {
        has_references |= config.benchmarks[i].workload->reference != NULL;
    }
    wm_config_free(&config);
    WM_TRY(status);
    WM_TRY(wm_cli_select_devices(call, NULL, &devices, error));
    *runs = 1;
    for (size_t i = 0; i < devices.count; i++) {
        *runs = devices.items[i].kind == WM_DEVICE_CUDA ||
                        (devices.items[i].kind == WM_DEVICE_HOST && has_references)
                    ? TIMED_RUNS
                    : *runs;
    }
    if (devices.notice != NULL) {
        wm_say(stderr, "%s", devices.notice);
    }
    return wm_option_whole(call, "runs", 1, MOST_RUNS, runs, error);
}

static wm_status prepare_sides(wm_invocation *call, const char *work, side *sides,
                               wm_error *error) {
    const char *keep = wm_option_text(call, "keep");
    sides[0] = (side){.name = wm_option_text(call, "base"), .is_base = true};
    sides[1] = (side){.name = "the work tree", .config = call->operands[0]};
    WM_TRY(sides[0].name != NULL ? WM_OK
                                 : WM_FAIL(error, WM_BAD_INPUT, "gate: --base REV is needed"));
    WM_TRY(wm_revision_export(&call->arena, call->operands[0], sides[0].name, work,
                              &sides[0].config, error));
    for (size_t i = 0; i < 2; i++) {
        WM_NEED(sides[i].folder =
                    wm_path_join(&call->arena, keep == NULL ? work : keep, i == 0 ? "base" : "new"),
                error);
        if (access(sides[i].folder, F_OK) == 0) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "--keep: %s exists, and its results would be mixed with these",
                           sides[i].folder);
        }
        WM_TRY(wm_folder_make(sides[i].folder, error));
    }
    return WM_OK;
}

static wm_status gate(wm_invocation *call, const char *work, wm_error *error) {
    wm_compare_request request;
    side sides[2];
    uint64_t runs = 0;
    WM_TRY(wm_cli_read_compare_options(call, &request, error));
    WM_TRY(count_runs(call, &runs, error));
    WM_TRY(prepare_sides(call, work, sides, error));
    for (uint64_t number = 1; number <= runs; number++) {
        WM_TRY(run_side(call, &sides[0], number, runs, error));
        WM_TRY(run_side(call, &sides[1], number, runs, error));
    }
    WM_TRY(wm_cli_compare(call, &request, sides[0].folder, sides[1].folder, error));
    if ((sides[0].machine_failed || sides[1].machine_failed) && call->exit_code != WM_EXIT_BROKEN &&
        call->exit_code != WM_EXIT_REGRESSION) {
        call->exit_code = WM_EXIT_ENVIRONMENT;
    }
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *work = NULL;
    WM_TRY(wm_folder_make_temporary(&call->arena, &work, error));
    const struct sigaction catching = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &catching, NULL);
    sigaction(SIGTERM, &catching, NULL);
    const wm_status status = gate(call, work, error);
    wm_folder_remove(work);
    if (interruption != 0) {
        raise(interruption);
    }
    return status;
}

static const wm_option options[] = {
    {"base", "REV", "the git revision to compare with"},
    {"runs", "N", "of each side, in turn; by default 5, or 1 for counts alone"},
    {"keep", "DIR", "keep the results, in DIR/base and DIR/new"},
    WM_SELECTION_OPTIONS,
    WM_COMPARE_OPTIONS,
    {0},
};

const wm_command wm_gate_command = {
    .name = "gate",
    .operands = "CONFIG",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "run a config at a git revision and in the work tree, in turn, and compare",
    .options = options,
    .run = run,
};
