/* Operations on registers, one lane at a time. */
#include "emu/handlers.h"
#include "emu/observe/events.h"
#include "ptx/semantics/evaluate.h"

wm_control wm_run_arithmetic(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_slot flag = {.offset = WM_FILE_CARRY, .bits = 1};
    WM_EACH_LANE (lane, mask) {
        uint64_t sources[WM_PTX_MOST_SOURCES];
        for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
            sources[i] = wm_read(warp, op->in[i], lane);
        }
        bool carry = wm_read(warp, flag, lane);
        const uint64_t result = wm_ptx_evaluate(op->source, sources, &carry);
        wm_write(warp, op->out[0], lane, result);
        wm_write(warp, op->out[1], lane, result >> 1);
        wm_write(warp, flag, lane, carry);
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_pack(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t bits = wm_ptx_bits(op->source->types[0]) / op->detail;
    WM_EACH_LANE (lane, mask) {
        uint64_t whole = 0;
        for (uint32_t i = 0; i < op->detail; i++) {
            whole |= (wm_read(warp, op->in[i], lane) & wm_low_bits(bits)) << (i * bits);
        }
        wm_write(warp, op->out[0], lane, whole);
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_unpack(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t bits = wm_ptx_bits(op->source->types[0]) / op->detail;
    WM_EACH_LANE (lane, mask) {
        const uint64_t whole = wm_read(warp, op->in[0], lane);
        for (uint32_t i = 0; i < op->detail; i++) {
            wm_write(warp, op->out[i], lane, (whole >> (i * bits)) & wm_low_bits(bits));
        }
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_vector_move(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        uint64_t values[WM_VECTOR_ELEMENTS];
        for (size_t i = 0; i < WM_VECTOR_ELEMENTS; i++) {
            values[i] = wm_read(warp, op->in[i], lane);
        }
        for (size_t i = 0; i < WM_VECTOR_ELEMENTS; i++) {
            wm_write(warp, op->out[i], lane, values[i]);
        }
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_offset(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        wm_write(warp, op->out[0], lane, wm_read(warp, op->in[0], lane) + op->displacement);
    }
    return WM_CONTROL_NEXT;
}

static wm_ptx_space space_of(const wm_emu *emu, uint64_t window) {
    switch (window) {
    case WM_WINDOW_SHARED:
        return WM_PTX_SHARED;
    case WM_WINDOW_LOCAL:
        return WM_PTX_LOCAL;
    case WM_WINDOW_PARAM:
        return WM_PTX_PARAM;
    default:
        return window < WM_WINDOW_COUNT && emu->regions[window].constant ? WM_PTX_CONST
                                                                         : WM_PTX_GLOBAL;
    }
}

wm_control wm_run_space_test(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        const wm_ptx_space space =
            space_of(warp->launch->emu, wm_window_of(wm_read(warp, op->in[0], lane)));
        wm_write(warp, op->out[0], lane, space == op->source->spaces[0]);
    }
    return WM_CONTROL_NEXT;
}

/* A tick is an instruction. A wait of seconds would then be a runaway loop, so time flies for a
 * block that is half-way to that limit. */
wm_control wm_run_clock(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_emu *emu = warp->launch->emu;
    if (warp->block->steps > emu->options.block_instruction_limit / 2) {
        emu->skipped_ticks += 1 << 16;
    }
    WM_EACH_LANE (lane, mask) {
        wm_write(warp, op->out[0], lane, warp->launch->clock + emu->skipped_ticks);
    }
    return WM_CONTROL_POLL;
}

wm_control wm_run_hint(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_opcode opcode = op->source->opcode;
    if (opcode == WM_PTX_FENCE || opcode == WM_PTX_MEMBAR) {
        wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
        wm_emit_sync(warp, op, WM_ORDER_PUBLISH, mask);
    } else if (opcode == WM_PTX_FENCE_PROXY && WM_PTX_HAS(op->source, ASYNC)) {
        wm_emit_sync(warp, op, WM_ORDER_PROXY_FENCE, mask);
    } else if (opcode == WM_PTX_GRID_WAIT) {
        wm_emit_sync(warp, op, WM_ORDER_GRID_WAIT, mask);
    }
    return opcode == WM_PTX_NANOSLEEP ? WM_CONTROL_POLL : WM_CONTROL_NEXT;
}
