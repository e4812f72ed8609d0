/* Orders a graph's blocks and finds its loops: a weak topological order, after Bourdoncle. */
#ifndef WM_PTX_ANALYSIS_ORDER_H
#define WM_PTX_ANALYSIS_ORDER_H

#include "ptx/analysis/graph.h"

/* Sets the graph's `order`, and each block's `position` and `loop_end`. */
wm_status wm_ptx_order_blocks(wm_arena *arena, wm_ptx_graph *graph, wm_error *error);

#endif
