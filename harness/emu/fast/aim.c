/* Aims an affine access, so that one comparison checks the bounds and alignment of all its lanes.
 */
#include "base/sizes.h"
#include "emu/fast/translation.h"
#include "emu/memory/movers.h"
#include "emu/memory/resolve.h"

/* A buffer or a shared array, by the addresses that the operation uses. */
typedef struct {
    uint64_t start;
    uint64_t bytes;
    uint8_t *memory;
} extent;

static extent extent_at(wm_warp *warp, const wm_op *op, uint64_t address) {
    const wm_launch_state *launch = warp->launch;
    const wm_ptx_space space = op->source->spaces[0];
    const uint64_t generic = wm_generic_address(space, address);
    const uint64_t window = wm_window_of(generic);
    const uint64_t number = wm_array_number(generic);
    if (window == WM_WINDOW_SHARED && (space == WM_PTX_SHARED || space == WM_PTX_GENERIC) &&
        number < launch->kernel->array_count) {
        const wm_shared_array *array = &launch->kernel->arrays[number];
        const uint64_t start = ((number + 1) << WM_ARRAY_SHIFT) + WM_ARRAY_BIAS + array->offset;
        return (extent){space == WM_PTX_SHARED ? start : wm_generic_address(WM_PTX_SHARED, start),
                        wm_array_bytes(launch, array), warp->block->shared + array->offset};
    }
    wm_region *region = &launch->emu->regions[window < WM_WINDOW_COUNT ? window : 0];
    if (region->memory == NULL || (region->constant && !op->source->writes)) {
        return (extent){0};
    }
    wm_note_use(warp, region, !op->source->writes);
    return (extent){wm_window_base(window), region->bytes, region->memory};
}

/* WM_LAYOUT_COUNT if the lanes cannot all be aligned at once. */
static wm_layout layout_of(const wm_op *op, const uint32_t *offsets) {
    uint32_t odd = 0;
    uint32_t apart = op->source->vector - 1;
    uint32_t different = 0;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        const uint32_t within = offsets[lane] - offsets[lane & ~(WM_GROUP_LANES - 1U)];
        odd |= (offsets[lane] - offsets[0]) & (op->detail - 1);
        apart |= within ^ lane % WM_GROUP_LANES * op->detail;
        different |= within;
    }
    return odd != 0         ? WM_LAYOUT_COUNT
           : different == 0 ? WM_TOGETHER
           : apart == 0     ? WM_SIDE_BY_SIDE
                            : WM_SCATTERED;
}

void wm_aim_again(wm_warp *warp, const wm_op *op, uint64_t uniform, const wm_term_lanes *lanes,
                  wm_aim *aim) {
    const uint64_t least = (uint64_t)lanes->least;
    const extent place = extent_at(warp, op, uniform + op->displacement + least);
    const uint64_t lead = -place.start & (op->detail - 1);
    if (aim->count != 0 && aim->low == place.start + lead - least) {
        return;
    }
    const wm_layout layout = layout_of(op, lanes->words);
    const bool near = lanes->least >= INT32_MIN && lanes->least <= INT32_MAX &&
                      lanes->range <= (uint64_t)(INT32_MAX - lanes->least);
    if (near && layout != WM_LAYOUT_COUNT && lead + lanes->range + op->detail <= place.bytes) {
        *aim =
            (wm_aim){place.start + lead - least, (place.bytes - lead - lanes->range) / op->detail,
                     place.memory + lead - lanes->least,
                     wm_movers[warp->launch->emu->wide][!op->source->writes]
                              [__builtin_ctz(op->detail / op->source->vector)][layout]};
    }
}
