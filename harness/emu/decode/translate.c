/* One instruction to one operation: its slots and its handler. */
#include "base/bits.h"
#include "base/sizes.h"
#include "emu/decode/decoder.h"
#include "emu/exec/fragment.h"
#include "emu/handlers.h"
#include "ptx/semantics/evaluate.h"

static const wm_slot absent = {.offset = WM_FILE_ZERO};
static const wm_slot frame = {.offset = WM_FILE_FRAME, .bits = 64};

/* What an instruction that is not implemented belongs to, or NULL. */
static const char *feature_of(const char *text, size_t length) {
    static const char *const features[][2] = {{"wgmma.mma_async.sp", "sparse products"},
                                              {"tcgen05", "Blackwell's tensor memory"},
                                              {"tensormap.", "tensor maps that kernels change"},
                                              {"suld.", "surfaces"},
                                              {"sust.", "surfaces"},
                                              {"sured.", "surfaces"},
                                              {"suq.", "surfaces"},
                                              {"tex.", "textures of other kinds"},
                                              {"tld4.", "gathers from textures"},
                                              {"txq.", "queries of textures"},
                                              {"mma.sp", "sparse products"},
                                              {"cudaCDP", "dynamic parallelism"},
                                              {"cudaLaunchDevice", "dynamic parallelism"},
                                              {"cudaGetParameterBuffer", "dynamic parallelism"}};
    for (size_t i = 0; i < WM_COUNT(features); i++) {
        if (memmem(text, length, features[i][0], strlen(features[i][0])) != NULL) {
            return features[i][1];
        }
    }
    return NULL;
}

static void find_unknown_name(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    wm_ptx_span *name = context;
    if (operand->kind == WM_PTX_OPERAND_UNKNOWN && name->length == 0) {
        *name = operand->span;
    }
}

static wm_status refuse_name(const wm_decoder *decoder, const wm_ptx_instruction *instruction,
                             const char *kind, const char *name, size_t length) {
    const char *feature = feature_of(name, length);
    wm_error_set(decoder->error, "%s (%s:%u): the emulator does not implement %s%.*s",
                 decoder->kernel->name, instruction->location.file, instruction->location.line,
                 kind, (int)wm_min(length, 120), name);
    if (feature != NULL) {
        wm_error_append(decoder->error, " (%s)", feature);
    }
    return WM_SKIPPED;
}

/* An instruction that is known but for one of its operands is refused by that operand's name. */
static wm_status refuse(const wm_decoder *decoder, const wm_ptx_instruction *instruction) {
    const char *text = decoder->ptx->text;
    wm_ptx_span name = {0};
    wm_ptx_visit(instruction, find_unknown_name, &name);
    if (name.length > 0) {
        refuse_name(decoder, instruction, "the operand ", text + name.offset, name.length);
    } else {
        refuse_name(decoder, instruction, "", instruction->mnemonic, strlen(instruction->mnemonic));
    }
    wm_error_append(decoder->error, ", as used at line %u of the PTX: %.*s", instruction->ptx_line,
                    (int)wm_min(instruction->span.length, 120), text + instruction->span.offset);
    return WM_SKIPPED;
}

static bool is_frame_variable(const wm_decoder *decoder, const wm_ptx_operand *operand) {
    return operand->kind == WM_PTX_OPERAND_VARIABLE &&
           wm_decoder_is_in_frame(decoder, operand->index);
}

static wm_status slot_of(wm_decoder *decoder, const wm_op *op, const wm_ptx_operand *operand,
                         wm_ptx_type type, wm_slot *slot) {
    const uint32_t bits = wm_ptx_bits(type);
    switch (operand->kind) {
    case WM_PTX_OPERAND_SINK:
        *slot = absent;
        return WM_OK;
    case WM_PTX_OPERAND_REGISTER:
        *slot = decoder->slots[operand->index];
        slot->negated = operand->negated;
        return operand->value == 0 || operand->address ? WM_OK : refuse(decoder, op->source);
    case WM_PTX_OPERAND_SPECIAL:
        decoder->kernel->syncs_grid |= operand->index == WM_PTX_GRID_STATE_LOW;
        return operand->index >= WM_PTX_CLOCK ? refuse(decoder, op->source)
                                              : wm_decoder_special(decoder, operand->index, slot);
    case WM_PTX_OPERAND_INTEGER:
    case WM_PTX_OPERAND_F32:
    case WM_PTX_OPERAND_F64:
        return wm_decoder_literal(decoder, bits, wm_ptx_literal(operand, type), slot);
    case WM_PTX_OPERAND_FUNCTION:
        return wm_decoder_literal(
            decoder, 64, wm_function_address(decoder->kernel->module, operand->index), slot);
    case WM_PTX_OPERAND_VARIABLE:
        if (is_frame_variable(decoder, operand) || decoder->kernel->places[operand->index] == 0) {
            return refuse(decoder, op->source);
        }
        return wm_decoder_literal(
            decoder, bits,
            (decoder->kernel->places[operand->index] + operand->value) & wm_low_bits(bits), slot);
    default:
        return refuse(decoder, op->source);
    }
}

/* An address as a slot and a displacement. */
static wm_status take_address(wm_decoder *decoder, wm_op *op, const wm_ptx_operand *operand) {
    op->displacement = operand->value;
    if (operand->kind == WM_PTX_OPERAND_REGISTER) {
        op->in[0] = decoder->slots[operand->index];
    } else if (operand->kind == WM_PTX_OPERAND_VARIABLE) {
        const wm_ptx_variable *variable = &decoder->ptx->variables[operand->index];
        const bool framed = is_frame_variable(decoder, operand);
        if (!framed && decoder->kernel->places[operand->index] == 0) {
            return refuse(decoder, op->source);
        }
        const bool generic_use = operand->address && op->source->spaces[0] == WM_PTX_GENERIC;
        op->in[0] = framed ? frame : absent;
        op->displacement +=
            decoder->kernel->places[operand->index] +
            (generic_use && variable->space == WM_PTX_SHARED ? wm_window_base(WM_WINDOW_SHARED)
                                                             : 0);
    } else if (operand->kind != WM_PTX_OPERAND_INTEGER) {
        return refuse(decoder, op->source);
    }
    return WM_OK;
}

static bool has_own_slot(const wm_ptx_operand *operand) {
    return operand->kind != WM_PTX_OPERAND_LIST && operand->kind != WM_PTX_OPERAND_PAIR;
}

/* Gives the operation its two lists, of absent operands. */
static wm_status make_slots(wm_decoder *decoder, wm_op *op) {
    for (uint32_t i = 0; i < op->source->operand_count; i++) {
        const wm_ptx_operand *operand = &op->source->operands[i];
        *(i == 0 && op->source->writes ? &op->out_count : &op->in_count) +=
            has_own_slot(operand) + operand->count;
    }
    op->in_count += op->source->opcode == WM_PTX_WGMMA ? op->out_count : 0;
    const uint64_t results = wm_max(op->out_count, WM_LEAST_SLOTS);
    const uint64_t all = results + wm_max(op->in_count, WM_LEAST_SLOTS);
    WM_NEW(decoder->arena, op->out, all, decoder->error);
    op->in = op->out + results;
    for (uint64_t i = 0; i < all; i++) {
        op->out[i] = absent;
    }
    return WM_OK;
}

/* Flattens operands `first` to `end` - 1 into slots, from slots[used] on. */
static wm_status flatten(wm_decoder *decoder, const wm_op *op, uint32_t first, uint32_t end,
                         wm_slot *slots, uint32_t used) {
    for (uint32_t i = first; i < end; i++) {
        const wm_ptx_operand *operand = &op->source->operands[i];
        const wm_ptx_type type =
            operand->address ? WM_PTX_B64
                             : op->source->source_types[wm_min(used, WM_PTX_MOST_SOURCES - 1)];
        if (has_own_slot(operand)) {
            WM_TRY(slot_of(decoder, op, operand, type, &slots[used++]));
        }
        for (uint32_t item = 0; item < operand->count; item++) {
            WM_TRY(slot_of(decoder, op, &operand->items[item], type, &slots[used++]));
        }
    }
    return WM_OK;
}

static wm_status take_results(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_operand *result = op->source->operands;
    if (!op->source->writes) {
        return WM_OK;
    }
    /* Only a register of the function may be written: never a literal's slot. */
    bool writable = !result->address && result->kind != WM_PTX_OPERAND_VARIABLE;
    for (uint32_t i = 0; i < result->count; i++) {
        writable &= result->items[i].kind != WM_PTX_OPERAND_VARIABLE;
    }
    return writable ? flatten(decoder, op, 0, 1, op->out, 0) : refuse(decoder, op->source);
}

static wm_status take_operands(wm_decoder *decoder, wm_op *op) {
    WM_TRY(take_results(decoder, op));
    return flatten(decoder, op, op->source->writes, op->source->operand_count, op->in, 0);
}

static wm_status translate_arithmetic(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_operand *result = &instruction->operands[0];
    const wm_ptx_operand *source = &instruction->operands[1];
    const bool move = instruction->opcode == WM_PTX_MOV;
    if (move && instruction->vector > 1 && result->count == instruction->vector &&
        source->count == instruction->vector) {
        op->run = wm_run_vector_move;
        return take_operands(decoder, op);
    }
    if (instruction->vector != 1 || op->out_count > WM_VECTOR_ELEMENTS ||
        op->in_count > WM_VECTOR_ELEMENTS ||
        (result->kind == WM_PTX_OPERAND_PAIR && instruction->opcode != WM_PTX_SETP)) {
        return refuse(decoder, instruction);
    }
    if (move && source->kind == WM_PTX_OPERAND_SPECIAL && source->index >= WM_PTX_CLOCK) {
        op->run = wm_run_clock;
        decoder->kernel->keeps_state = true;
        return take_results(decoder, op);
    }
    if (move && is_frame_variable(decoder, source)) {
        op->run = wm_run_offset;
        WM_TRY(take_results(decoder, op));
        return take_address(decoder, op, source);
    }
    WM_TRY(take_operands(decoder, op));
    op->run = wm_vector_handler(op, decoder->kernel->module->emu->wide);
    if (op->run == NULL && move && (result->count > 0 || source->count > 0)) {
        op->detail = result->count > 0 ? result->count : source->count;
        op->run = result->count > 0 ? wm_run_unpack : wm_run_pack;
    }
    op->run = op->run != NULL ? op->run : wm_run_arithmetic;
    return WM_OK;
}

/* Only shared addresses differ from their generic form. */
static wm_status translate_conversion(wm_decoder *decoder, wm_op *op) {
    WM_TRY(take_results(decoder, op));
    WM_TRY(take_address(decoder, op, &op->source->operands[1]));
    if (op->source->spaces[0] == WM_PTX_SHARED) {
        const uint64_t base = wm_window_base(WM_WINDOW_SHARED);
        op->displacement += WM_PTX_HAS(op->source, TO) ? 0 - base : base;
    }
    const wm_handler quick =
        op->displacement == 0 ? wm_vector_handler(op, decoder->kernel->module->emu->wide) : NULL;
    op->run = quick != NULL ? quick : wm_run_offset;
    return WM_OK;
}

static bool has_spare(const wm_op *op) {
    bool spare = false;
    for (size_t i = 0; i < op->source->vector; i++) {
        spare |= wm_op_drops(op, i);
    }
    return spare && op->source->vector > 1 && op->source->accesses[0].kind == WM_ACCESS_LOAD;
}

static void note_width(wm_emu_kernel *kernel, const wm_ptx_instruction *access, uint32_t bytes) {
    if (access->spaces[0] == WM_PTX_SHARED || access->spaces[0] == WM_PTX_GENERIC) {
        kernel->granule_shift =
            (uint32_t)wm_min(kernel->granule_shift, (uint64_t)__builtin_ctz(bytes));
    }
}

/* Atomics of one kind on integers leave the same in any order, if nothing looks at what they find.
 */
static void note_order(wm_decoder *decoder, const wm_op *op) {
    const wm_ptx_instruction *access = op->source;
    const wm_ptx_instruction *first = decoder->first_strong =
        decoder->first_strong != NULL ? decoder->first_strong : access;
    const bool commutes = access->accesses[0].kind == WM_ACCESS_ATOMIC && !wm_op_observes(op) &&
                          !wm_ptx_is_real(access->types[0]) && !WM_PTX_HAS(access, CAS) &&
                          !WM_PTX_HAS(access, EXCH) && !WM_PTX_HAS(access, INC) &&
                          !WM_PTX_HAS(access, DEC);
    decoder->kernel->needs_order |=
        !commutes || wm_ptx_bits(access->types[0]) != wm_ptx_bits(first->types[0]) ||
        (!WM_PTX_HAS(access, ADD) && access->types[0] != first->types[0]) ||
        memcmp(access->modifiers, first->modifiers, sizeof first->modifiers) != 0;
}

static wm_status translate_access(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    wm_emu_kernel *kernel = decoder->kernel;
    const uint32_t address = instruction->accesses[0].operand;
    const wm_ptx_space space = instruction->spaces[0];
    const bool signals = WM_PTX_HAS(instruction, ASYNC);
    op->detail = wm_ptx_access_bytes(instruction);
    if (op->detail == 0 || !instruction->operands[address].address ||
        (signals && (instruction->writes || op->in_count != instruction->vector + 2))) {
        return refuse(decoder, instruction);
    }
    WM_TRY(take_results(decoder, op));
    WM_TRY(take_address(decoder, op, &instruction->operands[address]));
    WM_TRY(flatten(decoder, op, address + 1, instruction->operand_count, op->in, 1));
    op->spare = has_spare(op);
    op->run = signals ? wm_run_signalling_access : wm_dense_handler(op, kernel->module->emu->wide);
    note_width(kernel, instruction, op->detail / (op->spare ? instruction->vector : 1));
    if (space != WM_PTX_SHARED && instruction->strong) {
        note_order(decoder, op);
    }
    kernel->blocks_interact |=
        space != WM_PTX_SHARED && (instruction->strong || WM_PTX_HAS(instruction, CG));
    return WM_OK;
}

/* ptxas does not convert a literal here: of a decimal, a word takes the double's low bits. */
static wm_status take_fragment(wm_decoder *decoder, const wm_op *op, const wm_ptx_operand *operand,
                               wm_ptx_type element, wm_slot *slots) {
    const wm_ptx_type type = wm_ptx_bits(element) <= 32 ? WM_PTX_B32 : element;
    if (has_own_slot(operand)) {
        return slot_of(decoder, op, operand, type, slots);
    }
    for (uint32_t i = 0; i < operand->count; i++) {
        WM_TRY(slot_of(decoder, op, &operand->items[i], type, &slots[i]));
    }
    return WM_OK;
}

static wm_status translate_product(wm_decoder *decoder, wm_op *op) {
    op->run = wm_product_handler(op, decoder->kernel->module->emu->wide);
    if (op->source->opcode == WM_PTX_MOVMATRIX) {
        return take_operands(decoder, op);
    }
    WM_TRY(take_results(decoder, op));
    wm_held_fragment *held = NULL;
    WM_NEW(decoder->arena, held, WM_MATRIX_D + 1, decoder->error);
    wm_slot *next = op->in;
    for (wm_matrix_role role = WM_MATRIX_A; role <= WM_MATRIX_C; role++) {
        const wm_fragment layout = wm_fragment_of(op->source, role);
        WM_TRY(take_fragment(decoder, op, &op->source->operands[1 + role], layout.type, next));
        wm_fragment_hold(&held[role], layout, next);
        next += layout.registers;
    }
    wm_fragment_hold(&held[WM_MATRIX_D], wm_fragment_of(op->source, WM_MATRIX_D), op->out);
    op->fragments = held;
    return WM_OK;
}

static wm_status translate_group_product(wm_decoder *decoder, wm_op *op) {
    WM_TRY(take_operands(decoder, op));
    for (uint32_t i = 0; i < op->out_count; i++) {
        if (op->out[i].bits != 32) {
            return refuse(decoder, op->source);
        }
        op->in[op->in_count - op->out_count + i] = op->out[i];
    }
    op->run = wm_group_product_handler(decoder->kernel->module->emu->wide);
    decoder->kernel->multiplies_in_groups = true;
    return WM_OK;
}

static wm_status translate_matrix_access(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *access = op->source;
    WM_TRY(take_results(decoder, op));
    WM_TRY(take_address(decoder, op, &access->operands[access->writes]));
    WM_TRY(flatten(decoder, op, access->writes + 1, access->operand_count, op->in, 1));
    if (access->opcode == WM_PTX_LDMATRIX || access->opcode == WM_PTX_STMATRIX) {
        op->run = wm_run_tile_access;
        return WM_OK;
    }
    wm_held_fragment *held = NULL;
    wm_fragment_request request;
    WM_NEW(decoder->arena, held, 1, decoder->error);
    const wm_fragment layout = wm_fragment_moved(access);
    if (!access->writes) {
        WM_TRY(take_fragment(decoder, op, &access->operands[1], layout.type, op->in + 1));
    }
    wm_fragment_hold(held, layout, access->writes ? op->out : op->in + 1);
    if (wm_fragment_request_at(&held->layout, 0, &request)) {
        note_width(decoder->kernel, access, request.bytes);
    }
    op->fragments = held;
    op->run = wm_run_fragment_access;
    return WM_OK;
}

static wm_status translate_texture(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *fetch = op->source;
    const wm_ptx_operand *place = &fetch->operands[1];
    const uint32_t layered = WM_PTX_HAS(fetch, A1D) || WM_PTX_HAS(fetch, A2D);
    op->detail = WM_PTX_HAS(fetch, D1) || WM_PTX_HAS(fetch, A1D)   ? 1
                 : WM_PTX_HAS(fetch, D2) || WM_PTX_HAS(fetch, A2D) ? 2
                 : WM_PTX_HAS(fetch, D3)                           ? 3
                                                                   : 0;
    if (op->detail == 0 || place->count < op->detail + layered ||
        place->kind != WM_PTX_OPERAND_REGISTER || op->out_count != WM_VECTOR_ELEMENTS ||
        wm_ptx_bits(fetch->types[0]) != 32 || wm_ptx_bits(fetch->types[1]) != 32) {
        return refuse(decoder, fetch);
    }
    op->run = wm_run_texture;
    WM_TRY(take_results(decoder, op));
    for (uint32_t side = 0; side < op->detail; side++) {
        WM_TRY(slot_of(decoder, op, &place->items[layered + side], fetch->types[1],
                       &op->in[1 + side]));
    }
    if (layered) {
        WM_TRY(slot_of(decoder, op, &place->items[0], WM_PTX_U32, &op->in[1 + op->detail]));
    }
    return take_address(decoder, op, place);
}

/* Arguments and results are variables in the frame, or registers; arguments also literals. */
static wm_status take_actuals(wm_decoder *decoder, wm_op *op, const wm_ptx_operand *list,
                              wm_slot *slots) {
    for (uint32_t i = 0; i < list->count; i++) {
        const wm_ptx_operand *item = &list->items[i];
        if (item->kind != WM_PTX_OPERAND_VARIABLE) {
            WM_TRY(slot_of(decoder, op, item,
                           item->kind == WM_PTX_OPERAND_F32 ? WM_PTX_F32 : WM_PTX_B64, &slots[i]));
        } else if (!is_frame_variable(decoder, item)) {
            return refuse(decoder, op->source);
        }
    }
    return WM_OK;
}

static wm_status translate_call(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_operand *operands = op->source->operands;
    if (!has_own_slot(&operands[1])) {
        return refuse(decoder, op->source);
    }
    WM_TRY(take_actuals(decoder, op, &operands[0], op->out));
    WM_TRY(take_actuals(decoder, op, &operands[2], op->in + 1));
    const wm_ptx_function *callee = operands[1].kind == WM_PTX_OPERAND_FUNCTION
                                        ? &decoder->ptx->functions[operands[1].index]
                                        : NULL;
    if (callee != NULL && !callee->defined) {
        op->run = wm_runtime_handler(callee->name);
        decoder->kernel->keeps_state |=
            strcmp(callee->name, "malloc") == 0 || strcmp(callee->name, "free") == 0;
        return op->run != NULL ? WM_OK
                               : refuse_name(decoder, op->source, "the external function ",
                                             callee->name, strlen(callee->name));
    }
    decoder->calls = true;
    op->run = wm_run_call;
    return slot_of(decoder, op, &operands[1], WM_PTX_B64, &op->in[0]);
}

static wm_status translate_control(wm_decoder *decoder, wm_op *op) {
    switch (op->source->opcode) {
    case WM_PTX_BRA:
        return WM_OK;
    case WM_PTX_BRX:
        op->run = wm_run_indexed_branch;
        return slot_of(decoder, op, &op->source->operands[0], WM_PTX_U32, &op->in[0]);
    case WM_PTX_CALL:
        return translate_call(decoder, op);
    case WM_PTX_TRAP:
        op->run = wm_run_trap;
        return WM_OK;
    default:
        op->run =
            op->source->opcode == WM_PTX_EXIT || decoder->ptx->functions[decoder->function].kernel
                ? wm_run_exit
                : wm_run_return;
        return WM_OK;
    }
}

/* The handler of a copy that goes a way that is implemented, with the operands that it needs. */
static wm_handler copy_handler(wm_op *op) {
    const wm_ptx_instruction *copy = op->source;
    const bool inward = copy->spaces[0] == WM_PTX_SHARED && copy->spaces[1] == WM_PTX_GLOBAL;
    const bool outward = copy->spaces[0] == WM_PTX_GLOBAL && copy->spaces[1] == WM_PTX_SHARED;
    if (copy->opcode == WM_PTX_CP_ASYNC) {
        op->detail = (uint32_t)copy->operands[2].value;
        return inward && (op->detail == 4 || op->detail == 8 || op->detail == 16) ? wm_run_copy
                                                                                  : NULL;
    }
    const bool tensor = copy->opcode == WM_PTX_CP_TENSOR;
    const bool across =
        !tensor && copy->spaces[0] == WM_PTX_SHARED && copy->spaces[1] == WM_PTX_SHARED;
    if ((!inward && !outward && !across) ||
        copy->operand_count < 3U + !outward - tensor + WM_PTX_HAS(copy, MULTICAST)) {
        return NULL;
    }
    const uint32_t rank = copy->operands[inward].count;
    return !tensor ? wm_run_bulk : rank >= 1 && rank <= WM_TENSOR_RANK ? wm_run_tensor : NULL;
}

static wm_handler plain_handler(wm_op *op) {
    static const wm_handler handlers[WM_PTX_UNIT_COUNT] = {
        [WM_PTX_UNIT_SPACE_TEST] = wm_run_space_test,
        [WM_PTX_UNIT_BARRIER] = wm_run_barrier,
        [WM_PTX_UNIT_ACTIVE_MASK] = wm_run_active_mask,
        [WM_PTX_UNIT_COPY_ARRIVE] = wm_run_copy_arrive,
        [WM_PTX_UNIT_COPY_COMMIT] = wm_run_copy_commit,
        [WM_PTX_UNIT_COPY_WAIT] = wm_run_copy_wait,
        [WM_PTX_UNIT_GROUP_WAIT] = wm_run_group_wait,
        [WM_PTX_UNIT_CLUSTER_BARRIER] = wm_run_cluster_barrier,
        [WM_PTX_UNIT_CLUSTER_ADDRESS] = wm_run_cluster_address,
        [WM_PTX_UNIT_MBARRIER] = wm_run_mbarrier,
        [WM_PTX_UNIT_MBARRIER_WAIT] = wm_run_mbarrier_wait};
    return op->source->unit == WM_PTX_UNIT_COPY ? copy_handler(op) : handlers[op->source->unit];
}

wm_status wm_decoder_translate(wm_decoder *decoder, const wm_ptx_instruction *instruction,
                               wm_op *op) {
    *op = (wm_op){.source = instruction, .routine = decoder->function};
    WM_TRY(make_slots(decoder, op));
    if (instruction->guard != WM_PTX_NO_INDEX) {
        op->guard = decoder->slots[instruction->guard].offset;
        op->guard_flip = instruction->guard_negated ? UINT32_MAX : 0;
    }
    if (wm_ptx_can_evaluate(instruction)) {
        return translate_arithmetic(decoder, op);
    }
    switch (instruction->unit) {
    case WM_PTX_UNIT_CONTROL:
        return translate_control(decoder, op);
    case WM_PTX_UNIT_ADDRESS:
        return translate_conversion(decoder, op);
    case WM_PTX_UNIT_ACCESS:
        return translate_access(decoder, op);
    case WM_PTX_UNIT_MATRIX:
        return translate_product(decoder, op);
    case WM_PTX_UNIT_MATRIX_ACCESS:
        return translate_matrix_access(decoder, op);
    case WM_PTX_UNIT_GROUP_PRODUCT:
        return translate_group_product(decoder, op);
    case WM_PTX_UNIT_TEXTURE:
        return translate_texture(decoder, op);
    case WM_PTX_UNIT_COLLECTIVE:
        WM_TRY(take_operands(decoder, op));
        op->run = wm_collective_handler(op, decoder->kernel->module->emu->wide);
        return WM_OK;
    case WM_PTX_UNIT_HINT:
        op->run = wm_run_hint;
        return WM_OK;
    default:
        break;
    }
    decoder->kernel->syncs_cluster |= instruction->unit == WM_PTX_UNIT_CLUSTER_BARRIER;
    op->run = plain_handler(op);
    return op->run == NULL ? refuse(decoder, instruction) : take_operands(decoder, op);
}
