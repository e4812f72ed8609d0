/* The check "shared-bounds": an access that leaves its array, yet stays in the block's memory. */
#include "emu/observe/events.h"

static bool hear_shared(const wm_shared_event *event) {
    if (event->addresses == NULL) {
        return true;
    }
    const wm_launch_state *launch = event->warp->launch;
    const bool write = event->kind != WM_SHARED_LOAD && event->kind != WM_SHARED_BULK_OUT;
    WM_EACH_LANE (lane, event->mask) {
        const wm_shared_array *array =
            &launch->kernel->arrays[wm_array_number(event->addresses[lane])];
        const uint64_t offset = (uint64_t)event->lanes->offsets[lane] - array->offset;
        const uint32_t size = wm_array_bytes(launch, array);
        const wm_culprit culprit = {event->warp, event->op, lane};
        if (!wm_is_inside(offset, event->bytes, size)) {
            WM_TRIP(
                culprit, WM_CHECK_SHARED_BOUNDS, NULL, "%s",
                wm_describe_miss(write, event->bytes, offset, "shared ", array->name, size).text);
        }
    }
    return true;
}

const wm_observer wm_bounds_observer = {.reach = WM_UNWATCHED, .shared = hear_shared};
