/* The check "index-wrap": an offset has overflowed its 32 bits, and the buffer is so large that the
 * place which was meant lies in it too. Only then is it sure that no wrap was intended.
 *
 * Each integer gets an excess: what sums and products would have made of it with no limit, less
 * what it holds, read as signed. */
#include "emu/handlers.h"
#include "emu/observe/events.h"

#include <inttypes.h>

#define WRAP_BYTES (UINT64_C(1) << 32)

/* By word of the warp's register file. */
static uint64_t *excess_of(const wm_warp *warp, wm_slot slot, uint32_t lane) {
    uint64_t *all = warp->block->observed[WM_OBSERVER_wrap];
    return &all[((size_t)warp->index * warp->launch->kernel->file_bytes + slot.offset) /
                    sizeof(uint32_t) +
                lane];
}

static wm_status create_block(wm_block *block) {
    wm_launch_state *launch = block->launch;
    uint64_t *all = NULL;
    if (launch->emu->largest_bytes > WRAP_BYTES) {
        WM_NEW(&launch->arena, all,
               (uint64_t)launch->warp_count * launch->kernel->file_bytes / sizeof(uint32_t),
               launch->error);
    }
    block->observed[WM_OBSERVER_wrap] = all;
    return WM_OK;
}

static void start_block(wm_block *block) {
    const bool wanted =
        block->observed[WM_OBSERVER_wrap] != NULL && block->attention != WM_UNWATCHED;
    for (wm_warp *warp = block->warps; warp < block->warps + block->launch->warp_count; warp++) {
        warp->watchers = (warp->watchers & ~(1U << WM_OBSERVER_wrap)) | (uint32_t)wanted
                                                                            << WM_OBSERVER_wrap;
    }
}

/* False for an operation that is not followed. */
static bool compute(const wm_op *op, const uint64_t *in, uint64_t *result) {
    const wm_ptx_instruction *instruction = op->source;
    if (op->run == wm_run_offset) {
        *result = in[0] + op->displacement;
        return true;
    }
    if (op->formula == WM_NO_FORMULA || op->out_count != 1 ||
        wm_ptx_is_real(instruction->types[0]) || wm_ptx_is_real(instruction->types[1]) ||
        WM_PTX_HAS(instruction, HI)) {
        return false;
    }
    switch (instruction->opcode) {
    case WM_PTX_MOV:
    case WM_PTX_CVT:
    case WM_PTX_CVTA:
        *result = in[0];
        return op->in_count == 1 && op->in[0].bits >= 32 &&
               wm_ptx_bits(instruction->source_types[0]) >= 32;
    case WM_PTX_ADD:
    case WM_PTX_SUB:
        *result = instruction->opcode == WM_PTX_ADD ? in[0] + in[1] : in[0] - in[1];
        return true;
    case WM_PTX_SHL:
        *result = in[0] << (in[1] & 63);
        return true;
    case WM_PTX_MUL:
    case WM_PTX_MAD:
        *result = in[0] * in[1] + in[2];
        return op->in[0].bits >= 32;
    default:
        return false;
    }
}

static uint64_t excess_after(const wm_warp *warp, const wm_op *op, uint32_t lane) {
    uint64_t held[3];
    uint64_t meant[3];
    uint64_t results[2];
    for (size_t i = 0; i < 3; i++) {
        const uint64_t value = wm_read(warp, op->in[i], lane);
        const bool word = op->in[i].bits == 32;
        held[i] = word && wm_ptx_is_signed(op->source->source_types[i])
                      ? (uint64_t)wm_sign_extend(value, 32)
                      : value;
        meant[i] = (word ? (uint64_t)wm_sign_extend(value, 32) : value) +
                   (op->in[i].bits >= 32 ? *excess_of(warp, op->in[i], lane) : 0);
    }
    if (!compute(op, held, &results[0]) || !compute(op, meant, &results[1])) {
        return 0;
    }
    return results[1] -
           (op->out[0].bits == 32 ? (uint64_t)wm_sign_extend(results[0], 32) : results[0]);
}

static void check_access(wm_culprit culprit) {
    const wm_op *op = culprit.op;
    const uint64_t excess = *excess_of(culprit.warp, op->in[0], culprit.lane);
    const uint64_t address = wm_read(culprit.warp, op->in[0], culprit.lane) + op->displacement;
    const wm_region *region = wm_region_at(culprit.warp->launch->emu, address);
    const uint64_t offset = wm_window_offset(address);
    if ((int64_t)excess > 0 && offset < region->bytes && offset + excess < region->bytes) {
        WM_TRIP(culprit, WM_CHECK_INDEX_WRAP, NULL,
                "%s byte %" PRIu64 " of \"%s\" in place of byte %" PRIu64
                ": its index has overflowed 32 bits; compute that as a size_t",
                op->source->accesses[0].kind == WM_ACCESS_LOAD ? "reads" : "writes", offset,
                region->name, offset + excess);
    }
}

static void hear_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    (void)active;
    WM_EACH_LANE (lane, op->run == NULL ? 0 : mask) {
        if (op->source->unit == WM_PTX_UNIT_ACCESS && op->in[0].bits == 64) {
            check_access((wm_culprit){warp, op, lane});
        }
        const uint64_t excess = excess_after(warp, op, lane);
        for (const wm_slot *slot = op->out; slot < op->out + op->out_count; slot++) {
            if (slot->bits > 1) {
                *excess_of(warp, *slot, lane) = slot->bits >= 32 ? excess : 0;
            }
        }
    }
}

const wm_observer wm_wrap_observer = {.reach = WM_SAMPLED,
                                      .create_block = create_block,
                                      .start_block = start_block,
                                      .step = hear_step};
