#include "emu/observe/derive.h"

#include "base/sizes.h"
#include "emu/exec/fragment.h"
#include "emu/observe/taint.h"
#include "ptx/semantics/evaluate.h"

enum {
    MOST_RESULTS = WM_VECTOR_ELEMENTS
};

static bool is_of_integers(const wm_ptx_instruction *instruction) {
    return !wm_ptx_is_real(instruction->types[0]) && !wm_ptx_is_real(instruction->types[1]);
}

/* Compilers take structs apart and put them together with these. */
static bool moves_bits(const wm_ptx_instruction *instruction) {
    switch (instruction->opcode) {
    case WM_PTX_MOV:
    case WM_PTX_AND:
    case WM_PTX_OR:
    case WM_PTX_LOP3:
    case WM_PTX_SHL:
    case WM_PTX_SHR:
    case WM_PTX_SHF:
    case WM_PTX_BFE:
    case WM_PTX_BFI:
    case WM_PTX_PRMT:
        return true;
    case WM_PTX_CVT:
        return is_of_integers(instruction) && !WM_PTX_HAS(instruction, SAT);
    default:
        return false;
    }
}

/* Whether a result that is the same at the corners is the same everywhere: a product with zero, or
 * an order that the defined bits settle. */
static bool is_monotonic(const wm_op *op, const wm_taint *sources) {
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_opcode opcode = instruction->opcode;
    if (opcode == WM_PTX_SETP) {
        return is_of_integers(instruction) && !WM_PTX_HAS(instruction, EQ) &&
               !WM_PTX_HAS(instruction, NE) &&
               (sources[0].bits | sources[1].bits) >> (wm_ptx_bits(instruction->types[0]) - 1) == 0;
    }
    return (opcode == WM_PTX_MUL || opcode == WM_PTX_MAD) && is_of_integers(instruction) &&
           !WM_PTX_HAS(instruction, HI);
}

/* The bits of the result that change as each source's undefined bits are all clear or all set. */
static uint64_t varying_bits(wm_culprit culprit, const wm_taint *sources) {
    uint32_t tainted = 0;
    uint64_t first = 0;
    uint64_t varying = 0;
    for (uint32_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
        tainted |= (uint32_t)(sources[i].bits != 0) << i;
    }
    for (uint32_t corner = 0; corner <= tainted; corner++) {
        uint64_t values[WM_PTX_MOST_SOURCES];
        bool carry = false;
        if ((corner & ~tainted) != 0) {
            continue;
        }
        for (uint32_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
            const uint64_t value = wm_read(culprit.warp, culprit.op->in[i], culprit.lane);
            values[i] = (corner >> i) & 1 ? value | sources[i].bits : value & ~sources[i].bits;
        }
        const uint64_t result = wm_ptx_evaluate(culprit.op->source, values, &carry);
        first = corner == 0 ? result : first;
        varying |= result ^ first;
    }
    return varying;
}

static bool is_of_whole_bytes(uint64_t bits) {
    return (bits & UINT64_C(0x0101010101010101)) * UINT8_MAX == bits;
}

/* Each half of the result follows from the same half of the sources. */
static bool is_of_pairs(const wm_ptx_instruction *instruction) {
    return (instruction->types[0] == WM_PTX_F16X2 || instruction->types[0] == WM_PTX_BF16X2) &&
           instruction->opcode != WM_PTX_CVT && instruction->opcode != WM_PTX_SETP;
}

static wm_taint derive_value(wm_culprit culprit, const wm_taint *sources) {
    const wm_op *op = culprit.op;
    if (op->source->opcode == WM_PTX_SELP) {
        return sources[2].bits != 0 ? wm_taint_smear(sources[2])
                                    : sources[!wm_read(culprit.warp, op->in[2], culprit.lane)];
    }
    wm_taint result = {0};
    for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
        result.origin = result.bits == 0 ? sources[i].origin : result.origin;
        result.bits |= sources[i].bits;
        result.computed |= sources[i].computed;
        result.has_fields |= sources[i].has_fields;
    }
    if (op->source->unit == WM_PTX_UNIT_ADDRESS) {
        return result;
    }
    if (moves_bits(op->source)) {
        const uint64_t before = result.bits;
        result.bits = varying_bits(culprit, sources) & wm_low_bits(op->out[0].bits);
        /* A bit-field is set by clearing it first, which leaves the bits above it as they were. */
        result.has_fields |=
            (op->source->opcode == WM_PTX_AND || op->source->opcode == WM_PTX_BFI) &&
            result.bits > (before ^ result.bits);
        result.computed |= !result.has_fields && !is_of_whole_bytes(result.bits);
        return result;
    }
    if (is_of_pairs(op->source)) {
        result.bits = ((uint16_t)result.bits != 0 ? UINT16_MAX : 0) |
                      (result.bits >> 16 != 0 ? UINT32_MAX - UINT16_MAX : 0);
        result.computed = true;
        return result;
    }
    result.bits = is_monotonic(op, sources) ? varying_bits(culprit, sources) : result.bits;
    return wm_taint_smear(result);
}

/* A mov that packs, unpacks or copies a vector: each result is the part of the whole in its place.
 */
static void derive_parts(const wm_op *op, const wm_taint *sources, wm_taint *results) {
    const wm_ptx_operand *operands = op->source->operands;
    const uint32_t whole = wm_ptx_bits(op->source->types[0]) * op->source->vector;
    const uint32_t result_count = (uint32_t)wm_max(operands[0].count, 1);
    const uint32_t source_count = (uint32_t)wm_max(operands[1].count, 1);
    const uint32_t step = whole / (uint32_t)wm_max(result_count, source_count);
    for (uint32_t bit = 0; bit < whole; bit += step) {
        const wm_taint *source = &sources[bit / (whole / source_count)];
        wm_taint *result = &results[bit / (whole / result_count)];
        const uint64_t bits = (source->bits >> bit % (whole / source_count)) & wm_low_bits(step);
        if (bits != 0) {
            *result = (wm_taint){result->bits | bits << bit % (whole / result_count),
                                 result->computed || source->computed, source->origin};
        }
    }
}

static void derive_lane(wm_culprit culprit, wm_taint *results) {
    const wm_op *op = culprit.op;
    const wm_ptx_operand *operands = op->source->operands;
    wm_taint sources[WM_PTX_MOST_SOURCES];
    for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
        sources[i] = wm_taint_of(culprit.warp, op->in[i], culprit.lane);
    }
    memset(results, 0, MOST_RESULTS * sizeof *results);
    if (op->source->opcode == WM_PTX_MOV && operands[0].count + operands[1].count > 0) {
        derive_parts(op, sources, results);
    } else {
        results[0] = results[1] = derive_value(culprit, sources);
    }
}

/* Which elements of a matrix are undefined. Returns the taint of one that is. */
static wm_taint gather_taints(const wm_warp *warp, const wm_held_fragment *fragment,
                              bool *undefined) {
    wm_taint found = {0};
    for (uint32_t i = 0; i < fragment->layout.elements * WM_WARP_SIZE; i++) {
        const wm_fragment_seat seat = wm_fragment_seat_of(fragment, i / WM_WARP_SIZE);
        const wm_taint taint = wm_taint_of(warp, seat.slot, i % WM_WARP_SIZE);
        undefined[fragment->places[i]] =
            ((taint.bits >> seat.shift) & wm_low_bits(wm_ptx_bits(fragment->layout.type))) != 0;
        if (undefined[fragment->places[i]]) {
            found = taint;
        }
    }
    return found;
}

/* A tile's spare rows and columns spoil only their own. */
static void derive_product(wm_warp *warp, const wm_op *op) {
    const wm_held_fragment *sum = &op->fragments[WM_MATRIX_D];
    const size_t depth = op->source->shape.k;
    const size_t columns = sum->layout.columns;
    bool undefined[WM_MATRIX_C + 1][WM_MATRIX_MOST_ELEMENTS] = {{false}};
    wm_taint cause = {0};
    for (wm_matrix_role role = WM_MATRIX_A; role <= WM_MATRIX_C; role++) {
        const wm_taint found = gather_taints(warp, &op->fragments[role], undefined[role]);
        cause = cause.bits != 0 ? cause : wm_taint_smear(found);
    }
    for (size_t i = 0; i < op->out_count; i++) {
        wm_taint_forget(warp, op->out[i], WM_ALL_LANES);
    }
    for (uint32_t i = 0; i < sum->layout.elements * WM_WARP_SIZE && cause.bits != 0; i++) {
        const size_t row = sum->places[i] / columns;
        const size_t column = sum->places[i] % columns;
        const wm_fragment_seat seat = wm_fragment_seat_of(sum, i / WM_WARP_SIZE);
        bool spoiled = undefined[WM_MATRIX_C][sum->places[i]];
        for (size_t k = 0; k < depth; k++) {
            spoiled |=
                undefined[WM_MATRIX_A][row * depth + k] |
                undefined[WM_MATRIX_B][(row / sum->layout.rows * depth + k) * columns + column];
        }
        const uint64_t bits =
            spoiled ? wm_low_bits(wm_ptx_bits(sum->layout.type)) << seat.shift : 0;
        wm_taint_add(warp, seat.slot, i % WM_WARP_SIZE, (wm_taint){bits, true, cause.origin});
    }
}

static void derive_transposition(wm_warp *warp, const wm_op *op) {
    uint32_t words[WM_WARP_SIZE];
    wm_taint cause = {0};
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        const wm_taint taint = wm_taint_of(warp, op->in[0], lane);
        words[lane] = (uint32_t)taint.bits;
        if (taint.bits != 0) {
            cause = taint;
        }
    }
    wm_tile_transpose(words);
    wm_taint_forget(warp, op->out[0], WM_ALL_LANES);
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        wm_taint_add(warp, op->out[0], lane, (wm_taint){words[lane], cause.computed, cause.origin});
    }
}

/* Everything is read before anything is written, as the lanes' own values are. */
void wm_derive_results(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (op->source->unit == WM_PTX_UNIT_MATRIX) {
        if (mask == WM_ALL_LANES) {
            (op->fragments != NULL ? derive_product : derive_transposition)(warp, op);
        }
        return;
    }
    wm_taint results[WM_WARP_SIZE][MOST_RESULTS];
    uint32_t tainted = 0;
    for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
        tainted |= wm_tainted_lanes(warp, op->in[i]) & mask;
    }
    WM_EACH_LANE (lane, tainted) {
        derive_lane((wm_culprit){warp, op, lane}, results[lane]);
    }
    for (size_t i = 0; i < wm_min(op->out_count, MOST_RESULTS); i++) {
        wm_taint_forget(warp, op->out[i], mask);
        WM_EACH_LANE (lane, tainted) {
            wm_taint_add(warp, op->out[i], lane, results[lane][i]);
        }
    }
}

/* A lane whose vote is defined may settle an `any` or an `all`. */
static bool is_settled(const wm_meeting_event *event, const wm_ptx_instruction *vote,
                       uint32_t defined) {
    bool settled = false;
    WM_EACH_LANE (lane, vote->opcode == WM_PTX_VOTE ? defined : 0) {
        settled |= wm_read(event->warp, event->ops[lane]->in[0], lane) ? WM_PTX_HAS(vote, ANY)
                                                                       : WM_PTX_HAS(vote, ALL);
    }
    return settled;
}

static wm_taint derive_from_others(const wm_meeting_event *event, uint32_t lane, uint32_t tainted) {
    const wm_op *op = event->ops[lane];
    const uint32_t sources = event->sources[lane];
    if ((event->absent >> lane) & 1) {
        const wm_op *site = wm_site_to_blame((wm_culprit){event->warp, op, lane});
        return (wm_taint){UINT64_MAX, true, {site, 0, wm_thread_of(event->warp, lane)}};
    }
    if ((sources & tainted) == 0 || is_settled(event, op->source, sources & ~tainted)) {
        return (wm_taint){0};
    }
    const uint32_t first = wm_first_lane(sources & tainted);
    const wm_taint given = wm_taint_of(event->warp, event->ops[first]->in[0], first);
    if (op->source->opcode == WM_PTX_SHFL) {
        return given;
    }
    return WM_PTX_HAS(op->source, BALLOT) ? (wm_taint){sources & tainted, true, given.origin}
                                          : wm_taint_smear(given);
}

void wm_derive_meeting(const wm_meeting_event *event) {
    wm_warp *warp = event->warp;
    wm_taint results[WM_WARP_SIZE];
    uint32_t tainted = 0;
    WM_EACH_LANE (lane, event->lanes) {
        tainted |= wm_tainted_lanes(warp, event->ops[lane]->in[0]) & 1U << lane;
    }
    WM_EACH_LANE (lane, event->lanes) {
        const wm_taint choice = wm_taint_of(warp, event->ops[lane]->in[1], lane);
        results[lane] =
            choice.bits != 0 ? wm_taint_smear(choice) : derive_from_others(event, lane, tainted);
    }
    WM_EACH_LANE (lane, event->lanes) {
        wm_taint_forget(warp, event->ops[lane]->out[0], 1U << lane);
        wm_taint_forget(warp, event->ops[lane]->out[1], 1U << lane);
    }
    WM_EACH_LANE (lane, event->lanes) {
        wm_taint_add(warp, event->ops[lane]->out[0], lane, results[lane]);
    }
}
