/* What an instruction makes of known and unknown values. Whatever comes from memory, other than a
 * parameter, is unknown. A value may hold stray bits above its register's width. */
#include "locality/walk.h"
#include "ptx/semantics/semantics.h"
#include "ptx/semantics/warp.h"

static const wm_lanes unknown = {.known = 0};

static const wm_lanes *spread(wm_lanes *lanes, uint64_t value) {
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        lanes->of[lane] = value;
    }
    lanes->known = UINT32_MAX;
    return lanes;
}

static const wm_lanes *read_special(const wm_walk *walk, wm_ptx_special special, wm_lanes *spare) {
    const wm_special_scope scope = wm_special_scope_of(special);
    const wm_shape *shape = &walk->launch->shape;
    if (scope == WM_SPECIAL_OF_MACHINE) {
        return &unknown;
    }
    spread(spare, wm_special_value(special, shape, walk->block, walk->warp * WM_WARP_SIZE));
    for (uint32_t lane = 1; scope == WM_SPECIAL_OF_THREAD && lane < WM_WARP_SIZE; lane++) {
        spare->of[lane] =
            wm_special_value(special, shape, walk->block, walk->warp * WM_WARP_SIZE + lane);
    }
    return spare;
}

static uint64_t space_tag(wm_ptx_space space) {
    return space == WM_PTX_GLOBAL ? 0 : (uint64_t)space << WM_SPACE_SHIFT;
}

static uint64_t address_of(const wm_walk *walk, uint32_t variable) {
    const wm_module *module = walk->launch->kernel->module;
    const wm_address given = ((const wm_address *)module->handle)[variable];
    return given != 0 ? given : (uint64_t)variable << WM_VARIABLE_SHIFT;
}

const wm_lanes *wm_frame_read(const wm_frame *frame, const wm_ptx_operand *operand,
                              wm_ptx_type type, wm_lanes *spare) {
    switch (operand->kind) {
    case WM_PTX_OPERAND_REGISTER: {
        const wm_lanes *held = &frame->routine->values[frame->routine->slot_of[operand->index]];
        if (operand->value == 0 && !operand->negated) {
            return held;
        }
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            spare->of[lane] = (held->of[lane] ^ operand->negated) + operand->value;
        }
        spare->known = held->known;
        return spare;
    }
    case WM_PTX_OPERAND_SPECIAL:
        return read_special(frame->walk, (wm_ptx_special)operand->index, spare);
    case WM_PTX_OPERAND_INTEGER:
    case WM_PTX_OPERAND_F32:
    case WM_PTX_OPERAND_F64:
        return spread(spare, wm_ptx_literal(operand, type));
    case WM_PTX_OPERAND_VARIABLE:
        return spread(spare, address_of(frame->walk, operand->index) + operand->value);
    default:
        return &unknown;
    }
}

/* The `weak` lanes may keep their old value, which therefore stays known only if it is the same. */
static void merge(wm_lanes *held, const wm_lanes *value, uint32_t lanes, uint32_t weak,
                  uint32_t bits) {
    uint32_t known = value->known & lanes & (held->known | ~weak);
    WM_EACH_LANE (lane, known & weak) {
        known ^= (uint32_t)(((held->of[lane] ^ value->of[lane]) & wm_low_bits(bits)) != 0) << lane;
    }
    if (known == UINT32_MAX) {
        *held = *value;
        return;
    }
    WM_EACH_LANE (lane, known) {
        held->of[lane] = value->of[lane];
    }
    held->known = (held->known & ~lanes) | known;
}

/* A lane that also waits at a block which reads the register must not lose the value it has. */
static void set_result(wm_frame *frame, const wm_ptx_operand *operand, const wm_lanes *value) {
    wm_routine *routine = frame->routine;
    const uint32_t slot =
        operand->kind == WM_PTX_OPERAND_REGISTER ? routine->slot_of[operand->index] : 0;
    if (slot == 0) {
        return;
    }
    uint32_t weak = frame->unguarded;
    if ((frame->doubtful & frame->forked & value->known) != 0) {
        wm_walk_charge(frame->walk, routine->graph.order_count / 256);
        for (uint32_t position = 0; position < routine->graph.order_count; position++) {
            if (routine->waiting[position] != 0 && wm_routine_is_live(routine, position, slot)) {
                weak |= routine->waiting[position];
            }
        }
    }
    merge(&routine->values[slot], value, frame->lanes, weak, routine->slots[slot].bits);
}

/* Of a list or a pair; any other operand is its own only part. */
static uint32_t part_count(const wm_ptx_operand *operand) {
    return operand->kind == WM_PTX_OPERAND_LIST || operand->kind == WM_PTX_OPERAND_PAIR
               ? operand->count
               : 1;
}

static const wm_ptx_operand *part(const wm_ptx_operand *operand, uint32_t index) {
    return operand->kind == WM_PTX_OPERAND_LIST || operand->kind == WM_PTX_OPERAND_PAIR
               ? &operand->items[index]
               : operand;
}

void wm_frame_forget(wm_frame *frame, const wm_ptx_instruction *instruction) {
    const wm_ptx_operand *result = instruction->operands;
    const bool writes = instruction->opcode == WM_PTX_UNKNOWN
                            ? instruction->operand_count > 0 && !result->address
                            : instruction->writes;
    for (uint32_t i = 0; writes && i < part_count(result); i++) {
        set_result(frame, part(result, i), &unknown);
    }
}

/* Gives each part of the result the next `bits` of the value. */
static void set_parts(wm_frame *frame, const wm_ptx_operand *result, wm_lanes *value,
                      uint32_t bits) {
    for (uint32_t i = 0; i < part_count(result); i++) {
        for (uint32_t lane = 0; i > 0 && lane < WM_WARP_SIZE; lane++) {
            value->of[lane] >>= bits % 64;
        }
        set_result(frame, part(result, i), value);
    }
}

static void move(wm_frame *frame, const wm_ptx_instruction *instruction) {
    const wm_ptx_operand *source = &instruction->operands[1];
    const uint32_t bits = wm_ptx_bits(instruction->types[0]);
    const uint32_t each = bits / (uint32_t)wm_max(part_count(source), 1);
    wm_lanes value = {.known = UINT32_MAX};
    wm_lanes spare;
    for (uint32_t i = 0; i < part_count(source); i++) {
        const wm_lanes *piece =
            wm_frame_read(frame, part(source, i), instruction->types[0], &spare);
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            value.of[lane] |= (piece->of[lane] & wm_low_bits(each)) << (i * each);
        }
        value.known &= piece->known;
    }
    set_parts(frame, instruction->operands, &value,
              bits / (uint32_t)wm_max(part_count(instruction->operands), 1));
}

static bool is_uniform(const wm_lanes *value, uint32_t lanes) {
    const uint64_t first = value->of[__builtin_ctz(lanes)];
    WM_EACH_LANE (lane, lanes) {
        if (value->of[lane] != first) {
            return false;
        }
    }
    return true;
}

static void evaluate(const wm_ptx_instruction *instruction, const wm_lanes *const *in,
                     wm_lanes *result) {
    /* Pointers that move along are most of the work. */
    if (instruction->opcode == WM_PTX_ADD && !wm_ptx_is_real(instruction->types[0]) &&
        !WM_PTX_HAS(instruction, SAT)) {
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            result->of[lane] = in[0]->of[lane] + in[1]->of[lane];
        }
        return;
    }
    bool uniform = true;
    for (uint32_t i = 0; i + 1 < instruction->operand_count; i++) {
        uniform = uniform && is_uniform(in[i], result->known);
    }
    const uint32_t first = (uint32_t)__builtin_ctz(result->known);
    WM_EACH_LANE (lane, result->known) {
        bool carry = false;
        result->of[lane] =
            uniform && lane != first
                ? result->of[first]
                : wm_ptx_evaluate(instruction,
                                  (const uint64_t[]){in[0]->of[lane], in[1]->of[lane],
                                                     in[2]->of[lane], in[3]->of[lane]},
                                  &carry);
    }
}

/* Results that one known operand decides: a selection, and a guard such as `inside && data`. */
static void settle(const wm_ptx_instruction *instruction, const wm_lanes *const *in, uint32_t lanes,
                   wm_lanes *result) {
    const bool is_or = instruction->opcode == WM_PTX_OR;
    if (instruction->opcode == WM_PTX_SELP) {
        WM_EACH_LANE (lane, lanes & in[2]->known) {
            const wm_lanes *chosen = in[!(in[2]->of[lane] & 1)];
            result->of[lane] = chosen->of[lane];
            result->known |= chosen->known & 1U << lane;
        }
    } else if (instruction->types[0] == WM_PTX_PRED &&
               (is_or || instruction->opcode == WM_PTX_AND)) {
        WM_EACH_LANE (lane, lanes & (in[0]->known | in[1]->known)) {
            result->of[lane] = in[(in[1]->known >> lane) & 1]->of[lane] & 1;
            result->known |= (uint32_t)(result->of[lane] == is_or) << lane;
        }
    }
}

static void compute(wm_frame *frame, const wm_ptx_instruction *instruction, const wm_step *step) {
    wm_lanes spares[WM_PTX_MOST_SOURCES];
    const wm_lanes *in[WM_PTX_MOST_SOURCES] = {&unknown, &unknown, &unknown, &unknown};
    wm_lanes result = {.known = frame->lanes};
    for (uint32_t i = 0; i + 1 < instruction->operand_count; i++) {
        in[i] = wm_frame_read(frame, &instruction->operands[i + 1], instruction->source_types[i],
                              &spares[i]);
        result.known &= in[i]->known;
    }
    if (result.known != 0) {
        evaluate(instruction, in, &result);
    }
    if (step->gap != 0 && frame->walk->extrapolates) {
        wm_lanes *gap = &frame->routine->values[step->gap];
        gap->known = result.known;
        WM_EACH_LANE (lane, gap->known) {
            gap->of[lane] = wm_ptx_extend(in[0]->of[lane], instruction->types[0]) -
                            wm_ptx_extend(in[1]->of[lane], instruction->types[0]);
        }
    }
    settle(instruction, in, frame->lanes & ~result.known, &result);
    set_parts(frame, instruction->operands, &result, 1);
}

static void convert_address(wm_frame *frame, const wm_ptx_instruction *instruction) {
    wm_lanes spare;
    wm_lanes value = *wm_frame_read(frame, &instruction->operands[1], WM_PTX_U64, &spare);
    for (uint32_t lane = 0; instruction->spaces[0] != WM_PTX_GLOBAL && lane < WM_WARP_SIZE;
         lane++) {
        value.of[lane] &= wm_low_bits(WM_SPACE_SHIFT);
        value.of[lane] |= WM_PTX_HAS(instruction, TO) ? 0 : space_tag(instruction->spaces[0]);
    }
    set_result(frame, instruction->operands, &value);
}

/* With `add`, a new cell if there is none and there is room. */
static wm_param_cell *find_cell(wm_walk *walk, uint64_t address, bool add) {
    for (size_t i = 0; i < walk->cell_count; i++) {
        if (walk->cells[i].address == address) {
            return &walk->cells[i];
        }
    }
    if (!add || walk->cell_count == WM_WALK_CELLS) {
        return NULL;
    }
    walk->cells[walk->cell_count] = (wm_param_cell){.address = address};
    return &walk->cells[walk->cell_count++];
}

void wm_walk_pass(wm_walk *walk, uint32_t to, uint32_t from) {
    for (size_t i = walk->cell_count; i-- > 0;) {
        if (walk->cells[i].address >> WM_VARIABLE_SHIFT == to) {
            walk->cells[i] = walk->cells[--walk->cell_count];
        }
    }
    for (size_t i = 0; i < walk->cell_count; i++) {
        uint64_t *address = &walk->cells[i].address;
        if (*address >> WM_VARIABLE_SHIFT == from) {
            *address =
                (uint64_t)to << WM_VARIABLE_SHIFT | (*address & wm_low_bits(WM_VARIABLE_SHIFT));
        }
    }
}

static void store_param(wm_frame *frame, const wm_ptx_instruction *instruction) {
    const wm_ptx_operand *target = &instruction->operands[0];
    const wm_ptx_operand *source = &instruction->operands[1];
    const uint32_t bits = wm_ptx_bits(instruction->types[0]);
    for (uint32_t i = 0; target->kind == WM_PTX_OPERAND_VARIABLE && i < part_count(source); i++) {
        wm_lanes spare;
        wm_param_cell *cell =
            find_cell(frame->walk,
                      address_of(frame->walk, target->index) + target->value + i * bits / 8, true);
        if (cell != NULL) {
            /* Lanes that have returned on another way have left their result here. */
            merge(&cell->value,
                  wm_frame_read(frame, part(source, i), instruction->types[0], &spare),
                  frame->lanes, cell->bits != 0 ? frame->doubtful : 0, bits);
            cell->bits = bits;
        }
    }
}

static bool read_param(wm_walk *walk, uint64_t address, uint32_t lane, uint32_t bits,
                       uint64_t *value) {
    *value = 0;
    if (wm_recorded_argument(walk->launch, address >> WM_VARIABLE_SHIFT,
                             address & wm_low_bits(WM_VARIABLE_SHIFT), value, bits / 8)) {
        return true;
    }
    const wm_param_cell *cell = find_cell(walk, address, false);
    *value = cell != NULL ? cell->value.of[lane] : 0;
    return cell != NULL && cell->bits >= bits && ((cell->value.known >> lane) & 1);
}

static void load_param(wm_frame *frame, const wm_ptx_instruction *instruction) {
    const wm_ptx_type type = instruction->types[0];
    wm_lanes spare;
    const wm_lanes from = *wm_frame_read(frame, &instruction->operands[1], WM_PTX_U64, &spare);
    for (uint32_t i = 0; i < part_count(instruction->operands); i++) {
        wm_lanes value = unknown;
        WM_EACH_LANE (lane, frame->lanes & from.known) {
            uint64_t bits = 0;
            value.known |=
                (uint32_t)read_param(frame->walk, from.of[lane] + i * wm_ptx_bits(type) / 8, lane,
                                     wm_ptx_bits(type), &bits)
                << lane;
            value.of[lane] = wm_ptx_extend(bits, type);
        }
        set_result(frame, part(instruction->operands, i), &value);
    }
}

static void shuffle(wm_frame *frame, const wm_ptx_instruction *instruction) {
    wm_lanes spares[3];
    const wm_lanes *in[3];
    for (uint32_t i = 0; i < 3; i++) {
        in[i] = wm_frame_read(frame, &instruction->operands[i + 1], WM_PTX_B32, &spares[i]);
    }
    wm_lanes results[2] = {unknown, {.known = frame->lanes & in[1]->known & in[2]->known}};
    WM_EACH_LANE (lane, results[1].known) {
        const int32_t source =
            wm_shuffle_source(wm_shuffle_way_of(instruction), lane, (uint32_t)in[1]->of[lane],
                              (uint32_t)in[2]->of[lane]);
        const uint32_t from = source < 0 ? lane : (uint32_t)source;
        results[0].of[lane] = in[0]->of[from];
        results[0].known |= (((in[0]->known & frame->lanes) >> from) & 1) << lane;
        results[1].of[lane] = source >= 0;
    }
    for (uint32_t i = 0; i < part_count(instruction->operands) && i < 2; i++) {
        set_result(frame, part(instruction->operands, i), &results[i]);
    }
}

static void vote(wm_frame *frame, const wm_ptx_instruction *instruction) {
    wm_lanes spares[2];
    const wm_lanes *choice =
        wm_frame_read(frame, &instruction->operands[1], WM_PTX_PRED, &spares[0]);
    const wm_lanes *masks = wm_frame_read(frame, &instruction->operands[2], WM_PTX_B32, &spares[1]);
    wm_lanes result = unknown;
    uint32_t ayes = 0;
    WM_EACH_LANE (lane, frame->lanes) {
        ayes |= (uint32_t)(choice->of[lane] & 1) << lane;
    }
    WM_EACH_LANE (lane, masks->known) {
        const uint32_t members = (uint32_t)masks->of[lane] & frame->lanes;
        result.of[lane] = wm_ptx_vote(instruction, ayes & members, members);
        result.known |= (uint32_t)((members & ~choice->known) == 0) << lane;
    }
    set_result(frame, instruction->operands, &result);
}

/* The lowest lane leads. */
static void elect(wm_frame *frame, const wm_ptx_instruction *instruction) {
    const uint32_t leader = (uint32_t)__builtin_ctz(frame->lanes);
    wm_lanes value;
    set_result(frame, part(instruction->operands, 0), spread(&value, leader));
    spread(&value, 0);
    value.of[leader] = 1;
    set_result(frame, part(instruction->operands, part_count(instruction->operands) - 1), &value);
}

static bool is_computable(const wm_ptx_instruction *instruction) {
    const wm_ptx_opcode opcode = instruction->opcode;
    const bool takes_carry =
        opcode == WM_PTX_ADDC || opcode == WM_PTX_SUBC || opcode == WM_PTX_MADC;
    return !takes_carry && wm_ptx_can_evaluate(instruction) &&
           (opcode == WM_PTX_SETP || part_count(instruction->operands) == 1);
}

void wm_frame_execute(wm_frame *frame, const wm_ptx_instruction *instruction, const wm_step *step) {
    const wm_ptx_opcode opcode = instruction->opcode;
    wm_lanes spare;
    if (opcode == WM_PTX_MOV && instruction->vector == 1) {
        move(frame, instruction);
    } else if (opcode == WM_PTX_MAPA) {
        set_result(frame, instruction->operands,
                   wm_frame_read(frame, &instruction->operands[1], WM_PTX_U64, &spare));
    } else if (opcode == WM_PTX_CVTA) {
        convert_address(frame, instruction);
    } else if (opcode == WM_PTX_LD && instruction->spaces[0] == WM_PTX_PARAM) {
        load_param(frame, instruction);
    } else if (opcode == WM_PTX_ST && instruction->spaces[0] == WM_PTX_PARAM) {
        store_param(frame, instruction);
    } else if (opcode == WM_PTX_SHFL) {
        shuffle(frame, instruction);
    } else if (opcode == WM_PTX_VOTE) {
        vote(frame, instruction);
    } else if (opcode == WM_PTX_ELECT && instruction->operands[0].kind == WM_PTX_OPERAND_PAIR) {
        elect(frame, instruction);
    } else if (opcode == WM_PTX_ACTIVEMASK && frame->doubtful == 0) {
        set_result(frame, instruction->operands, spread(&spare, frame->lanes));
    } else if (is_computable(instruction)) {
        compute(frame, instruction, step);
    } else {
        wm_frame_forget(frame, instruction);
    }
}
