/* What a user's program, through this library, asks of the worker that holds its device. The device
 * stays out of the program's reach, so whatever the program does to its own memory, the counts
 * hold. Requests are served in order, and only those marked "answered" make the program wait. */
#ifndef WM_RUNTIME_WIRE_H
#define WM_RUNTIME_WIRE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WM_WIRE_DESCRIPTOR = 199 /* of the socket */
};

typedef enum {
    WM_WIRE_CARD,     /* answered with a wm_wire_card */
    WM_WIRE_LACK,     /* the payload names what the library lacks; this ends the run */
    WM_WIRE_WAIT,     /* answered with the free bytes */
    WM_WIRE_ALLOCATE, /* `bytes`, with `object` to mirror the host's; answered with the address, or
                         0 */
    WM_WIRE_RELEASE,  /* `subject` */
    WM_WIRE_WRITE,    /* the payload to `subject` */
    WM_WIRE_READ,     /* answered with the `bytes` at `subject` */
    WM_WIRE_CHANGES,  /* the same, but only each wm_wire_run that may have changed, up to an empty
                         one; with `object`, unanswered, since the host has made those changes */
    WM_WIRE_CLAIM,  /* the host has written `bytes` at `subject`; with 0, none of its allocation */
    WM_WIRE_COPY,   /* `bytes` from `object` to `subject` */
    WM_WIRE_FILL,   /* `bytes` at `subject` with the value `object` */
    WM_WIRE_MODULE, /* the payload is PTX; modules are numbered from 0 */
    WM_WIRE_KERNEL, /* of module `subject`, by name; answered with a wm_wire_kernel */
    WM_WIRE_VARIABLE,  /* the same, of `bytes`; answered with the address, or 0 */
    WM_WIRE_OCCUPANCY, /* of kernel `subject` with a wm_wire_shape; answered with the blocks */
    WM_WIRE_ADMIT,     /* the same; answered with a wm_wire_refusal */
    WM_WIRE_LAUNCH,    /* the same, followed by each argument's bytes */
    WM_WIRE_NOTICED,   /* the program has learnt of a refused launch */
    WM_WIRE_LOST, /* the payload says why a copy of `bytes`, or with `object` a fill, was refused */
    WM_WIRE_TEXTURE, /* the payload is a wm_texture; answered with its handle */
    WM_WIRE_REFRESH, /* the array behind texture `subject` has been written */
    WM_WIRE_FORGET,  /* texture `subject` */
    WM_WIRE_LIMIT,   /* `bytes` for the heap of malloc in kernels; or with `object`, for a stack */
    WM_WIRE_CALL,    /* answered with a wm_wire_call; each later one brings a buffer back */
    WM_WIRE_OPERATIONS
} wm_wire_operation;

typedef struct {
    uint64_t operation;
    uint64_t subject;
    uint64_t object;
    uint64_t bytes;
    uint64_t payload; /* the bytes that follow */
} wm_wire_request;

/* Its bytes follow. */
typedef struct {
    uint64_t offset;
    uint64_t bytes;
} wm_wire_run;

/* An unknown number is 0. */
typedef struct {
    char name[96];
    uint64_t memory_bytes;
    uint64_t l2_bytes;
    uint32_t arch;
    uint32_t sms;
    uint32_t shared_bytes; /* of an SM */
    uint32_t reserved_bytes;
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    uint32_t sm_kilohertz;
    uint32_t memory_kilohertz;
    uint32_t bus_bits;
    uint32_t ecc;
} wm_wire_card;

enum {
    WM_WIRE_MOST_PARAMS = 256,
    WM_WIRE_ARGUMENT_BYTES = 32768
};

typedef struct {
    uint32_t number;
    uint32_t arch; /* of its PTX */
    uint32_t registers;
    uint32_t most_threads;
    uint32_t shared_bytes; /* static */
    uint32_t local_bytes;
    uint32_t constant_bytes;
    uint32_t param_count;
    uint32_t param_bytes[WM_WIRE_MOST_PARAMS];
} wm_wire_kernel;

typedef struct {
    uint64_t shared_bytes;         /* dynamic */
    uint64_t allowed_shared_bytes; /* by the kernel's attribute */
    uint32_t grid[3];
    uint32_t block[3];
    uint64_t cooperative;
} wm_wire_shape;

/* Any aligned eight bytes of an argument may be a pointer, alone or in a struct. */
static inline uint64_t wm_wire_word(const void *argument, uint64_t index) {
    typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;
    return ((const any_word *)argument)[index];
}

typedef enum {
    WM_WIRE_ADMITTED,
    WM_WIRE_BAD_SHAPE,
    WM_WIRE_BAD_VALUE,
    WM_WIRE_NO_REGISTERS,
    WM_WIRE_NOT_RESIDENT /* a cooperative grid does not fit */
} wm_wire_refusal;

/* A call of a config's reference. Each buffer follows, after its size; and then the arguments. */
typedef struct {
    uint64_t buffer_count;
    uint64_t argument_count;
} wm_wire_call;

typedef struct {
    uint64_t buffer; /* 1 + its index, or 0 for a number */
    uint64_t offset; /* in bytes */
    long double number;
} wm_wire_argument;

#endif
