/* Shuffles, votes and their like. Each lane waits for the live lanes of its member mask, which may
 * come by way of another instruction of the same kind. */
#include "emu/exec/settle.h"
#include "emu/fault.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "emu/observe/events.h"
#include "emu/paths.h"
#include "ptx/semantics/evaluate.h"
#include "ptx/semantics/warp.h"

/* The lanes that meet, each with its operation and its first operand. */
typedef struct {
    const wm_op *ops[WM_WARP_SIZE];
    uint64_t values[WM_WARP_SIZE];
    uint32_t lanes;
} meeting;

typedef struct {
    uint64_t value;
    bool predicate;
} outcome;

static inline uint32_t members_of(const wm_warp *warp, const wm_op *op, uint32_t lane) {
    return (uint32_t)wm_read(warp, op->in[op->in_count - 1], lane);
}

/* Finds the lanes that each one's result comes from, and returns those whose shuffle is in range.
 */
static uint32_t find_sources(wm_meeting_event *event) {
    const wm_warp *warp = event->warp;
    uint32_t in_range = 0;
    WM_EACH_LANE (lane, event->lanes) {
        const wm_op *op = event->ops[lane];
        const uint32_t members = (members_of(warp, op, lane) & event->lanes) | 1U << lane;
        event->sources[lane] = members;
        if (op->source->opcode == WM_PTX_SHFL) {
            const int32_t source = wm_shuffle_source(wm_shuffle_way_of(op->source), lane,
                                                     (uint32_t)wm_read(warp, op->in[1], lane),
                                                     (uint32_t)wm_read(warp, op->in[2], lane));
            event->sources[lane] = 1U << (source < 0 ? lane : (uint32_t)source);
            event->absent |= (uint32_t)((event->sources[lane] & members) == 0) << lane;
            in_range |= (uint32_t)(source >= 0) << lane;
        }
    }
    return in_range;
}

static uint32_t lanes_holding(const meeting *met, uint32_t members, uint64_t value) {
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        lanes |= (uint32_t)(met->values[lane] == value) << lane;
    }
    return lanes & members;
}

static uint64_t reduce(const wm_ptx_instruction *instruction, const meeting *met,
                       uint32_t members) {
    uint64_t total = met->values[wm_first_lane(members)];
    WM_EACH_LANE (lane, members & (members - 1)) {
        total = wm_ptx_evaluate_atomic(instruction, total, met->values[lane], 0);
    }
    return total;
}

static outcome combine(const meeting *met, uint32_t lane, uint32_t members) {
    const wm_ptx_instruction *instruction = met->ops[lane]->source;
    switch (instruction->opcode) {
    case WM_PTX_VOTE:
        return (outcome){wm_ptx_vote(instruction, lanes_holding(met, members, 1), members), false};
    case WM_PTX_MATCH: {
        const uint32_t alike = lanes_holding(met, members, met->values[lane]);
        return (outcome){WM_PTX_HAS(instruction, ALL) && alike != members ? 0 : alike,
                         alike == members};
    }
    case WM_PTX_REDUX:
        return (outcome){reduce(instruction, met, members), false};
    default:
        return (outcome){wm_first_lane(members), lane == wm_first_lane(members)};
    }
}

static bool perform(wm_warp *warp, meeting *met) {
    const wm_op *first = met->ops[wm_first_lane(met->lanes)];
    const wm_ptx_opcode opcode = first->source->opcode;
    wm_emit_sync(warp, first, opcode == WM_PTX_BAR_WARP ? WM_ORDER_LANES : WM_ORDER_MEETING,
                 met->lanes);
    if (opcode == WM_PTX_BAR_WARP) {
        return true;
    }
    wm_meeting_event event = {.warp = warp, .ops = met->ops, .lanes = met->lanes};
    const uint32_t in_range = find_sources(&event);
    if (!wm_emit_meeting(&event)) {
        return false;
    }
    /* What a shuffle takes from an absent lane is undefined; here it is that lane's register. */
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        met->values[lane] =
            wm_read(warp, ((met->lanes >> lane) & 1 ? met->ops[lane] : first)->in[0], lane);
    }
    const bool common = opcode == WM_PTX_VOTE || opcode == WM_PTX_REDUX;
    outcome result = {0, false};
    uint32_t known_members = 0;
    WM_EACH_LANE (lane, met->lanes) {
        const wm_op *op = met->ops[lane];
        const uint32_t members = event.sources[lane];
        if (opcode == WM_PTX_SHFL) {
            result = (outcome){met->values[wm_first_lane(members)], (in_range >> lane) & 1};
        } else {
            result = common && members == known_members ? result : combine(met, lane, members);
            known_members = members;
        }
        wm_write(warp, op->out[0], lane, result.value);
        wm_write(warp, op->out[1], lane, result.predicate);
    }
    return true;
}

WM_INLINE void shuffle_at_once(wm_warp *warp, const wm_op *op) {
    const uint32_t *values = wm_words(warp, op->in[0].offset);
    const uint32_t *distances = wm_words(warp, op->in[1].offset);
    const uint32_t *controls = wm_words(warp, op->in[2].offset);
    const wm_shuffle_way way = wm_shuffle_way_of(op->source);
    uint32_t sources[WM_WARP_SIZE];
    uint32_t results[WM_WARP_SIZE];
    uint32_t valid = 0;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        const int32_t source = wm_shuffle_source(way, lane, distances[lane], controls[lane]);
        sources[lane] = source < 0 ? lane : (uint32_t)source;
        valid |= source < 0 ? 0 : wm_lane_bits[lane];
    }
    typedef uint32_t eight __attribute__((vector_size(32), aligned(4), may_alias));
#pragma GCC unroll 4
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane += 8) {
        const uint32_t *from = &sources[lane];
        *(eight *)&results[lane] =
            (eight){values[from[0]], values[from[1]], values[from[2]], values[from[3]],
                    values[from[4]], values[from[5]], values[from[6]], values[from[7]]};
    }
    wm_copy_lanes(wm_words(warp, op->out[0].offset), results, sizeof results);
    if (op->out[1].bits == 1) {
        *wm_words(warp, op->out[1].offset) = valid;
    }
}

/* Drops the lanes that still miss a member. */
static uint32_t complete_lanes(const wm_warp *warp, const meeting *met, uint32_t lanes) {
    for (uint32_t before = 0; lanes != before;) {
        before = lanes;
        WM_EACH_LANE (lane, before) {
            if (members_of(warp, met->ops[lane], lane) & warp->live & ~lanes) {
                lanes &= ~(1U << lane);
            }
        }
    }
    return lanes;
}

static void meet(wm_warp *warp, wm_ptx_opcode opcode) {
    meeting met = {0};
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const wm_path *path = &warp->paths[i];
        if (path->wait == WM_WAIT_WARP && wm_path_op(warp, path)->source->opcode == opcode) {
            met.lanes |= path->mask;
            WM_EACH_LANE (lane, path->mask) {
                met.ops[lane] = wm_path_op(warp, path);
            }
        }
    }
    met.lanes = complete_lanes(warp, &met, met.lanes);
    if (met.lanes == 0 || !perform(warp, &met)) {
        return;
    }
    for (uint32_t i = warp->path_count; i-- > 0;) {
        wm_path *path = &warp->paths[i];
        if (path->mask & met.lanes) {
            if (path->mask & ~met.lanes) {
                warp->paths[warp->path_count] = *path;
                warp->paths[warp->path_count++].mask &= ~met.lanes;
                path->mask &= met.lanes;
            }
            wm_path_resume(path);
        }
    }
}

/* A matrix instruction is issued again once the whole warp waits at it. */
static void gather_warp(wm_warp *warp, uint32_t pc) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        if (warp->paths[i].pc != pc || warp->paths[i].wait != WM_WAIT_WARP) {
            return;
        }
    }
    for (uint32_t i = 0; i < warp->path_count; i++) {
        warp->paths[i].wait = WM_WAIT_NONE;
    }
}

void wm_collectives_settle(wm_warp *warp) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        if (warp->paths[i].wait != WM_WAIT_WARP) {
            continue;
        }
        const wm_ptx_instruction *awaited = wm_path_op(warp, &warp->paths[i])->source;
        if (awaited->unit == WM_PTX_UNIT_COLLECTIVE) {
            meet(warp, awaited->opcode);
        } else {
            gather_warp(warp, warp->paths[i].pc);
        }
    }
}

static wm_control run_by_lanes(wm_warp *warp, const wm_op *op, uint32_t mask) {
    meeting met;
    met.lanes = mask;
    uint32_t wanted = 0;
    WM_EACH_LANE (lane, mask) {
        const uint32_t members = members_of(warp, op, lane);
        if (((members >> lane) & 1) == 0) {
            return wm_fault((wm_culprit){warp, op, lane},
                            "executes %s, but is not in its mask 0x%08x", op->source->mnemonic,
                            members);
        }
        wanted |= members;
        met.ops[lane] = op;
    }
    if ((wanted & warp->live) == mask) {
        return perform(warp, &met) ? WM_CONTROL_NEXT : WM_CONTROL_FAULT;
    }
    wm_path_split(warp, mask)->wait = WM_WAIT_WARP;
    wm_collectives_settle(warp);
    return WM_CONTROL_SWITCH;
}

/* The usual case: a whole warp at one shuffle, vote or __syncwarp. */
WM_INLINE wm_control run_at_once(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t *members = wm_words(warp, op->in[op->in_count - 1].offset);
    const wm_ptx_opcode opcode = op->source->opcode;
    uint32_t present = mask;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        present &= members[lane];
    }
    if (present != WM_ALL_LANES || warp->watchers != 0) {
        return run_by_lanes(warp, op, mask);
    }
    if (opcode == WM_PTX_SHFL) {
        shuffle_at_once(warp, op);
    } else if (opcode == WM_PTX_VOTE) {
        const uint32_t result =
            (uint32_t)wm_ptx_vote(op->source, wm_read_mask(warp, op->in[0]), mask);
        uint32_t *words = wm_words(warp, op->out[0].offset);
        for (size_t lane = 0; lane < (op->out[0].bits == 1 ? 1 : WM_WARP_SIZE); lane++) {
            words[lane] = op->out[0].bits == 1 ? 0 - result : result;
        }
    }
    wm_emit_sync(warp, op, opcode == WM_PTX_BAR_WARP ? WM_ORDER_LANES : WM_ORDER_MEETING, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(run_at_once)

wm_handler wm_collective_handler(const wm_op *op, bool wide) {
    const wm_ptx_opcode opcode = op->source->opcode;
    const bool usual =
        opcode == WM_PTX_SHFL
            ? op->in[0].bits == 32 && op->in[1].bits == 32 && op->in[2].bits == 32 &&
                  op->out[0].bits == 32 && op->out[1].bits <= 1
        : opcode == WM_PTX_VOTE
            ? op->in[0].bits == 1 && (op->out[0].bits == 32 ||
                                      (op->out[0].bits == 1 && !WM_PTX_HAS(op->source, BALLOT)))
            : opcode == WM_PTX_BAR_WARP;
    return usual && op->in[op->in_count - 1].bits == 32 ? WM_PICK(run_at_once, wide) : run_by_lanes;
}

wm_control wm_run_active_mask(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        wm_write(warp, op->out[0], lane, mask);
    }
    return WM_CONTROL_NEXT;
}
