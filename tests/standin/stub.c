/* Behaves as the toolkit's stub libcuda.so does: it loads, and every call returns one error. */
#include <cuda.h>

__attribute__((visibility("default"))) CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = 0;
    return CUDA_ERROR_STUB_LIBRARY;
}
