/* Arrays and texture objects. An array is pitched memory, from which its textures are refreshed. */
#include "card/texture.h"
#include "runtime/state.h"

#define FIND_ARRAY(array)                                                                          \
    WM_RT_ENTER;                                                                                   \
    WM_RT_NEED(*array_link(array) != NULL, cudaErrorInvalidResourceHandle)

struct cudaArray {
    struct cudaArray *next;
    struct cudaChannelFormatDesc format;
    wm_texture memory;
    unsigned flags;
};

typedef struct texture_object {
    struct texture_object *next;
    cudaTextureObject_t number;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
    wm_rt_side array; /* of no bytes unless it is of one */
} texture_object;

static struct cudaArray *all_arrays;
static texture_object *all_textures;

static struct cudaArray **array_link(cudaArray_const_t array) {
    struct cudaArray **link = &all_arrays;
    while (*link != NULL && *link != array) {
        link = &(*link)->next;
    }
    return link;
}

static texture_object **texture_link(cudaTextureObject_t number) {
    texture_object **link = &all_textures;
    while (*link != NULL && (*link)->number != number) {
        link = &(*link)->next;
    }
    return link;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static cudaError_t read_format(const struct cudaChannelFormatDesc *format, wm_texture *texture) {
    if (format->f > cudaChannelFormatKindNone) {
        wm_rt_lack("compressed and packed texture formats");
    }
    const int bits = format->x;
    const bool real = format->f == cudaChannelFormatKindFloat;
    texture->kind = (wm_texel_kind)format->f;
    texture->channels = format->w != 0 ? 4 : format->y != 0 ? 2 : 1;
    texture->channel_bytes = (uint32_t)bits / 8;
    WM_RT_NEED(format->f != cudaChannelFormatKindNone &&
                   (bits == 32 || bits == 16 || (bits == 8 && !real)) &&
                   format->y == (texture->channels > 1 ? bits : 0) &&
                   format->z == (texture->channels > 2 ? bits : 0) && format->w == format->z,
               cudaErrorInvalidChannelDescriptor);
    return cudaSuccess;
}

static size_t row_bytes(const wm_texture *texture) {
    return texture->width * texture->channels * texture->channel_bytes;
}

static size_t row_count(const wm_texture *texture) {
    return texture->height == 0 ? 1 : texture->height;
}

static size_t slice_count(const wm_texture *texture) {
    return texture->depth == 0 ? 1 : texture->depth;
}

static bool fits_the_card(struct cudaExtent size, bool layered) {
    if (layered) {
        return size.width <= WM_RT_LAYER_SIDE && size.height <= WM_RT_LAYER_SIDE &&
               size.depth - 1 < WM_RT_LAYERS;
    }
    return size.depth == 0
               ? size.width <= WM_RT_TEXTURE_WIDTH && size.height <= WM_RT_TEXTURE_HEIGHT
               : size.width <= WM_RT_VOLUME_SIDE && size.height - 1 < WM_RT_VOLUME_SIDE &&
                     size.depth <= WM_RT_VOLUME_SIDE;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags) {
    WM_RT_ENTER;
    wm_texture memory = {.layout = WM_TEXTURE_ARRAY,
                         .width = extent.width,
                         .height = extent.height,
                         .depth = extent.depth,
                         .layered = (flags & cudaArrayLayered) != 0};
    void *start = NULL;
    if (flags & cudaArrayCubemap) {
        wm_rt_lack("cube maps");
    }
    WM_RT_VALID(array != NULL && format != NULL && extent.width > 0 &&
                fits_the_card(extent, memory.layered));
    WM_RT_TRY(read_format(format, &memory));
    WM_RT_TRY(cudaMallocPitch(&start, &memory.pitch, row_bytes(&memory),
                              row_count(&memory) * slice_count(&memory)));
    memory.address = (uintptr_t)start;
    *array = wm_rt_new(sizeof **array);
    **array = (struct cudaArray){all_arrays, *format, memory, flags};
    all_arrays = *array;
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, format, (struct cudaExtent){width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    if (array == NULL) {
        return cudaSuccess;
    }
    FIND_ARRAY(array);
    void *memory = (void *)array->memory.address;
    *array_link(array) = array->next;
    free(array);
    return cudaFree(memory);
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array) {
    FIND_ARRAY(array);
    if (format != NULL) {
        *format = array->format;
    }
    if (extent != NULL) {
        *extent =
            (struct cudaExtent){array->memory.width, array->memory.height, array->memory.depth};
    }
    if (flags != NULL) {
        *flags = array->flags;
    }
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array) {
    WM_RT_VALID(format != NULL);
    return cudaArrayGetInfo(format, NULL, NULL, (cudaArray_t)(uintptr_t)array);
}

/* A place in an array, in bytes and rows. */
typedef struct {
    cudaArray_const_t array;
    size_t x;
    size_t y;
} array_place;

static cudaError_t array_rows(array_place place, size_t width, size_t height, wm_rt_rows *rows) {
    FIND_ARRAY(place.array);
    const wm_texture *memory = &place.array->memory;
    if (place.x > row_bytes(memory) || width > row_bytes(memory) - place.x ||
        place.y > row_count(memory) || height > row_count(memory) - place.y) {
        return wm_rt_refuse_copy(cudaErrorInvalidValue, width * height, "it leaves its array");
    }
    *rows =
        (wm_rt_rows){(void *)(memory->address + place.y * memory->pitch + place.x), memory->pitch};
    return cudaSuccess;
}

cudaError_t wm_rt_array_rows(cudaArray_const_t array, struct cudaPos place,
                             struct cudaExtent extent, wm_rt_rows *rows, size_t *texel_bytes) {
    FIND_ARRAY(array);
    const wm_texture *memory = &array->memory;
    *texel_bytes = row_bytes(memory) / memory->width;
    WM_RT_TRY(array_rows((array_place){array, place.x * *texel_bytes, place.y},
                         extent.width * *texel_bytes, extent.height, rows));
    /* A copy that runs past the last slice leaves the allocation. */
    rows->slice_pitch = memory->pitch * row_count(memory);
    rows->start = (const char *)rows->start + place.z * rows->slice_pitch;
    return cudaSuccess;
}

void wm_rt_refresh_textures(uint64_t address) {
    for (const texture_object *next = all_textures; next != NULL; next = next->next) {
        if (address - next->array.start < next->array.bytes) {
            wm_rt_tell((wm_wire_request){WM_WIRE_REFRESH, next->number}, NULL);
        }
    }
}

static cudaError_t copy_to_array(array_place place, wm_rt_rows from, size_t width, size_t height,
                                 enum cudaMemcpyKind kind, const cudaStream_t *stream) {
    wm_rt_rows rows;
    WM_RT_TRY(array_rows(place, width, height, &rows));
    return wm_rt_copy(rows, from, (struct cudaExtent){width, height, 1}, kind, stream);
}

static cudaError_t copy_from_array(wm_rt_rows to, array_place place, size_t width, size_t height,
                                   enum cudaMemcpyKind kind, const cudaStream_t *stream) {
    wm_rt_rows rows;
    WM_RT_TRY(array_rows(place, width, height, &rows));
    return wm_rt_copy(to, rows, (struct cudaExtent){width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void *from,
                                size_t pitch, size_t width, size_t height,
                                enum cudaMemcpyKind kind) {
    return copy_to_array((array_place){array, x, y}, (wm_rt_rows){from, pitch}, width, height, kind,
                         NULL);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t array, size_t x,
                                  size_t y, size_t width, size_t height, enum cudaMemcpyKind kind) {
    return copy_from_array((wm_rt_rows){to, pitch}, (array_place){array, x, y}, width, height, kind,
                           NULL);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t width, size_t height, enum cudaMemcpyKind kind) {
    wm_rt_rows rows;
    WM_RT_TRY(array_rows((array_place){from, from_x, from_y}, width, height, &rows));
    return cudaMemcpy2DToArray(to, to_x, to_y, rows.start, rows.pitch, width, height, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height,
                                     enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_to_array((array_place){array, x, y}, (wm_rt_rows){from, pitch}, width, height, kind,
                         &stream);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t array, size_t x,
                                       size_t y, size_t width, size_t height,
                                       enum cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_from_array((wm_rt_rows){to, pitch}, (array_place){array, x, y}, width, height, kind,
                           &stream);
}

/* The older copies run on from one row into the next. */
static cudaError_t copy_through_rows(array_place place, const char *flat, size_t bytes, bool inward,
                                     enum cudaMemcpyKind kind) {
    FIND_ARRAY(place.array);
    const size_t width = row_bytes(&place.array->memory);
    if (place.x >= width) {
        return wm_rt_refuse_copy(cudaErrorInvalidValue, bytes, "it starts outside its array");
    }
    for (size_t done = 0; done < bytes; place.x = 0, place.y++) {
        const size_t piece = bytes - done < width - place.x ? bytes - done : width - place.x;
        const wm_rt_rows outside = {flat + done, piece};
        wm_rt_rows inside;
        WM_RT_TRY(array_rows(place, piece, 1, &inside));
        WM_RT_TRY(wm_rt_copy(inward ? inside : outside, inward ? outside : inside,
                             (struct cudaExtent){piece, 1, 1}, kind, NULL));
        done += piece;
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void *from, size_t bytes,
                              enum cudaMemcpyKind kind) {
    return copy_through_rows((array_place){array, x, y}, from, bytes, true, kind);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t array, size_t x, size_t y, size_t bytes,
                                enum cudaMemcpyKind kind) {
    return copy_through_rows((array_place){array, x, y}, to, bytes, false, kind);
}

static cudaError_t read_resource(const struct cudaResourceDesc *given, wm_texture *texture) {
    if (given->resType == cudaResourceTypeArray) {
        FIND_ARRAY(given->res.array.array);
        *texture = given->res.array.array->memory;
        return cudaSuccess;
    }
    if (given->resType == cudaResourceTypeLinear) {
        *texture = (wm_texture){(uintptr_t)given->res.linear.devPtr, .layout = WM_TEXTURE_LINEAR};
        WM_RT_TRY(read_format(&given->res.linear.desc, texture));
        texture->width = given->res.linear.sizeInBytes / texture->channels / texture->channel_bytes;
        WM_RT_VALID(texture->width <= WM_RT_LINEAR_TEXELS);
        texture->pitch = row_bytes(texture);
    } else {
        WM_RT_VALID(given->resType == cudaResourceTypePitch2D);
        *texture = (wm_texture){(uintptr_t)given->res.pitch2D.devPtr, given->res.pitch2D.width,
                                given->res.pitch2D.height, given->res.pitch2D.pitchInBytes,
                                .layout = WM_TEXTURE_PITCHED};
        WM_RT_TRY(read_format(&given->res.pitch2D.desc, texture));
        WM_RT_VALID(texture->width <= WM_RT_TEXTURE_WIDTH && texture->height > 0 &&
                    texture->height <= WM_RT_TEXTURE_HEIGHT && texture->pitch <= INT32_MAX &&
                    texture->pitch % WM_RT_PITCH_ALIGNMENT == 0 &&
                    texture->pitch >= row_bytes(texture));
    }
    size_t offset = 0;
    texture->address = wm_rt_for_kernels(texture->address);
    const wm_rt_region *region = wm_rt_region_at(texture->address, &offset);
    WM_RT_VALID(region != NULL && offset % WM_RT_TEXTURE_ALIGNMENT == 0 && texture->width > 0 &&
                (row_count(texture) - 1) * texture->pitch + row_bytes(texture) <=
                    region->bytes - offset);
    return cudaSuccess;
}

static cudaError_t read_sampling(const struct cudaTextureDesc *given, wm_texture *texture) {
    const bool real = texture->kind == WM_TEXEL_REAL;
    const bool as_reals = given->readMode == cudaReadModeNormalizedFloat;
    WM_RT_NEED(!as_reals || real || texture->channel_bytes < 4, cudaErrorInvalidNormSetting);
    texture->as_reals = as_reals && !real;
    if (given->sRGB != 0) {
        wm_rt_lack("sRGB textures");
    }
    /* Linear memory is read by index, and gives zeros past its ends. */
    if (texture->layout == WM_TEXTURE_LINEAR) {
        texture->edges[0] = texture->edges[1] = WM_EDGE_BORDER;
        return cudaSuccess;
    }
    texture->filtered = given->filterMode == cudaFilterModeLinear;
    texture->normalised = given->normalizedCoords != 0;
    WM_RT_NEED(!texture->filtered || real || as_reals, cudaErrorInvalidFilterSetting);
    memcpy(texture->border, given->borderColor, sizeof texture->border);
    for (size_t i = 0; i < 3; i++) {
        const enum cudaTextureAddressMode mode = given->addressMode[i];
        WM_RT_VALID(mode <= cudaAddressModeBorder);
        /* Only normalised coordinates wrap or mirror. */
        texture->edges[i] = texture->normalised || mode == cudaAddressModeBorder
                                ? (wm_texture_edge)mode
                                : WM_EDGE_CLAMP;
    }
    return cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *number,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *view) {
    WM_RT_ENTER;
    wm_texture texture;
    WM_RT_VALID(number != NULL && resource != NULL && sampling != NULL);
    if (view != NULL) {
        wm_rt_lack("resource views of textures");
    }
    WM_RT_TRY(read_resource(resource, &texture));
    WM_RT_TRY(read_sampling(sampling, &texture));
    *number = wm_rt_ask((wm_wire_request){WM_WIRE_TEXTURE, .payload = sizeof texture}, &texture);
    texture_object *made = wm_rt_new(sizeof *made);
    *made = (texture_object){
        all_textures,
        *number,
        *resource,
        *sampling,
        {texture.address, texture.layout == WM_TEXTURE_ARRAY
                              ? texture.pitch * row_count(&texture) * slice_count(&texture)
                              : 0}};
    all_textures = made;
    return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t number) {
    WM_RT_ENTER;
    texture_object **link = texture_link(number);
    texture_object *found = *link;
    WM_RT_VALID(found != NULL || number == 0);
    if (found != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_FORGET, number}, NULL);
        *link = found->next;
        free(found);
    }
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaTextureObject_t number) {
    WM_RT_ENTER;
    const texture_object *found = *texture_link(number);
    WM_RT_VALID(resource != NULL && found != NULL);
    *resource = found->resource;
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *sampling,
                                            cudaTextureObject_t number) {
    WM_RT_ENTER;
    const texture_object *found = *texture_link(number);
    WM_RT_VALID(sampling != NULL && found != NULL);
    *sampling = found->sampling;
    return cudaSuccess;
}

void wm_rt_reset_textures(void) {
    while (all_textures != NULL) {
        cudaDestroyTextureObject(all_textures->number);
    }
    while (all_arrays != NULL) {
        cudaFreeArray(all_arrays);
    }
}
