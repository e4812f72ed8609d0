/* Copies and fills, in one to three dimensions. */
#include "runtime/work.h"

#include <stdio.h>

/* One end of a copy. Memory that the host can reach counts as the host's. */
typedef struct {
    uint8_t *host; /* NULL on the device */
    uint64_t device;
    size_t pitch;
    size_t slice_pitch;
    bool pageable;
    bool managed;
} copy_end;

typedef struct {
    copy_end to;
    copy_end from;            /* not of a fill */
    struct cudaExtent extent; /* its width in bytes */
    uint32_t value;           /* of a fill, repeated to four bytes */
} transfer;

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
static bool find_end(wm_rt_rows rows, struct cudaExtent extent, bool on_device, copy_end *end) {
    size_t offset = 0;
    size_t span = 0;
    size_t slices = 0;
    const wm_rt_region *region = wm_rt_region_at((uintptr_t)rows.start, &offset);
    *end = (copy_end){(uint8_t *)(uintptr_t)rows.start, 0, rows.pitch, rows.slice_pitch,
                      region == NULL};
    if (region == NULL) {
        return rows.start != NULL && !on_device;
    }
    end->host = region->host == NULL ? NULL : region->host + offset;
    end->device = region->device + offset;
    end->managed = region->host != NULL && region->kind < WM_RT_PINNED;
    return !__builtin_mul_overflow(rows.pitch, extent.height - 1, &span) &&
           !__builtin_mul_overflow(rows.slice_pitch, extent.depth - 1, &slices) &&
           !__builtin_add_overflow(span, slices, &span) &&
           !__builtin_add_overflow(span, extent.width, &span) && span <= region->bytes - offset;
}

/* Rows that lie end to end become one. */
static void join_rows(transfer *own, bool fills) {
    struct cudaExtent *extent = &own->extent;
    if (own->to.pitch == extent->width && (fills || own->from.pitch == extent->width)) {
        *extent = (struct cudaExtent){extent->width * extent->height, 1, extent->depth};
    }
}

static copy_end row_of(copy_end end, struct cudaExtent extent, size_t row, bool writes) {
    const size_t offset = row % extent.height * end.pitch + row / extent.height * end.slice_pitch;
    end.host = end.host == NULL ? NULL : end.host + offset;
    end.device += offset;
    if (end.host != NULL && !end.pageable) {
        wm_rt_touch((uintptr_t)end.host, extent.width, writes);
        wm_rt_mirrors_pull();
    }
    return end;
}

static void perform_copy(const void *data) {
    const transfer *own = data;
    const size_t bytes = own->extent.width;
    for (size_t row = 0; row < own->extent.height * own->extent.depth; row++) {
        const copy_end to = row_of(own->to, own->extent, row, true);
        const copy_end from = row_of(own->from, own->extent, row, false);
        if (to.host != NULL && from.host != NULL) {
            memmove(to.host, from.host, bytes);
        } else if (from.host != NULL) {
            wm_rt_mirrors_follow(from.host, bytes);
            wm_rt_tell((wm_wire_request){WM_WIRE_WRITE, to.device, .payload = bytes}, from.host);
        } else if (to.host != NULL) {
            wm_rt_tell((wm_wire_request){WM_WIRE_READ, from.device, .bytes = bytes}, NULL);
            wm_rt_hear(to.host, bytes);
        } else {
            wm_rt_tell((wm_wire_request){WM_WIRE_COPY, to.device, from.device, bytes}, NULL);
        }
    }
    wm_rt_refresh_textures(own->to.device);
}

/* The work does nothing if the copy is empty. */
static cudaError_t plan_copy(wm_rt_rows to, wm_rt_rows from, struct cudaExtent extent,
                             enum cudaMemcpyKind kind, wm_rt_work *work) {
    static transfer made;
    const size_t bytes = extent.width * extent.height * extent.depth;
    const bool within = kind == cudaMemcpyDeviceToDevice;
    made = (transfer){.extent = extent};
    *work =
        (wm_rt_work){WM_RT_COPY, "a copy", bytes == 0 ? NULL : perform_copy, &made, sizeof made};
    if ((unsigned)kind > cudaMemcpyDefault) {
        return wm_rt_refuse_copy(cudaErrorInvalidMemcpyDirection, bytes, misdirected);
    }
    if (bytes == 0) {
        return cudaSuccess;
    }
    if (extent.width > to.pitch || extent.width > from.pitch) {
        return wm_rt_refuse_copy(cudaErrorInvalidPitchValue, bytes,
                                 "its rows are wider than a pitch");
    }
    if (!find_end(to, extent, within || kind == cudaMemcpyHostToDevice, &made.to) ||
        !find_end(from, extent, within || kind == cudaMemcpyDeviceToHost, &made.from)) {
        return wm_rt_refuse_copy(cudaErrorInvalidValue, bytes, astray);
    }
    join_rows(&made, false);
    return cudaSuccess;
}

/* As the manual's "API synchronization behavior" has it; but a plain copy from pageable memory is
 * taken to have arrived when it returns. */
static wm_rt_return return_of(const transfer *own, bool asynchronous) {
    const bool on_host =
        own->to.host != NULL && own->from.host != NULL && !own->to.managed && !own->from.managed;
    if (!asynchronous) {
        return own->to.host == NULL && own->from.host == NULL ? WM_RT_QUEUED : WM_RT_BLOCKING;
    }
    return on_host || own->to.pageable ? WM_RT_BLOCKING
           : own->from.pageable        ? WM_RT_STAGED
                                       : WM_RT_QUEUED;
}

/* A capture may refuse it. */
static cudaError_t submit_transfer(const cudaStream_t *stream, wm_rt_work work, wm_rt_return when) {
    const struct cudaExtent extent = ((const transfer *)work.data)->extent;
    const cudaError_t code = wm_rt_submit(stream == NULL ? NULL : *stream, work,
                                          work.perform == NULL ? WM_RT_QUEUED : when);
    return code == cudaSuccess
               ? code
               : lose(code, work.kind == WM_RT_FILL, extent.width * extent.height * extent.depth,
                      code == cudaErrorInvalidResourceHandle ? "its stream does not exist"
                                                             : "a capture forbids it");
}

cudaError_t wm_rt_copy(wm_rt_rows to, wm_rt_rows from, struct cudaExtent extent,
                       enum cudaMemcpyKind kind, const cudaStream_t *stream) {
    WM_RT_ENTER;
    wm_rt_work work;
    WM_RT_TRY(plan_copy(to, from, extent, kind, &work));
    return submit_transfer(stream, work, return_of(work.data, stream != NULL));
}

static cudaError_t copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                             size_t width, size_t height, enum cudaMemcpyKind kind,
                             const cudaStream_t *stream) {
    return wm_rt_copy((wm_rt_rows){to, to_pitch}, (wm_rt_rows){from, from_pitch},
                      (struct cudaExtent){width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind) {
    return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, NULL);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return copy_rows(to, to_pitch, from, from_pitch, width, height, kind, &stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                           size_t bytes) {
    if (to_device != 0 || from_device != 0) {
        return wm_rt_refuse_copy(cudaErrorInvalidDevice, bytes, "it names a second device");
    }
    return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

static wm_rt_rows rows_from(struct cudaPitchedPtr memory, struct cudaPos place) {
    const size_t row = place.z * memory.ysize + place.y;
    return (wm_rt_rows){(void *)((uintptr_t)memory.ptr + row * memory.pitch + place.x),
                        memory.pitch, memory.pitch * memory.ysize};
}

cudaError_t wm_rt_copy_work(const struct cudaMemcpy3DParms *copy, wm_rt_work *work) {
    wm_rt_rows to = rows_from(copy->dstPtr, copy->dstPos);
    wm_rt_rows from = rows_from(copy->srcPtr, copy->srcPos);
    struct cudaExtent extent = copy->extent;
    size_t unit = 1;
    if (copy->dstArray != NULL) {
        WM_RT_TRY(wm_rt_array_rows(copy->dstArray, copy->dstPos, extent, &to, &unit));
    }
    if (copy->srcArray != NULL) {
        WM_RT_TRY(wm_rt_array_rows(copy->srcArray, copy->srcPos, extent, &from, &unit));
    }
    extent.width *= unit;
    return plan_copy(to, from, extent, copy->kind, work);
}

static cudaError_t copy_volume(const struct cudaMemcpy3DParms *copy, const cudaStream_t *stream) {
    WM_RT_ENTER;
    wm_rt_work work;
    WM_RT_VALID(copy != NULL);
    WM_RT_TRY(wm_rt_copy_work(copy, &work));
    return submit_transfer(stream, work, return_of(work.data, stream != NULL));
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) {
    return copy_volume(copy, NULL);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
    return copy_volume(copy, &stream);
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
    char *place = NULL;
    WM_RT_TRY(place_in_symbol(symbol, bytes, offset, kind, cudaMemcpyDeviceToHost, &place));
    return cudaMemcpyAsync(place, from, bytes, kind, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream) {
    char *place = NULL;
    WM_RT_TRY(place_in_symbol(symbol, bytes, offset, kind, cudaMemcpyHostToDevice, &place));
    return cudaMemcpyAsync(to, place, bytes, kind, stream);
}

static void perform_fill(const void *data) {
    const transfer *own = data;
    const size_t bytes = own->extent.width;
    const bool of_bytes = own->value == (own->value & UINT8_MAX) * 0x01010101U;
    for (size_t row = 0; row < own->extent.height; row++) {
        const copy_end to = row_of(own->to, own->extent, row, true);
        if (to.host == NULL && of_bytes) {
            wm_rt_tell((wm_wire_request){WM_WIRE_FILL, to.device, (uint8_t)own->value, bytes},
                       NULL);
            continue;
        }
        uint8_t *filled = to.host != NULL ? to.host : wm_rt_new(bytes);
        memcpy(filled, &own->value, bytes < sizeof own->value ? bytes : sizeof own->value);
        for (size_t done = sizeof own->value; done < bytes; done *= 2) {
            memcpy(filled + done, filled, done < bytes - done ? done : bytes - done);
        }
        if (to.host == NULL) {
            wm_rt_tell((wm_wire_request){WM_WIRE_WRITE, to.device, .payload = bytes}, filled);
            free(filled);
        }
    }
}

cudaError_t wm_rt_fill_work(const struct cudaMemsetParams *fill, wm_rt_work *work) {
    static transfer made;
    const size_t size = fill->elementSize;
    const size_t pitch = fill->height == 1 ? fill->width * size : fill->pitch;
    WM_RT_VALID((size == 1 || size == 2 || size == 4) && (uintptr_t)fill->dst % size == 0);
    made = (transfer){.extent = {fill->width * size, fill->height, 1},
                      size == 1   ? (uint8_t)fill->value * 0x01010101U
                      : size == 2 ? (uint16_t)fill->value * 0x10001U
                                  : fill->value};
    *work = (wm_rt_work){WM_RT_FILL, "a fill",
                         fill->width == 0 || fill->height == 0 ? NULL : perform_fill, &made,
                         sizeof made};
    if (work->perform != NULL &&
        (made.extent.width > pitch ||
         !find_end((wm_rt_rows){fill->dst, pitch}, made.extent, true, &made.to))) {
        return lose(cudaErrorInvalidValue, true, made.extent.width * fill->height, astray);
    }
    join_rows(&made, true);
    return cudaSuccess;
}

/* A plain fill blocks only for pinned memory. */
cudaError_t wm_rt_fill(const struct cudaMemsetParams *fill, const cudaStream_t *stream) {
    WM_RT_ENTER;
    wm_rt_work work;
    WM_RT_TRY(wm_rt_fill_work(fill, &work));
    const copy_end *to = &((const transfer *)work.data)->to;
    return submit_transfer(stream, work,
                           stream == NULL && to->host != NULL ? WM_RT_BLOCKING : WM_RT_QUEUED);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    return wm_rt_fill(&(struct cudaMemsetParams){to, pitch, (unsigned)value, 1, width, height},
                      NULL);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
    return wm_rt_fill(&(struct cudaMemsetParams){to, pitch, (unsigned)value, 1, width, height},
                      &stream);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
    return cudaMemset2D(to, bytes, value, bytes, 1);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

static cudaError_t fill_volume(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                               const cudaStream_t *stream) {
    for (size_t slice = 0; slice < extent.depth; slice++) {
        WM_RT_TRY(wm_rt_fill(
            &(struct cudaMemsetParams){(char *)to.ptr + slice * to.ysize * to.pitch, to.pitch,
                                       (unsigned)value, 1, extent.width, extent.height},
            stream));
    }
    return cudaSuccess;
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent) {
    return fill_volume(to, value, extent, NULL);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream) {
    return fill_volume(to, value, extent, &stream);
}
