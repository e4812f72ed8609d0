/* A config written out again, with every default and override in place. */
#include "emu/emu.h"
#include "recipe/read.h"
#include "run/config/sweep.h"

static json_t *resolve_benchmark(const wm_benchmark *benchmark, bool small) {
    json_t *entry = json_copy(benchmark->source);
    json_t *tolerated = json_array();
    for (size_t check = 0; check < WM_EMU_CHECK_COUNT; check++) {
        if ((benchmark->tolerated >> check) & 1) {
            wm_json_add(&tolerated, json_string(wm_emu_check_names[check]));
        }
    }
    json_t *variants = json_array();
    for (size_t i = 0; i < benchmark->workload->variant_count; i++) {
        if (wm_variant_set_has(&benchmark->variants, i)) {
            wm_json_add(&variants, wm_recipe_is_entry(benchmark->source)
                                       ? json_incref(json_array_get(
                                             json_object_get(benchmark->source, "variants"), i))
                                       : json_string(benchmark->workload->variants[i].name));
        }
    }
    wm_json_put(&entry, "variants", variants);
    wm_json_put(&entry, "workload", json_string(benchmark->workload->name));
    wm_json_put(&entry, "params",
                wm_sweeps_to_json(benchmark, small ? WM_SIZES_CPU : WM_SIZES_GPU));
    wm_json_put(&entry, "emu", wm_sweeps_to_json(benchmark, WM_SIZES_CPU));
    wm_json_put(&entry, "tolerate", tolerated);
    return entry;
}

json_t *wm_config_resolved(const wm_config *config) {
    json_t *list = json_array();
    for (size_t i = 0; i < config->benchmark_count; i++) {
        wm_json_add(&list, resolve_benchmark(&config->benchmarks[i], config->small));
    }
    const wm_timing *timing = &config->timing;
    return json_pack("{sIs{sssoso}so}", "seed", (json_int_t)config->seed, "timing", "mode",
                     wm_timing_mode_name(timing->mode), "precision",
                     wm_json_number(timing->precision), "max_seconds",
                     wm_json_number(timing->max_seconds), "benchmarks", list);
}

bool wm_config_uses_files(const wm_config *config) {
    bool uses = false;
    for (size_t i = 0; i < config->benchmark_count; i++) {
        uses |= wm_recipe_is_entry(config->benchmarks[i].source);
    }
    return uses;
}
