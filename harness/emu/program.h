/* A kernel, decoded for execution. */
#ifndef WM_EMU_PROGRAM_H
#define WM_EMU_PROGRAM_H

#include "emu/emu.h"
#include "emu/exec/vector_ops.h"

typedef struct wm_warp wm_warp;
typedef struct wm_op wm_op;

/* A value of each lane, in a warp's register file. A predicate is one mask; up to 32 bits take a
 * 32-bit word a lane, zero-extended; 64 bits take two. Literals have slots too. */
typedef struct {
    uint32_t offset;
    uint8_t bits; /* 0 for an absent operand, which reads as zero and is not written */
    bool negated;
    bool unread;    /* a register that no instruction reads */
    bool temporary; /* it lives within one basic block, and shares its slot with others that do */
} wm_slot;

typedef enum {
    WM_CONTROL_NEXT,   /* go on to the next operation */
    WM_CONTROL_POLL,   /* the same, but another thread may be meant to run first */
    WM_CONTROL_SWITCH, /* the operation has moved or suspended its path */
    WM_CONTROL_REST,   /* the warp's turn is over; no handler gives this */
    WM_CONTROL_FAULT
} wm_control;

/* `mask` holds the lanes that execute, and is never empty. */
typedef wm_control (*wm_handler)(wm_warp *warp, const wm_op *op, uint32_t mask);

enum {
    WM_VECTOR_ELEMENTS = 4,
    WM_LEAST_SLOTS = 6 /* each list is padded with absent operands to this length */
};

struct wm_op {
    wm_handler run;      /* NULL for a direct branch */
    uint32_t guard;      /* a predicate's offset */
    uint32_t guard_flip; /* all ones for a negated guard */
    wm_slot *out;
    wm_slot *in;
    uint32_t out_count;
    uint32_t in_count;
    uint32_t detail;         /* what the handler needs most: a branch's target, an access's bytes */
    uint32_t routine;        /* the function that holds it */
    uint64_t displacement;   /* added to in[0], for an access */
    const uint32_t *targets; /* of brx.idx; `detail` counts them */
    const struct wm_held_fragment
        *fragments;     /* of a product, by role; or the one that wmma moves */
    wm_formula formula; /* that gives its result from one lane's sources, if any does */
    wm_fusion fusion;
    bool latch;                       /* the one jump back to a loop's header */
    bool spare;                       /* a vector load with an element that nothing reads */
    bool polls;                       /* a strong read whose value steers the loop that it is in */
    bool guesses;                     /* a load whose value a compare-and-swap goes on to check */
    const wm_ptx_instruction *source; /* NULL for a jump that the decoder added */
};

static inline uint32_t wm_op_target_count(const wm_op *op) {
    return op->targets != NULL ? op->detail : op->run == NULL;
}

static inline uint32_t wm_op_target(const wm_op *op, uint32_t index) {
    return op->targets != NULL ? op->targets[index] : op->detail;
}

/* Whether nothing reads this element of a load. */
static inline bool wm_op_drops(const wm_op *op, size_t element) {
    return op->out[element].unread || op->out[element].bits == 0;
}

/* Whether it is a strong read whose value is used. */
static inline bool wm_op_observes(const wm_op *op) {
    return op->source->strong && op->source->writes &&
           (op->source->vector > 1 || !wm_op_drops(op, 0));
}

#define WM_ANY_PARAMETER UINT64_MAX

/* Stands for the 8 bytes at an offset in a kernel's parameters, and for others far from them. */
static inline uint64_t wm_parameter_bit(uint64_t offset) {
    return UINT64_C(1) << offset / sizeof(uint64_t) % 64;
}

/* A function's place in the program. Its parameters and locals form a frame in local memory. */
typedef struct {
    uint32_t entry; /* WM_PTX_NO_INDEX if the kernel does not reach it */
    uint32_t frame_bytes;
    wm_slot *registers; /* each slot that it uses, once */
    uint32_t register_count;
    wm_slot *formals; /* its parameters, then its results; absent unless they are registers */
} wm_emu_routine;

/* A slot that is filled before a warp starts: once for a literal, in each block for a special. */
typedef struct {
    wm_slot slot;
    uint64_t value; /* the literal, or a wm_ptx_special */
} wm_preset;

typedef struct {
    const char *name;
    uint32_t offset;
    uint32_t bytes; /* UINT32_MAX for dynamic shared memory */
} wm_shared_array;

enum {
    WM_RESERVED_BYTES = 1024
};

/* The slots that every file starts with. */
enum {
    WM_FILE_TRUE = 0,
    WM_FILE_CARRY = 4,
    WM_FILE_ZERO = 64,
    WM_FILE_FRAME = WM_FILE_ZERO + 256,
    WM_FILE_START = WM_FILE_FRAME + 256
};

struct wm_emu_kernel {
    wm_emu_module *module;
    const wm_ptx_function *function;
    const char *name; /* as in the source */
    wm_op *ops;
    uint32_t op_count;
    wm_emu_routine *routines; /* by index in the module */
    uint64_t *places; /* by variable: its address in its own space, or its offset in a frame */
    wm_preset *literals;
    size_t literal_count;
    wm_preset *specials;
    size_t special_count;
    wm_shared_array *arrays;
    uint32_t array_count;
    uint32_t file_bytes;
    uint32_t param_bytes;
    uint32_t local_bytes; /* of a thread */
    uint64_t static_shared_bytes;
    uint64_t dynamic_shared_offset;
    uint32_t reserved_address;   /* in shared memory, of the driver's part; 0 if it is not used */
    uint32_t granule_shift;      /* log2 of the narrowest access that may reach shared memory */
    uint64_t written_parameters; /* the pointers that it may write through */
    bool syncs_grid;             /* it asks for the state that a cooperative launch gives */
    bool syncs_cluster;          /* it uses its cluster's barrier */
    bool multiplies_in_groups;   /* by wgmma */
    bool blocks_interact;        /* through atomics or volatile accesses to global memory */
    bool keeps_state;            /* beyond the buffers: it reads a clock, or uses the heap */
    bool needs_order;            /* its outputs may depend on the order of its blocks */

    /* What its launches so far have shown. */
    double steps_per_block;
    double atomic_share; /* of its steps: requests to global memory */
    uint64_t unwatched_steps;
    struct wm_translation *translation;
};

/* The array at an offset in a block's shared memory, for a message. */
static inline wm_shared_array wm_array_at(const wm_emu_kernel *kernel, uint32_t offset) {
    wm_shared_array array = {.name = "shared memory"};
    for (uint32_t i = 0; i < kernel->array_count; i++) {
        if (offset >= kernel->arrays[i].offset &&
            offset - kernel->arrays[i].offset < kernel->arrays[i].bytes) {
            array = kernel->arrays[i];
        }
    }
    return array;
}

#endif
