/* Allocations of every kind, and what a pointer points at. */
#include "runtime/work.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAPPING_ATTEMPTS = 8
};

wm_rt_region *wm_rt_regions;
static wm_rt_region *device_regions;
static void *region_tree; /* of their sides */

static int by_address(const void *left, const void *right) {
    const wm_rt_side *a = left;
    const wm_rt_side *b = right;
    return a->start < b->start ? -(b->start - a->start >= a->bytes)
                               : a->start - b->start >= b->bytes;
}

void wm_rt_region_index(wm_rt_region *region) {
    const uintptr_t starts[] = {(uintptr_t)region->host, region->device};
    for (size_t i = 0; i < 2; i++) {
        if (starts[i] != 0 && (i == 0 || starts[1] != starts[0])) {
            region->sides[i] = (wm_rt_side){starts[i], region->bytes, region};
            tsearch(&region->sides[i], &region_tree, by_address);
        }
    }
}

wm_rt_region *wm_rt_region_add(wm_rt_region region) {
    region.link = region.host != NULL ? &wm_rt_regions : &device_regions;
    region.next = *region.link;
    wm_rt_region *made = *region.link = wm_rt_clone(&region, sizeof region);
    if (made->next != NULL) {
        made->next->link = &made->next;
    }
    wm_rt_region_index(made);
    return made;
}

wm_rt_region *wm_rt_region_at(uintptr_t address, size_t *offset) {
    const wm_rt_side *const *found = tfind(&(wm_rt_side){address, 1}, &region_tree, by_address);
    if (found == NULL) {
        return NULL;
    }
    *offset = address - (*found)->start;
    return (*found)->region;
}

void wm_rt_region_release(wm_rt_region *region) {
    *region->link = region->next;
    if (region->next != NULL) {
        region->next->link = region->link;
    }
    for (size_t i = 0; i < 2; i++) {
        if (region->sides[i].region != NULL) {
            tdelete(&region->sides[i], &region_tree, by_address);
        }
    }
    wm_rt_guards_forget(region);
    if (region->device != 0 && region->kind != WM_RT_VARIABLE) {
        wm_rt_tell((wm_wire_request){WM_WIRE_RELEASE, region->device}, NULL);
    }
    if (region->kind == WM_RT_MANAGED || region->kind == WM_RT_PINNED) {
        const size_t into_page = (uintptr_t)region->host % (size_t)getpagesize();
        munmap(region->host - into_page, region->bytes + into_page);
    }
    wm_rt_mirror_end(region);
    free(region);
}

static void release_list(wm_rt_region *region) {
    for (wm_rt_region *next = NULL; region != NULL; region = next) {
        next = region->next;
        if (region->kind != WM_RT_MANAGED_VARIABLE && region->kind != WM_RT_VARIABLE &&
            !region->pooled) {
            wm_rt_region_release(region);
        }
    }
}

void wm_rt_reset_memory(void) {
    release_list(wm_rt_regions);
    release_list(device_regions);
}

/* Waits for the device, and frees the region that starts at `pointer`, if it is of one of two
 * kinds. */
static bool release_at(const void *pointer, wm_rt_kind kind, wm_rt_kind other_kind) {
    WM_RT_ENTER;
    size_t offset = 0;
    wm_rt_wait();
    wm_rt_region *region = wm_rt_region_at((uintptr_t)pointer, &offset);
    if (region == NULL || offset != 0 || (region->kind != kind && region->kind != other_kind)) {
        return false;
    }
    wm_rt_region_release(region);
    return true;
}

static cudaError_t allocate(void **pointer, size_t bytes, bool pooled) {
    WM_RT_ENTER;
    WM_RT_VALID(pointer != NULL);
    const uint64_t address =
        bytes == 0 ? 0 : wm_rt_ask((wm_wire_request){WM_WIRE_ALLOCATE, .bytes = bytes}, NULL);
    *pointer = (void *)address;
    WM_RT_NEED(address != 0 || bytes == 0, cudaErrorMemoryAllocation);
    if (address != 0) {
        wm_rt_region_add((wm_rt_region){
            .kind = WM_RT_DEVICE, .bytes = bytes, .device = address, .pooled = pooled});
    }
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    return allocate(pointer, bytes, false);
}

cudaError_t cudaFree(void *pointer) {
    WM_RT_VALID(pointer == NULL || release_at(pointer, WM_RT_DEVICE, WM_RT_MANAGED));
    return cudaSuccess;
}

typedef struct {
    void *pointer;
    size_t bytes;
    bool frees;
} pool_change;

/* Either end of its life conflicts with every use. */
static void change_pool(const void *data) {
    const pool_change *change = data;
    size_t offset = 0;
    wm_rt_region *region = wm_rt_region_at((uintptr_t)change->pointer, &offset);
    wm_rt_touch((uintptr_t)change->pointer, change->bytes, true);
    if (change->frees && region != NULL) {
        wm_rt_region_release(region);
    }
}

static cudaError_t submit_change(cudaStream_t stream, const char *name, pool_change change) {
    enum cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
    WM_RT_TRY(cudaStreamIsCapturing(stream, &capturing));
    /* A graph's memory is kept for its next launch. */
    if (capturing != cudaStreamCaptureStatusNone) {
        change.frees = false;
        wm_rt_tell((wm_wire_request){WM_WIRE_KEEP, (uintptr_t)change.pointer}, NULL);
    }
    return wm_rt_submit(stream, (wm_rt_work){WM_RT_FILL, name, change_pool, &change, sizeof change},
                        WM_RT_QUEUED);
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
    WM_RT_ENTER;
    WM_RT_STREAM(stream);
    WM_RT_TRY(allocate(pointer, bytes, true));
    if (bytes == 0) {
        return cudaSuccess;
    }
    return submit_change(stream, "cudaMallocAsync", (pool_change){*pointer, bytes});
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
    WM_RT_ENTER;
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)pointer, &offset);
    WM_RT_STREAM(stream);
    WM_RT_VALID(pointer == NULL || (region != NULL && offset == 0 && region->kind == WM_RT_DEVICE));
    return pointer == NULL ? cudaSuccess
                           : submit_change(stream, "cudaFreeAsync",
                                           (pool_change){pointer, region->bytes, true});
}

/* The one pool keeps nothing that is freed, so its settings change nothing. */
static char default_pool;
#define ONLY_POOL(pool) WM_RT_VALID((void *)(pool) == &default_pool)

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    WM_RT_VALID(pool != NULL);
    WM_RT_NEED(device == 0, cudaErrorInvalidDevice);
    *pool = (void *)&default_pool;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
    return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void *value) {
    ONLY_POOL(pool);
    WM_RT_VALID(value != NULL && attribute != cudaMemPoolAttrReservedMemCurrent &&
                attribute != cudaMemPoolAttrUsedMemCurrent);
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
    (void)kept;
    ONLY_POOL(pool);
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
    ONLY_POOL(pool);
    return cudaMallocAsync(pointer, bytes, stream);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    size_t bytes = 0;
    WM_RT_VALID(pitch != NULL);
    *pitch = width + -width % WM_RT_TEXTURE_ALIGNMENT;
    WM_RT_NEED(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &bytes),
               cudaErrorMemoryAllocation);
    return cudaMalloc(pointer, bytes);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *made, struct cudaExtent extent) {
    size_t rows = 0;
    WM_RT_VALID(made != NULL);
    WM_RT_NEED(!__builtin_mul_overflow(extent.height, extent.depth, &rows),
               cudaErrorMemoryAllocation);
    *made = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&made->ptr, &made->pitch, extent.width, rows);
}

/* Managed memory may hold pointers to itself, so both sides must know it by one address. Where the
 * host has something else there, that allocation is held until the next lies elsewhere. */
cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    WM_RT_ENTER;
    WM_RT_VALID(pointer != NULL && (flags == cudaMemAttachGlobal || flags == cudaMemAttachHost));
    *pointer = NULL;
    WM_RT_VALID(bytes > 0);
    uint64_t held[MAPPING_ATTEMPTS];
    for (size_t attempt = 0; attempt < MAPPING_ATTEMPTS; attempt++) {
        /* Small allocations share pages on a card, unless they are padded. */
        const size_t padding = attempt == 0 ? 0 : 2 * (size_t)getpagesize();
        wm_rt_region region = {.kind = WM_RT_MANAGED, .bytes = bytes};
        region.device =
            wm_rt_ask((wm_wire_request){WM_WIRE_ALLOCATE, .bytes = bytes + padding}, NULL);
        WM_RT_NEED(region.device != 0, cudaErrorMemoryAllocation);
        if (wm_rt_mirror_map(&region, true)) {
            wm_rt_mirror_begin(wm_rt_region_add(region), true);
            *pointer = region.host;
            while (attempt > 0) {
                wm_rt_tell((wm_wire_request){WM_WIRE_RELEASE, held[--attempt]}, NULL);
            }
            return cudaSuccess;
        }
        held[attempt] = region.device;
    }
    wm_rt_lack("more managed allocations than the host has addresses for");
}

static bool is_managed(const void *pointer, size_t bytes) {
    WM_RT_ENTER;
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)pointer, &offset);
    return region != NULL && bytes <= region->bytes - offset &&
           (region->kind == WM_RT_MANAGED || region->kind == WM_RT_MANAGED_VARIABLE);
}

/* These are hints, and managed memory is on the device whenever a kernel runs. */
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, struct cudaMemLocation place,
                                 unsigned flags, cudaStream_t stream) {
    WM_RT_VALID(flags == 0);
    WM_RT_NEED(place.type != cudaMemLocationTypeDevice || place.id == 0, cudaErrorInvalidDevice);
#else
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int place,
                                 cudaStream_t stream) {
    WM_RT_NEED(place == 0 || place == cudaCpuDeviceId, cudaErrorInvalidDevice);
#endif
    WM_RT_STREAM(stream);
    WM_RT_VALID(is_managed(pointer, bytes));
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
typedef struct cudaMemLocation advised_place;
#else
typedef int advised_place;
#endif

cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, enum cudaMemoryAdvise advice,
                          advised_place place) {
    (void)advice, (void)place;
    WM_RT_VALID(is_managed(pointer, bytes));
    return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t bytes,
                                     unsigned flags) {
    (void)flags;
    WM_RT_STREAM(stream);
    WM_RT_VALID(is_managed(pointer, bytes));
    return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    WM_RT_ENTER;
    WM_RT_VALID(pointer != NULL && flags <= (cudaHostAllocPortable | cudaHostAllocMapped |
                                             cudaHostAllocWriteCombined));
    wm_rt_region region = {.kind = WM_RT_PINNED, .bytes = bytes, .flags = flags};
    *pointer = NULL;
    if (bytes > 0) {
        /* At one address on both sides, a pointer to it is valid wherever it is stored. */
        region.device =
            wm_rt_ask((wm_wire_request){WM_WIRE_ALLOCATE, .object = true, .bytes = bytes}, NULL);
        WM_RT_NEED(wm_rt_mirror_map(&region, false), cudaErrorMemoryAllocation);
        *pointer = wm_rt_region_add(region)->host;
    }
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
    return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFreeHost(void *pointer) {
    WM_RT_VALID(pointer == NULL || release_at(pointer, WM_RT_PINNED, WM_RT_PINNED));
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    WM_RT_ENTER;
    size_t offset = 0;
    WM_RT_VALID(pointer != NULL && bytes > 0);
    WM_RT_NEED(wm_rt_region_at((uintptr_t)pointer, &offset) == NULL &&
                   wm_rt_region_at((uintptr_t)pointer + bytes - 1, &offset) == NULL,
               cudaErrorHostMemoryAlreadyRegistered);
    wm_rt_region_add(
        (wm_rt_region){.kind = WM_RT_REGISTERED, .bytes = bytes, .host = pointer, .flags = flags});
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer) {
    WM_RT_NEED(release_at(pointer, WM_RT_REGISTERED, WM_RT_REGISTERED),
               cudaErrorHostMemoryNotRegistered);
    return cudaSuccess;
}

static const wm_rt_region *pinned_at(const void *pointer) {
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)pointer, &offset);
    return region != NULL && region->kind >= WM_RT_PINNED ? region : NULL;
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned flags) {
    WM_RT_ENTER;
    WM_RT_VALID(device != NULL && flags == 0 && pinned_at(host) != NULL);
    *device = (void *)wm_rt_for_kernels((uintptr_t)host);
    return cudaSuccess;
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host) {
    WM_RT_ENTER;
    const wm_rt_region *region = pinned_at(host);
    WM_RT_VALID(flags != NULL && region != NULL);
    *flags = region->flags;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *found, const void *pointer) {
    WM_RT_ENTER;
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)pointer, &offset);
    WM_RT_VALID(found != NULL);
    if (region == NULL) {
        *found = (struct cudaPointerAttributes){cudaMemoryTypeUnregistered, cudaInvalidDeviceId,
                                                NULL, (void *)(uintptr_t)pointer};
        return cudaSuccess;
    }
    *found = (struct cudaPointerAttributes){
        .type = region->host == NULL           ? cudaMemoryTypeDevice
                : region->kind >= WM_RT_PINNED ? cudaMemoryTypeHost
                                               : cudaMemoryTypeManaged,
        .devicePointer = (void *)(uintptr_t)pointer,
        .hostPointer = region->host == NULL ? NULL : region->host + offset};
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    WM_RT_ENTER;
    if (available != NULL) {
        *available = wm_rt_ask((wm_wire_request){WM_WIRE_WAIT}, NULL);
    }
    if (total != NULL) {
        *total = wm_rt_card()->memory_bytes;
    }
    return cudaSuccess;
}
