/* A long launch says how far it has come, and may be stopped. */
#ifndef WM_EMU_EXEC_PROGRESS_H
#define WM_EMU_EXEC_PROGRESS_H

#include "base/limits.h"
#include "emu/state.h"

#include <inttypes.h>

enum {
    WM_STEPS_PER_REPORT = 1 << 19
};

static inline wm_status wm_launch_report(const wm_launch_state *launch, uint64_t block,
                                         wm_error *error) {
    const wm_emu_options *options = &launch->emu->options;
    if (launch->clock - launch->emu->clock > WM_LIMIT_LAUNCH_INSTRUCTIONS) {
        return WM_FAIL(
            error, WM_SKIPPED,
            "%s: the launch takes more warp instructions than the emulator's limit of %" PRIu64,
            launch->kernel->name, WM_LIMIT_LAUNCH_INSTRUCTIONS);
    }
    const wm_emu_progress progress = {
        launch->kernel->name, (double)block / ((double)wm_dim3_volume(launch->shape.grid) + 1),
        launch->clock};
    return options->progress == NULL ? WM_OK
                                     : options->progress(options->context, &progress, error);
}

#endif
