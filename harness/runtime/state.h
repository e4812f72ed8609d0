/* The CUDA runtime library that a user's program is linked with. It is compiled on the user's
 * machine, against the toolkit's own headers, so its structs are those that the program has.
 *
 * All work is done in the order in which it was issued, whatever its stream: that is one of the
 * orders that CUDA allows. A kernel's fault ends the run, so no error is sticky here. */
#ifndef WM_RUNTIME_STATE_H
#define WM_RUNTIME_STATE_H

#include "runtime/wire.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

/* channel.c */

/* Holds the library's one lock until the calling function returns. */
#define WM_RT_ENTER __attribute__((cleanup(wm_rt_leave), unused)) const int entered_ = wm_rt_enter()
int wm_rt_enter(void);
void wm_rt_leave(const int *entered);

/* If the worker has gone, these end the program. */
void wm_rt_tell(wm_wire_request request, const void *payload);
void wm_rt_hear(void *answer, size_t bytes);
uint64_t wm_rt_ask(wm_wire_request request, const void *payload);

/* Ends the run with a skipped row that says that the program uses `what`. */
__attribute__((noreturn)) void wm_rt_lack(const char *what);

/* Zeroed; aborts when memory runs out. */
void *wm_rt_new(size_t bytes);

/* errors.c: makes a failure the calling thread's last error, and returns it. */
cudaError_t wm_rt_note(cudaError_t code);
/* The same for a launch with <<< >>>, which the program learns of only by asking. */
void wm_rt_note_refusal(cudaError_t code);

#define WM_RT_NEED(condition, code)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return wm_rt_note(code);                                                               \
        }                                                                                          \
    } while (0)
#define WM_RT_VALID(condition) WM_RT_NEED(condition, cudaErrorInvalidValue)
#define WM_RT_STREAM(stream) WM_RT_NEED(wm_rt_is_stream(stream), cudaErrorInvalidResourceHandle)
/* As WM_RT_STREAM, for a copy or a fill. */
#define WM_RT_COPY_STREAM(stream)                                                                  \
    WM_RT_NEED(wm_rt_is_stream(stream),                                                            \
               wm_rt_refuse_copy(cudaErrorInvalidResourceHandle, 0, "its stream does not exist"))
#define WM_RT_TRY(call)                                                                            \
    do {                                                                                           \
        const cudaError_t tried_ = (call);                                                         \
        WM_RT_NEED(tried_ == cudaSuccess, tried_);                                                 \
    } while (0)

/* devices.c */
enum {
    WM_RT_PLAIN_SHARED_BYTES = 48 * 1024,
    WM_RT_TEXTURE_ALIGNMENT = 512,
    WM_RT_PITCH_ALIGNMENT = 32,
    WM_RT_TEXTURE_WIDTH = 131072,
    WM_RT_TEXTURE_HEIGHT = 65536,
    WM_RT_LINEAR_TEXELS = 1 << 28
};
const wm_wire_card *wm_rt_card(void);

/* memory.c */
typedef enum {
    WM_RT_DEVICE,
    WM_RT_VARIABLE,
    WM_RT_MANAGED,
    WM_RT_MANAGED_VARIABLE,
    WM_RT_PINNED,
    WM_RT_REGISTERED
} wm_rt_kind;

typedef struct wm_rt_region {
    struct wm_rt_region *next;
    wm_rt_kind kind;
    size_t bytes;
    uint64_t device; /* 0 for host memory that no kernel has been given yet */
    uint8_t *host;   /* NULL for device memory */
    unsigned flags;
    uint8_t *agreed; /* of a mirror: what both sides last held */
    bool layered;    /* the host's pages are those of `agreed`, until it writes to them */
    bool *claimed;   /* of managed memory, by page: the host has written to it */
    bool stale;      /* a kernel has run since */
} wm_rt_region;

extern wm_rt_region *wm_rt_regions;

wm_rt_region *wm_rt_region_add(wm_rt_region region);
/* The region that holds an address of either side, or NULL; and how far in it lies. */
wm_rt_region *wm_rt_region_at(uintptr_t address, size_t *offset);
void wm_rt_region_release(wm_rt_region *region);

/* mirrors.c: memory that both host and kernels use is kept twice, and reconciled. */

/* Maps host memory for a region at its device address, or else anywhere unless it must be `same`.
 */
bool wm_rt_mirror_map(wm_rt_region *region, bool same);
/* Frees what those two have made, but for the host's mapping. */
void wm_rt_mirror_end(const wm_rt_region *region);
/* Starts from the host's content, or from the device's. */
void wm_rt_mirror_begin(wm_rt_region *region, bool from_host);
/* The address by which a kernel reaches what a pointer points at; any other value stays. */
uint64_t wm_rt_for_kernels(uint64_t pointer);
/* Before a launch: the host's changes go to the device. */
void wm_rt_mirrors_push(void);
/* When the host waits: the kernels' changes come back. */
void wm_rt_mirrors_pull(void);

/* copies.c */
typedef struct {
    const void *start;
    size_t pitch;
} wm_rt_rows;

cudaError_t wm_rt_refuse_copy(cudaError_t code, size_t bytes, const char *why);
cudaError_t wm_rt_copy(wm_rt_rows to, wm_rt_rows from, size_t width, size_t height,
                       enum cudaMemcpyKind kind);

/* modules.c */
typedef struct wm_rt_kernel {
    struct wm_rt_kernel *next;
    struct wm_rt_module *module;
    const void *stub; /* the host function that stands for it */
    const char *name;
    wm_wire_kernel *facts; /* once it is loaded */
    size_t allowed_shared_bytes;
    int carveout;
    wm_wire_shape admitted; /* its last launch */
} wm_rt_kernel;

/* Loaded; NULL if `function` is neither a kernel's stub nor its handle. */
wm_rt_kernel *wm_rt_kernel_of(const void *function);
/* Loaded; NULL if the program has no such __device__, __constant__ or __managed__ variable. */
wm_rt_region *wm_rt_symbol(const void *symbol);

/* streams.c */
bool wm_rt_is_stream(cudaStream_t stream);
/* Waits for all that was issued, and returns the device's free bytes. */
uint64_t wm_rt_wait(void);

/* The parts of cudaDeviceReset. */
void wm_rt_reset_memory(void);
void wm_rt_reset_modules(void);
void wm_rt_reset_streams(void);
void wm_rt_reset_textures(void);

#endif
