#include "emu/memory/resolve.h"

#include <inttypes.h>

static const char *verb(wm_range range) {
    return range.write ? "writes" : "reads";
}

static bool check_alignment(wm_culprit culprit, wm_range range) {
    const uint64_t excess = range.address & (range.alignment - 1);
    if (excess != 0) {
        wm_fault(culprit,
                 "%s %" PRIu64 " bytes at a misaligned address, %" PRIu64 " past a multiple of %u",
                 verb(range), range.bytes, excess, range.alignment);
    }
    return excess == 0;
}

static bool refuse(wm_culprit culprit, wm_range range, const char *cause) {
    wm_fault(culprit, "%s %" PRIu64 " bytes at 0x%" PRIx64 ", which is %s", verb(range),
             range.bytes, range.address, cause);
    return false;
}

static bool within(wm_culprit culprit, wm_range range, const char *name, uint8_t *start,
                   uint64_t size, uint8_t **memory) {
    const uint64_t offset = wm_window_offset(range.address);
    if (!wm_is_inside(offset, range.bytes, size)) {
        wm_fault(culprit, "%s",
                 wm_describe_miss(range.write, range.bytes, offset, "", name, size).text);
        return false;
    }
    *memory = start + offset;
    return check_alignment(culprit, range);
}

bool wm_resolve_global(wm_culprit culprit, wm_range range, uint8_t **memory) {
    wm_region *region = wm_region_at(culprit.warp->launch->emu, range.address);
    if (region->memory == NULL && region->name[0] != '\0') {
        wm_fault(culprit, "%s %" PRIu64 " bytes of \"%s\" after it was freed", verb(range),
                 range.bytes, region->name);
        return false;
    }
    if (region->memory == NULL) {
        return refuse(culprit, range, "out of bounds of every buffer");
    }
    if (region->constant && range.write) {
        return refuse(culprit, range, "constant memory");
    }
    wm_note_use(culprit.warp, region, range.write);
    return within(culprit, range, region->name, region->memory, region->bytes, memory);
}

uint64_t wm_map_to_rank(const wm_warp *warp, uint64_t address, uint32_t rank) {
    const uint64_t arrays = warp->launch->kernel->array_count;
    const uint64_t number = wm_array_number(address);
    const uint64_t first = rank == warp->block->rank ? 0 : (rank + 1) * arrays;
    return arrays == 0 ? address : address + ((first + number % arrays - number) << WM_ARRAY_SHIFT);
}

static bool reach_block(wm_culprit culprit, wm_range range, wm_block **owner) {
    const wm_cluster *cluster = culprit.warp->block->cluster;
    const wm_ptx_instruction *access = culprit.op->source;
    const uint64_t rank = wm_rank_at(culprit.warp, range.address);
    if (culprit.warp->launch->kernel->array_count == 0 || rank > cluster->size ||
        (cluster->size == 1 && rank == 0)) {
        return refuse(culprit, range, "out of bounds of every shared array");
    }
    if (rank == cluster->size) {
        wm_fault(culprit, "%s shared memory of a rank past its cluster's %u block%s", verb(range),
                 cluster->size, cluster->size == 1 ? "; the launch may need a cluster" : "s");
        return false;
    }
    *owner = &cluster->blocks[rank];
    if (access->spaces[0] != WM_PTX_GENERIC &&
        strstr(access->mnemonic, "shared::cluster") == NULL) {
        return refuse(culprit, range, "in another block, where only .shared::cluster reaches");
    }
    if ((*owner)->live_warps == 0) {
        wm_fault(culprit,
                 "%s the shared memory of the block of rank %u, which has exited; a cluster "
                 "barrier is missing before the kernel's end",
                 verb(range), (*owner)->rank);
    }
    return (*owner)->live_warps > 0;
}

bool wm_resolve_cluster(wm_culprit culprit, wm_range range, wm_shared_spot *spot) {
    const wm_launch_state *launch = culprit.warp->launch;
    const uint64_t address = range.address - wm_window_base(WM_WINDOW_SHARED);
    uint64_t number = wm_array_number(range.address);
    spot->owner = culprit.warp->block;
    if (number >= launch->kernel->array_count) {
        if (!reach_block(culprit, range, &spot->owner)) {
            return false;
        }
        number %= launch->kernel->array_count;
    }
    const wm_shared_array *array = &launch->kernel->arrays[number];
    const uint64_t place = (address & wm_low_bits(WM_ARRAY_SHIFT)) - WM_ARRAY_BIAS;
    if (!wm_is_inside(place, range.bytes, launch->shared_bytes)) {
        wm_fault(culprit, "%s",
                 wm_describe_miss(range.write, range.bytes, place - array->offset, "shared ",
                                  array->name, wm_array_bytes(launch, array))
                     .text);
        return false;
    }
    spot->offset = (uint32_t)place;
    return check_alignment(culprit, range);
}

bool wm_resolve_shared(wm_culprit culprit, wm_range range, uint32_t *offset) {
    wm_shared_spot spot = {0};
    const bool found = wm_resolve_cluster(culprit, range, &spot);
    *offset = spot.offset;
    return found &&
           (spot.owner == culprit.warp->block ||
            refuse(culprit, range, "in another block, where this instruction does not reach"));
}

wm_extent wm_extent_at(wm_warp *warp, wm_ptx_space space, uint64_t address, bool write) {
    const wm_launch_state *launch = warp->launch;
    const uint64_t generic = wm_generic_address(space, address);
    const uint64_t window = wm_window_of(generic);
    const uint64_t number = wm_array_number(generic);
    if (window == WM_WINDOW_SHARED && (space == WM_PTX_SHARED || space == WM_PTX_GENERIC) &&
        number < launch->kernel->array_count) {
        const wm_shared_array *array = &launch->kernel->arrays[number];
        const uint64_t start = ((number + 1) << WM_ARRAY_SHIFT) + WM_ARRAY_BIAS + array->offset;
        return (wm_extent){space == WM_PTX_SHARED ? start
                                                  : wm_generic_address(WM_PTX_SHARED, start),
                           wm_array_bytes(launch, array), warp->block->shared + array->offset};
    }
    wm_region *region = &launch->emu->regions[window < WM_WINDOW_COUNT ? window : 0];
    if (region->memory == NULL || (region->constant && write)) {
        return (wm_extent){0};
    }
    wm_note_use(warp, region, write);
    return (wm_extent){wm_window_base(window), region->bytes, region->memory};
}

bool wm_resolve(wm_culprit culprit, wm_range range, uint8_t **memory) {
    const wm_warp *warp = culprit.warp;
    const wm_emu_kernel *kernel = warp->launch->kernel;
    wm_shared_spot spot = {0};
    switch (wm_window_of(range.address)) {
    case WM_WINDOW_SHARED:
        if (!wm_resolve_cluster(culprit, range, &spot)) {
            return false;
        }
        *memory = spot.owner->shared + spot.offset;
        return true;
    case WM_WINDOW_LOCAL:
        return within(culprit, range, "local memory",
                      warp->local + (size_t)culprit.lane * kernel->local_bytes, kernel->local_bytes,
                      memory);
    case WM_WINDOW_PARAM:
        return range.write ? refuse(culprit, range, "a kernel parameter")
                           : within(culprit, range, "parameters", warp->launch->params,
                                    kernel->param_bytes, memory);
    default:
        return wm_resolve_global(culprit, range, memory);
    }
}
