/* The basic blocks and loops of machine code. */
#include "base/sizes.h"
#include "model/code.h"

#include <string.h>

static bool ends_block(const wm_sass *instruction) {
    return instruction->kind == WM_SASS_BARRIER || instruction->kind >= WM_SASS_BRANCH;
}

static void link_block(wm_code *code, const uint32_t *block_at, uint32_t index) {
    wm_code_block *block = &code->blocks[index];
    const wm_sass *last = &code->instructions[block->end - 1];
    const bool leaves = last->kind == WM_SASS_BRANCH || last->kind == WM_SASS_END;
    const bool goes_on =
        (!leaves || (last->flags & WM_SASS_GUARDED)) && index + 1 < code->block_count;
    const uint32_t target =
        last->target == WM_SASS_NOWHERE ? WM_SASS_NOWHERE : block_at[last->target];
    const uint32_t usual = last->flags & WM_SASS_RARE ? WM_SASS_NOWHERE : target;
    block->next[0] = goes_on ? index + 1 : WM_SASS_NOWHERE;
    block->next[1] = last->kind == WM_SASS_BRANCH ? usual : WM_SASS_NOWHERE;
    block->callee = last->kind == WM_SASS_CALL ? usual : WM_SASS_NOWHERE;
    if (goes_on) {
        code->blocks[index + 1].unexplained = false;
    }
    if (last->kind == WM_SASS_BRANCH && target != WM_SASS_NOWHERE && target > index) {
        code->blocks[target].unexplained = false;
    }
}

/* Where nothing else leads to a block, the last indirect branch before it does. */
static void link_cases(wm_code *code) {
    uint32_t dispatcher = WM_SASS_NOWHERE;
    for (uint32_t i = 0; i < code->block_count; i++) {
        wm_code_block *block = &code->blocks[i];
        const wm_sass *last = &code->instructions[block->end - 1];
        dispatcher = code->instructions[block->first].flags & WM_SASS_FUNCTION ? WM_SASS_NOWHERE
                                                                               : dispatcher;
        block->dispatcher = block->unexplained ? dispatcher : WM_SASS_NOWHERE;
        block->unexplained &= dispatcher == WM_SASS_NOWHERE;
        dispatcher =
            last->kind == WM_SASS_BRANCH && last->target == WM_SASS_NOWHERE ? i : dispatcher;
    }
}

/* Code that lies out of line branches back too, but makes no loop. */
static bool leads_to(const wm_code *code, uint32_t from, uint32_t to, bool *reached) {
    memset(reached + from, 0, to - from + 1);
    reached[from] = true;
    for (uint32_t i = from; i < to; i++) {
        const uint32_t dispatcher = code->blocks[i].dispatcher;
        reached[i] |= dispatcher >= from && dispatcher < i && reached[dispatcher];
        for (size_t side = 0; side < 2 && reached[i]; side++) {
            const uint32_t next = code->blocks[i].next[side];
            reached[next > i && next <= to ? next : i] = true;
        }
    }
    return reached[to];
}

static void find_loops(wm_code *code, bool *reached) {
    for (uint32_t i = 0; i < code->block_count; i++) {
        const uint32_t back = code->blocks[i].next[1];
        if (back <= i && leads_to(code, back, i, reached)) {
            code->blocks[back].loop_end = i + 1;
        }
    }
    /* Loops that overlap are made to nest. */
    uint32_t open = WM_SASS_NOWHERE;
    for (uint32_t i = 0; i < code->block_count; i++) {
        while (open != WM_SASS_NOWHERE && code->blocks[open].loop_end <= i) {
            open = code->blocks[open].loop;
        }
        code->blocks[i].loop = open;
        for (uint32_t outer = open; outer != WM_SASS_NOWHERE; outer = code->blocks[outer].loop) {
            code->blocks[outer].loop_end =
                (uint32_t)wm_max(code->blocks[outer].loop_end, code->blocks[i].loop_end);
        }
        open = code->blocks[i].loop_end != 0 ? i : open;
    }
}

wm_status wm_code_find_blocks(wm_arena *arena, wm_code *code, wm_error *error) {
    uint32_t *block_at = NULL;
    bool *reached = NULL;
    WM_NEW(arena, block_at, code->count, error);
    for (uint32_t i = 0; i < code->count; i++) {
        const wm_sass *own = &code->instructions[i];
        if (i == 0 || (own->flags & WM_SASS_LABELLED) || ends_block(own - 1)) {
            const bool routine =
                own->line == 0 && i > 0 &&
                ((own->flags & WM_SASS_ROUTINE) || code->blocks[code->block_count - 1].routine);
            WM_PUSH(arena, code->blocks, code->block_count,
                    (wm_code_block){.first = i,
                                    .routine = routine,
                                    .unexplained = !routine && (own->flags & WM_SASS_LABELLED)});
        }
        block_at[i] = code->block_count - 1;
        code->blocks[block_at[i]].end = i + 1;
    }
    for (uint32_t i = 0; i < code->block_count; i++) {
        link_block(code, block_at, i);
    }
    link_cases(code);
    WM_NEW(arena, reached, code->block_count, error);
    find_loops(code, reached);
    return WM_OK;
}
