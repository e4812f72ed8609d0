/* The stand-in's arrays and texture objects. An array has memory of its own, so a texture sees only
 * what was copied into it. */
#include "tests/standin/state.h"

enum {
    TEXTURE_ALIGNMENT = 512,
    PITCH_ALIGNMENT = 32
};

static CUresult read_format(CUarray_format format, unsigned channels, wm_texture *texture) {
    const unsigned code = format;
    texture->kind = code >= CU_AD_FORMAT_HALF          ? WM_TEXEL_REAL
                    : code >= CU_AD_FORMAT_SIGNED_INT8 ? WM_TEXEL_SIGNED
                                                       : WM_TEXEL_UNSIGNED;
    texture->channel_bytes = texture->kind == WM_TEXEL_REAL     ? code / 8
                             : texture->kind == WM_TEXEL_SIGNED ? 1U << (code - 8)
                                                                : 1U << (code - 1);
    texture->channels = channels;
    return channels == 1 || channels == 2 || channels == 4
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a texel has 1, 2 or 4 channels");
}

static uint64_t row_bytes(const wm_texture *texture) {
    return texture->width * texture->channels * texture->channel_bytes;
}

static uint64_t rows(const wm_texture *texture) {
    return texture->height + (texture->height == 0);
}

static uint64_t slices(const wm_texture *texture) {
    return texture->depth + (texture->depth == 0);
}

CUresult standin_Array3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *wanted) {
    STANDIN_TRY(standin_enter_context("cuArray3DCreate"));
    STANDIN_TRY(
        wanted->Height > 0 || wanted->Depth == 0 || wanted->Flags == CUDA_ARRAY3D_LAYERED
            ? CUDA_SUCCESS
            : standin_refuse(CUDA_ERROR_INVALID_VALUE, "only layers have a depth and no height"));
    wm_texture memory = {.width = wanted->Width,
                         .height = wanted->Height,
                         .depth = wanted->Depth,
                         .layout = WM_TEXTURE_ARRAY};
    CUdeviceptr address = 0;
    STANDIN_TRY(read_format(wanted->Format, wanted->NumChannels, &memory));
    memory.pitch = row_bytes(&memory);
    STANDIN_TRY(standin_MemAlloc(&address, memory.pitch * rows(&memory) * slices(&memory)));
    memory.address = address;
    *array = wm_arena_take(&standin.current->arena, 1, sizeof **array);
    STANDIN_TRY(*array != NULL ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    **array = (struct CUarray_st){standin.current, memory};
    return CUDA_SUCCESS;
}

CUresult standin_ArrayDestroy(CUarray array) {
    STANDIN_TRY(standin_enter_context("cuArrayDestroy"));
    STANDIN_TRY(standin_check_handle(array));
    array->context = NULL;
    return standin_MemFree(array->memory.address);
}

CUresult standin_Memcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream) {
    STANDIN_TRY(standin_enter_context("cuMemcpy3DAsync"));
    STANDIN_TRY(standin_check_handle(copy->dstArray));
    const wm_texture *to = &copy->dstArray->memory;
    STANDIN_TRY(copy->srcMemoryType == CU_MEMORYTYPE_DEVICE &&
                        copy->dstMemoryType == CU_MEMORYTYPE_ARRAY &&
                        copy->WidthInBytes <= row_bytes(to) && copy->Height == rows(to) &&
                        copy->srcHeight == copy->Height && copy->Depth - 1 < slices(to) &&
                        copy->WidthInBytes <= copy->srcPitch
                    ? CUDA_SUCCESS
                    : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a copy must fit its array"));
    for (size_t row = 0; row < copy->Height * copy->Depth; row++) {
        STANDIN_TRY(standin_MemcpyDtoDAsync(to->address + row * to->pitch,
                                            copy->srcDevice + row * copy->srcPitch,
                                            copy->WidthInBytes, stream));
    }
    return CUDA_SUCCESS;
}

static CUresult read_resource(const CUDA_RESOURCE_DESC *given, wm_texture *texture) {
    if (given->resType == CU_RESOURCE_TYPE_ARRAY) {
        STANDIN_TRY(standin_check_handle(given->res.array.hArray));
        *texture = given->res.array.hArray->memory;
        return CUDA_SUCCESS;
    }
    if (given->resType == CU_RESOURCE_TYPE_LINEAR) {
        *texture = (wm_texture){given->res.linear.devPtr, .layout = WM_TEXTURE_LINEAR};
        STANDIN_TRY(read_format(given->res.linear.format, given->res.linear.numChannels, texture));
        texture->width = given->res.linear.sizeInBytes / texture->channels / texture->channel_bytes;
    } else {
        *texture = (wm_texture){given->res.pitch2D.devPtr, given->res.pitch2D.width,
                                given->res.pitch2D.height, given->res.pitch2D.pitchInBytes,
                                .layout = WM_TEXTURE_PITCHED};
        STANDIN_TRY(
            read_format(given->res.pitch2D.format, given->res.pitch2D.numChannels, texture));
    }
    return texture->address % TEXTURE_ALIGNMENT == 0 && texture->pitch % PITCH_ALIGNMENT == 0
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a texture's memory must be aligned");
}

CUresult standin_TexObjectCreate(CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                                 const CUDA_TEXTURE_DESC *sampling,
                                 const CUDA_RESOURCE_VIEW_DESC *view) {
    wm_texture texture;
    uint64_t handle = 0;
    STANDIN_TRY(standin_enter_context("cuTexObjectCreate"));
    STANDIN_TRY(view == NULL && resource->flags == 0
                    ? CUDA_SUCCESS
                    : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a resource has no flags"));
    STANDIN_TRY(read_resource(resource, &texture));
    const bool linear = texture.layout == WM_TEXTURE_LINEAR;
    texture.filtered = !linear && sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
    texture.normalised = (sampling->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
    texture.as_reals = (sampling->flags & CU_TRSF_READ_AS_INTEGER) == 0 &&
                       texture.kind != WM_TEXEL_REAL && texture.channel_bytes < 4;
    memcpy(texture.border, sampling->borderColor, sizeof texture.border);
    for (size_t i = 0; i < 3; i++) {
        texture.edges[i] = linear ? WM_EDGE_BORDER : (wm_texture_edge)sampling->addressMode[i];
    }
    wm_emu_add_texture(standin.current->emu, &texture, &handle);
    *object = handle;
    return CUDA_SUCCESS;
}

CUresult standin_TexObjectDestroy(CUtexObject object) {
    STANDIN_TRY(standin_enter_context("cuTexObjectDestroy"));
    return wm_emu_remove_texture(standin.current->emu, object)
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a texture is destroyed once");
}
