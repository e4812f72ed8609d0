/* The check "async" on registers: those of a wgmma in flight, and a missing wgmma.fence. A plain
 * move only renames, since ptxas gives both of its registers one place. */
#include "emu/observe/events.h"

typedef struct {
    const wm_op *product; /* that holds it, or last did */
    uint32_t group;       /* 1 + that one's */
    uint32_t computed;    /* 1 + the fences before an ordinary instruction computed it; or 0 */
    bool sum;             /* it is written, and not only read */
    bool renamed;         /* a move has made it, so it may be overwritten */
} hold;

typedef struct {
    hold *holds;      /* by word of the register file */
    uint32_t retired; /* groups */
    uint32_t fences;
} of_warp;

static const uint32_t own_bit = 1U << WM_OBSERVER_products;

static size_t word_count(const wm_launch_state *launch) {
    return launch->kernel->file_bytes / WM_WARP_SIZE + 1;
}

static wm_status create_block(wm_block *block) {
    wm_launch_state *launch = block->launch;
    of_warp *warps = NULL;
    if (launch->kernel->multiplies_in_groups) {
        WM_NEW(&launch->arena, warps, launch->warp_count, launch->error);
        for (uint32_t i = 0; i < launch->warp_count; i++) {
            WM_NEW(&launch->arena, warps[i].holds, word_count(launch), launch->error);
        }
    }
    block->observed[WM_OBSERVER_products] = warps;
    return WM_OK;
}

static void start_block(wm_block *block) {
    of_warp *warps = block->observed[WM_OBSERVER_products];
    const uint32_t wanted = block->attention == WM_CHECKED ? own_bit : 0;
    for (uint32_t i = 0; warps != NULL && i < block->launch->warp_count; i++) {
        warps[i] = (of_warp){memset(warps[i].holds, 0, word_count(block->launch) * sizeof(hold))};
        block->warps[i].watchers = (block->warps[i].watchers & ~own_bit) | wanted;
    }
}

/* Predicates and absent operands share a place, which no product holds. */
static hold *hold_of(const of_warp *own, wm_slot slot) {
    return &own->holds[slot.bits > 1 ? slot.offset / WM_WARP_SIZE : 0];
}

static void report(wm_culprit culprit, const hold *held, const char *verb) {
    WM_TRIP(culprit, WM_CHECK_ASYNC, held->product,
            "%s %s of the wgmma at %s:%u before the wgmma.wait_group for it", verb,
            held->sum ? "an accumulator" : "a register operand",
            held->product->source->location.file, held->product->source->location.line);
}

static void begin_product(wm_culprit culprit, of_warp *own) {
    const wm_op *op = culprit.op;
    bool fenced = own->fences > 0;
    for (uint32_t i = 0; i < op->out_count; i++) {
        fenced &= hold_of(own, op->out[i])->computed <= own->fences;
    }
    if (!fenced) {
        WM_TRIP(culprit, WM_CHECK_ASYNC, NULL,
                "starts a wgmma with no wgmma.fence since its warp began, or since its "
                "accumulators were computed");
    }
    for (uint32_t i = 0; i < op->source->operands[1].count; i++) {
        const hold *held = hold_of(own, op->in[i]);
        if (held->sum && held->group > own->retired) {
            report(culprit, held, "reads");
        }
        *hold_of(own, op->in[i]) = (hold){op, culprit.warp->product_groups + 1};
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        *hold_of(own, op->out[i]) = (hold){op, culprit.warp->product_groups + 1, .sum = true};
    }
}

static void use_registers(wm_culprit culprit, of_warp *own) {
    const wm_op *op = culprit.op;
    hold moved = {.computed = op->source->opcode == WM_PTX_MOV ? 0 : own->fences + 1};
    for (uint32_t i = 0; i < op->in_count; i++) {
        const hold *held = hold_of(own, op->in[i]);
        if (op->source->opcode == WM_PTX_MOV) {
            moved = held->group >= moved.group ? *held : moved;
        } else if (held->sum && held->group > own->retired) {
            report(culprit, held, "reads");
        }
    }
    moved.renamed = true;
    for (uint32_t i = 0; i < op->out_count; i++) {
        hold *held = hold_of(own, op->out[i]);
        if (held->group > own->retired && !held->renamed && moved.group <= own->retired) {
            report(culprit, held, "writes");
        }
        *held = op->out[i].bits > 1 ? moved : (hold){0};
    }
}

static void hear_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    (void)active;
    of_warp *own = (of_warp *)warp->block->observed[WM_OBSERVER_products] + warp->index;
    if (op->source == NULL || mask == 0) {
        return;
    }
    const wm_culprit culprit = {warp, op, wm_first_lane(mask)};
    if (op->source->opcode == WM_PTX_WGMMA) {
        begin_product(culprit, own);
    } else if (op->source->opcode == WM_PTX_WGMMA_FENCE) {
        own->fences++;
    } else if (op->source->opcode == WM_PTX_WGMMA_WAIT) {
        const uint64_t allowed = wm_read(warp, op->in[0], culprit.lane);
        own->retired = warp->product_groups > allowed + own->retired
                           ? warp->product_groups - (uint32_t)allowed
                           : own->retired;
    } else {
        use_registers(culprit, own);
    }
}

const wm_observer wm_products_observer = {
    .create_block = create_block, .start_block = start_block, .step = hear_step};
