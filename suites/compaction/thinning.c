#include "suites/compaction/thinning.h"

#include "base/random.h"

uint64_t wm_thinning_objects(const wm_case *problem) {
    return (uint64_t)wm_case_integer(problem, "objects");
}

uint64_t wm_thinning_survivors(const wm_case *problem) {
    const uint64_t objects = wm_thinning_objects(problem);
    return objects - objects * (uint64_t)wm_case_integer(problem, "delete_percent") / 100;
}

void wm_thinning_plan(wm_case *problem) {
    const uint64_t objects = wm_thinning_objects(problem);
    wm_case_add_buffer(problem, "values", WM_U32, objects, WM_ROLE_IN);
    wm_case_add_buffer(problem, "doomed", WM_U8, objects, WM_ROLE_IN);
    wm_case_add_buffer(problem, "table", WM_U64, objects, WM_ROLE_SCRATCH);
}

void wm_thinning_fill(wm_case *problem) {
    wm_case_fill_random(problem, WM_THINNING_VALUES, 0, UINT32_MAX);
    const uint64_t objects = wm_thinning_objects(problem);
    uint8_t *doomed = problem->buffers[WM_THINNING_DOOMED].initial;
    wm_random random = wm_random_start(problem->seed, WM_THINNING_DOOMED);
    uint64_t wanted = objects - wm_thinning_survivors(problem);
    for (uint64_t i = 0; i < objects; i++) {
        doomed[i] = wm_random_below(&random, objects - i) < wanted;
        wanted -= doomed[i];
    }
}

uint32_t wm_thinning_digest(const wm_case *problem, uint32_t type, uint64_t number) {
    const uint32_t *values = problem->buffers[WM_THINNING_VALUES].initial;
    const uint32_t words = type == SYNTHETIC_LARGE ? SYNTHETIC_LARGE_WORDS : SYNTHETIC_WORDS;
    uint32_t digest = 0;
    uint32_t weight = 1;
    for (uint32_t k = words - 1; k > 0; k--) {
        digest += weight * (k * values[number] + type);
        weight *= SYNTHETIC_RADIX;
    }
    return digest + weight * (uint32_t)number;
}

heap_layout wm_thinning_shape(uint32_t blocks, bool paired) {
    return (heap_layout){
        .blocks = blocks,
        .block_bytes = SYNTHETIC_BLOCK_BYTES,
        .type_count = 3,
        .types = {[SYNTHETIC_THINNED] = {1, SYNTHETIC_WORDS, {[SYNTHETIC_PARTNER] = paired}},
                  [SYNTHETIC_PARTNER] = {1, SYNTHETIC_WORDS, {[SYNTHETIC_THINNED] = paired}},
                  [SYNTHETIC_LARGE] = {0, SYNTHETIC_LARGE_WORDS}}};
}

wm_status wm_thinning_create(wm_trial *trial, const wm_heap *heap, uint32_t type, wm_address table,
                             uint64_t count) {
    return WM_LAUNCH(trial, "synthetic_create", wm_heap_threads(count), WM_HEAP_ARG(heap),
                     WM_U32(type), WM_PTR(table), WM_PTR(trial->buffers[WM_THINNING_VALUES]),
                     WM_U32(count));
}

wm_status wm_thinning_thin(wm_trial *trial, const wm_heap *heap, wm_address partners,
                           wm_address pairing) {
    const uint64_t objects = wm_thinning_objects(trial->problem);
    return WM_LAUNCH(trial, "synthetic_thin", wm_heap_threads(objects), WM_HEAP_ARG(heap),
                     WM_PTR(trial->buffers[WM_THINNING_TABLE]),
                     WM_PTR(trial->buffers[WM_THINNING_DOOMED]), WM_U32(objects), WM_PTR(partners),
                     WM_PTR(pairing));
}

wm_status wm_thinning_export(wm_trial *trial, const wm_heap *heap, uint32_t type, wm_address out) {
    WM_TRY(wm_trial_fill(trial, out, 0, wm_thinning_objects(trial->problem) * sizeof(uint32_t)));
    WM_TRY(wm_heap_list(trial, heap, type));
    return WM_LAUNCH(trial, "synthetic_export",
                     wm_heap_for_each(trial, wm_thinning_objects(trial->problem)),
                     WM_HEAP_ARG(heap), WM_U32(type), WM_PTR(out));
}
