#include "suites/machine/probe.h"

#include <stdio.h>

wm_shape wm_probe_shape(const wm_case *problem) {
    return (wm_shape){{(uint32_t)wm_max(wm_probe_number(problem, "blocks"), 1), 1, 1},
                      {(uint32_t)wm_max(wm_probe_number(problem, "threads"), WM_WARP_SIZE), 1, 1}};
}

uint64_t wm_probe_threads(const wm_case *problem) {
    const wm_shape shape = wm_probe_shape(problem);
    return (uint64_t)shape.grid.x * shape.block.x;
}

wm_status wm_probe_plan_for(wm_case *problem, uint64_t outputs) {
    if (wm_probe_shape(problem).block.x % WM_WARP_SIZE != 0) {
        return WM_FAIL(problem->error, WM_BAD_INPUT, "threads must be a multiple of %d",
                       WM_WARP_SIZE);
    }
    wm_case_add_buffer(problem, "counted", WM_U32, outputs, WM_ROLE_OUT);
    return WM_OK;
}

wm_status wm_probe_plan(wm_case *problem) {
    return wm_probe_plan_for(problem, wm_probe_threads(problem));
}

wm_status wm_probe_reference(wm_case *problem) {
    const wm_buffer *out = &problem->buffers[WM_PROBE_OUT];
    const uint32_t rounds = wm_probe_number(problem, "rounds");
    for (uint64_t i = 0; i < out->count; i++) {
        ((uint32_t *)out->expected)[i] = (uint32_t)i + rounds;
    }
    return WM_OK;
}

const char *wm_probe_kernel(const wm_trial *trial, const char *prefix, char name[static 64]) {
    snprintf(name, 64, "%s_%s", prefix, trial->variant->name);
    return name;
}
