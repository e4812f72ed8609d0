/* The functions that nvcc's own code calls. The toolkit declares them for C++ only. */
#ifndef WM_RUNTIME_HOOKS_H
#define WM_RUNTIME_HOOKS_H

#include <cuda_runtime_api.h>

void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **module);
void __cudaUnregisterFatBinary(void **module);
char __cudaInitModule(void **module);
void __cudaRegisterFunction(void **module, const char *stub, const char *name);
void __cudaRegisterVar(void **module, char *shadow, const char *name, const char *written,
                       int external, size_t bytes);
void __cudaRegisterManagedVar(void **module, void **pointer, const char *name, const char *written,
                              int external, size_t bytes);

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream);
cudaError_t __cudaGetKernel(void **handle, const void *stub);
cudaError_t __cudaLaunchKernel(void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream);

/* For the code that follows a config's source: calls its reference once, and ends the program. */
int wm_rt_serve_call(void (*call)(void *const *pointers, const long double *numbers));

#endif
