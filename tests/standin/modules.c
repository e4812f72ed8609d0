/* The stand-in's modules and functions. */
#include "compile/fatbin.h"
#include "ptx/analysis/reach.h"
#include "tests/standin/state.h"

enum {
    MADE_UP_REGISTERS = 32
};

CUresult standin_ModuleLoadData(CUmodule *module, const void *image) {
    STANDIN_TRY(standin_enter_context("cuModuleLoadData"));
    CUcontext context = standin.current;
    const uint64_t bytes = wm_fatbin_bytes(image) > 0 ? wm_fatbin_bytes(image) : strlen(image);
    const char *copy = NULL;
    wm_error error;
    STANDIN_TRY(wm_fatbin_ptx(&context->arena, image, bytes, context->card.arch, &copy, &error) ==
                        WM_OK
                    ? CUDA_SUCCESS
                    : CUDA_ERROR_INVALID_IMAGE);
    STANDIN_TRY(copy != NULL ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU);
    CUmodule made = wm_arena_claim(&context->arena, 1, sizeof *made);
    if (wm_ptx_parse(&context->arena, "module", copy, &made->ptx, &error) != WM_OK ||
        wm_emu_load(context->emu, &made->ptx, &made->loaded, &error) != WM_OK) {
        return standin_refuse(CUDA_ERROR_INVALID_PTX, error.text);
    }
    made->context = context;
    *module = made;
    return CUDA_SUCCESS;
}

static CUresult enter_with(const char *call, const void *handle) {
    STANDIN_TRY(standin_enter_context(call));
    return standin_check_handle(handle);
}

CUresult standin_ModuleUnload(CUmodule module) {
    STANDIN_TRY(enter_with("cuModuleUnload", module));
    module->context = NULL;
    return CUDA_SUCCESS;
}

CUresult standin_ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    STANDIN_TRY(enter_with("cuModuleGetFunction", module));
    wm_arena *arena = &standin.current->arena;
    CUfunction made = wm_arena_take(arena, 1, sizeof *made);
    STANDIN_TRY(made != NULL ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    *made = (struct CUfunc_st){.context = standin.current,
                               .module = module,
                               .function = wm_ptx_find_kernel(&module->ptx, name)};
    STANDIN_TRY(made->function != NULL ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND);
    wm_error error;
    wm_ptx_reach reach;
    if (wm_ptx_reach_from(arena, &module->ptx, made->function, &reach, &error) != WM_OK ||
        wm_emu_prepare(module->loaded, made->function, &made->kernel, &error) != WM_OK) {
        return standin_refuse(CUDA_ERROR_INVALID_PTX, error.text);
    }
    made->static_shared_bytes = reach.static_shared_bytes;
    made->dynamic_limit = WM_STATIC_SHARED_BYTES - reach.static_shared_bytes;
    *function = made;
    return CUDA_SUCCESS;
}

CUresult standin_ModuleGetGlobal(CUdeviceptr *pointer, size_t *bytes, CUmodule module,
                                 const char *name) {
    STANDIN_TRY(enter_with("cuModuleGetGlobal", module));
    wm_error error;
    uint64_t address = 0;
    uint64_t size = 0;
    STANDIN_TRY(wm_emu_find_variable(module->loaded, name, &address, &size, &error) == WM_OK
                    ? CUDA_SUCCESS
                    : CUDA_ERROR_NOT_FOUND);
    *pointer = address;
    if (bytes != NULL) {
        *bytes = size;
    }
    return CUDA_SUCCESS;
}

CUresult standin_FuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    STANDIN_TRY(enter_with("cuFuncGetAttribute", function));
    *value = MADE_UP_REGISTERS;
    return attribute == CU_FUNC_ATTRIBUTE_NUM_REGS
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks this attribute");
}

CUresult standin_FuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    STANDIN_TRY(enter_with("cuFuncSetAttribute", function));
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        return CUDA_SUCCESS;
    }
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {

        return value >= -1 && value <= 100
                   ? CUDA_SUCCESS
                   : standin_refuse(CUDA_ERROR_INVALID_VALUE, "a carveout is a percentage");
    }
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        function->static_shared_bytes + (uint64_t)value >
            wm_card_block_shared_bytes(&standin.current->card)) {
        return standin_refuse(CUDA_ERROR_INVALID_VALUE,
                              "shared memory stays within the card's opt-in limit");
    }
    function->dynamic_limit = (uint64_t)value;
    return CUDA_SUCCESS;
}
