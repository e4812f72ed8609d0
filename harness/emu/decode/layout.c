/* Where a kernel's variables lie: parameters, shared arrays and frames. */
#include "base/sizes.h"
#include "emu/decode/decoder.h"
#include "ptx/symbol.h"

enum {
    PARAM_BYTES = 32764,
    FRAME_BYTES = 512 * 1024,
    FRAME_ALIGNMENT = 16
};

bool wm_decoder_is_in_frame(const wm_decoder *decoder, uint32_t variable) {
    const wm_ptx_space space = decoder->ptx->variables[variable].space;
    return (space == WM_PTX_LOCAL || space == WM_PTX_PARAM) &&
           decoder->kernel->places[variable] < FRAME_BYTES;
}

static wm_status add_array(wm_decoder *decoder, wm_shared_array array, uint64_t *address) {
    wm_emu_kernel *kernel = decoder->kernel;
    if (kernel->array_count == WM_MOST_ARRAYS) {
        return WM_FAIL(decoder->error, WM_SKIPPED, "more than the emulator's %d shared arrays",
                       WM_MOST_ARRAYS);
    }
    WM_PUSH(decoder->arena, kernel->arrays, kernel->array_count, array);
    *address = ((uint64_t)kernel->array_count << WM_ARRAY_SHIFT) + WM_ARRAY_BIAS + array.offset;
    return WM_OK;
}

/* The launch refuses a kernel whose offsets would not fit in 32 bits. */
static wm_status place_shared(wm_decoder *decoder, uint32_t index) {
    const wm_ptx_variable *variable = &decoder->ptx->variables[index];
    const uint64_t offset = variable->external ? decoder->kernel->dynamic_shared_offset
                                               : decoder->reach.shared_offsets[index];
    wm_shared_array array = {.offset = (uint32_t)offset,
                             .bytes = variable->external ? UINT32_MAX : (uint32_t)variable->bytes};
    WM_TRY(wm_symbol_read_variable(decoder->arena, variable->name, &array.name, decoder->error));
    return add_array(decoder, array, &decoder->kernel->places[index]);
}

static void note_reserved(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    *(bool *)context |=
        operand->kind == WM_PTX_OPERAND_SPECIAL && operand->index == WM_PTX_RESERVED_SMEM;
}

/* Cooperative groups of several warps work in the part of shared memory that the driver reserves.
 * Here it lies before the dynamic part, which keeps its banks. */
static wm_status place_reserved(wm_decoder *decoder) {
    wm_emu_kernel *kernel = decoder->kernel;
    bool used = false;
    for (uint32_t i = 0; i < decoder->ptx->function_count; i++) {
        const wm_ptx_function *function = &decoder->ptx->functions[i];
        for (uint32_t j = 0; decoder->reach.functions[i] && j < function->instruction_count; j++) {
            wm_ptx_visit(&function->instructions[j], note_reserved, &used);
        }
    }
    if (used) {
        const wm_shared_array array = {"reserved", (uint32_t)kernel->dynamic_shared_offset,
                                       WM_RESERVED_BYTES};
        uint64_t address = 0;
        WM_TRY(add_array(decoder, array, &address));
        kernel->reserved_address = (uint32_t)address;
        kernel->dynamic_shared_offset += WM_RESERVED_BYTES;
    }
    return WM_OK;
}

/* Gives a variable the next place after *used, which stays within the limit. */
static wm_status append(wm_decoder *decoder, uint32_t index, uint32_t *used, uint32_t limit) {
    const wm_ptx_variable *variable = &decoder->ptx->variables[index];
    const uint64_t offset = wm_round_up(*used, variable->alignment);
    if (offset + variable->bytes >= limit) {
        return WM_FAIL(decoder->error, WM_SKIPPED,
                       "%s lies past the limit of %u bytes of parameters or local memory",
                       variable->name, limit);
    }
    decoder->kernel->places[index] = offset;
    *used = (uint32_t)(offset + variable->bytes);
    return WM_OK;
}

static wm_status place_variable(wm_decoder *decoder, uint32_t index) {
    wm_emu_kernel *kernel = decoder->kernel;
    const wm_ptx_variable *variable = &decoder->ptx->variables[index];
    if (variable->space == WM_PTX_LOCAL || variable->space == WM_PTX_PARAM) {
        const bool wanted =
            variable->owner != WM_PTX_NO_INDEX && decoder->reach.functions[variable->owner];
        return wanted && kernel->places[index] == 0
                   ? append(decoder, index, &kernel->routines[variable->owner].frame_bytes,
                            FRAME_BYTES)
                   : WM_OK;
    }
    if (variable->space == WM_PTX_SHARED) {
        return decoder->reach.variables[index] ? place_shared(decoder, index) : WM_OK;
    }
    kernel->places[index] = kernel->module->addresses[index];
    return WM_OK;
}

wm_status wm_decoder_place_variables(wm_decoder *decoder) {
    wm_emu_kernel *kernel = decoder->kernel;
    WM_NEW(decoder->arena, kernel->places, decoder->ptx->variable_count, decoder->error);
    kernel->static_shared_bytes = decoder->reach.static_shared_bytes;
    kernel->dynamic_shared_offset = decoder->reach.dynamic_shared_offset;
    WM_TRY(place_reserved(decoder));
    for (uint32_t i = 0; i < kernel->function->param_count; i++) {
        WM_TRY(append(decoder, kernel->function->params[i], &kernel->param_bytes, PARAM_BYTES + 1));
        kernel->places[kernel->function->params[i]] += wm_window_base(WM_WINDOW_PARAM);
    }
    for (uint32_t i = 0; i < decoder->ptx->variable_count; i++) {
        WM_TRY(place_variable(decoder, i));
    }
    for (uint32_t i = 0; i < decoder->ptx->function_count; i++) {
        kernel->routines[i].frame_bytes =
            (uint32_t)wm_round_up(kernel->routines[i].frame_bytes, FRAME_ALIGNMENT);
    }
    return WM_OK;
}
