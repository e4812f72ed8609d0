/* A routine on a card: the same call, of the real library. */
#include "compile/fronts.h"
#include "program/blas/blas.h"

#include <dlfcn.h>

static wm_status call_real(const wm_blas *blas, const char *name, const uint64_t *words,
                           wm_error *error) {
    void *function = blas->library == NULL ? NULL : dlsym(blas->library, name);
    if (function == NULL) {
        return WM_FAIL(error, WM_SKIPPED, "the toolkit has no cuBLAS with %s", name);
    }
    const int status = WM_CALL_WITH_WORDS(int, function, words);
    return status == 0 ? WM_OK
                       : WM_FAIL(error, WM_FAULT, "%s fails with the status %d", name, status);
}

#define CALL(blas, name, error, ...)                                                               \
    call_real(blas, name, (const uint64_t[WM_CALLED_WORDS]){__VA_ARGS__}, error)

static wm_status open_library(wm_server *server, wm_error *error) {
    wm_blas *blas = server->blas;
    const char *path = wm_toolkit_library(&server->arena, "cublas");
    void *stream = NULL;
    WM_TRY(wm_device_native_stream(server->device, &stream, error));
    blas->library = path == NULL ? NULL : dlopen(path, RTLD_LAZY);
    WM_TRY(CALL(blas, "cublasCreate_v2", error, (uintptr_t)&blas->handle));
    return CALL(blas, "cublasSetStream_v2", error, (uintptr_t)blas->handle, (uintptr_t)stream);
}

wm_status wm_blas_prepare_forwarding(wm_blas_job *job, wm_error *error) {
    const wm_blas *blas = job->server->blas;
    WM_TRY(blas->handle == NULL ? open_library(job->server, error) : WM_OK);
    WM_TRY(CALL(blas, "cublasSetMathMode", error, (uintptr_t)blas->handle, job->given.math_mode));
    return CALL(blas, "cublasSetPointerMode_v2", error, (uintptr_t)blas->handle,
                job->given.on_device);
}

wm_status wm_blas_forward(void *context, wm_error *error) {
    const wm_blas_job *job = context;
    uint64_t words[WM_CALLED_WORDS] = {(uintptr_t)job->server->blas->handle};
    for (size_t i = 0, scalars = 0; job->read.letters[i] != '\0'; i++) {
        words[i + 1] = job->read.letters[i] == 'a' && !job->given.on_device
                           ? (uintptr_t)job->given.scalars[scalars++]
                           : job->given.words[i];
    }
    return call_real(job->server->blas, job->read.routine->name, words, error);
}

void wm_blas_end_forwarding(const wm_blas *blas) {
    CALL(blas, "cublasDestroy_v2", &(wm_error){""}, (uintptr_t)blas->handle);
}
