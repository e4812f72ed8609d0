/* The one device, and contexts. All of them share its memory, streams and modules. */
#include "runtime/driver/driver.h"

#include <ctype.h>
#include <stdio.h>

enum {
    MOST_CONTEXTS = 64, /* on a thread's stack */
    NAMED_ERRORS = 1000
};

static char primary_context;
static _Thread_local CUcontext pushed_contexts[MOST_CONTEXTS];
static _Thread_local size_t context_depth;

static cudaError_t name_device(char *name, int room, CUdevice device) {
    WM_RT_VALID(name != NULL && room > 0);
    snprintf(name, (size_t)room, "%s", wm_rt_card()->name);
    return cudaSetDevice(device);
}

static cudaError_t push_context(CUcontext context) {
    WM_RT_NEED(context != NULL && context_depth < MOST_CONTEXTS, cudaErrorDeviceUninitialized);
    pushed_contexts[context_depth++] = context;
    return cudaSuccess;
}

static cudaError_t pop_context(CUcontext *context) {
    WM_RT_NEED(context_depth > 0, cudaErrorDeviceUninitialized);
    context_depth--;
    WM_RT_GIVE(context, pushed_contexts[context_depth]);
    return cudaSuccess;
}

static cudaError_t set_context(CUcontext context) {
    context_depth -= context_depth > 0;
    return context == NULL ? cudaSuccess : push_context(context);
}

static cudaError_t create_context(CUcontext *context, CUdevice device) {
    WM_RT_TRY(cudaSetDevice(device));
    WM_RT_TRY(WM_GIVEN(context, wm_rt_new(1)));
    return push_context(*context);
}

static cudaError_t destroy_context(CUcontext context) {
    WM_RT_VALID(context != NULL);
    context_depth -= context_depth > 0 && pushed_contexts[context_depth - 1] == context;
    return cudaDeviceSynchronize();
}

/* The runtime makes the primary one current at its first call. */
static CUcontext current_context(void) {
    return context_depth > 0 ? pushed_contexts[context_depth - 1]
                             : (CUcontext)(void *)&primary_context;
}

/* "CUDA_ERROR_INVALID_VALUE" for "cudaErrorInvalidValue", but for the few that are named apart. */
static cudaError_t name_error(CUresult code, const char **name) {
    static const char *names[NAMED_ERRORS] = {
        [CUDA_ERROR_OUT_OF_MEMORY] = "CUDA_ERROR_OUT_OF_MEMORY",
        [CUDA_ERROR_NOT_INITIALIZED] = "CUDA_ERROR_NOT_INITIALIZED",
        [CUDA_ERROR_INVALID_CONTEXT] = "CUDA_ERROR_INVALID_CONTEXT",
        [CUDA_ERROR_INVALID_HANDLE] = "CUDA_ERROR_INVALID_HANDLE",
        [CUDA_ERROR_NOT_FOUND] = "CUDA_ERROR_NOT_FOUND"};
    const char *own = cudaGetErrorName((cudaError_t)code);
    WM_RT_VALID((unsigned)code < NAMED_ERRORS && strncmp(own, "cuda", strlen("cuda")) == 0);
    if (names[code] == NULL) {
        char *end = wm_rt_new(2 * strlen(own));
        for (names[code] = end; *own != '\0'; own++) {
            end = isupper((unsigned char)*own) ? stpcpy(end, "_") : end;
            *end++ = (char)toupper((unsigned char)*own);
        }
    }
    return WM_GIVEN(name, names[code]);
}

/* clang-format off */
WM_FRONT(cuGetErrorName, (CUresult code, const char **name), name_error(code, name))
WM_FRONT(cuGetErrorString, (CUresult code, const char **text),
         WM_GIVEN(text, cudaGetErrorString((cudaError_t)code)))
WM_FRONT(cuDeviceGetCount, (int *count), cudaGetDeviceCount(count))
WM_FRONT(cuDeviceGet, (CUdevice *device, int ordinal),
         ordinal != 0 ? cudaErrorInvalidDevice : cudaGetDevice(device))
WM_FRONT(cuDeviceGetName, (char *name, int room, CUdevice device), name_device(name, room, device))
WM_FRONT(cuDeviceTotalMem, (size_t *bytes, CUdevice device),
         device != 0 ? cudaErrorInvalidDevice : WM_GIVEN(bytes, wm_rt_card()->memory_bytes))
WM_FRONT(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, CUdevice device),
         cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)attribute, device))
WM_FRONT(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device),
         device != 0 ? cudaErrorInvalidDevice : WM_GIVEN(context, (void *)&primary_context))
WM_FRONT(cuDevicePrimaryCtxRelease, (CUdevice device), cudaSetDevice(device))
WM_FRONT(cuDevicePrimaryCtxReset, (CUdevice device),
         device != 0 ? cudaErrorInvalidDevice : cudaDeviceReset())
WM_FRONT(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags),
         device != 0 ? cudaErrorInvalidDevice : cudaSetDeviceFlags(flags))
#if CUDA_VERSION >= 13000
WM_FRONT(cuCtxCreate,
         (CUcontext *context, CUctxCreateParams *params, unsigned flags, CUdevice device),
         ((void)params, (void)flags, create_context(context, device)))
#else
WM_FRONT(cuCtxCreate, (CUcontext *context, unsigned flags, CUdevice device),
         ((void)flags, create_context(context, device)))
#endif
WM_FRONT(cuCtxDestroy, (CUcontext context), destroy_context(context))
WM_FRONT(cuCtxPushCurrent, (CUcontext context), push_context(context))
WM_FRONT(cuCtxPopCurrent, (CUcontext *context), pop_context(context))
WM_FRONT(cuCtxSetCurrent, (CUcontext context), set_context(context))
WM_FRONT(cuCtxGetCurrent, (CUcontext *context), WM_GIVEN(context, current_context()))
WM_FRONT(cuCtxGetDevice, (CUdevice *device), cudaGetDevice(device))
WM_FRONT(cuCtxSynchronize, (void), cudaDeviceSynchronize())
WM_FRONT(cuCtxSetLimit, (CUlimit limit, size_t value),
         cudaDeviceSetLimit((enum cudaLimit)limit, value))
WM_FRONT(cuCtxGetLimit, (size_t *value, CUlimit limit),
         cudaDeviceGetLimit(value, (enum cudaLimit)limit))
/* clang-format on */
