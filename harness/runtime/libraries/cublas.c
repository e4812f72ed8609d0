/* cuBLAS's handles, and its routines as work for the worker. */
#include "runtime/libraries/blas.h"
#include "runtime/work.h"

#include <stdarg.h>

/* A toolkit may lack the header that declares these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef enum {
    BLAS_SUCCESS = 0,
    BLAS_NOT_INITIALIZED = 1,
    BLAS_ALLOC_FAILED = 3,
    BLAS_INVALID_VALUE = 7,
    BLAS_MAPPING_ERROR = 11,
    BLAS_EXECUTION_FAILED = 13
} blas_status;

typedef struct {
    cudaStream_t stream;
    int pointer_mode;
    int math_mode;
    int atomics_mode;
} blas_handle;

static void perform_routine(const void *data) {
    wm_rt_tell((wm_wire_request){WM_WIRE_BLAS, .payload = sizeof(wm_blas_call)}, data);
}

static blas_status submit_routine(const blas_handle *handle, const wm_blas_call *call) {
    return wm_rt_submit(handle->stream,
                        (wm_rt_work){WM_RT_OTHER, "", perform_routine, call, sizeof *call},
                        WM_RT_QUEUED) == cudaSuccess
               ? BLAS_SUCCESS
               : BLAS_EXECUTION_FAILED;
}

/* A result for the host is made on the device, and read as any output is. */
static blas_status submit_for_host(const blas_handle *handle, wm_blas_call *call, size_t word,
                                   size_t bytes) {
    void *wanted = (void *)call->words[word];
    void *made = NULL;
    if (cudaMalloc(&made, bytes) != cudaSuccess) {
        return BLAS_ALLOC_FAILED;
    }
    call->words[word] = (uintptr_t)made;
    call->on_device = true;
    const blas_status status = submit_routine(handle, call);
    cudaMemcpyAsync(wanted, made, bytes, cudaMemcpyDeviceToHost, handle->stream);
    cudaStreamSynchronize(handle->stream);
    wm_rt_region_release(wm_rt_region_at((uintptr_t)made, &(size_t){0}));
    return status;
}

static blas_status call_routine(const blas_handle *handle, wm_blas_call call) {
    WM_RT_ENTER;
    if (handle == NULL) {
        return BLAS_NOT_INITIALIZED;
    }
    call.math_mode = (uint32_t)handle->math_mode;
    call.on_device = handle->pointer_mode != 0;
    const wm_blas_reading reading = wm_blas_read(&call);
    const size_t count = strlen(reading.letters);
    if (reading.unsupported) {
        wm_rt_lack("cuBLAS's products of such types");
    }
    if (reading.invalid) {
        wm_rt_tell((wm_wire_request){WM_WIRE_NO_BLAS, .payload = strlen(reading.routine->name)},
                   reading.routine->name);
        return BLAS_INVALID_VALUE;
    }
    for (size_t i = 0, scalars = 0; i < count; i++) {
        const bool by_value = reading.letters[i] == 'a' && !call.on_device;
        if (by_value && call.words[i] == 0) {
            return BLAS_INVALID_VALUE;
        }
        if (by_value) {
            memcpy(call.scalars[scalars++], (const void *)call.words[i],
                   wm_blas_bytes(reading.type));
        }
        call.words[i] = by_value ? 0
                        : strchr("<>=ari", reading.letters[i]) != NULL
                            ? wm_rt_for_kernels(call.words[i])
                        : reading.letters[i] == 'z' ? call.words[i]
                                                    : (uint32_t)call.words[i];
    }
    const char last = reading.letters[count - 1];
    return (last == 'r' || last == 'i') && !call.on_device
               ? submit_for_host(handle, &call, count - 1,
                                 last == 'i' ? sizeof(int) : wm_blas_bytes(reading.type))
               : submit_routine(handle, &call);
}

static wm_blas_call gather_words(wm_blas_number routine, va_list given) {
    wm_blas_call call = {routine};
    const size_t count = strlen(wm_blas_read(&call).letters);
    for (size_t i = 0; i < count; i++) {
        call.words[i] = va_arg(given, uint64_t);
    }
    return call;
}

#define WM_BLAS(name, ...)                                                                         \
    blas_status name(blas_handle *handle, ...) {                                                   \
        va_list given;                                                                             \
        va_start(given, handle);                                                                   \
        const wm_blas_call call = gather_words(WM_BLAS_##name, given);                             \
        va_end(given);                                                                             \
        return call_routine(handle, call);                                                         \
    }
#include "runtime/libraries/blas.def"

blas_status cublasCreate_v2(blas_handle **handle) {
    *handle = wm_rt_new(sizeof **handle);
    return BLAS_SUCCESS;
}

blas_status cublasDestroy_v2(blas_handle *handle) {
    free(handle);
    return handle == NULL ? BLAS_NOT_INITIALIZED : BLAS_SUCCESS;
}

blas_status cublasLtCreate(blas_handle **handle) {
    return cublasCreate_v2(handle);
}

blas_status cublasLtDestroy(blas_handle *handle) {
    return cublasDestroy_v2(handle);
}

#define SETTING(name, Type, member)                                                                \
    blas_status cublasSet##name(blas_handle *handle, Type value) {                                 \
        return handle == NULL ? BLAS_NOT_INITIALIZED : (handle->member = value, BLAS_SUCCESS);     \
    }                                                                                              \
    blas_status cublasGet##name(const blas_handle *handle, Type *value) {                          \
        return handle == NULL ? BLAS_NOT_INITIALIZED : (*value = handle->member, BLAS_SUCCESS);    \
    }

SETTING(Stream_v2, cudaStream_t, stream)
SETTING(PointerMode_v2, int, pointer_mode)
SETTING(MathMode, int, math_mode)
SETTING(AtomicsMode, int, atomics_mode)

blas_status cublasSetWorkspace_v2(const blas_handle *handle, const void *memory, size_t bytes) {
    (void)memory, (void)bytes;
    return handle == NULL ? BLAS_NOT_INITIALIZED : BLAS_SUCCESS;
}

blas_status cublasGetVersion_v2(const blas_handle *handle, int *version) {
    (void)handle;
    *version = CUDART_VERSION / 1000 * 10000 + CUDART_VERSION % 1000 * 10;
    return BLAS_SUCCESS;
}

const char *cublasGetStatusName(blas_status status) {
    return ((const char *(*)(blas_status))wm_rt_real(wm_real_cublas, __func__))(status);
}

const char *cublasGetStatusString(blas_status status) {
    return ((const char *(*)(blas_status))wm_rt_real(wm_real_cublas, __func__))(status);
}

static blas_status copy_matrix(int rows, int columns, int size, wm_rt_rows to, wm_rt_rows from,
                               enum cudaMemcpyKind kind, const cudaStream_t *stream) {
    if (rows < 0 || columns < 0 || size <= 0 || (int)to.pitch <= 0 || (int)from.pitch <= 0) {
        return BLAS_INVALID_VALUE;
    }
    to.pitch *= (size_t)size;
    from.pitch *= (size_t)size;
    return wm_rt_copy(to, from,
                      (struct cudaExtent){(size_t)rows * (size_t)size, (size_t)columns, 1}, kind,
                      stream) == cudaSuccess
               ? BLAS_SUCCESS
               : BLAS_MAPPING_ERROR;
}

#define ENDS const void *from, int from_step, void *to, int to_step
#define ROWS                                                                                       \
    (wm_rt_rows){to, (size_t)to_step}, (wm_rt_rows) {                                              \
        from, (size_t)from_step                                                                    \
    }
#define TRANSFERS(verb, kind)                                                                      \
    blas_status cublas##verb##Matrix(int rows, int columns, int size, ENDS) {                      \
        return copy_matrix(rows, columns, size, ROWS, kind, NULL);                                 \
    }                                                                                              \
    blas_status cublas##verb##MatrixAsync(int rows, int columns, int size, ENDS,                   \
                                          cudaStream_t stream) {                                   \
        return copy_matrix(rows, columns, size, ROWS, kind, &stream);                              \
    }                                                                                              \
    blas_status cublas##verb##Vector(int count, int size, ENDS) {                                  \
        return copy_matrix(1, count, size, ROWS, kind, NULL);                                      \
    }                                                                                              \
    blas_status cublas##verb##VectorAsync(int count, int size, ENDS, cudaStream_t stream) {        \
        return copy_matrix(1, count, size, ROWS, kind, &stream);                                   \
    }

TRANSFERS(Set, cudaMemcpyHostToDevice)
TRANSFERS(Get, cudaMemcpyDeviceToHost)
