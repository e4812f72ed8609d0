/* Aims an affine access, so that one comparison checks the bounds and alignment of all its lanes.
 */
#include "base/sizes.h"
#include "emu/fast/translation.h"
#include "emu/memory/movers.h"
#include "emu/memory/resolve.h"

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
    const wm_extent place = wm_extent_at(warp, op->source->spaces[0],
                                         uniform + op->displacement + least, !op->source->writes);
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
