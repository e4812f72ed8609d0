/* warpmark gate */
#include "gate/gate.h"
#include "base/workspace.h"
#include "cli/comparing.h"
#include "suites/registry.h"

#include <stdlib.h>

enum {
    MOST_RUNS = 1000
};

static void say(const char *text) {
    wm_say(stderr, "%s", text);
}

static wm_status list_options_for_run(wm_invocation *call, const char *const **options,
                                      wm_error *error) {
    static const char *const passed_on[] = {"device",       "filter",   "variants",
                                            "set",          "tolerate", "timeout",
                                            "fail-pattern", "watch",    NULL};
    const char **next = NULL;
    WM_NEW(&call->arena, next, call->option_count + 1, error);
    *options = next;
    for (const wm_given_option *given = call->options; given < call->options + call->option_count;
         given++) {
        if (g_strv_contains(passed_on, given->name)) {
            *next++ = wm_arena_format(&call->arena, "--%s=%s", given->name, given->value);
        }
    }
    return WM_OK;
}

static wm_status gate(wm_invocation *call, const char *work, wm_error *error) {
    wm_compare_request request;
    wm_device_list devices;
    wm_gate_runs runs;
    wm_gate wanted = {&call->arena,
                      wm_option_text(call, "base"),
                      work,
                      wm_option_text(call, "keep"),
                      .registry = wm_builtin_workloads,
                      .devices = &devices,
                      .say = say};
    if (wanted.base == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "gate: --base REV is needed");
    }
    WM_TRY(wm_cli_read_compare_options(call, &request, error));
    WM_TRY(wm_cli_select_devices(call, NULL, &devices, error));
    wm_cli_read_line(call, &wanted.line);
    WM_TRY(wm_cli_read_overrides(call, &wanted.overrides, error));
    WM_TRY(wm_option_whole(call, "runs", 1, MOST_RUNS, &wanted.runs, error));
    WM_TRY(list_options_for_run(call, &wanted.options, error));
    if (devices.notice != NULL) {
        say(devices.notice);
    }
    WM_TRY(wm_gate_run(&wanted, &runs, error));
    request.keep = wanted.keep;
    request.options.outputs_folder = runs.outputs;
    request.options.machine_failed = runs.machine_failed;
    return wm_cli_compare(call, &request, runs.base, runs.now, error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_workspace work;
    WM_TRY(wm_workspace_open(&call->arena, &work, error));
    /* Whatever the compilers leave behind then goes with the folder. */
    setenv("TMPDIR", work.path, 1);
    const wm_status status = gate(call, work.path, error);
    wm_workspace_close(&work);
    return status;
}

static const wm_option options[] = {
    {"base", "REV", "the git revision to compare with"},
    {"runs", "N", "of each side, in turn; by default 5, or 1 for counts alone"},
    {"keep", "DIR", "keep the results in DIR/base and DIR/new, and the verdicts in DIR"},
    {"tolerate", "CHECK[,...]", "as for run"},
    {"timeout", "S", "as for run"},
    {"watch", "WHAT", "as for run"},
    {"fail-pattern", "REGEX", "as for run"},
    WM_SELECTION_OPTIONS,
    WM_COMPARE_OPTIONS,
    {0},
};

const wm_command wm_gate_command = {
    .name = "gate",
    .operands = "CONFIG | FILE.cu... [-- ARGS] | -- COMMAND",
    .takes_programs = true,
    .least_operands = 1,
    .most_operands = 1,
    .summary = "run a config at a git revision and in the work tree, in turn, and compare",
    .options = options,
    .run = run,
};
