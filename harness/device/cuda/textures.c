/* Texture objects on a GPU. */
#include "base/sizes.h"
#include "device/cuda/gpu.h"

#include <string.h>

static CUarray_format format_of(const wm_texture *texture) {
    static const CUarray_format formats[][3] = {
        [WM_TEXEL_SIGNED] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                             CU_AD_FORMAT_SIGNED_INT32},
        [WM_TEXEL_UNSIGNED] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                               CU_AD_FORMAT_UNSIGNED_INT32},
        [WM_TEXEL_REAL] = {CU_AD_FORMAT_HALF, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};
    return formats[texture->kind][texture->channel_bytes / 2];
}

static uint64_t row_bytes(const wm_texture *texture) {
    return texture->width * texture->channels * texture->channel_bytes;
}

static wm_status fill_array(wm_gpu *gpu, const wm_gpu_texture *own, wm_error *error) {
    const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = own->texture.address,
                                .srcPitch = own->texture.pitch,
                                .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                .dstArray = own->array,
                                .WidthInBytes = row_bytes(&own->texture),
                                .srcHeight = wm_max(own->texture.height, 1),
                                .Height = wm_max(own->texture.height, 1),
                                .Depth = wm_max(own->texture.depth, 1)};
    return WM_GPU_CALL(gpu, error, Memcpy3DAsync, &copy, gpu->stream);
}

static wm_status describe_resource(wm_gpu *gpu, wm_gpu_texture *own, CUDA_RESOURCE_DESC *resource,
                                   wm_error *error) {
    const wm_texture *texture = &own->texture;
    memset(resource, 0, sizeof *resource);
    if (texture->layout == WM_TEXTURE_LINEAR) {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear.devPtr = texture->address;
        resource->res.linear.format = format_of(texture);
        resource->res.linear.numChannels = texture->channels;
        resource->res.linear.sizeInBytes = row_bytes(texture);
        return WM_OK;
    }
    if (texture->layout == WM_TEXTURE_PITCHED) {
        resource->resType = CU_RESOURCE_TYPE_PITCH2D;
        resource->res.pitch2D.devPtr = texture->address;
        resource->res.pitch2D.format = format_of(texture);
        resource->res.pitch2D.numChannels = texture->channels;
        resource->res.pitch2D.width = texture->width;
        resource->res.pitch2D.height = texture->height;
        resource->res.pitch2D.pitchInBytes = texture->pitch;
        return WM_OK;
    }
    const CUDA_ARRAY3D_DESCRIPTOR array = {
        texture->width,     texture->height,   texture->depth,
        format_of(texture), texture->channels, texture->layered ? CUDA_ARRAY3D_LAYERED : 0};
    WM_TRY(WM_GPU_CALL(gpu, error, Array3DCreate, &own->array, &array));
    resource->resType = CU_RESOURCE_TYPE_ARRAY;
    resource->res.array.hArray = own->array;
    return fill_array(gpu, own, error);
}

wm_status wm_gpu_add_texture(wm_device *device, const wm_texture *texture, uint64_t *handle,
                             wm_error *error) {
    wm_gpu *gpu = (wm_gpu *)device;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling = {
        .addressMode = {(CUaddress_mode)texture->edges[0], (CUaddress_mode)texture->edges[1],
                        (CUaddress_mode)texture->edges[2]},
        .filterMode = texture->filtered ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags =
            (texture->normalised ? CU_TRSF_NORMALIZED_COORDINATES : 0U) |
            (texture->as_reals || texture->kind == WM_TEXEL_REAL ? 0U : CU_TRSF_READ_AS_INTEGER)};
    memcpy(sampling.borderColor, texture->border, sizeof texture->border);
    WM_PUSH(&device->arena, gpu->textures, gpu->texture_count, (wm_gpu_texture){*texture});
    wm_gpu_texture *own = &gpu->textures[gpu->texture_count - 1];
    WM_TRY(describe_resource(gpu, own, &resource, error));
    WM_TRY(WM_GPU_CALL(gpu, error, TexObjectCreate, &own->object, &resource, &sampling, NULL));
    *handle = own->object;
    return WM_OK;
}

static wm_status find_texture(const wm_gpu *gpu, uint64_t handle, wm_gpu_texture **found,
                              wm_error *error) {
    for (size_t i = gpu->texture_count; i-- > 0;) {
        if (gpu->textures[i].object == handle) {
            *found = &gpu->textures[i];
            return WM_OK;
        }
    }
    return WM_FAIL(error, WM_BAD_INPUT, "no texture has that handle");
}

wm_status wm_gpu_refresh_texture(wm_device *device, uint64_t handle, wm_error *error) {
    wm_gpu_texture *own = NULL;
    WM_TRY(find_texture((wm_gpu *)device, handle, &own, error));
    return own->array == NULL ? WM_OK : fill_array((wm_gpu *)device, own, error);
}

static void destroy(const wm_gpu *gpu, const wm_gpu_texture *own) {
    if (own->object != 0) {
        gpu->driver.TexObjectDestroy(own->object);
    }
    if (own->array != NULL) {
        gpu->driver.ArrayDestroy(own->array);
    }
}

wm_status wm_gpu_remove_texture(wm_device *device, uint64_t handle, wm_error *error) {
    wm_gpu *gpu = (wm_gpu *)device;
    wm_gpu_texture *own = NULL;
    WM_TRY(find_texture(gpu, handle, &own, error));
    WM_TRY(wm_gpu_wait(gpu, error));
    destroy(gpu, own);
    *own = gpu->textures[--gpu->texture_count];
    return WM_OK;
}

void wm_gpu_end_textures(wm_gpu *gpu) {
    for (size_t i = 0; i < gpu->texture_count && !gpu->device.lost; i++) {
        destroy(gpu, &gpu->textures[i]);
    }
    gpu->textures = NULL;
    gpu->texture_count = 0;
}
