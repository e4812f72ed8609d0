/* The check "split-barrier": threads of a block wait at __syncthreads on different lines. */
#include "emu/observe/events.h"
#include "emu/paths.h"

/* Where the first thread waits; NULL while none does. */
static const wm_op **waiting_in(const wm_block *block) {
    return block->observed[WM_OBSERVER_barriers];
}

static wm_status create_block(wm_block *block) {
    const wm_op **first = NULL;
    WM_NEW(&block->launch->arena, first, 1, block->launch->error);
    block->observed[WM_OBSERVER_barriers] = first;
    return WM_OK;
}

/* A counted barrier, and one that is not aligned, may be met from anywhere. Without line
 * information, the compiler's copies of one barrier cannot be told from several. */
static bool is_syncthreads(const wm_op *op) {
    const wm_ptx_instruction *barrier = op->source;
    return barrier->origin != 0 && barrier->opcode != WM_PTX_BAR_ARRIVE && op->in[1].bits <= 1 &&
           (strncmp(barrier->mnemonic, "bar.", strlen("bar.")) == 0 ||
            WM_PTX_HAS(barrier, ALIGNED));
}

static bool is_same_line(const wm_ptx_location *a, const wm_ptx_location *b) {
    for (; a != NULL && b != NULL; a = a->caller, b = b->caller) {
        if (a->line != b->line || a->path != b->path) {
            return false;
        }
    }
    return a == b;
}

static void wait_at(wm_culprit culprit) {
    const wm_op **first = waiting_in(culprit.warp->block);
    const wm_op *own = wm_site_to_blame(culprit);
    if (*first == NULL) {
        *first = own;
    }
    const wm_ptx_location *other = &(*first)->source->location;
    if (own != *first && !is_same_line(&own->source->location, other)) {
        WM_TRIP(culprit, WM_CHECK_SPLIT_BARRIER, *first,
                "waits at __syncthreads while others of its block wait at the one at %s:%u; all "
                "must reach the same one",
                other->file, other->line);
    }
}

static bool hear_order(const wm_order_event *event) {
    wm_warp *warp = event->warp;
    if (event->object == 0 && event->kind == WM_ORDER_BARRIER_PASS) {
        *waiting_in(warp->block) = NULL;
    }
    if (event->object == 0 && event->kind == WM_ORDER_BARRIER_ARRIVE) {
        for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (is_syncthreads(wm_path_op(warp, path))) {
                wait_at((wm_culprit){warp, wm_path_op(warp, path), wm_first_lane(path->mask)});
            }
        }
    }
    return true;
}

const wm_observer wm_barriers_observer = {.create_block = create_block, .order = hear_order};
