#include "run/config/selection.h"

#include "base/suggest.h"

static uint32_t variants_named(const wm_benchmark *benchmark, wm_suggestion *suggestion) {
    uint32_t found = 0;
    for (size_t i = 0; i < benchmark->workload->variant_count; i++) {
        if ((benchmark->variants >> i) & 1) {
            wm_suggest_offer(suggestion, benchmark->workload->variants[i].name);
        }
        found |= (uint32_t)(strcmp(benchmark->workload->variants[i].name, suggestion->typed) == 0)
                 << i;
    }
    return found;
}

wm_status wm_select_variants(wm_config *config, const char *names, wm_error *error) {
    char *rest = wm_arena_format(&config->arena, "%s", names);
    uint32_t *kept = NULL;
    WM_NEED(rest, error);
    WM_NEW(&config->arena, kept, config->benchmark_count, error);
    while (rest != NULL) {
        wm_suggestion suggestion = {.typed = strsep(&rest, ",")};
        uint32_t any = 0;
        for (size_t i = 0; i < config->benchmark_count; i++) {
            const uint32_t found = variants_named(&config->benchmarks[i], &suggestion);
            kept[i] |= found & config->benchmarks[i].variants;
            any |= found;
        }
        if (any == 0) {
            wm_error_set(error, "--variants: no selected workload has the variant \"%s\"",
                         suggestion.typed);
            wm_suggest_append(&suggestion, error);
            return WM_BAD_INPUT;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < config->benchmark_count; i++) {
        config->benchmarks[count] = config->benchmarks[i];
        config->benchmarks[count].variants = kept[i];
        count += kept[i] != 0;
    }
    config->benchmark_count = count;
    return count > 0
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "--variants: %s selects none of these", config->name);
}
