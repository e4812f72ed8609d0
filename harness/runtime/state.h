/* The library that takes the place of NVIDIA's in a user's program. It is compiled on the user's
 * machine, against the toolkit's own headers, so its structs are those that the program has.
 * A kernel's fault ends the run, so no error is sticky here. */
#ifndef WM_RUNTIME_STATE_H
#define WM_RUNTIME_STATE_H

#include "runtime/wire.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* channel.c */

/* Holds the library's one lock until the calling function returns. */
#define WM_RT_ENTER __attribute__((cleanup(wm_rt_leave), unused)) const int entered_ = wm_rt_enter()
int wm_rt_enter(void);
void wm_rt_leave(const int *entered);

/* Lets go of the lock until another thread has news. False at the deadline, which may be NULL. */
bool wm_rt_await_news(const struct timespec *deadline);
void wm_rt_spread_news(void);

/* If the worker has gone, these end the program. What is told is sent by the time the lock is let
 * go. */
void wm_rt_flush(void);
void wm_rt_tell(wm_wire_request request, const void *payload);
void wm_rt_hear(void *answer, size_t bytes);
uint64_t wm_rt_ask(wm_wire_request request, const void *payload);

/* Ends the run with a skipped row that says that the program uses `what`. */
__attribute__((noreturn)) void wm_rt_lack(const char *what);

__attribute__((noreturn)) void wm_rt_give_up(wm_wire_operation why, const char *what);

/* Zeroed; these end the program when memory runs out. */
void *wm_rt_new(size_t bytes);
void *wm_rt_clone(const void *data, size_t bytes);
/* A list with room for one more. */
void *wm_rt_room(void *items, size_t count, size_t size);
#define WM_RT_PUSH(items, count, item)                                                             \
    ((items) = wm_rt_room(items, count, sizeof(__typeof__(*(items)))), (items)[count] = (item),    \
     (count)++)

/* For a result that the caller need not want. */
#define WM_RT_GIVE(place, value) ((place) == NULL ? (void)0 : (void)(*(place) = (value)))

/* errors.c */
extern _Thread_local cudaError_t wm_rt_last_error;

/* Makes a failure the calling thread's last error, and returns it. */
cudaError_t wm_rt_note(cudaError_t code);
/* The same for a launch with <<< >>>, which the program learns of only by asking. */
void wm_rt_note_refusal(cudaError_t code);

#define WM_RT_NEED(condition, code)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            const cudaError_t failure_ = (code);                                                   \
            wm_rt_note(failure_);                                                                  \
            return failure_;                                                                       \
        }                                                                                          \
    } while (0)
#define WM_RT_VALID(condition) WM_RT_NEED(condition, cudaErrorInvalidValue)
#define WM_RT_STREAM(stream) WM_RT_NEED(wm_rt_is_stream(stream), cudaErrorInvalidResourceHandle)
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
    WM_RT_VOLUME_SIDE = 16384,
    WM_RT_LAYER_SIDE = 32768,
    WM_RT_LAYERS = 2048,
    WM_RT_LINEAR_TEXELS = 1 << 28
};
const wm_wire_card *wm_rt_card(void);

/* What a kernel takes of the device's settings, and which of them its launch fixes. */
int wm_rt_carveout(enum cudaFuncCache preference);
int wm_rt_device_carveout(void);
void wm_rt_fix_limits(const wm_wire_kernel *kernel);

/* memory.c */
typedef enum {
    WM_RT_DEVICE,
    WM_RT_VARIABLE,
    WM_RT_MANAGED,
    WM_RT_MANAGED_VARIABLE,
    WM_RT_PINNED,
    WM_RT_REGISTERED
} wm_rt_kind;

/* The addresses by which one side knows a region. */
typedef struct {
    uintptr_t start;
    size_t bytes;
    struct wm_rt_region *region;
} wm_rt_side;

typedef struct wm_rt_region {
    struct wm_rt_region *next;
    struct wm_rt_region **link; /* that points at it */
    wm_rt_side sides[2];
    bool pooled;
    wm_rt_kind kind;
    size_t bytes;
    uint64_t device; /* 0 for host memory that has no place there yet */
    uint8_t *host;   /* NULL for device memory */
    unsigned flags;
    uint8_t *agreed; /* of a mirror: what both sides last held */
    bool layered;    /* the host's pages are those of `agreed`, until it writes to them */
    bool *claimed;   /* of managed memory, by page: the host has written to it */
    bool stale;      /* a kernel has run since */
} wm_rt_region;

/* Those that the host can reach. */
extern wm_rt_region *wm_rt_regions;

/* After it has been given an address. */
void wm_rt_region_index(wm_rt_region *region);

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
/* Mirrors any pinned memory that this data, on its way to the device, points into. */
void wm_rt_mirrors_follow(const void *data, size_t bytes);
/* Before a launch: the host's changes go to the device. False if there are no mirrors. */
bool wm_rt_mirrors_push(void);
/* When the host waits: the kernels' changes come back. */
void wm_rt_mirrors_pull(void);

/* copies.c */
typedef struct {
    const void *start;
    size_t pitch;
    size_t slice_pitch;
} wm_rt_rows;

cudaError_t wm_rt_refuse_copy(cudaError_t code, size_t bytes, const char *why);
/* The extent's width is in bytes. With `stream` NULL, it blocks as cudaMemcpy does. */
cudaError_t wm_rt_copy(wm_rt_rows to, wm_rt_rows from, struct cudaExtent extent,
                       enum cudaMemcpyKind kind, const cudaStream_t *stream);
/* The same, for elements of 1, 2 or 4 bytes. */
cudaError_t wm_rt_fill(const struct cudaMemsetParams *fill, const cudaStream_t *stream);

/* textures.c: where a copy's end lies in an array. `place` and `extent` count texels. */
cudaError_t wm_rt_array_rows(cudaArray_const_t array, struct cudaPos place,
                             struct cudaExtent extent, wm_rt_rows *rows, size_t *texel_bytes);

/* After a copy to this address. */
void wm_rt_refresh_textures(uint64_t address);

/* modules.c */

/* The image, a fatbin or PTX, is copied. */
struct wm_rt_module *wm_rt_module_of(const void *image);

/* Loaded; NULL if the module has none of that name. */
struct wm_rt_kernel *wm_rt_kernel_named(struct wm_rt_module *module, const char *name);
wm_rt_region *wm_rt_variable_named(struct wm_rt_module *module, const char *name);
typedef struct wm_rt_kernel {
    struct wm_rt_kernel *next;
    struct wm_rt_module *module;
    const void *stub; /* the host function that stands for it */
    const char *name;
    wm_wire_kernel *facts; /* once it is loaded */
    size_t allowed_shared_bytes;
    int carveout;
    bool large_clusters;
    wm_wire_shape admitted; /* its last launch */
} wm_rt_kernel;

/* Loaded; NULL if `function` is neither a kernel's stub nor its handle. */
wm_rt_kernel *wm_rt_kernel_of(const void *function);
/* Loaded; NULL if the program has no such __device__, __constant__ or __managed__ variable. */
wm_rt_region *wm_rt_symbol(const void *symbol);

/* A function of one of NVIDIA's own libraries, whose paths the build supplies. This ends the run
 * if it is not there. */
extern const char wm_real_cudart[], wm_real_cublas[], wm_real_curand[];
void *wm_rt_real(const char *path, const char *name);

/* streams.c */
bool wm_rt_is_stream(cudaStream_t stream);
/* Set during a call whose name says that stream 0 is the thread's own. */
extern _Thread_local bool wm_rt_per_thread;
/* queue.c: waits for all that was issued. */
void wm_rt_wait(void);

/* The parts of cudaDeviceReset. */
void wm_rt_reset_memory(void);
void wm_rt_reset_modules(void);
void wm_rt_reset_streams(void);
void wm_rt_reset_textures(void);

#endif
