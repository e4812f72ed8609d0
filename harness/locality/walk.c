/* Control flow. Blocks are taken in the graph's order, each with all the lanes that wait for it. */
#include "locality/walk.h"

#include "base/bits.h"

#include <string.h>

enum {
    DOUBTFUL_PASSES = 3, /* of a loop that data may have ended */
    /* A long loop is walked in cycles of twice this many passes. The first half shows how its
     * values move, and the second stands for all passes up to where a comparison will turn. Eight
     * steps of a float cross a sector. */
    HALF_CYCLE = 8
};

typedef struct wm_loop {
    struct wm_loop *outer;
    uint32_t begin; /* positions */
    uint32_t end;
    uint32_t left; /* lanes that may have */
    uint64_t skip; /* passes, at the end of this cycle */
    double scale;  /* of the walk, outside the loop */
} loop;

static void walk_range(wm_frame *frame, uint32_t begin, uint32_t end);
static void walk_routine(wm_walk *walk, wm_routine *routine, uint32_t lanes, uint32_t doubtful);

static bool has_ended(const wm_walk *walk) {
    return walk->steps > walk->limit;
}

/* WM_PTX_NO_INDEX is the way out of the function. */
static void send(wm_frame *frame, uint32_t lanes, uint32_t position) {
    for (loop *around = frame->loop; around != NULL; around = around->outer) {
        around->left |= position < around->begin || position >= around->end ? lanes : 0;
    }
    if (position == WM_PTX_NO_INDEX) {
        frame->elsewhere |= lanes;
    } else {
        frame->routine->waiting[position] |= lanes;
    }
}

static void branch_by_index(wm_frame *frame, const wm_ptx_instruction *instruction) {
    wm_lanes spare;
    const wm_lanes *index = wm_frame_read(frame, &instruction->operands[0], WM_PTX_U32, &spare);
    const wm_ptx_operand *labels = &instruction->operands[1];
    frame->forked |= frame->lanes & ~index->known;
    for (uint32_t i = 0; i < labels->count; i++) {
        uint32_t lanes = frame->lanes & ~index->known;
        WM_EACH_LANE (lane, frame->lanes & index->known) {
            lanes |= (uint32_t)((uint32_t)index->of[lane] == i) << lane;
        }
        send(frame, lanes, wm_routine_position(frame->routine, labels->items[i].index));
    }
}

static uint32_t variable_at(const wm_ptx_operand *list, uint32_t index) {
    return index < list->count && list->items[index].kind == WM_PTX_OPERAND_VARIABLE
               ? list->items[index].index
               : WM_PTX_NO_INDEX;
}

/* Recursive and indirect calls are not followed. A function with no body, such as vprintf, has
 * nothing to follow. */
static void call(wm_frame *frame, const wm_ptx_instruction *instruction) {
    wm_walk *walk = frame->walk;
    const wm_ptx_operand *operands = instruction->operands;
    wm_routine *callee =
        operands[1].kind == WM_PTX_OPERAND_FUNCTION ? &walk->routines[operands[1].index] : NULL;
    const bool refused = callee == NULL || callee->running || walk->depth == WM_LIMIT_NESTING;
    const wm_ptx_function *function = refused ? NULL : callee->function;
    walk->rough |= refused ? WM_ROUGH_CALLS : 0;
    if (function != NULL) {
        for (uint32_t i = 0; i < function->param_count; i++) {
            wm_walk_pass(walk, function->params[i], variable_at(&operands[2], i));
        }
        for (uint32_t i = 0; i < function->result_count; i++) {
            wm_walk_pass(walk, function->results[i], WM_PTX_NO_INDEX);
        }
        walk_routine(walk, callee, frame->lanes, frame->doubtful);
    }
    wm_frame_forget(frame, instruction);
    for (uint32_t i = 0; i < operands[0].count; i++) {
        const bool given = function != NULL && i < function->result_count;
        wm_walk_pass(walk, variable_at(&operands[0], i),
                     given ? function->results[i] : WM_PTX_NO_INDEX);
    }
}

static void control(wm_frame *frame, const wm_ptx_instruction *instruction) {
    switch (instruction->opcode) {
    case WM_PTX_CALL:
        call(frame, instruction);
        return;
    case WM_PTX_BRA:
        send(frame, frame->lanes,
             wm_routine_position(frame->routine, instruction->operands[0].index));
        break;
    case WM_PTX_BRX:
        branch_by_index(frame, instruction);
        break;
    case WM_PTX_EXIT:
        frame->walk->exited |= frame->lanes;
        send(frame, frame->lanes, WM_PTX_NO_INDEX);
        break;
    case WM_PTX_RET:
        send(frame, frame->lanes, WM_PTX_NO_INDEX);
        break;
    default: /* A kernel that is worth a profile does not trap. */
        break;
    }
    frame->forked |= frame->unguarded;
}

static void apply_guard(wm_frame *frame, const wm_ptx_instruction *instruction, uint32_t lanes,
                        uint32_t doubtful) {
    frame->lanes = lanes;
    frame->unguarded = 0;
    if (instruction->guard != WM_PTX_NO_INDEX) {
        const wm_lanes *guard =
            &frame->routine->values[frame->routine->slot_of[instruction->guard]];
        uint32_t passing = 0;
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            passing |= (uint32_t)((guard->of[lane] & 1) ^ instruction->guard_negated) << lane;
        }
        frame->unguarded = lanes & ~guard->known;
        frame->lanes = (lanes & passing) | frame->unguarded;
    }
    frame->doubtful = (doubtful | frame->unguarded) & frame->lanes;
}

static uint32_t lanes_in_doubt(const wm_frame *frame, uint32_t lanes) {
    uint32_t away = frame->elsewhere | frame->walk->exited;
    if ((lanes & frame->forked) != 0) {
        wm_walk_charge(frame->walk, frame->routine->graph.order_count / 256);
        for (uint32_t position = 0; position < frame->routine->graph.order_count; position++) {
            away |= frame->routine->waiting[position];
        }
    }
    return lanes & away;
}

static void walk_block(wm_frame *frame, uint32_t position) {
    wm_routine *routine = frame->routine;
    const wm_ptx_block *block = wm_routine_block(routine, position);
    uint32_t lanes = routine->waiting[position];
    if (lanes == 0) {
        return;
    }
    routine->waiting[position] = 0;
    const uint32_t doubtful = lanes_in_doubt(frame, lanes);
    wm_walk_charge(frame->walk, 1 + (block->end - block->first) / 256);
    for (uint32_t i = block->first; i < block->end; i++) {
        const wm_step *step = &routine->steps[i];
        const wm_ptx_instruction *instruction = &routine->function->instructions[i];
        if (!step->needed) {
            continue;
        }
        apply_guard(frame, instruction, lanes, doubtful);
        if (step->spins) {
            frame->lanes &= ~frame->unguarded;
            frame->unguarded = 0;
        }
        if (frame->lanes == 0) {
            continue;
        }
        if (wm_ptx_class_of(instruction) == WM_PTX_CLASS_CONTROL) {
            lanes &= instruction->opcode == WM_PTX_CALL ? lanes : ~frame->lanes | frame->unguarded;
            control(frame, instruction);
            continue;
        }
        wm_walk_charge(frame->walk, 1);
        if (step->access != NULL) {
            wm_frame_request(frame, step->access);
        }
        wm_frame_execute(frame, instruction, step);
    }
    if (lanes != 0 && block->end < routine->function->instruction_count) {
        send(frame, lanes, wm_routine_position(routine, block->end));
    }
}

/* How many more passes a comparison keeps its result, as its gap changes by `change` in each. */
static uint64_t passes_left(int64_t gap, int64_t change) {
    if (change == 0 || (gap != 0 && (gap < 0) == (change < 0))) {
        return UINT64_MAX;
    }
    const uint64_t distance = gap < 0 ? -(uint64_t)gap : (uint64_t)gap;
    return distance == 0 ? 0 : (distance - 1) / (change < 0 ? -(uint64_t)change : (uint64_t)change);
}

/* From the values after three passes in a row. Leaves in `first` what a pass adds to each value
 * that moves evenly, and returns how many passes are alike; 0 if no comparison tells. */
static uint64_t find_trend(const wm_routine *routine, uint32_t lanes, wm_lanes *first,
                           const wm_lanes *second) {
    uint64_t passes = UINT64_MAX;
    for (uint32_t slot = 1; slot < routine->slot_count; slot++) {
        const wm_lanes *now = &routine->values[slot];
        const uint64_t width = wm_low_bits(routine->slots[slot].bits);
        first[slot].known &= lanes & second[slot].known & now->known;
        WM_EACH_LANE (lane, first[slot].known) {
            const uint64_t change = (now->of[lane] - second[slot].of[lane]) & width;
            const bool even = change == ((second[slot].of[lane] - first[slot].of[lane]) & width);
            first[slot].of[lane] = even && width > 1 ? change : 0;
            if (even && routine->slots[slot].is_gap) {
                passes = wm_min(passes, passes_left((int64_t)now->of[lane], (int64_t)change));
            }
        }
    }
    return passes == UINT64_MAX ? 0 : passes;
}

static void skip_ahead(wm_routine *routine, const loop *own, const wm_lanes *trend) {
    for (uint32_t slot = 1; slot < routine->slot_count; slot++) {
        WM_EACH_LANE (lane, trend[slot].known & routine->waiting[own->begin]) {
            routine->values[slot].of[lane] += own->skip * trend[slot].of[lane];
        }
    }
}

/* After `done` passes of the loop. */
static void extrapolate(wm_frame *frame, loop *own, uint64_t done) {
    wm_walk *walk = frame->walk;
    wm_routine *routine = frame->routine;
    const uint64_t phase = done % (UINT64_C(2) * HALF_CYCLE);
    wm_lanes **kept = &routine->snapshots[own->begin];
    if (*kept == NULL) {
        *kept = wm_arena_claim(walk->arena, 2 * (uint64_t)routine->slot_count, sizeof **kept);
    }
    if (phase == HALF_CYCLE - 2 || phase == HALF_CYCLE - 1) {
        memcpy(*kept + (phase - (HALF_CYCLE - 2)) * routine->slot_count, routine->values,
               routine->slot_count * sizeof **kept);
    } else if (phase == HALF_CYCLE) {
        const uint64_t alike =
            find_trend(routine, routine->waiting[own->begin], *kept, *kept + routine->slot_count);
        own->skip = alike > HALF_CYCLE ? alike - HALF_CYCLE : 0;
        walk->steps += routine->slot_count / 4;
        walk->scale = own->scale * (double)(own->skip + HALF_CYCLE) / HALF_CYCLE;
        walk->rough |= own->skip > 0 ? WM_ROUGH_LOOPS : 0;
    } else if (phase == 0) {
        skip_ahead(routine, own, *kept);
        walk->scale = own->scale;
    }
}

static void walk_loop(wm_frame *frame, uint32_t begin, uint32_t end) {
    uint32_t *again = &frame->routine->waiting[begin];
    loop own = {.outer = frame->loop, .begin = begin, .end = end, .scale = frame->walk->scale};
    frame->loop = &own;
    for (uint64_t done = 1; !has_ended(frame->walk); done++) {
        walk_block(frame, begin);
        walk_range(frame, begin + 1, end);
        *again &= done < DOUBTFUL_PASSES ? UINT32_MAX : ~own.left;
        if (*again == 0) {
            break;
        }
        if (frame->walk->extrapolates) {
            extrapolate(frame, &own, done);
        }
    }
    frame->walk->scale = own.scale;
    frame->loop = own.outer;
}

static void walk_range(wm_frame *frame, uint32_t begin, uint32_t end) {
    for (uint32_t position = begin; position < end && !has_ended(frame->walk);) {
        const uint32_t loop_end = wm_routine_block(frame->routine, position)->loop_end;
        if (loop_end == 0) {
            walk_block(frame, position++);
        } else {
            walk_loop(frame, position, loop_end);
            position = loop_end;
        }
    }
}

static void walk_routine(wm_walk *walk, wm_routine *routine, uint32_t lanes, uint32_t doubtful) {
    wm_frame frame = {.walk = walk, .routine = routine, .elsewhere = doubtful};
    const uint32_t positions = routine->graph.order_count;
    for (uint32_t slot = 0; slot < routine->slot_count; slot++) {
        routine->values[slot].known = 0;
    }
    memset(routine->waiting, 0, positions * sizeof *routine->waiting);
    wm_walk_charge(walk, (routine->slot_count + positions) / 64);
    routine->waiting[wm_routine_position(routine, 0)] = lanes;
    routine->running = true;
    walk->depth++;
    walk_range(&frame, 0, positions);
    walk->depth--;
    routine->running = false;
}

void wm_walk_warp(wm_walk *walk) {
    const wm_kernel *kernel = walk->launch->kernel;
    const uint64_t rest =
        wm_dim3_volume(walk->launch->shape.block) - (uint64_t)walk->warp * WM_WARP_SIZE;
    walk->scale = 1;
    walk->exited = 0;
    walk->cell_count = 0;
    walk->reuse.owners[WM_REUSE_WARP]++;
    walk_routine(walk, &walk->routines[kernel->function - kernel->module->ptx.functions],
                 (uint32_t)wm_low_bits((uint32_t)wm_min(rest, WM_WARP_SIZE)), 0);
    walk->rough |= has_ended(walk) ? WM_ROUGH_CUT_SHORT : 0;
}
