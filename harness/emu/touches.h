/* The bytes of global memory that a piece of work was seen to use, and how. */
#ifndef WM_EMU_TOUCHES_H
#define WM_EMU_TOUCHES_H

#include "ptx/module.h"

/* A kind of use is a set of these. */
enum {
    WM_TOUCHED_WRITES = 1,
    WM_TOUCHED_STRONG = 2,  /* atomic, volatile or ordered */
    WM_TOUCHED_AWAITED = 4, /* after its block has waited for the grid that it depends on */
    WM_TOUCHED_SIGNALS = 8  /* a strong store, or an atomic of the system's scope */
};

enum {
    WM_PATTERN_BYTES = 4096
};

/* A bit for each byte of an aligned page. */
typedef struct {
    uint64_t words[WM_PATTERN_BYTES / 64];
} wm_page_bits;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t kind;
    uint32_t pattern;             /* 1 + the index of what each page repeats; 0 for all bytes */
    const wm_ptx_location *place; /* of a kernel's first access there, or NULL */
} wm_touched;

/* Starts as {0}. */
typedef struct {
    wm_touched *spans;
    size_t span_count;
    wm_page_bits *patterns;
    size_t pattern_count;
} wm_touches;

/* Adds the bytes that are set, of the page at `start`. Pages must come by kind and then address. */
void wm_touches_add_page(wm_touches *touches, wm_arena *arena, wm_touched page,
                         const wm_page_bits *used);

/* Puts spans that were added in any order by kind and then address, and joins those that meet. */
void wm_touches_sort(wm_touches *touches);

wm_touches wm_touches_copy(wm_arena *arena, const wm_touches *touches);

/* Two uses of one byte, of which at least one writes, and at least one is not strong. */
typedef struct {
    const wm_touched *sides[2];
    uint64_t address;
} wm_clash;

/* Finds the first that `counts` accepts. Of the second side, it leaves out the `spared` kinds. */
bool wm_touches_clash(const wm_touches *first, const wm_touches *second, uint32_t spared,
                      bool (*counts)(void *context, uint64_t address), void *context,
                      wm_clash *clash);

#endif
