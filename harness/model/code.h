/* A kernel's machine code, joined to its PTX: basic blocks, loops, and the lines they stand for. */
#ifndef WM_MODEL_CODE_H
#define WM_MODEL_CODE_H

#include "model/listing.h"
#include "ptx/analysis/reach.h"

/* How surely a machine instruction runs as often as the line that it is labelled with. */
typedef enum {
    WM_ANCHOR_NONE,
    WM_ANCHOR_LOOSE, /* it is one copy of that line, but may have moved or be predicated */
    WM_ANCHOR_FIXED  /* it has effects, so it stands where the line does */
} wm_anchor;

/* A line of the PTX. Line 0 stands for every line that is not the kernel's. */
typedef struct {
    const wm_ptx_location *location; /* in the source; NULL for line 0 */
    uint32_t head;                   /* the line at which its block of PTX starts */
    uint32_t leader;                 /* the offset of its first instruction, in the text */
    uint32_t copies;                 /* its anchors */
    uint32_t width; /* of its widest access in the machine code, for a lane; 0 if it has none */
    bool swaps;     /* an atomic that ptxas has made a loop of swaps */
    bool merged;    /* an atomic whose lanes are combined before they reach memory */
} wm_code_line;

typedef struct {
    uint32_t first;
    uint32_t end;
    uint32_t next[2];    /* the blocks that usually follow, or WM_SASS_NOWHERE */
    uint32_t callee;     /* the block that its last instruction usually calls, or WM_SASS_NOWHERE */
    uint32_t loop_end;   /* of a loop's header: the block after the loop; otherwise 0 */
    uint32_t loop;       /* the header of the innermost other loop around it, or WM_SASS_NOWHERE */
    bool routine;        /* it is part of one of ptxas's own */
    bool unexplained;    /* no branch leads here: it starts a function */
    uint32_t dispatcher; /* of a case of a switch: the block with the indirect branch; or
                            WM_SASS_NOWHERE */
} wm_code_block;

typedef struct {
    wm_sass *instructions; /* their `line` is an index of `lines` */
    uint8_t *anchors;      /* a wm_anchor for each */
    uint32_t count;
    wm_code_block *blocks; /* a barrier ends one too */
    uint32_t block_count;
    wm_code_line *lines;
    uint32_t line_count;
    uint32_t *line_at; /* by line number of the PTX, from `first_line` */
    uint32_t first_line;
    uint32_t last_line;
    uint64_t constant_bytes; /* that it may read; the caller's to set */
} wm_code;

/* The result lives in the arena. `count` is at least 1. */
wm_status wm_code_join(wm_arena *arena, const wm_ptx_module *module, const wm_ptx_reach *reach,
                       const wm_sass *instructions, size_t count, wm_code *code, wm_error *error);

static inline uint32_t wm_code_line_of(const wm_code *code, uint32_t ptx_line) {
    return ptx_line < code->first_line || ptx_line > code->last_line
               ? 0
               : code->line_at[ptx_line - code->first_line];
}

/* blocks.c: a part of wm_code_join. */
wm_status wm_code_find_blocks(wm_arena *arena, wm_code *code, wm_error *error);

#endif
