/* Copies and fills, in one to three dimensions. */
#include "runtime/state.h"

#include <stdio.h>

/* One end of a copy. Memory that the host can reach counts as the host's. */
typedef struct {
    uint8_t *host; /* NULL on the device */
    uint64_t device;
} copy_end;

/* Few programs ask whether a copy worked, so the row says when one did not. */
static cudaError_t lose(cudaError_t code, bool fill, size_t bytes, const char *why) {
    WM_RT_ENTER;
    wm_rt_tell((wm_wire_request){WM_WIRE_LOST, 0, fill, bytes, strlen(why)}, why);
    return wm_rt_note(code);
}

cudaError_t wm_rt_refuse_copy(cudaError_t code, size_t bytes, const char *why) {
    return lose(code, false, bytes, why);
}

static const char misdirected[] = "its direction is not valid there";

static const char astray[] = "it leaves its allocation, or takes other memory for the device's";

/* False if the rows leave their allocation, or should be on the device and are not. */
static bool find_end(wm_rt_rows rows, size_t width, size_t height, bool on_device, copy_end *end) {
    size_t offset = 0;
    size_t span = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)rows.start, &offset);
    if (region == NULL) {
        *end = (copy_end){.host = (uint8_t *)(uintptr_t)rows.start};
        return rows.start != NULL && !on_device;
    }
    *end = (copy_end){region->host == NULL ? NULL : region->host + offset, region->device + offset};
    return !__builtin_mul_overflow(rows.pitch, height - 1, &span) &&
           !__builtin_add_overflow(span, width, &span) && span <= region->bytes - offset;
}

static copy_end end_after(copy_end end, size_t bytes) {
    return (copy_end){end.host == NULL ? NULL : end.host + bytes, end.device + bytes};
}

static void copy_row(copy_end to, copy_end from, size_t bytes) {
    if (to.host != NULL && from.host != NULL) {
        memmove(to.host, from.host, bytes);
    } else if (from.host != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_WRITE, to.device, .payload = bytes}, from.host);
    } else if (to.host != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_READ, from.device, .bytes = bytes}, NULL);
        wm_rt_hear(to.host, bytes);
    } else {
        wm_rt_tell((wm_wire_request){WM_WIRE_COPY, to.device, from.device, bytes}, NULL);
    }
}

cudaError_t wm_rt_copy(wm_rt_rows to, wm_rt_rows from, size_t width, size_t height,
                       enum cudaMemcpyKind kind) {
    WM_RT_ENTER;
    copy_end target;
    copy_end source;
    const bool within = kind == cudaMemcpyDeviceToDevice;
    if ((unsigned)kind > cudaMemcpyDefault) {
        return wm_rt_refuse_copy(cudaErrorInvalidMemcpyDirection, width * height, misdirected);
    }
    if (width == 0 || height == 0) {
        return cudaSuccess;
    }
    if (width > to.pitch || width > from.pitch) {
        return wm_rt_refuse_copy(cudaErrorInvalidPitchValue, width * height,
                                 "its rows are wider than a pitch");
    }
    if (!find_end(to, width, height, within || kind == cudaMemcpyHostToDevice, &target) ||
        !find_end(from, width, height, within || kind == cudaMemcpyDeviceToHost, &source)) {
        return wm_rt_refuse_copy(cudaErrorInvalidValue, width * height, astray);
    }
    wm_rt_mirrors_pull();
    if (to.pitch == width && from.pitch == width) {
        copy_row(target, source, width * height);
        return cudaSuccess;
    }
    for (size_t row = 0; row < height; row++) {
        copy_row(end_after(target, row * to.pitch), end_after(source, row * from.pitch), width);
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind) {
    return wm_rt_copy((wm_rt_rows){to, to_pitch}, (wm_rt_rows){from, from_pitch}, width, height,
                      kind);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                           size_t bytes) {
    if (to_device != 0 || from_device != 0) {
        return wm_rt_refuse_copy(cudaErrorInvalidDevice, bytes, "it names a second device");
    }
    return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

static wm_rt_rows slice_of(struct cudaPitchedPtr memory, struct cudaPos place, size_t slice) {
    const size_t row = (place.z + slice) * memory.ysize + place.y;
    return (wm_rt_rows){(void *)((uintptr_t)memory.ptr + row * memory.pitch + place.x),
                        memory.pitch};
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
    WM_RT_VALID(copy != NULL);
    if (copy->srcArray != NULL || copy->dstArray != NULL) {
        wm_rt_lack("cudaMemcpy3D of an array");
    }
    for (size_t slice = 0; slice < copy->extent.depth; slice++) {
        WM_RT_TRY(wm_rt_copy(slice_of(copy->dstPtr, copy->dstPos, slice),
                             slice_of(copy->srcPtr, copy->srcPos, slice), copy->extent.width,
                             copy->extent.height, copy->kind));
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemcpy3D(copy);
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
    WM_RT_ENTER;
    const wm_rt_region *region = wm_rt_symbol(symbol);
    WM_RT_VALID(pointer != NULL);
    WM_RT_NEED(region != NULL, cudaErrorInvalidSymbol);
    *pointer = (void *)region->device;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
    WM_RT_ENTER;
    const wm_rt_region *region = wm_rt_symbol(symbol);
    WM_RT_VALID(bytes != NULL);
    WM_RT_NEED(region != NULL, cudaErrorInvalidSymbol);
    *bytes = region->bytes;
    return cudaSuccess;
}

/* `barred` is the one direction between host and device that makes no sense here. */
static cudaError_t place_in_symbol(const void *symbol, size_t bytes, size_t offset,
                                   enum cudaMemcpyKind kind, enum cudaMemcpyKind barred,
                                   char **place) {
    size_t size = 0;
    if (cudaGetSymbolSize(&size, symbol) != cudaSuccess) {
        return wm_rt_refuse_copy(
            cudaErrorInvalidSymbol, bytes,
            "its symbol is no device variable; give the variable, not its name or address");
    }
    WM_RT_TRY(cudaGetSymbolAddress((void **)place, symbol));
    if (offset > size || bytes > size - offset) {
        return wm_rt_refuse_copy(cudaErrorInvalidValue, bytes, "it leaves its device variable");
    }
    if (kind == barred || kind == cudaMemcpyHostToHost) {
        return wm_rt_refuse_copy(cudaErrorInvalidMemcpyDirection, bytes, misdirected);
    }
    *place += offset;
    return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                               enum cudaMemcpyKind kind) {
    char *place = NULL;
    WM_RT_TRY(place_in_symbol(symbol, bytes, offset, kind, cudaMemcpyDeviceToHost, &place));
    return cudaMemcpy(place, from, bytes, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                 enum cudaMemcpyKind kind) {
    char *place = NULL;
    WM_RT_TRY(place_in_symbol(symbol, bytes, offset, kind, cudaMemcpyHostToDevice, &place));
    return cudaMemcpy(to, place, bytes, kind);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    WM_RT_ENTER;
    copy_end target;
    if (width == 0 || height == 0) {
        return cudaSuccess;
    }
    if (width > pitch || !find_end((wm_rt_rows){to, pitch}, width, height, true, &target)) {
        return lose(cudaErrorInvalidValue, true, width * height, astray);
    }
    if (target.host != NULL) {
        wm_rt_mirrors_pull();
    }
    for (size_t row = 0; row < height; row++) {
        const copy_end start = end_after(target, row * pitch);
        if (start.host != NULL) {
            memset(start.host, value, width);
        } else {
            wm_rt_tell((wm_wire_request){WM_WIRE_FILL, start.device, (uint8_t)value, width}, NULL);
        }
    }
    return cudaSuccess;
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemset2D(to, pitch, value, width, height);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    return cudaMemset2D(to, bytes, value, bytes, 1);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemset(to, value, bytes);
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent) {
    for (size_t slice = 0; slice < extent.depth; slice++) {
        WM_RT_TRY(cudaMemset2D((char *)to.ptr + slice * to.ysize * to.pitch, to.pitch, value,
                               extent.width, extent.height));
    }
    return cudaSuccess;
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream) {
    WM_RT_COPY_STREAM(stream);
    return cudaMemset3D(to, value, extent);
}
