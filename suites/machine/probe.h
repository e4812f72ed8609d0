/* What the probes of the machine share. Unless it says otherwise, a probe's thread gives its index
 * plus the rounds that it has counted. */
#ifndef WM_SUITES_MACHINE_PROBE_H
#define WM_SUITES_MACHINE_PROBE_H

#include "kernels/machine/probes.h"
#include "suites/registry.h"

#define WM_PROBE_PARAM(called, fewest, largest, gpu, cpu, text)                                    \
    {                                                                                              \
        .name = (called), .least = (fewest), .most = (largest), .gpu_default = (gpu),              \
        .cpu_default = (cpu), .help = (text)                                                       \
    }

#define WM_PROBE_SHAPE(blocks, threads)                                                            \
    WM_PROBE_PARAM("blocks", 1, 1 << 20, blocks, 2, "of the grid"),                                \
        WM_PROBE_PARAM("threads", 32, 1024, threads, 64, "of a block, in whole warps")

#define WM_PROBE_ROUNDS(largest, gpu, text) WM_PROBE_PARAM("rounds", 1, largest, gpu, 5, text)

/* The members of a workload that all probes have alike. */
#define WM_PROBE_TABLES(param_table, variant_table)                                                \
    .params = (param_table), .param_count = WM_COUNT(param_table), .variants = (variant_table),    \
    .variant_count = WM_COUNT(variant_table), .on_request = true

enum {
    WM_PROBE_OUT,
    WM_PROBE_TABLE
};

static inline uint32_t wm_probe_number(const wm_case *problem, const char *name) {
    return (uint32_t)wm_case_integer(problem, name);
}

/* One warp, unless the workload has the parameters. */
wm_shape wm_probe_shape(const wm_case *problem);
uint64_t wm_probe_threads(const wm_case *problem);

/* Declares an output of so many elements. */
wm_status wm_probe_plan_for(wm_case *problem, uint64_t outputs);
wm_status wm_probe_plan(wm_case *problem);
wm_status wm_probe_reference(wm_case *problem);

/* The kernel of the trial's variant, whose name is that variant's after a prefix. */
const char *wm_probe_kernel(const wm_trial *trial, const char *prefix, char name[static 64]);

#endif
