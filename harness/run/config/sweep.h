/* A benchmark's parameters: defaults, then the config's values, then the command line's. */
#ifndef WM_RUN_CONFIG_SWEEP_H
#define WM_RUN_CONFIG_SWEEP_H

#include "run/config/config.h"

/* Reads "params" and "emu" from the benchmark's entry. */
wm_status wm_sweeps_read(wm_config *config, wm_benchmark *benchmark, wm_error *error);

/* Applies one NAME=V[,V...] to every benchmark that has the parameter. */
wm_status wm_sweeps_override(wm_config *config, const char *setting, wm_error *error);

/* Last: a built-in workload's `size` replaces a `width` and a `height` that it overrides. */
void wm_sweeps_settle(wm_benchmark *benchmark);

/* One set of sizes, as the object that the config would hold: a new reference, or NULL. */
json_t *wm_sweeps_to_json(const wm_benchmark *benchmark, wm_sizes sizes);

#endif
