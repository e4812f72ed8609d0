/* The stand-in's exported functions, and the checks that start each call. */
#include "base/sizes.h"
#include "tests/standin/state.h"

#define EXPORTED __attribute__((visibility("default")))

standin_state standin;

CUresult standin_refuse(CUresult result, const char *rule) {
    fprintf(stderr, "stand-in: broken rule: %s\n", rule);
    return result;
}

CUresult standin_enter(const char *call) {
    if (standin_fails(call, &standin.failing_calls)) {
        return CUDA_ERROR_UNKNOWN;
    }
    return standin.initialised ? CUDA_SUCCESS
                               : standin_refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit comes first");
}

CUresult standin_enter_context(const char *call) {
    STANDIN_TRY(standin_enter(call));
    return standin.current != NULL && standin.current->emu != NULL
               ? standin.sticky
               : standin_refuse(CUDA_ERROR_INVALID_CONTEXT, "a context must be current");
}

CUresult standin_check_handle(const void *handle) {
    return handle != NULL && *(const CUcontext *)handle == standin.current
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_HANDLE,
                                "a handle must be live, and of the current context");
}

CUresult standin_DriverGetVersion(int *version) {
    *version = (int)standin_number("version", CUDA_VERSION);
    return standin_fails("cuDriverGetVersion", &standin.failing_calls) ? CUDA_ERROR_UNKNOWN
                                                                       : CUDA_SUCCESS;
}

CUresult standin_GetErrorName(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                : NULL;
    return *text == NULL ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult standin_GetErrorString(CUresult error, const char **text) {
    *text = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access"
            : error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
                                                : NULL;
    return *text == NULL ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

EXPORTED CUresult cuDriverGetVersion(int *driverVersion) {
    return standin_DriverGetVersion(driverVersion);
}

/* Only the version of each function that is implemented here is given out. */
EXPORTED CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion,
                                      cuuint64_t flags,
                                      CUdriverProcAddressQueryResult *symbolStatus) {
#define ROW(name, version) {"cu" #name, version, (void (*)(void))standin_##name},
    static const struct {
        const char *name;
        int version;
        void (*function)(void);
    } functions[] = {WM_DRIVER_FUNCTIONS(ROW)};
    (void)flags;
    *pfn = NULL;
    for (size_t i = 0; i < WM_COUNT(functions); i++) {
        if (strcmp(functions[i].name, symbol) == 0 && functions[i].version == cudaVersion) {
            memcpy(pfn, &functions[i].function, sizeof *pfn);
        }
    }
    if (symbolStatus != NULL) {
        *symbolStatus =
            *pfn == NULL ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : CU_GET_PROC_ADDRESS_SUCCESS;
    }
    return standin_fails("cuGetProcAddress", &standin.failing_calls) ? CUDA_ERROR_UNKNOWN
                                                                     : CUDA_SUCCESS;
}
