#include "emu/paths.h"

wm_path *wm_path_split(wm_warp *warp, uint32_t mask) {
    wm_path *path = warp->path;
    if (mask != path->mask) {
        wm_path *rest = &warp->paths[warp->path_count++];
        *rest = *path;
        rest->mask &= ~mask;
        rest->pc++;
        path->mask = mask;
    }
    return path;
}

void wm_path_scatter(wm_warp *warp, uint32_t mask, const uint32_t *targets, int32_t deeper) {
    wm_path *path = wm_path_split(warp, mask);
    const uint32_t depth = path->depth + (uint32_t)deeper;
    while (mask != 0) {
        const uint32_t target = targets[wm_first_lane(mask)];
        uint32_t together = 0;
        WM_EACH_LANE (lane, mask) {
            together |= (uint32_t)(targets[lane] == target) << lane;
        }
        *path = (wm_path){.pc = target, .mask = together, .depth = depth};
        mask &= ~together;
        path = mask == 0 ? NULL : &warp->paths[warp->path_count++];
    }
}

uint32_t wm_paths_waiting(const wm_warp *warp, wm_wait wait) {
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        lanes |= warp->paths[i].wait == wait ? warp->paths[i].mask : 0;
    }
    return lanes;
}

void wm_paths_note_attempt(wm_warp *warp, uint64_t found, bool changed) {
    if (!changed && found == warp->attempt && wm_is_diverged(warp)) {
        warp->polls = WM_POLLS_BEFORE_PARKING;
    }
    warp->attempt = changed ? 0 : found;
}
