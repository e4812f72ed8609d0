/* cp.async.bulk.tensor: a box of a tensor, described by a tensor map. */
#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/async.h"

enum {
    CHUNK_BYTES = 16,
    BOX_ALIGNMENT = 128,
    MAP_ALIGNMENT = 64
};

wm_status wm_emu_encode_tensor(const wm_tensor *tensor, wm_tensor_map *map, wm_error *error) {
    const char *rule = wm_tensor_broken_rule(tensor);
    if (rule != NULL) {
        return WM_FAIL(error, WM_FAULT, "invalid tensor map: %s", rule);
    }
    wm_tensor_encode(tensor, map);
    return WM_OK;
}

static bool read_map(wm_culprit culprit, uint64_t address, uint32_t rank, wm_tensor *tensor) {
    uint8_t *memory = NULL;
    if (!wm_resolve(culprit, (wm_range){address, sizeof(wm_tensor_map), MAP_ALIGNMENT, false},
                    &memory)) {
        return false;
    }
    const uint64_t window = wm_window_of(address);
    if (window == WM_WINDOW_LOCAL || window == WM_WINDOW_SHARED ||
        !wm_tensor_decode(memory, tensor)) {
        wm_fault(culprit, "uses no valid tensor map; pass one as a __grid_constant__ parameter");
        return false;
    }
    if (tensor->rank != rank) {
        wm_fault(culprit, "gives %u coordinates to a %u-D tensor map", rank, tensor->rank);
    }
    return tensor->rank == rank;
}

/* Where a 16-byte chunk lands. The swizzle stays within an aligned run of its own width. */
static uint32_t swizzled(const wm_tensor *tensor, uint32_t offset) {
    const uint32_t chunks = tensor->swizzle_bytes / CHUNK_BYTES;
    return chunks == 0 ? offset : offset ^ (offset / BOX_ALIGNMENT % chunks * CHUNK_BYTES);
}

/* The part of a row of the box that lies inside the tensor; no bytes if none does. */
static wm_range clip_row(const wm_tensor *tensor, const int64_t *start, uint64_t row,
                         uint64_t *skipped) {
    wm_range range = {.address = tensor->address, .alignment = 1};
    for (uint32_t i = 1; i < tensor->rank; i++) {
        const uint64_t coordinate = (uint64_t)start[i] + row % tensor->box[i];
        row /= tensor->box[i];
        if (coordinate >= tensor->extents[i]) {
            return range;
        }
        range.address += coordinate * tensor->strides[i - 1];
    }
    const int64_t first = start[0] > 0 ? start[0] : 0;
    const int64_t end = start[0] + tensor->box[0] < (int64_t)tensor->extents[0]
                            ? start[0] + tensor->box[0]
                            : (int64_t)tensor->extents[0];
    if (first < end) {
        range.address += (uint64_t)first * tensor->element_bytes;
        range.bytes = (uint64_t)(end - first) * tensor->element_bytes;
        *skipped = (uint64_t)(first - start[0]) * tensor->element_bytes;
    }
    return range;
}

static bool move_row(wm_bulk *bulk, const wm_tensor *tensor, const int64_t *start, uint32_t row) {
    const uint32_t row_bytes = tensor->box[0] * tensor->element_bytes;
    uint8_t staged[256 * sizeof(uint64_t)];
    uint64_t skipped = 0;
    wm_range range = clip_row(tensor, start, row, &skipped);
    range.write = !bulk->to_shared;
    uint8_t *far = NULL;
    if (range.bytes > 0 && !wm_bulk_run(bulk, range, &far)) {
        return false;
    }
    memset(staged, 0, row_bytes);
    if (far != NULL && bulk->to_shared) {
        memcpy(staged + skipped, far, range.bytes);
    }
    for (uint32_t done = 0; done < row_bytes; done += CHUNK_BYTES) {
        const uint32_t offset = swizzled(tensor, bulk->spot.offset + row * row_bytes + done);
        uint8_t *near = bulk->spot.owner->shared + offset;
        memcpy(bulk->to_shared ? near : staged + done, bulk->to_shared ? staged + done : near,
               CHUNK_BYTES);
        if (done - skipped < range.bytes) {
            wm_bulk_moved(bulk, offset, range.address + done - skipped,
                          (uint32_t)wm_min(range.bytes - (done - skipped), CHUNK_BYTES));
        }
    }
    if (far != NULL && !bulk->to_shared) {
        memcpy(far, staged + skipped, range.bytes);
    }
    return true;
}

static bool check_start(wm_culprit culprit, const wm_tensor *tensor, const int64_t *start,
                        bool inward) {
    const uint32_t row_bytes = tensor->box[0] * tensor->element_bytes;
    bool negative = false;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        negative |= start[i] < 0;
    }
    if (start[0] * tensor->element_bytes % CHUNK_BYTES != 0) {
        wm_fault(culprit,
                 "starts a tensor copy at an innermost offset that is no multiple of %d bytes",
                 CHUNK_BYTES);
    } else if (negative && !inward) {
        wm_fault(culprit, "stores a box at a negative coordinate");
    } else if (tensor->swizzle_bytes != 0 && row_bytes != tensor->swizzle_bytes) {
        wm_fault(
            culprit,
            "uses a swizzle wider than a row of its box, which the emulator does not implement");
        culprit.warp->launch->failure = WM_SKIPPED;
    }
    return culprit.warp->launch->failure == WM_OK;
}

static bool move_box(wm_bulk *bulk) {
    const wm_culprit culprit = bulk->culprit;
    const wm_ptx_instruction *instruction = culprit.op->source;
    const bool inward = bulk->to_shared;
    const uint32_t map_operand = inward ? 1 : 0;
    const uint32_t rank = instruction->operands[map_operand].count;
    wm_tensor tensor;
    if (!read_map(culprit, wm_async_address(culprit, map_operand, map_operand, WM_PTX_GENERIC),
                  rank, &tensor)) {
        return false;
    }
    int64_t start[WM_TENSOR_RANK] = {0};
    uint64_t rows = 1;
    for (uint32_t i = 0; i < rank; i++) {
        start[i] = wm_sign_extend(
            wm_read(culprit.warp, culprit.op->in[map_operand + 1 + i], culprit.lane), 32);
        rows *= i == 0 ? 1 : tensor.box[i];
    }
    if (!check_start(culprit, &tensor, start, inward) ||
        !wm_bulk_begin(bulk, rows * tensor.box[0] * tensor.element_bytes, BOX_ALIGNMENT)) {
        return false;
    }
    for (uint32_t row = 0; row < rows; row++) {
        if (!move_row(bulk, &tensor, start, row)) {
            return false;
        }
    }
    return wm_bulk_end(bulk);
}

static bool copy_lane(wm_culprit culprit) {
    const bool inward = culprit.op->source->spaces[0] == WM_PTX_SHARED;
    const uint32_t rank = culprit.op->source->operands[inward].count;
    return wm_bulk_each(
        (wm_bulk){culprit, inward,
                  wm_async_address(culprit, !inward, inward ? 0 : rank + 1, WM_PTX_SHARED),
                  inward ? wm_async_address(culprit, 2, rank + 2, WM_PTX_SHARED) : 0},
        rank + 3, move_box);
}

wm_control wm_run_tensor(wm_warp *warp, const wm_op *op, uint32_t mask) {
    return wm_bulk_lanes(warp, op, mask, copy_lane);
}
