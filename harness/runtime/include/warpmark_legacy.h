/* Restores names that toolkits have dropped. It comes before each of a program's sources, and again
 * after the runtime's own header, so a file that knows nothing of CUDA gets only the macros. */
#pragma GCC system_header

#ifndef WARPMARK_LEGACY_NAMES
#define WARPMARK_LEGACY_NAMES
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#endif

#if defined(WARPMARK_HAS_RUNTIME) && defined(__cplusplus) && !defined(WARPMARK_LEGACY_TYPES)
#define WARPMARK_LEGACY_TYPES
extern "C++" {

#if CUDART_VERSION >= 13000
/* A macro for each member would also rename the program's own variables. */
struct warpmark_properties : cudaDeviceProp {
    int clockRate;
    int memoryClockRate;
    int deviceOverlap;
    int kernelExecTimeoutEnabled;
    int computeMode;
    int maxTexture1DLinear;
    int cooperativeMultiDeviceLaunch;
};

inline cudaError_t cudaGetDeviceProperties(warpmark_properties *found, int device) {
    const cudaError_t code = cudaGetDeviceProperties(static_cast<cudaDeviceProp *>(found), device);
    if (code == cudaSuccess) {
        cudaDeviceGetAttribute(&found->clockRate, cudaDevAttrClockRate, device);
        cudaDeviceGetAttribute(&found->memoryClockRate, cudaDevAttrMemoryClockRate, device);
        cudaDeviceGetAttribute(&found->deviceOverlap, cudaDevAttrGpuOverlap, device);
        cudaDeviceGetAttribute(&found->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout,
                               device);
        cudaDeviceGetAttribute(&found->computeMode, cudaDevAttrComputeMode, device);
        cudaDeviceGetAttribute(&found->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth,
                               device);
        found->cooperativeMultiDeviceLaunch = 0;
    }
    return code;
}
#define cudaDeviceProp warpmark_properties

inline cudaMemLocation warpmark_location(int device) {
    cudaMemLocation place;
    place.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    place.id = device;
    return place;
}

inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device,
                                        cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, warpmark_location(device), 0, stream);
}

inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice,
                                 int device) {
    return cudaMemAdvise(pointer, bytes, advice, warpmark_location(device));
}
#endif

/* Warp functions from before they took a mask. The host's pass still has their declarations. */
#ifdef __CUDA_ARCH__
#define WARPMARK_SHUFFLE(name)                                                                     \
    template <class T>                                                                             \
    __device__ inline T name(T value, int lane, int width = 32) {                                  \
        return name##_sync(__activemask(), value, lane, width);                                    \
    }
WARPMARK_SHUFFLE(__shfl)
WARPMARK_SHUFFLE(__shfl_up)
WARPMARK_SHUFFLE(__shfl_down)
WARPMARK_SHUFFLE(__shfl_xor)
#endif

/* The toolkit still declares these. Its libraries have types of the same names, so both passes
 * rename the names themselves. */
#ifdef __CUDACC__
#define WARPMARK_VOTE(name, vote)                                                                  \
    __device__ inline decltype(vote(0, 0)) name(int predicate) {                                   \
        return vote(__activemask(), predicate);                                                    \
    }
WARPMARK_VOTE(warpmark_ballot, __ballot_sync)
WARPMARK_VOTE(warpmark_any, __any_sync)
WARPMARK_VOTE(warpmark_all, __all_sync)
#define __ballot warpmark_ballot
#define __any warpmark_any
#define __all warpmark_all
#endif
}
#endif
