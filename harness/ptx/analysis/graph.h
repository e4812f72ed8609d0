/* The control-flow graph of a function, with its loops. */
#ifndef WM_PTX_ANALYSIS_GRAPH_H
#define WM_PTX_ANALYSIS_GRAPH_H

#include "ptx/module.h"

typedef struct {
    uint32_t first;       /* instruction */
    uint32_t end;         /* one past its last instruction */
    uint32_t *successors; /* branch targets first, then the block that control falls into */
    uint32_t successor_count;
    uint32_t *predecessors;
    uint32_t predecessor_count;
    uint32_t position; /* in the graph's order; WM_PTX_NO_INDEX if unreachable */
    uint32_t loop_end; /* of a loop's header: the position after its last block; otherwise 0 */
} wm_ptx_block;

/* `order` lists the reachable blocks so that every edge runs forward, except one to the header of a
 * loop that holds it, and so that each loop's blocks are adjacent. Block 0 is the entry. */
typedef struct {
    wm_ptx_block *blocks; /* as they stand in the text */
    uint32_t block_count;
    uint32_t *block_of; /* each instruction's block */
    uint32_t *order;
    uint32_t order_count;
} wm_ptx_graph;

/* The graph of a defined function lives in the arena. WM_BAD_INPUT if loops nest too deeply. */
wm_status wm_ptx_graph_build(wm_arena *arena, const wm_ptx_function *function, wm_ptx_graph *graph,
                             wm_error *error);

/* Whether control can go on to the next instruction in the text. */
bool wm_ptx_falls_through(const wm_ptx_instruction *instruction);

#endif
