/* The emulator's state between launches. */
#ifndef WM_EMU_MACHINE_H
#define WM_EMU_MACHINE_H

#include "emu/addresses.h"
#include "emu/emu.h"

typedef enum {
#define WM_OBSERVER(name) WM_OBSERVER_##name,
#include "emu/observe/observers.def"
    WM_OBSERVER_COUNT
} wm_observer_index;

typedef struct {
    uint8_t *memory; /* NULL while the window is free */
    uint64_t bytes;
    bool owned;
    bool constant;
    char name[61];
    uint8_t uses;    /* by the latest launch; threads share it, so see wm_region_note */
    uint64_t digest; /* of its content; 0 if that has changed since */

    /* The observers'. */
    bool only_read;         /* as far as the kernel's code tells */
    struct wm_page *pages;  /* its history */
    uint64_t history_of;    /* the launch that those two are for */
    uint64_t *written;      /* a bit for each byte, from malloc; NULL if all are */
    uint64_t written_words; /* of that, from the first on: they are known to be full */
    wm_emu_finding copied;  /* the latest unwritten value to be copied here, if it has a kernel */
    bool *unchanged;        /* by piece, from malloc; NULL if nobody has asked */
    bool input;             /* no kernel should write it */
} wm_region;

enum {
    WM_USE_READ = 1,
    WM_USE_WRITTEN = 2,
    WM_USE_WRITTEN_UNSEEN = 4, /* by a block that is not watched, so all of it counts as written */
    WM_FRESH_BYTE = 0xcd
};

/* What malloc gave a kernel. Block i has the window WM_WINDOW_COUNT + i. */
typedef struct {
    wm_region region; /* keeps its name once it is freed */
    size_t next_freed;
} wm_heap_block;

typedef struct {
    wm_heap_block *blocks;
    size_t count;
    uint64_t used_bytes;
    size_t first_freed;
    size_t last_freed;
    size_t freed_count;
} wm_malloc_heap;

struct wm_emu {
    wm_arena arena;
    wm_card card;
    wm_emu_options options;
    wm_footprint_memo *footprints;
    void *observed[WM_OBSERVER_COUNT]; /* each observer's own */
    uint64_t used_bytes;
    uint64_t clock;         /* warp instructions so far: what %clock and %globaltimer read */
    uint64_t skipped_ticks; /* by which the clocks that kernels read are ahead of it */
    bool wide;              /* the CPU has AVX2 and FMA */
    uint64_t launches;
    uint64_t functions; /* of all modules */
    wm_malloc_heap heap;
    wm_texture *textures; /* by handle - 1; a free place has no width */
    size_t texture_count;
    struct wm_translation *translations; /* a list */
    wm_arena touch_arena;
    uint64_t largest_bytes; /* of any buffer so far */
    uint32_t first_free;    /* no window before it is */
    uint32_t window_end;    /* past the last that has been used */
    wm_region *regions;     /* by window */
    uint32_t *used;         /* the windows that have `uses` */
    uint32_t used_count;
};

/* For wm_emu_take_change. */
void wm_region_change(const wm_region *region, uint64_t offset, uint64_t bytes);

/* The buffer or block of the heap that an address was meant for. It may have no memory. */
static inline wm_region *wm_region_at(wm_emu *emu, uint64_t address) {
    const uint64_t window = wm_window_of(address);
    if (window < WM_WINDOW_COUNT) {
        return &emu->regions[window];
    }
    const uint64_t block = window - WM_WINDOW_COUNT;
    return block < emu->heap.count ? &emu->heap.blocks[block].region : &emu->regions[0];
}

/* Several threads may call it at once. */
void wm_region_note(wm_emu *emu, wm_region *region, uint8_t use);

struct wm_emu_module {
    wm_emu *emu;
    const wm_ptx_module *ptx;
    uint64_t *addresses; /* by variable; 0 for one that is not in global or constant memory */
    uint64_t first_function;
};

/* Device functions have addresses, for indirect calls. */
static inline uint64_t wm_function_address(const wm_emu_module *module, uint32_t function) {
    return wm_window_base(WM_WINDOW_CODE) + module->first_function + function;
}

#endif
