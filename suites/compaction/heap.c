#include "suites/compaction/heap.h"

static const char image[] = "compaction/heap";

enum {
    MOST_ASKERS = 1 << 15, /* several times the warps that any card holds at once */
    WAVES = 4              /* of a for-each, so that a partial last one costs little */
};

uint32_t wm_heap_blocks_for(uint64_t objects, uint32_t capacity, uint64_t askers) {
    return (uint32_t)(wm_divide_up(objects, capacity) + wm_min(askers + 1, MOST_ASKERS));
}

void wm_heap_reserve(wm_case *problem, heap_layout shape) {
    wm_case_reserve(problem, NULL, heap_arrange(&shape, 0) + sizeof(heap_census));
}

wm_status wm_heap_create(wm_trial *trial, wm_heap *heap, heap_layout shape) {
    *heap = (wm_heap){.layout = shape,
                      .method = *(const wm_compact_method *)trial->variant->config,
                      .k1 = (uint32_t)wm_case_integer(trial->problem, "k1")};
    heap->layout.factor = (uint32_t)wm_case_integer(trial->problem, "factor");
    heap->bytes = heap_arrange(&heap->layout, 0);
    WM_TRY(wm_trial_allocate(trial, "heap", heap->bytes, &heap->memory));
    heap_arrange(&heap->layout, heap->memory);
    return wm_trial_allocate(trial, "census", sizeof(heap_census), &heap->census);
}

wm_shape wm_heap_threads(uint64_t items) {
    return wm_shape_linear(items, HEAP_THREADS, HEAP_THREADS);
}

wm_shape wm_heap_for_each(const wm_trial *trial, uint64_t objects) {
    return wm_heap_threads(
        wm_min(objects, (uint64_t)WAVES * trial->card->sms * trial->card->threads_per_sm));
}

wm_status wm_heap_clear(wm_trial *trial, wm_heap *heap) {
    heap->passes = 0;
    return WM_LAUNCH_FROM(trial, image, "heap_clear", wm_heap_threads(heap->layout.blocks),
                          WM_HEAP_ARG(heap));
}

static wm_status list(wm_trial *trial, const wm_heap *heap, uint32_t kind, uint32_t type) {
    const wm_shape shape =
        wm_shape_linear(wm_divide_up(heap->layout.blocks, 64), HEAP_LIST_WORDS, HEAP_THREADS);
    return WM_LAUNCH_FROM(trial, image, "heap_list", shape, WM_HEAP_ARG(heap), WM_U32(kind),
                          WM_U32(type));
}

wm_status wm_heap_list(wm_trial *trial, const wm_heap *heap, uint32_t type) {
    return list(trial, heap, HEAP_ALLOCATED, type);
}

wm_status wm_heap_counters(wm_trial *trial, const wm_heap *heap, heap_counters *counters) {
    return wm_trial_read(trial, counters, heap->layout.counters, sizeof *counters);
}

wm_status wm_heap_candidates(wm_trial *trial, const wm_heap *heap, uint32_t type, uint32_t *count) {
    heap_counters counters;
    WM_TRY(list(trial, heap, HEAP_CANDIDATE, type));
    WM_TRY(wm_heap_counters(trial, heap, &counters));
    *count = counters.listed;
    return WM_OK;
}

static wm_status run_phase(wm_trial *trial, const wm_heap *heap, const char *kernel,
                           uint64_t threads, uint32_t type, uint32_t sources) {
    return WM_LAUNCH_FROM(trial, image, kernel, wm_heap_threads(threads), WM_HEAP_ARG(heap),
                          WM_U32(type), WM_U32(sources));
}

/* With no sources, this is the rewrite that follows all passes. */
static wm_status rewrite(wm_trial *trial, const wm_heap *heap, uint32_t type, uint32_t sources) {
    const heap_layout *layout = &heap->layout;
    uint32_t links = 0;
    for (uint32_t holder = 0; holder < layout->type_count; holder++) {
        links |= layout->types[holder].links_to[type];
    }
    const uint64_t threads = wm_divide_up(layout->blocks, HEAP_REWRITE_BLOCKS) * WM_WARP_SIZE;
    WM_TRY(wm_trial_phase(trial, "rewrite"));
    if (links != 0) {
        WM_TRY(run_phase(trial, heap, "heap_rewrite", threads, type, sources));
    }
    return heap->root_count == 0
               ? WM_OK
               : WM_LAUNCH_FROM(trial, image, "heap_rewrite_roots",
                                wm_heap_threads(heap->root_count), WM_HEAP_ARG(heap), WM_U32(type),
                                WM_U32(sources), WM_PTR(heap->roots), WM_U32(heap->root_count));
}

static wm_status run_pass(wm_trial *trial, wm_heap *heap, uint32_t type, uint32_t sources) {
    const uint64_t slots = (uint64_t)sources * HEAP_SLOTS;
    const uint64_t blocks = (uint64_t)sources * (heap->layout.factor + 1);
    WM_TRY(wm_trial_phase(trial, "copy"));
    WM_TRY(run_phase(trial, heap, "heap_copy", slots, type, sources));
    WM_TRY(wm_trial_phase(trial, "forward"));
    WM_TRY(run_phase(trial, heap, "heap_forward", slots, type, sources));
    if (heap->method != WM_COMPACT_REWRITE_ONCE) {
        WM_TRY(rewrite(trial, heap, type, sources));
    }
    WM_TRY(wm_trial_phase(trial, "update"));
    WM_TRY(run_phase(trial, heap, "heap_update", blocks, type, sources));
    heap->passes++;
    return heap->after_pass == NULL ? WM_OK : heap->after_pass(trial);
}

wm_status wm_heap_compact(wm_trial *trial, wm_heap *heap, uint32_t type) {
    const uint32_t passes_before = heap->passes;
    while (heap->method != WM_COMPACT_NEVER) {
        uint32_t candidates = 0;
        WM_TRY(wm_trial_phase(trial, "list"));
        WM_TRY(wm_heap_candidates(trial, heap, type, &candidates));
        const uint32_t sources = candidates / (heap->layout.factor + 1);
        if (candidates <= heap->k1 || sources == 0) {
            break;
        }
        WM_TRY(run_pass(trial, heap, type, sources));
    }
    return heap->method == WM_COMPACT_REWRITE_ONCE && heap->passes > passes_before
               ? rewrite(trial, heap, type, 0)
               : WM_OK;
}

wm_status wm_heap_census(wm_trial *trial, const wm_heap *heap, uint32_t type, heap_census *census) {
    WM_TRY(wm_trial_fill(trial, heap->census, 0, sizeof *census));
    WM_TRY(WM_LAUNCH_FROM(trial, image, "heap_count", wm_heap_threads(heap->layout.blocks),
                          WM_HEAP_ARG(heap), WM_U32(type), WM_PTR(heap->census)));
    return wm_trial_read(trial, census, heap->census, sizeof *census);
}

wm_status wm_heap_check_room(wm_trial *trial, const wm_heap *heap) {
    heap_counters counters;
    WM_TRY(wm_heap_counters(trial, heap, &counters));
    return counters.refused == 0
               ? WM_OK
               : WM_FAIL(trial->error, WM_FAULT,
                         "the heap is full: %u allocations gave null, and %u of its %u blocks are "
                         "free now",
                         counters.refused, counters.spare, heap->layout.blocks);
}

double wm_heap_fragmentation(const wm_heap *heap, uint32_t type, heap_census census) {
    const double slots = (double)census.blocks * heap->layout.types[type].capacity;
    return census.blocks == 0 ? 0 : 1 - census.objects / slots;
}

wm_status wm_heap_add_effort(wm_trial *trial, const wm_heap *heap) {
    heap_counters counters;
    WM_TRY(wm_heap_counters(trial, heap, &counters));
    WM_TRY(wm_trial_metric(trial, "passes", heap->passes));
    return wm_trial_metric(trial, "moves", (double)counters.moves);
}
