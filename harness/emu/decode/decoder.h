/* The decoder's state, shared by the files that lay out variables, registers and code. */
#ifndef WM_EMU_DECODE_DECODER_H
#define WM_EMU_DECODE_DECODER_H

#include "base/map.h"
#include "emu/machine.h"
#include "emu/program.h"
#include "ptx/analysis/graph.h"
#include "ptx/analysis/reach.h"

typedef struct {
    wm_arena *arena;  /* the emulator's: holds the kernel */
    wm_arena scratch; /* ends with the decoding */
    wm_error *error;
    const wm_ptx_module *ptx;
    wm_emu_kernel *kernel;
    wm_ptx_reach reach;
    wm_map presets; /* to a slot's offset */
    bool calls;
    const wm_ptx_instruction *first_strong; /* of those that may reach global memory */

    /* Of the function in hand. */
    uint32_t function;
    wm_ptx_graph graph;
    wm_slot *slots; /* by register */
} wm_decoder;

/* layout.c */
wm_status wm_decoder_place_variables(wm_decoder *decoder);
bool wm_decoder_is_in_frame(const wm_decoder *decoder, uint32_t variable);

/* slots.c */
wm_status wm_decoder_place_registers(wm_decoder *decoder);
wm_status wm_decoder_literal(wm_decoder *decoder, uint32_t bits, uint64_t value, wm_slot *slot);
wm_status wm_decoder_special(wm_decoder *decoder, wm_ptx_special special, wm_slot *slot);

/* intent.c: once the function's operations are there, says which poll and guess, and adds to the
 * kernel's written parameters. */
wm_status wm_decoder_find_intent(wm_decoder *decoder);

/* translate.c: fills in all but a branch's targets. WM_SKIPPED for what is not implemented. */
wm_status wm_decoder_translate(wm_decoder *decoder, const wm_ptx_instruction *instruction,
                               wm_op *op);

#endif
