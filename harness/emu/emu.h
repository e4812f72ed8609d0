/* The emulator: runs PTX warp by warp, counts what it does, and stops at the first broken rule. */
#ifndef WM_EMU_EMU_H
#define WM_EMU_EMU_H

#include "card/shape.h"
#include "card/tensor.h"
#include "ptx/module.h"
#include "result/figures.h"

typedef struct wm_emu wm_emu;
typedef struct wm_emu_module wm_emu_module;
typedef struct wm_emu_kernel wm_emu_kernel;

/* What one instruction did in one launch. */
typedef struct {
    const wm_ptx_instruction *instruction;
    wm_counts counts;
    uint64_t loop_entries; /* of a loop's first instruction: the runs that came from outside */
    uint64_t wavefronts;   /* in shared memory, at the width of wm_emu_set_width */
    uint64_t conflicts;
} wm_site;

/* The checks that hardware tolerates, and that can therefore be warnings. */
typedef enum {
#define WM_CHECK(name, text) WM_EMU_CHECK_##name,
#include "emu/observe/observers.def"

    WM_EMU_CHECK_COUNT
} wm_emu_check;

/* By wm_emu_check; ends with NULL. */
extern const char *const wm_emu_check_names[WM_EMU_CHECK_COUNT + 1];

typedef struct {
    uint64_t seed;                    /* of the schedule */
    uint32_t tolerated;               /* a bit for each wm_emu_check that only warns */
    uint64_t block_instruction_limit; /* 0 for WM_LIMIT_BLOCK_INSTRUCTIONS */
    uint64_t heap_bytes;              /* for malloc in kernels; 0 for a card's default */
    bool portable;                    /* use no vector instructions beyond the baseline's */
    void *context;
    /* Both optional. `warn` hears the first trip of each tolerated check in a launch, and `print` a
     * kernel's printf. */
    void (*warn)(void *context, wm_emu_check check, const char *message);
    void (*print)(void *context, const char *text);
    /* Optional: hears of each instruction that ran, after each launch. */
    void (*site)(void *context, const wm_site *site);
} wm_emu_options;

/* The card is copied. The caller owns *emu; modules and kernels end with it. */
wm_status wm_emu_create(const wm_card *card, const wm_emu_options *options, wm_emu **emu,
                        wm_error *error);
void wm_emu_destroy(wm_emu *emu);

/* New memory holds a fixed pattern that is not zero. WM_SKIPPED when the card is full. */
wm_status wm_emu_allocate(wm_emu *emu, const char *name, uint64_t bytes, uint64_t *address,
                          wm_error *error);

/* Lets kernels reach the caller's own memory, until it is released. */
wm_status wm_emu_map(wm_emu *emu, const char *name, void *memory, uint64_t bytes, uint64_t *address,
                     wm_error *error);

/* False if no allocation starts there. */
bool wm_emu_release(wm_emu *emu, uint64_t address);

uint64_t wm_emu_free_bytes(const wm_emu *emu);

/* Where a range of device memory lies on the host. WM_FAULT unless one allocation holds it. */
wm_status wm_emu_view(const wm_emu *emu, uint64_t address, uint64_t bytes, void **memory,
                      wm_error *error);

/* Allocates and initialises the module's variables. `ptx` must outlive the emulator. */
wm_status wm_emu_load(wm_emu *emu, const wm_ptx_module *ptx, wm_emu_module **module,
                      wm_error *error);

/* A __device__ or __constant__ variable. WM_BAD_INPUT if there is none of this symbol. */
wm_status wm_emu_find_variable(const wm_emu_module *module, const char *name, uint64_t *address,
                               uint64_t *bytes, wm_error *error);

/* Decodes a kernel. WM_SKIPPED, with the instruction and its line, if it uses one that is not
 * implemented. */
wm_status wm_emu_prepare(wm_emu_module *module, const wm_ptx_function *function,
                         wm_emu_kernel **kernel, wm_error *error);

/* Has a site count its lanes as moving `bytes` each, a power of two, as when ptxas fuses accesses.
 * Its `counts` stay those of its own width. */
void wm_emu_set_width(wm_emu_kernel *kernel, const wm_ptx_instruction *instruction, uint32_t bytes);

/* Runs a kernel to its end and adds to `counts`. arguments[i] points at the bytes of parameter i.
 * WM_FAULT names the kernel, source line, block and thread. */
wm_status wm_emu_launch(wm_emu_kernel *kernel, const wm_shape *shape, const void *const *arguments,
                        wm_counts *counts, wm_error *error);

/* Empties the modelled L2. Each launch starts with empty L1s. */
void wm_emu_flush_caches(wm_emu *emu);

wm_status wm_emu_encode_tensor(const wm_tensor *tensor, wm_tensor_map *map, wm_error *error);

#endif
