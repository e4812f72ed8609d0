/* A config written out again, with every default and override in place. */
#include "emu/emu.h"
#include "result/write.h"
#include "run/config/sweep.h"

static json_t *one_point(json_t *variant, const wm_params *point) {
    json_t *copy = json_copy(variant);
    json_t *space = json_object();
    for (size_t i = 0; i < point->count; i++) {
        wm_json_put(&space, point->items[i].name,
                    json_pack("[o]", wm_param_to_json(&point->items[i])));
    }
    wm_json_put(&copy, "tune", space);
    return copy;
}

static bool has_every_point(const wm_benchmark *benchmark, size_t position) {
    bool all = true;
    for (size_t i = 0; i < benchmark->recipe->variant_count; i++) {
        all &= benchmark->recipe->variants[i].position != position ||
               wm_variant_set_has(&benchmark->variants, i);
    }
    return all;
}

/* Where only some of a variant's points are selected, each is written as a space of its own. */
static json_t *resolve_variants(const wm_benchmark *benchmark) {
    json_t *variants = json_array();
    for (size_t i = 0; i < benchmark->workload->variant_count; i++) {
        if (!wm_variant_set_has(&benchmark->variants, i)) {
            continue;
        }
        if (benchmark->recipe == NULL) {
            wm_json_add(&variants, json_string(benchmark->workload->variants[i].name));
            continue;
        }
        const wm_recipe_variant *own = &benchmark->recipe->variants[i];
        json_t *written =
            json_array_get(json_object_get(benchmark->source, "variants"), own->position);
        if (!has_every_point(benchmark, own->position)) {
            wm_json_add(&variants, one_point(written, own->point));
        } else if (i == 0 || own[-1].position != own->position) {
            wm_json_add(&variants, json_incref(written));
        }
    }
    return variants;
}

static json_t *resolve_benchmark(const wm_benchmark *benchmark, bool small) {
    json_t *entry = json_copy(benchmark->source);
    json_t *tolerated = json_array();
    for (size_t i = 0; i < benchmark->tolerated.count; i++) {
        wm_json_add(&tolerated, wm_json_text(benchmark->tolerated.items[i].text));
    }
    if (benchmark->recipe == NULL || !benchmark->recipe->implied_variant) {
        wm_json_put(&entry, "variants", resolve_variants(benchmark));
    }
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
        uses |= config->benchmarks[i].recipe != NULL;
    }
    return uses;
}
