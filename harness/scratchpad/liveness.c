/* Live ranges, and the interference graph. */
#include "base/bits.h"
#include "scratchpad/flow.h"

/* `written` and `needed` are by block: at its start, and at its end. */
static bool spread(const wm_flow *flow, uint32_t position, uint64_t *written, uint64_t *needed) {
    const wm_ptx_graph *graph = &flow->graph;
    const uint32_t forward = graph->order[position];
    const uint32_t backward = graph->order[graph->order_count - 1 - position];
    const wm_ptx_block *block = &graph->blocks[forward];
    bool changed = false;
    uint64_t set = written[forward];
    for (uint32_t i = block->first; i < block->end; i++) {
        set |= flow->uses[i].writes;
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        changed |= wm_flow_add(&written[block->successors[i]], set);
    }
    block = &graph->blocks[backward];
    set = needed[backward];
    for (uint32_t i = block->first; i < block->end; i++) {
        set |= flow->uses[i].reads;
    }
    for (uint32_t i = 0; i < block->predecessor_count; i++) {
        changed |= wm_flow_add(&needed[block->predecessors[i]], set);
    }
    return changed;
}

wm_status wm_flow_find_live(wm_flow *flow) {
    const wm_ptx_graph *graph = &flow->graph;
    uint64_t *written = NULL;
    uint64_t *needed = NULL;
    WM_NEW(flow->arena, written, graph->block_count, flow->error);
    WM_NEW(flow->arena, needed, graph->block_count, flow->error);
    WM_NEW(flow->arena, flow->live, flow->kernel->instruction_count, flow->error);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = 0; position < graph->order_count; position++) {
            changed |= spread(flow, position, written, needed);
        }
    }
    for (uint32_t i = 0; i < flow->kernel->instruction_count; i++) {
        flow->live[i] = written[graph->block_of[i]] |= flow->uses[i].writes;
    }
    for (uint32_t i = flow->kernel->instruction_count; i-- > 0;) {
        flow->live[i] &= needed[graph->block_of[i]] |= flow->uses[i].reads;
    }
    return WM_OK;
}

static bool spread_recent(const wm_flow *flow, const wm_ptx_block *block, uint64_t *recent) {
    uint64_t set = recent[block->first];
    bool changed = false;
    for (uint32_t i = block->first; i < block->end; i++) {
        recent[i] = set;
        set = (flow->cuts[i] ? 0 : set) | wm_flow_touched(flow, i);
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        changed |= wm_flow_add(&recent[flow->graph.blocks[block->successors[i]].first], set);
    }
    return changed;
}

static void make_symmetric(uint64_t *graph, uint32_t count) {
    for (uint32_t a = 0; a < count; a++) {
        graph[a] &= wm_low_bits(count) & ~(UINT64_C(1) << a);
        for (uint64_t left = graph[a]; left != 0; left &= left - 1) {
            graph[__builtin_ctzll(left)] |= UINT64_C(1) << a;
        }
    }
}

void wm_flow_interfere(const wm_flow *flow, uint64_t *recent, uint64_t *graph) {
    memset(recent, 0, flow->kernel->instruction_count * sizeof *recent);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < flow->graph.order_count; i++) {
            changed |= spread_recent(flow, &flow->graph.blocks[flow->graph.order[i]], recent);
        }
    }
    for (uint32_t array = 0; array < flow->array_count; array++) {
        graph[array] = flow->pinned | flow->compared[array];
    }
    for (uint32_t i = 0; i < flow->kernel->instruction_count; i++) {
        const uint64_t touched = wm_flow_touched(flow, i);
        for (uint64_t left = touched; left != 0; left &= left - 1) {
            graph[__builtin_ctzll(left)] |=
                touched | flow->live[i] | (flow->cuts[i] ? 0 : recent[i]);
        }
    }
    make_symmetric(graph, flow->array_count);
}

void wm_flow_date(const wm_flow *flow, wm_plan_buffer *buffers, uint32_t *region_count) {
    uint32_t region = 0;
    uint64_t born = 0;
    for (uint32_t array = 0; array < flow->array_count; array++) {
        buffers[array].lower = 0;
        buffers[array].upper = 1;
    }
    for (uint32_t position = 0; position < flow->graph.order_count; position++) {
        const wm_ptx_block *block = &flow->graph.blocks[flow->graph.order[position]];
        for (uint32_t i = block->first; i < block->end; i++) {
            const uint64_t present = flow->pinned | flow->live[i] | wm_flow_touched(flow, i);
            for (uint64_t left = present; left != 0; left &= left - 1) {
                const int array = __builtin_ctzll(left);
                buffers[array].lower = ((born >> array) & 1) ? buffers[array].lower : region;
                buffers[array].upper = (int64_t)region + 1;
            }
            born |= present;
            region += flow->cuts[i];
        }
    }
    *region_count = region + 1;
}
