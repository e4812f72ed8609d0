/* warpmark counters */
#include "report/tables/counters.h"
#include "base/clock.h"
#include "cli/common.h"

#define DEFAULT_SECONDS 400.0

static wm_status print_reading(const wm_counter_reading *reading, wm_error *error) {
    const wm_row *row = reading->emulated;
    if (reading->failure != NULL) {
        wm_say(stdout, "\n%s %s: NOT READ: %s", row->workload, row->variant, reading->failure);
    } else {
        WM_TRY(wm_print_counters(stdout, reading, error));
    }
    fflush(stdout);
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *filter = wm_option_text(call, "filter");
    const char *folder = wm_option_text(call, "out");
    double seconds = DEFAULT_SECONDS;
    wm_device_list devices;
    WM_TRY(wm_option_real(call, "seconds", 0, 1e7, &seconds, error));
    if (folder == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "counters: --out DIR is needed");
    }
    WM_TRY(wm_cli_select_devices(call, "cuda:0", &devices, error));
    if (devices.count != 1 || !wm_device_can(devices.items, WM_IS_GPU)) {
        return WM_FAIL(error, WM_BAD_INPUT, "counters: --device must name one GPU");
    }
    wm_counter_survey survey = {&call->arena,
                                devices.items,
                                filter == NULL ? "*" : filter,
                                folder,
                                wm_clock_now() + seconds,
                                print_reading};
    WM_TRY(wm_counters_read(&survey, error));
    wm_say(stdout,
           "\nCounters were read for %zu of %zu variants.\n`warpmark show %s/" WM_COUNTERS_FILE
           " --claims` sets the static profile against them.",
           survey.read, survey.wanted, folder);
    call->exit_code = survey.untried > 0 ? WM_EXIT_NOT_COMPARABLE : WM_EXIT_SUCCESS;
    return survey.wanted > 0 && survey.read + survey.untried == survey.wanted
               ? WM_OK
               : WM_FAIL(error, WM_ENVIRONMENT, "%zu variants have no counters",
                         survey.wanted - survey.read);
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
