/* The emulator: runs PTX warp by warp, and counts and checks what it does. It runs on after a
 * finding, and stops at a fault that leaves nothing sensible to do. */
#ifndef WM_EMU_EMU_H
#define WM_EMU_EMU_H

#include "card/shape.h"
#include "card/tensor.h"
#include "card/texture.h"
#include "card/traffic.h"
#include "ptx/module.h"
#include "result/checks.h"
#include "result/figures.h"

typedef struct wm_emu wm_emu;
typedef struct wm_emu_module wm_emu_module;
typedef struct wm_emu_kernel wm_emu_kernel;

/* What one instruction did in one launch. */
typedef struct {
    const wm_ptx_instruction *instruction;
    wm_counts counts;
    uint64_t loop_entries; /* of a loop's first instruction: the runs that came from outside */
    uint64_t wavefronts;   /* in shared memory, as wm_emu_fuse has it counted */
    uint64_t conflicts;
} wm_site;

/* One request of a warp to global memory. */
typedef struct {
    const wm_ptx_instruction *instruction;
    wm_access_kind kind;
    uint32_t mask;
    uint32_t bytes;            /* of a lane */
    const uint64_t *addresses; /* by lane; NULL if the lanes share one run */
    const wm_footprint *footprint;
    uint32_t block; /* counts the blocks that this emulator has started */
    uint32_t warp;
    uint32_t clock;  /* the cache lines that the warp has loaded so far */
    uint32_t buffer; /* of the first lane, as wm_emu_buffer_of numbers it */
    uint64_t buffer_bytes;
} wm_emu_request;

/* What a check has found. All but the message lasts as long as the emulator. */
typedef struct {
    wm_check check;
    const char *kernel;
    const wm_ptx_location *place;
    const wm_ptx_location *rival; /* the other side of a race, or NULL */
    const char *message;
} wm_emu_finding;

typedef struct {
    uint64_t seed;                    /* of the schedule */
    uint64_t block_instruction_limit; /* 0 for WM_LIMIT_BLOCK_INSTRUCTIONS */
    uint64_t heap_bytes;              /* for malloc in kernels; 0 for a card's default */
    bool zeroed;                      /* new memory holds zeros in place of the pattern */
    bool portable;                    /* use no vector instructions beyond the baseline's */
    /* Only some blocks will run, so nothing is checked or cached, and new memory is lazy zeros. */
    bool sampling;
    void *context;
    /* Both optional. `report` hears each finding once in a launch, and `print` a kernel's printf.
     */
    void (*report)(void *context, const wm_emu_finding *finding);
    void (*print)(void *context, const char *text);
    /* Optional: hears of each instruction that ran, after each launch. */
    void (*site)(void *context, const wm_site *site);
    /* Optional, together. A block that has ended gives its warp instructions, and its longest
     * warp's. */
    void (*request)(void *context, const wm_emu_request *request);
    void (*block)(void *context, uint64_t steps, uint64_t longest);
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

/* Replaces the option `heap_bytes`. */
void wm_emu_set_heap(wm_emu *emu, uint64_t bytes);

uint64_t wm_emu_free_bytes(const wm_emu *emu);

enum {
    WM_EMU_BUFFERS = 4096
};

/* The number of the buffer that an address is meant for: below WM_EMU_BUFFERS, and 0 for none. */
uint32_t wm_emu_buffer_of(uint64_t address);
const char *wm_emu_buffer_name(const wm_emu *emu, uint32_t buffer);
uint64_t wm_emu_buffer_bytes(const wm_emu *emu, uint32_t buffer);

/* Where a range of device memory lies on the host. WM_FAULT unless one allocation holds it. */
wm_status wm_emu_view(const wm_emu *emu, uint64_t address, uint64_t bytes, void **memory,
                      wm_error *error);

/* The allocation at this address is unwritten from now on. A host that writes to it says so with
 * wm_emu_define, and `from` is the device memory that it copied, or 0. */
wm_status wm_emu_undefine(wm_emu *emu, uint64_t address, wm_error *error);
wm_status wm_emu_define(wm_emu *emu, uint64_t to, uint64_t from, uint64_t bytes, wm_error *error);

/* The aligned runs of `unit` bytes in a range of one allocation that are wholly unwritten. */
uint64_t wm_emu_count_unwritten(wm_emu *emu, uint64_t address, uint64_t bytes, uint32_t unit);

/* Reports an unwritten value that a kernel has copied into this allocation, and left there. */
void wm_emu_check_output(wm_emu *emu, uint64_t address);

/* From now on it trips "input-written" to write to the allocation at this address. */
void wm_emu_protect(wm_emu *emu, uint64_t address);

/* As findings give it. */
const char *wm_emu_kernel_name(const wm_emu_kernel *kernel);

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

/* What ptxas has made of an access. */
typedef struct {
    uint32_t width; /* the bytes that each lane moves, a power of two; 0 for its own */
    bool merged;    /* an atomic whose lanes on one address count as one */
} wm_fusion;

/* Has each site count its wavefronts that way. Its `counts` stay those of the PTX. */
void wm_emu_fuse(wm_emu_kernel *kernel,
                 wm_fusion (*fusion_of)(const void *context, const wm_ptx_instruction *instruction),
                 const void *context);

/* Runs a kernel to its end and adds to `counts`. arguments[i] points at the bytes of parameter i.
 * WM_FAULT names the kernel, source line, block and thread. */
wm_status wm_emu_launch(wm_emu_kernel *kernel, const wm_shape *shape, const void *const *arguments,
                        wm_counts *counts, wm_error *error);

/* Runs one block of such a launch, by its linear index. */
wm_status wm_emu_launch_block(wm_emu_kernel *kernel, const wm_shape *shape,
                              const void *const *arguments, uint64_t index, wm_error *error);

/* Empties the modelled L2. Each launch starts with empty L1s. */
void wm_emu_flush_caches(wm_emu *emu);

wm_status wm_emu_encode_tensor(const wm_tensor *tensor, wm_tensor_map *map, wm_error *error);

/* An array is read as the pitched memory that it is. The second is false if there is no such one.
 */
void wm_emu_add_texture(wm_emu *emu, const wm_texture *texture, uint64_t *handle);
bool wm_emu_remove_texture(wm_emu *emu, uint64_t handle);

#endif
