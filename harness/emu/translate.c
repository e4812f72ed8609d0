/* One instruction to one operation: its slots and its handler. */
#include "base/bits.h"
#include "base/sizes.h"
#include "emu/access.h"
#include "emu/decoder.h"
#include "emu/handlers.h"
#include "ptx/evaluate.h"

static const wm_slot absent = {.offset = WM_FILE_ZERO};
static const wm_slot frame = {.offset = WM_FILE_FRAME, .bits = 64};

static wm_status refuse(const wm_decoder *decoder, const wm_ptx_instruction *instruction) {
    return WM_FAIL(
        decoder->error, WM_SKIPPED,
        "%s (%s:%u): the emulator does not implement %s, as used at line %u of the PTX: %.*s",
        decoder->kernel->name, instruction->location.file, instruction->location.line,
        instruction->mnemonic, instruction->ptx_line, (int)wm_min(instruction->span.length, 120),
        decoder->ptx->text + instruction->span.offset);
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
        return operand->index >= WM_PTX_CLOCK ? refuse(decoder, op->source)
                                              : wm_decoder_special(decoder, operand->index, slot);
    case WM_PTX_OPERAND_INTEGER:
    case WM_PTX_OPERAND_F32:
    case WM_PTX_OPERAND_F64:
        return wm_decoder_literal(decoder, bits, wm_ptx_literal(operand, type), slot);
    case WM_PTX_OPERAND_FUNCTION:
        return wm_decoder_literal(decoder, 64, wm_function_address(operand->index), slot);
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

static wm_ptx_type literal_type(const wm_ptx_instruction *instruction,
                                const wm_ptx_operand *operand, uint32_t source) {
    switch (wm_ptx_class_of(instruction)) {
    case WM_PTX_CLASS_ARITHMETIC:
        return wm_ptx_source_type(instruction, source);
    case WM_PTX_CLASS_MEMORY:
        return instruction->types[0] == WM_PTX_NONE ? WM_PTX_B64 : instruction->types[0];
    default:
        if (instruction->opcode == WM_PTX_VOTE && source == 0) {
            return WM_PTX_PRED;
        }
        return operand->address || (instruction->opcode == WM_PTX_MATCH && source == 0 &&
                                    instruction->types[0] == WM_PTX_B64)
                   ? WM_PTX_B64
                   : WM_PTX_B32;
    }
}

/* Flattens operands `first` to `end` - 1 into slots, from slots[used] on. */
static wm_status flatten(wm_decoder *decoder, const wm_op *op, uint32_t first, uint32_t end,
                         wm_slot *slots, uint32_t used, uint32_t room) {
    for (uint32_t i = first; i < end; i++) {
        const wm_ptx_operand *operand = &op->source->operands[i];
        const bool own_slot =
            operand->kind != WM_PTX_OPERAND_LIST && operand->kind != WM_PTX_OPERAND_PAIR;
        if (used + own_slot + operand->count > room) {
            return refuse(decoder, op->source);
        }
        const wm_ptx_type type = literal_type(op->source, operand, used);
        WM_TRY(own_slot ? slot_of(decoder, op, operand, type, &slots[used++]) : WM_OK);
        for (uint32_t item = 0; item < operand->count; item++) {
            WM_TRY(slot_of(decoder, op, &operand->items[item], type, &slots[used++]));
        }
    }
    return WM_OK;
}

static wm_status take_results(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_operand *result = op->source->operands;
    if (!wm_ptx_writes(op->source)) {
        return WM_OK;
    }
    /* Only a register of the function may be written: never a literal's slot. */
    bool writable = !result->address && result->kind != WM_PTX_OPERAND_VARIABLE;
    for (uint32_t i = 0; i < result->count; i++) {
        writable &= result->items[i].kind != WM_PTX_OPERAND_VARIABLE;
    }
    return writable ? flatten(decoder, op, 0, 1, op->out, 0, WM_OP_RESULTS)
                    : refuse(decoder, op->source);
}

static wm_status take_operands(wm_decoder *decoder, wm_op *op) {
    WM_TRY(take_results(decoder, op));
    return flatten(decoder, op, wm_ptx_writes(op->source), op->source->operand_count, op->in, 0,
                   WM_OP_SOURCES);
}

static wm_status translate_arithmetic(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_operand *result = &instruction->operands[0];
    const wm_ptx_operand *source = &instruction->operands[1];
    const bool move = instruction->opcode == WM_PTX_MOV;
    if (!wm_ptx_can_evaluate(instruction) || instruction->vector != 1 ||
        (result->kind == WM_PTX_OPERAND_PAIR && instruction->opcode != WM_PTX_SETP)) {
        return refuse(decoder, instruction);
    }
    if (move && source->kind == WM_PTX_OPERAND_SPECIAL && source->index >= WM_PTX_CLOCK) {
        op->run = wm_run_clock;
        return take_results(decoder, op);
    }
    if (move && is_frame_variable(decoder, source)) {
        op->run = wm_run_offset;
        WM_TRY(take_results(decoder, op));
        return take_address(decoder, op, source);
    }
    WM_TRY(take_operands(decoder, op));
    if (move && (result->count > 0 || source->count > 0)) {
        op->run = result->count > 0 ? wm_run_unpack : wm_run_pack;
        op->detail = result->count > 0 ? result->count : source->count;
        return WM_OK;
    }
    const wm_handler quick = wm_vector_handler(op, decoder->kernel->module->emu->wide);
    op->run = quick != NULL ? quick : wm_run_arithmetic;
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

static wm_status translate_access(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    wm_emu_kernel *kernel = decoder->kernel;
    const uint32_t address = wm_ptx_writes(instruction);
    const wm_ptx_space space = instruction->spaces[0];
    const bool atomic = instruction->opcode == WM_PTX_ATOM || instruction->opcode == WM_PTX_RED;
    op->detail = wm_ptx_access_bytes(instruction);
    if (op->detail == 0 || !instruction->operands[address].address ||
        (atomic && (instruction->vector != 1 || WM_PTX_HAS(instruction, ASYNC)))) {
        return refuse(decoder, instruction);
    }
    WM_TRY(take_results(decoder, op));
    WM_TRY(take_address(decoder, op, &instruction->operands[address]));
    WM_TRY(flatten(decoder, op, address + 1, instruction->operand_count, op->in, 1, WM_OP_SOURCES));
    op->run = atomic ? wm_run_atomic : wm_dense_handler(op, kernel->module->emu->wide);
    if (space == WM_PTX_SHARED || space == WM_PTX_GENERIC) {
        const uint32_t narrowest = op->detail / (wm_access_has_spare(op) ? instruction->vector : 1);
        kernel->granule_shift =
            (uint32_t)wm_min(kernel->granule_shift, (uint64_t)__builtin_ctz(narrowest));
    }
    kernel->blocks_interact |=
        space != WM_PTX_SHARED && (wm_access_is_strong(instruction) || WM_PTX_HAS(instruction, CG));
    return WM_OK;
}

static wm_status translate_call(wm_decoder *decoder, wm_op *op) {
    const wm_ptx_operand *operands = op->source->operands;
    for (uint32_t list = 0; list <= 2; list += 2) {
        for (uint32_t i = 0; i < operands[list].count; i++) {
            if (!is_frame_variable(decoder, &operands[list].items[i])) {
                return refuse(decoder, op->source);
            }
        }
    }
    const wm_ptx_function *callee = operands[1].kind == WM_PTX_OPERAND_FUNCTION
                                        ? &decoder->ptx->functions[operands[1].index]
                                        : NULL;
    if (callee != NULL && !callee->defined) {
        op->run = wm_runtime_handler(callee->name);
        if (op->run == NULL) {
            const wm_ptx_location location = op->source->location;
            return WM_FAIL(decoder->error, WM_SKIPPED,
                           "%s (%s:%u): the emulator does not implement the external function %s",
                           decoder->kernel->name, location.file, location.line, callee->name);
        }
        return WM_OK;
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
    if ((!inward && !outward) || copy->operand_count < 3U + inward - tensor) {
        return NULL;
    }
    const uint32_t rank = copy->operands[inward].count;
    return !tensor ? wm_run_bulk : rank >= 1 && rank <= WM_TENSOR_RANK ? wm_run_tensor : NULL;
}

static wm_handler synchronising_handler(wm_op *op) {
    switch (op->source->opcode) {
    case WM_PTX_ISSPACEP:
        return wm_run_space_test;
    case WM_PTX_BAR_ARRIVE:
    case WM_PTX_BAR_RED:
    case WM_PTX_BAR_SYNC:
        return wm_run_barrier;
    case WM_PTX_ACTIVEMASK:
        return wm_run_active_mask;
    case WM_PTX_CP_ASYNC:
    case WM_PTX_CP_BULK:
    case WM_PTX_CP_TENSOR:
        return copy_handler(op);
    case WM_PTX_CP_ARRIVE:
        return wm_run_copy_arrive;
    case WM_PTX_CP_COMMIT:
    case WM_PTX_CP_BULK_COMMIT:
        return wm_run_copy_commit;
    case WM_PTX_CP_WAIT_ALL:
    case WM_PTX_CP_WAIT_GROUP:
    case WM_PTX_CP_BULK_WAIT:
        return wm_run_copy_wait;
    case WM_PTX_MBARRIER_TEST:
    case WM_PTX_MBARRIER_TRY:
        return wm_run_mbarrier_wait;
    default:
        break;
    }
    if (wm_ptx_class_of(op->source) == WM_PTX_CLASS_MBARRIER) {
        return wm_run_mbarrier;
    }
    op->detail = op->source->operand_count - 1 - wm_ptx_writes(op->source);
    return wm_ptx_is_real(op->source->types[0]) ? NULL : wm_run_collective;
}

wm_status wm_decoder_translate(wm_decoder *decoder, const wm_ptx_instruction *instruction,
                               wm_op *op) {
    *op = (wm_op){.source = instruction, .routine = decoder->function};
    for (size_t i = 0; i < WM_OP_SOURCES; i++) {
        op->in[i] = op->out[i % WM_OP_RESULTS] = absent;
    }
    if (instruction->guard != WM_PTX_NO_INDEX) {
        op->guard = decoder->slots[instruction->guard].offset;
        op->guard_flip = instruction->guard_negated ? UINT32_MAX : 0;
    }
    const wm_ptx_class class = wm_ptx_class_of(instruction);
    switch (class) {
    case WM_PTX_CLASS_UNKNOWN:
        return refuse(decoder, instruction);
    case WM_PTX_CLASS_ARITHMETIC:
        return translate_arithmetic(decoder, op);
    case WM_PTX_CLASS_CONTROL:
        return translate_control(decoder, op);
    case WM_PTX_CLASS_HINT:
        op->run = wm_run_hint;
        return WM_OK;
    default:
        break;
    }
    if (class == WM_PTX_CLASS_MEMORY && instruction->opcode != WM_PTX_ISSPACEP) {
        return instruction->opcode == WM_PTX_CVTA ? translate_conversion(decoder, op)
                                                  : translate_access(decoder, op);
    }
    op->run = synchronising_handler(op);
    return op->run == NULL ? refuse(decoder, instruction) : take_operands(decoder, op);
}
