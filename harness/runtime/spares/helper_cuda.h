/* The calls that programs most often borrow from the CUDA samples, which toolkits no longer ship.
 */
#ifndef WARPMARK_HELPER_CUDA_H
#define WARPMARK_HELPER_CUDA_H

#include <cuda_runtime.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void warpmark_require(int code, const char *what, const char *file, int line) {
    if (code != 0) {
        fprintf(stderr, "%s:%d: %s: error %d, %s\n", file, line, what, code,
                cudaGetErrorString((cudaError_t)code));
        exit(EXIT_FAILURE);
    }
}

#define checkCudaErrors(call) warpmark_require((int)(call), #call, __FILE__, __LINE__)
#define getLastCudaError(what) warpmark_require(cudaGetLastError(), what, __FILE__, __LINE__)

/* A program sees one device. */
static inline int gpuGetMaxGflopsDeviceId(void) {
    return 0;
}

static inline int findCudaDevice(int count, const char **words) {
    (void)count, (void)words;
    return 0;
}

#endif
