/* wgmma. The last of four warps to come works out the product for all, at once, and sums as mma
 * does. The checks then treat its factors and accumulators as in flight until a wait covers it. */
#include "base/sizes.h"
#include "emu/exec/elements.h"
#include "emu/exec/fragment.h"
#include "emu/handlers.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

/* The analyser cannot see that the chunks fill their factor. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-use-of-uninitialized-value"
#endif

enum {
    MOST_CHUNKS = WM_GROUP_COLUMNS * WM_CHUNKS_PER_LINE,
    MOST_DEPTH = WM_CHUNK_BYTES * WM_CHUNKS_PER_LINE,
    MOST_FACTORS = 1 << 16, /* in flight */
    TILE = 8,               /* a register's lanes hold 8 rows of 4 columns, which lie 2 apart */
    WARP_ROWS = WM_GROUP_ROWS / WM_GROUP_WARPS
};

/* A factor's elements for each 8 lines, k by k. Those of B have the even lines first. */
typedef struct {
    double a[WM_GROUP_ROWS * MOST_DEPTH];
    double b[WM_GROUP_COLUMNS * MOST_DEPTH];
} factors;

static uint32_t descriptor_slot(const wm_op *op, wm_matrix_role role) {
    return role == WM_MATRIX_A ? 0 : (uint32_t)wm_max(op->source->operands[1].count, 1);
}

static wm_warpgroup *group_of(const wm_warp *warp) {
    return &warp->block->groups[warp->index / WM_GROUP_WARPS];
}

static bool emit(wm_warp *warp, const wm_op *op, wm_order_kind kind) {
    return wm_emit_order(&(wm_order_event){warp, op, kind, warp->live,
                                           WM_OBJECT_GROUPS + warp->index / WM_GROUP_WARPS, NULL,
                                           warp->block});
}

static void announce(wm_warp *warp, const wm_op *op, wm_shared_kind kind, const uint32_t *offsets,
                     uint32_t count) {
    wm_spread lanes = {0};
    for (uint32_t first = 0; first < count; first += WM_WARP_SIZE) {
        const uint32_t size = (uint32_t)wm_min(count - first, WM_WARP_SIZE);
        memcpy(lanes.offsets, offsets + first, size * sizeof *offsets);
        wm_emit_shared(&(wm_shared_event){warp, op, kind, (uint32_t)wm_low_bits(size),
                                          WM_CHUNK_BYTES, &lanes});
    }
}

static bool take_factor(wm_warp *warp, const wm_op *op, wm_matrix_role role, uint32_t *offsets) {
    const wm_factor factor = wm_factor_of(op->source, role);
    const wm_read_factor read = {op, role, warp->product_groups,
                                 wm_read(warp, op->in[descriptor_slot(op, role)], 0)};
    const uint32_t count = factor.lines * WM_CHUNKS_PER_LINE;
    wm_warpgroup *group = group_of(warp);
    uint32_t last = 0;
    wm_factor_locate(factor, read.descriptor, offsets);
    for (uint32_t i = 0; i < count; i++) {
        last = offsets[i] > last ? offsets[i] : last;
    }
    if (last + WM_CHUNK_BYTES > warp->launch->shared_bytes) {
        wm_fault((wm_culprit){warp, op},
                 "gives wgmma a descriptor for %c that reaches byte %u of %u in shared memory",
                 "AB"[role], last + WM_CHUNK_BYTES - 1, warp->launch->shared_bytes);
        return false;
    }
    if (wm_is_watched(warp) && group->factor_count < MOST_FACTORS) {
        if (group->factor_count == group->factor_room) {
            WM_PUSH(&warp->launch->arena, group->factors, group->factor_room, read);
        }
        group->factors[group->factor_count++] = read;
        announce(warp, op, WM_SHARED_FACTOR, offsets, count);
    }
    return true;
}

WM_INLINE size_t place_of(wm_matrix_role role, size_t depth, size_t line, size_t k) {
    const size_t within = line % TILE;
    return (line / TILE * depth + k) * TILE +
           (role == WM_MATRIX_A ? within : within % 2 * 4 + within / 2);
}

/* `size` is that of an element. */
WM_INLINE void gather(const uint8_t *shared, const uint32_t *offsets, wm_factor factor,
                      wm_matrix_role role, size_t size, uint32_t *restrict bits) {
    const size_t each = WM_CHUNK_BYTES / size;
    const size_t depth = each * WM_CHUNKS_PER_LINE;
    for (size_t chunk = 0; chunk < (size_t)factor.lines * WM_CHUNKS_PER_LINE; chunk++) {
        const uint8_t *from = shared + offsets[chunk];
        uint32_t *into =
            bits +
            (factor.transposed ? chunk * TILE : place_of(role, depth, chunk / 2, chunk % 2 * each));
#pragma GCC unroll 16
        for (size_t i = 0; i < each; i++) {
            uint32_t word = 0;
            memcpy(&word, from + i * size, size);
            into[factor.transposed ? place_of(role, 0, i, 0) : i * TILE] = word;
        }
    }
}

/* Each warp holds its 16 rows as mma's A does. */
static void gather_registers(const wm_warp *first, const wm_op *op, uint32_t *bits) {
    const uint32_t depth = op->source->shape.k;
    const uint32_t each = depth / TILE;
    for (uint32_t held = 0; held < WM_GROUP_WARPS * WM_GROUP_A_REGISTERS; held++) {
        const uint32_t number = held % WM_GROUP_A_REGISTERS;
        const uint32_t own = held / WM_GROUP_A_REGISTERS;
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            const uint32_t word = (uint32_t)wm_read(first + own, op->in[number], lane);
            for (uint32_t i = 0; i < each; i++) {
                bits[place_of(WM_MATRIX_A, depth, own * WARP_ROWS + number % 2 * TILE + lane / 4,
                              (number / 2 * 4 + lane % 4) * each + i)] = word >> (i * 32 / each);
            }
        }
    }
}

WM_INLINE bool read_factor(wm_warp *warp, const wm_op *op, wm_matrix_role role, double *values) {
    const wm_factor factor = wm_factor_of(op->source, role);
    const size_t count = (size_t)factor.lines * op->source->shape.k;
    const uint8_t *shared = warp->block->shared;
    uint32_t offsets[MOST_CHUNKS];
    uint32_t bits[WM_GROUP_COLUMNS * MOST_DEPTH];
    if (factor.in_registers) {
        gather_registers(warp - warp->index % WM_GROUP_WARPS, op, bits);
    } else if (!take_factor(warp, op, role, offsets)) {
        return false;
    } else if (wm_is_moot(warp, op)) {
        return true;
    } else if (wm_ptx_bits(factor.type) == 16) {
        gather(shared, offsets, factor, role, 2, bits);
    } else {
        gather(shared, offsets, factor, role, wm_ptx_bits(factor.type) / 8, bits);
    }
    wm_elements_widen(factor.type, bits, count, values);
    for (size_t i = 0; factor.negated && i < count; i++) {
        values[i] = -values[i];
    }
    return true;
}

/* One element of each lane's accumulators. */
WM_INLINE void accumulate(const wm_warp *warp, const wm_op *op, uint32_t element, bool adds,
                          const factors *both) {
    const wm_ptx_type type = op->source->types[0];
    const size_t depth = op->source->shape.k;
    const uint32_t shift = type == WM_PTX_F16 ? element % 2 * 16 : 0;
    uint32_t *words = wm_words(warp, op->out[type == WM_PTX_F16 ? element / 2 : element].offset);
    const double *a = both->a + (warp->index % WM_GROUP_WARPS * 2 + element / 2 % 2) * depth * TILE;
    const double *b = both->b + element / 4 * depth * TILE + (size_t)element % 2 * 4;
    uint32_t bits[WM_WARP_SIZE];
    double sums[WM_WARP_SIZE];
    wm_quad rows[TILE];
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        bits[lane] = adds ? words[lane] >> shift : 0;
    }
    wm_elements_widen(type, bits, WM_WARP_SIZE, sums);
#pragma GCC unroll 8
    for (size_t row = 0; row < TILE; row++) {
        rows[row] = ((const wm_quad *)sums)[row];
    }
    for (size_t k = 0; k < depth; k++) {
#pragma GCC unroll 8
        for (size_t row = 0; row < TILE; row++) {
            rows[row] += a[k * TILE + row] * *(const wm_quad *)&b[k * TILE];
        }
    }
#pragma GCC unroll 8
    for (size_t row = 0; row < TILE; row++) {
        ((wm_quad *)sums)[row] = rows[row];
    }
    if (type == WM_PTX_F32) {
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            words[lane] = wm_f32_result((float)sums[lane]);
        }
        return;
    }
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        words[lane] = (words[lane] & ~((uint32_t)wm_low_bits(wm_ptx_bits(type)) << shift)) |
                      (uint32_t)wm_element_encode(op->source, type, sums[lane]) << shift;
    }
}

/* Whether the others wait at this operation, with the same descriptors. */
static bool agrees(const wm_warp *warp, const wm_warp *other, const wm_op *op) {
    const wm_slot a = op->in[0];
    const wm_slot b = op->in[descriptor_slot(op, WM_MATRIX_B)];
    return wm_path_op(other, other->path) == op && wm_read(warp, b, 0) == wm_read(other, b, 0) &&
           (op->source->operands[1].count > 0 || wm_read(warp, a, 0) == wm_read(other, a, 0));
}

WM_INLINE wm_control multiply(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    warp->path->wait = WM_WAIT_GROUP;
    if (++group_of(warp)->arrived < WM_GROUP_WARPS) {
        return WM_CONTROL_SWITCH;
    }
    wm_warp *first = warp - warp->index % WM_GROUP_WARPS;
    factors both;
    group_of(warp)->arrived = 0;
    wm_emit_sync(warp, op, WM_ORDER_LANES, mask);
    if (!read_factor(warp, op, WM_MATRIX_A, both.a) ||
        !read_factor(warp, op, WM_MATRIX_B, both.b)) {
        return WM_CONTROL_FAULT;
    }
    emit(warp, op, WM_ORDER_MBARRIER_ARRIVE);
    for (wm_warp *own = first; own < first + WM_GROUP_WARPS; own++) {
        if (!agrees(warp, own, op)) {
            return wm_fault(
                (wm_culprit){warp, op},
                "executes another wgmma than warp %u of its group does, or with other descriptors",
                own->index);
        }
        const bool adds = wm_read(own, op->in[descriptor_slot(op, WM_MATRIX_B) + 1], 0) != 0;
        for (uint32_t element = 0; element < op->source->shape.n / 2U && !wm_is_moot(warp, op);
             element++) {
            accumulate(own, op, element, adds, &both);
        }
        wm_path_resume(own->path);
    }
    return WM_CONTROL_SWITCH;
}
WM_TWO_HANDLERS(multiply)

wm_handler wm_group_product_handler(bool wide) {
    return WM_PICK(multiply, wide);
}

/* The first warp to wait ends the reads of all four, and each learns of that by its own wait. */
wm_control wm_run_group_wait(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (op->source->opcode == WM_PTX_WGMMA_COMMIT) {
        warp->product_groups++;
        return WM_CONTROL_NEXT;
    }
    wm_warpgroup *group = group_of(warp);
    const int64_t allowed = (int64_t)wm_read(warp, op->in[0], wm_first_lane(mask));
    size_t done = 0;
    for (; done < group->factor_count &&
           (int32_t)(warp->product_groups - group->factors[done].group) > allowed;
         done++) {
        const wm_read_factor *read = &group->factors[done];
        const wm_factor factor = wm_factor_of(read->op->source, read->role);
        uint32_t offsets[MOST_CHUNKS];
        wm_factor_locate(factor, read->descriptor, offsets);
        announce(warp, read->op, WM_SHARED_FACTOR_DONE, offsets, factor.lines * WM_CHUNKS_PER_LINE);
    }
    if (done > 0) {
        group->factor_count -= done;
        memmove(group->factors, group->factors + done,
                group->factor_count * sizeof *group->factors);
        emit(warp, op, WM_ORDER_MBARRIER_ARRIVE);
        emit(warp, op, WM_ORDER_MBARRIER_PHASE);
    }
    emit(warp, op, WM_ORDER_MBARRIER_WAIT);
    return WM_CONTROL_NEXT;
}
