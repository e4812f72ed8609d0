/* Lays a kernel's functions out as one array of operations. Blocks follow the graph's order, and
 * each loop ends in a single jump to its header, where lanes gather before the next iteration. */
#include "base/sizes.h"
#include "emu/decode/decoder.h"
#include "ptx/symbol.h"

enum {
    STACK_BYTES =
        16 * 1024 + 64, /* so that the lanes' stacks do not share a set of the CPU's cache */
    WIDEST_GRANULE_SHIFT = 2
};

typedef struct {
    wm_decoder *decoder;
    uint32_t *starts;  /* by block */
    uint32_t *latches; /* by loop header */
    uint32_t *from;    /* by operation, from `first` on: the block that it ends or lies in */
    uint32_t from_count;
    uint32_t first;
} layout;

/* Until all blocks are placed, a branch's detail is its target block. */
static void emit(layout *code, uint32_t block, const wm_op *op) {
    wm_decoder *decoder = code->decoder;
    WM_PUSH(decoder->arena, decoder->kernel->ops, decoder->kernel->op_count, *op);
    decoder->kernel->ops[decoder->kernel->op_count - 1].routine = decoder->function;
    WM_PUSH(&decoder->scratch, code->from, code->from_count, block);
}

static wm_status emit_block(layout *code, uint32_t position) {
    wm_decoder *decoder = code->decoder;
    const wm_ptx_graph *graph = &decoder->graph;
    const uint32_t index = graph->order[position];
    const wm_ptx_block *block = &graph->blocks[index];
    const wm_ptx_instruction *instructions =
        decoder->ptx->functions[decoder->function].instructions;
    code->starts[index] = decoder->kernel->op_count;
    for (uint32_t i = block->first; i < block->end; i++) {
        wm_op op;
        WM_TRY(wm_decoder_translate(decoder, &instructions[i], &op));
        if (instructions[i].opcode == WM_PTX_BRA) {
            op.detail = block->successors[0];
        }
        emit(code, index, &op);
    }
    return WM_OK;
}

/* Emits the positions from `begin` to `end` - 1, which lie in the same loops; `begin` is the
 * header of the innermost if `headed`. */
static wm_status emit_range(layout *code, uint32_t begin, uint32_t end, bool headed) {
    const wm_ptx_graph *graph = &code->decoder->graph;
    const wm_ptx_instruction *instructions =
        code->decoder->ptx->functions[code->decoder->function].instructions;
    for (uint32_t position = begin; position < end;) {
        const uint32_t index = graph->order[position];
        const wm_ptx_block *block = &graph->blocks[index];
        if (block->loop_end != 0 && !(headed && position == begin)) {
            WM_TRY(emit_range(code, position, block->loop_end, true));
            code->latches[index] = code->decoder->kernel->op_count;
            emit(code, WM_PTX_NO_INDEX, &(wm_op){.detail = index, .latch = true});
            position = block->loop_end;
            continue;
        }
        WM_TRY(emit_block(code, position++));
        const bool adjacent = position < end && graph->order[position] == index + 1;
        if (wm_ptx_falls_through(&instructions[block->end - 1]) && !adjacent) {
            emit(code, index, &(wm_op){.detail = index + 1});
        }
    }
    return WM_OK;
}

static uint32_t target_of(const layout *code, uint32_t from, uint32_t to) {
    const wm_ptx_block *blocks = code->decoder->graph.blocks;
    return from != WM_PTX_NO_INDEX && blocks[to].position <= blocks[from].position
               ? code->latches[to]
               : code->starts[to];
}

static wm_status link_branches(const layout *code) {
    wm_decoder *decoder = code->decoder;
    for (uint32_t i = 0; i < code->from_count; i++) {
        wm_op *op = &decoder->kernel->ops[code->first + i];
        if (op->run == NULL) {
            op->detail = target_of(code, code->from[i], op->detail);
        } else if (op->source->opcode == WM_PTX_BRX) {
            uint32_t *targets = NULL;
            op->detail = op->source->operands[1].count;
            WM_NEW(decoder->arena, targets, op->detail, decoder->error);
            for (uint32_t target = 0; target < op->detail; target++) {
                targets[target] = target_of(
                    code, code->from[i], decoder->graph.blocks[code->from[i]].successors[target]);
            }
            op->targets = targets;
        }
    }
    return WM_OK;
}

static wm_status decode_function(wm_decoder *decoder, uint32_t function) {
    decoder->function = function;
    WM_TRY(wm_ptx_graph_build(&decoder->scratch, &decoder->ptx->functions[function],
                              &decoder->graph, decoder->error));
    WM_TRY(wm_decoder_place_registers(decoder));
    layout code = {.decoder = decoder, .first = decoder->kernel->op_count};
    WM_NEW(&decoder->scratch, code.starts, decoder->graph.block_count, decoder->error);
    WM_NEW(&decoder->scratch, code.latches, decoder->graph.block_count, decoder->error);
    decoder->kernel->routines[function].entry = code.first;
    WM_TRY(emit_range(&code, 0, decoder->graph.order_count, false));
    WM_TRY(link_branches(&code));
    return wm_decoder_find_intent(decoder);
}

static wm_status decode(wm_decoder *decoder) {
    wm_emu_kernel *kernel = decoder->kernel;
    const wm_ptx_module *ptx = decoder->ptx;
    wm_symbol symbol;
    WM_TRY(wm_symbol_read(decoder->arena, kernel->function->name, &symbol, decoder->error));
    kernel->name = symbol.brief;
    WM_TRY(wm_ptx_reach_from(&decoder->scratch, ptx, kernel->function, &decoder->reach,
                             decoder->error));
    WM_NEW(decoder->arena, kernel->routines, ptx->function_count, decoder->error);
    WM_TRY(wm_decoder_place_variables(decoder));
    for (uint32_t i = 0; i < ptx->function_count; i++) {
        kernel->routines[i].entry = WM_PTX_NO_INDEX;
        const bool callable = ptx->functions[i].defined &&
                              (!ptx->functions[i].kernel || &ptx->functions[i] == kernel->function);
        if (decoder->reach.functions[i] && callable) {
            WM_TRY(decode_function(decoder, i));
        }
    }
    kernel->local_bytes = kernel->routines[kernel->function - ptx->functions].frame_bytes +
                          (decoder->calls ? STACK_BYTES : 0);
    return WM_OK;
}

wm_status wm_emu_prepare(wm_emu_module *module, const wm_ptx_function *function,
                         wm_emu_kernel **kernel, wm_error *error) {
    wm_decoder decoder = {.arena = &module->emu->arena, .error = error, .ptx = module->ptx};
    WM_NEW(decoder.arena, decoder.kernel, 1, error);
    *decoder.kernel = (wm_emu_kernel){.module = module,
                                      .function = function,
                                      .file_bytes = WM_FILE_START,
                                      .granule_shift = WIDEST_GRANULE_SHIFT};
    const wm_status status = decode(&decoder);
    wm_arena_free(&decoder.scratch);
    *kernel = status == WM_OK ? decoder.kernel : NULL;
    return status;
}

uint32_t wm_emu_site_count(const wm_emu_kernel *kernel) {
    return kernel->op_count;
}

const char *wm_emu_kernel_name(const wm_emu_kernel *kernel) {
    return kernel->name;
}

void wm_emu_fuse(wm_emu_kernel *kernel,
                 wm_fusion (*fusion_of)(const void *context, const wm_ptx_instruction *instruction),
                 const void *context) {
    for (wm_op *op = kernel->ops; op < kernel->ops + kernel->op_count; op++) {
        op->fusion = op->source == NULL ? (wm_fusion){0} : fusion_of(context, op->source);
    }
}
