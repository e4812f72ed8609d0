/* The register file's layout. PTX has a register for every value; those that live within one basic
 * block share slots, which keeps the file of an unrolled kernel small enough for the CPU's cache.
 */
#include "base/sizes.h"
#include "emu/decode/decoder.h"

enum {
    FILE_BYTES = 16 << 20,
    SIZE_CLASSES = 3
};

typedef struct {
    uint32_t block;
    uint32_t first; /* instruction */
    uint32_t last;
    bool seen;
    bool temporary;
    bool read;
} lifetime;

typedef struct {
    wm_decoder *decoder;
    lifetime *lives;
    uint32_t instruction;
    bool guarded;
    uint32_t *free_offsets[SIZE_CLASSES];
    uint32_t free_count[SIZE_CLASSES];
    wm_status status;
} allocator;

static uint32_t size_class(uint32_t bits) {
    return bits == 1 ? 0 : bits == 64 ? 2 : 1;
}

static wm_status new_slot(wm_decoder *decoder, uint32_t bits, wm_slot *slot) {
    const uint32_t bytes = bits == 1 ? 4 : size_class(bits) * WM_WARP_SIZE * 4;
    const uint32_t offset = (uint32_t)wm_round_up(decoder->kernel->file_bytes, wm_min(bytes, 32));
    if (offset > FILE_BYTES) {
        return WM_FAIL(decoder->error, WM_SKIPPED,
                       "more registers and literals than the emulator's %d bytes a warp",
                       FILE_BYTES);
    }
    decoder->kernel->file_bytes = offset + bytes;
    *slot = (wm_slot){.offset = offset, .bits = (uint8_t)bits};
    return WM_OK;
}

static void note_use(void *context, const wm_ptx_operand *operand, bool written) {
    const allocator *state = context;
    if (operand->kind != WM_PTX_OPERAND_REGISTER) {
        return;
    }
    lifetime *life = &state->lives[operand->index];
    const uint32_t block = state->decoder->graph.block_of[state->instruction];
    if (!life->seen) {
        *life = (lifetime){.block = block,
                           .first = state->instruction,
                           .seen = true,
                           .temporary = written && !state->guarded};
    } else if (life->block != block || (!written && life->first == state->instruction)) {
        life->temporary = false;
    }
    /* A wgmma holds its registers until a wait. */
    life->temporary &= state->decoder->ptx->functions[state->decoder->function]
                           .instructions[state->instruction]
                           .opcode != WM_PTX_WGMMA;
    life->last = state->instruction;
    life->read |= !written;
}

static void give_slot(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    allocator *state = context;
    wm_decoder *decoder = state->decoder;
    if (operand->kind != WM_PTX_OPERAND_REGISTER || decoder->slots[operand->index].bits != 0 ||
        state->status != WM_OK) {
        return;
    }
    const uint32_t bits =
        wm_ptx_bits(decoder->ptx->functions[decoder->function].registers[operand->index].type);
    const uint32_t class = size_class(bits);
    wm_slot *slot = &decoder->slots[operand->index];
    const lifetime *life = &state->lives[operand->index];
    if (life->temporary && state->free_count[class] > 0) {
        *slot = (wm_slot){.offset = state->free_offsets[class][--state->free_count[class]],
                          .bits = (uint8_t)bits,
                          .unread = !life->read,
                          .temporary = true};
        return;
    }
    wm_emu_routine *routine = &decoder->kernel->routines[decoder->function];
    state->status = new_slot(decoder, bits, slot);
    slot->unread = !life->read;
    slot->temporary = life->temporary;
    routine->registers[routine->register_count++] =
        (wm_slot){.offset = slot->offset, .bits = class == 1 ? 32 : slot->bits};
}

static void take_back(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    allocator *state = context;
    lifetime *life =
        operand->kind == WM_PTX_OPERAND_REGISTER ? &state->lives[operand->index] : NULL;
    if (life != NULL && life->temporary && life->last == state->instruction) {
        const wm_slot slot = state->decoder->slots[operand->index];
        const uint32_t class = size_class(slot.bits);
        state->free_offsets[class][state->free_count[class]++] = slot.offset;
        life->temporary = false;
    }
}

static void visit_registers(allocator *state, wm_ptx_visitor visit) {
    const wm_ptx_instruction *instruction =
        &state->decoder->ptx->functions[state->decoder->function].instructions[state->instruction];
    state->guarded = instruction->guard != WM_PTX_NO_INDEX;
    if (state->guarded) {
        visit(state,
              &(wm_ptx_operand){.kind = WM_PTX_OPERAND_REGISTER, .index = instruction->guard},
              false);
    }
    wm_ptx_visit(instruction, visit, state);
}

/* Callers read and write the registers that are parameters and results, so they get slots of their
 * own before any other. */
static wm_status place_formals(allocator *state, const wm_ptx_function *function) {
    wm_decoder *decoder = state->decoder;
    wm_emu_routine *routine = &decoder->kernel->routines[decoder->function];
    const uint32_t count = function->param_count + function->result_count;
    WM_NEW(decoder->arena, routine->formals, count, decoder->error);
    for (uint32_t i = 0; i < count; i++) {
        const wm_ptx_variable *formal =
            &decoder->ptx->variables[i < function->param_count
                                         ? function->params[i]
                                         : function->results[i - function->param_count]];
        routine->formals[i] = (wm_slot){.offset = WM_FILE_ZERO};
        if (formal->in_register && function->registers[formal->held_in].type != WM_PTX_NONE) {
            state->lives[formal->held_in] = (lifetime){.read = true};
            give_slot(state,
                      &(wm_ptx_operand){.kind = WM_PTX_OPERAND_REGISTER, .index = formal->held_in},
                      false);
            routine->formals[i] = decoder->slots[formal->held_in];
        }
    }
    return state->status;
}

wm_status wm_decoder_place_registers(wm_decoder *decoder) {
    const wm_ptx_function *function = &decoder->ptx->functions[decoder->function];
    allocator state = {.decoder = decoder};
    WM_NEW(&decoder->scratch, state.lives, function->register_count, decoder->error);
    WM_NEW(&decoder->scratch, decoder->slots, function->register_count, decoder->error);
    WM_NEW(decoder->arena, decoder->kernel->routines[decoder->function].registers,
           function->register_count, decoder->error);
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        WM_NEW(&decoder->scratch, state.free_offsets[i], function->register_count, decoder->error);
    }
    for (state.instruction = 0; state.instruction < function->instruction_count;
         state.instruction++) {
        visit_registers(&state, note_use);
    }
    WM_TRY(place_formals(&state, function));
    for (state.instruction = 0; state.instruction < function->instruction_count;
         state.instruction++) {
        visit_registers(&state, give_slot);
        WM_TRY(state.status);
        visit_registers(&state, take_back);
    }
    return WM_OK;
}

static wm_status preset_slot(wm_decoder *decoder, bool special, uint32_t bits, uint64_t value,
                             wm_slot *slot) {
    wm_emu_kernel *kernel = decoder->kernel;
    uint64_t *key = NULL;
    WM_NEW(&decoder->scratch, key, 2, decoder->error);
    key[0] = value;
    key[1] = special ? SIZE_CLASSES : size_class(bits);
    uint64_t *offset =
        wm_map_insert(&decoder->presets, &decoder->scratch, (const char *)key, 2 * sizeof *key);
    if (*offset == 0) {
        WM_TRY(new_slot(decoder, bits, slot));
        *offset = slot->offset;
        if (special) {
            WM_PUSH(decoder->arena, kernel->specials, kernel->special_count,
                    (wm_preset){*slot, value});
        } else {
            WM_PUSH(decoder->arena, kernel->literals, kernel->literal_count,
                    (wm_preset){*slot, value});
        }
    }
    *slot = (wm_slot){.offset = (uint32_t)*offset, .bits = (uint8_t)bits};
    return WM_OK;
}

wm_status wm_decoder_literal(wm_decoder *decoder, uint32_t bits, uint64_t value, wm_slot *slot) {
    return preset_slot(decoder, false, bits, value, slot);
}

wm_status wm_decoder_special(wm_decoder *decoder, wm_ptx_special special, wm_slot *slot) {
    return preset_slot(decoder, true, 32, special, slot);
}
