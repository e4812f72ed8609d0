/* The one device that a program sees, with its properties and settings. */
#include "runtime/spares/cuda_profiler_api.h"
#include "runtime/state.h"

#include <limits.h>
#include <stdio.h>

#define ONLY_DEVICE(device) WM_RT_NEED((device) == 0, cudaErrorInvalidDevice)

static unsigned device_flags;
static enum cudaFuncCache cache_preference;
static const size_t first_limits[] = {[cudaLimitStackSize] = 1024,
                                      [cudaLimitPrintfFifoSize] = 1 << 20,
                                      [cudaLimitMallocHeapSize] = 8 << 20,
                                      [cudaLimitDevRuntimeSyncDepth] = 2,
                                      [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                                      [cudaLimitMaxL2FetchGranularity] = 64,
                                      [cudaLimitPersistingL2CacheSize] = 0};

/* Those that have been set, and those that a launch has fixed. */
static struct {
    size_t value;
    bool given;
    bool fixed;
} device_limits[sizeof first_limits / sizeof *first_limits];

void wm_rt_fix_limits(const wm_wire_kernel *kernel) {
    device_limits[cudaLimitMallocHeapSize].fixed |= kernel->uses_heap != 0;
    device_limits[cudaLimitPrintfFifoSize].fixed |= kernel->prints != 0;
}

int wm_rt_carveout(enum cudaFuncCache preference) {
    static const int carveouts[] = {[cudaFuncCachePreferNone] = cudaSharedmemCarveoutDefault,
                                    [cudaFuncCachePreferShared] = cudaSharedmemCarveoutMaxShared,
                                    [cudaFuncCachePreferL1] = cudaSharedmemCarveoutMaxL1,
                                    [cudaFuncCachePreferEqual] =
                                        cudaSharedmemCarveoutMaxShared / 2};
    return carveouts[preference];
}

int wm_rt_device_carveout(void) {
    return wm_rt_carveout(cache_preference);
}

const wm_wire_card *wm_rt_card(void) {
    static wm_wire_card card;
    WM_RT_ENTER;
    if (card.arch == 0) {
        wm_rt_tell((wm_wire_request){WM_WIRE_CARD}, NULL);
        wm_rt_hear(&card, sizeof card);
    }
    return &card;
}

/* What the library or the emulator cannot do is reported as absent. */
static struct cudaDeviceProp describe_device(void) {
    const wm_wire_card *card = wm_rt_card();
    struct cudaDeviceProp device = {
        .totalGlobalMem = card->memory_bytes,
        .sharedMemPerBlock = WM_RT_PLAIN_SHARED_BYTES,
        .regsPerBlock = 65536,
        .warpSize = 32,
        .memPitch = INT_MAX,
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {INT_MAX, 65535, 65535},
        .totalConstMem = 65536,
        .major = (int)card->arch / 10,
        .minor = (int)card->arch % 10,
        .textureAlignment = WM_RT_TEXTURE_ALIGNMENT,
        .texturePitchAlignment = WM_RT_PITCH_ALIGNMENT,
        .multiProcessorCount = (int)card->sms,
        .canMapHostMemory = 1,
        .maxTexture1D = WM_RT_TEXTURE_WIDTH,
        .maxTexture2D = {WM_RT_TEXTURE_WIDTH, WM_RT_TEXTURE_HEIGHT},
        .maxTexture2DLinear = {WM_RT_TEXTURE_WIDTH, 65000, 2097120},
        .maxTexture3D = {WM_RT_VOLUME_SIDE, WM_RT_VOLUME_SIDE, WM_RT_VOLUME_SIDE},
        .maxTexture1DLayered = {WM_RT_LAYER_SIDE, WM_RT_LAYERS},
        .maxTexture2DLayered = {WM_RT_LAYER_SIDE, WM_RT_LAYER_SIDE, WM_RT_LAYERS},
        .concurrentKernels = 1,
        .ECCEnabled = (int)card->ecc,
        .asyncEngineCount = 2,
        .unifiedAddressing = 1,
        .memoryBusWidth = (int)card->bus_bits,
        .l2CacheSize = (int)card->l2_bytes,
        .maxThreadsPerMultiProcessor = (int)card->threads_per_sm,
        .streamPrioritiesSupported = 1,
        .globalL1CacheSupported = 1,
        .localL1CacheSupported = 1,
        .sharedMemPerMultiprocessor = card->shared_bytes,
        .regsPerMultiprocessor = 65536,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .computePreemptionSupported = 1,
        .cooperativeLaunch = 1,
        .clusterLaunch = card->arch >= 90,
        .sharedMemPerBlockOptin = card->shared_bytes - card->reserved_bytes,
        .maxBlocksPerMultiProcessor = (int)card->blocks_per_sm,
        .reservedSharedMemPerBlock = card->reserved_bytes,
        .hostRegisterSupported = 1,
        .memoryPoolsSupported = 1};
    snprintf(device.name, sizeof device.name, "%s", card->name);
#if CUDART_VERSION < 13000
    device.clockRate = (int)card->sm_kilohertz;
    device.memoryClockRate = (int)card->memory_kilohertz;
    device.deviceOverlap = 1;
#endif
    return device;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    WM_RT_VALID(properties != NULL);
    ONLY_DEVICE(device);
    *properties = describe_device();
    return cudaSuccess;
}

#define ATTRIBUTE(name, member) [cudaDevAttr##name] = (int)has.member

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    WM_RT_VALID(value != NULL && attribute > 0 && attribute < cudaDevAttrMax);
    ONLY_DEVICE(device);
    const struct cudaDeviceProp has = describe_device();
    /* clang-format off */
    const int values[cudaDevAttrMax] = {
        ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock), ATTRIBUTE(WarpSize, warpSize),
        ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]), ATTRIBUTE(MaxGridDimX, maxGridSize[0]),
        ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]), ATTRIBUTE(MaxGridDimY, maxGridSize[1]),
        ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2]), ATTRIBUTE(MaxGridDimZ, maxGridSize[2]),
        ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock), ATTRIBUTE(MaxPitch, memPitch),
        ATTRIBUTE(TotalConstantMemory, totalConstMem), ATTRIBUTE(EccEnabled, ECCEnabled),
        ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock), ATTRIBUTE(L2CacheSize, l2CacheSize),
        ATTRIBUTE(TextureAlignment, textureAlignment), ATTRIBUTE(ManagedMemory, managedMemory),
        ATTRIBUTE(MultiProcessorCount, multiProcessorCount),
        ATTRIBUTE(CanMapHostMemory, canMapHostMemory), ATTRIBUTE(MaxTexture1DWidth, maxTexture1D),
        ATTRIBUTE(MaxTexture2DWidth, maxTexture2D[0]),
        ATTRIBUTE(MaxTexture2DHeight, maxTexture2D[1]),
        ATTRIBUTE(MaxTexture2DLinearWidth, maxTexture2DLinear[0]),
        ATTRIBUTE(MaxTexture2DLinearHeight, maxTexture2DLinear[1]),
        ATTRIBUTE(MaxTexture2DLinearPitch, maxTexture2DLinear[2]),
        ATTRIBUTE(TexturePitchAlignment, texturePitchAlignment),
        ATTRIBUTE(ConcurrentKernels, concurrentKernels), ATTRIBUTE(GpuOverlap, concurrentKernels),
        ATTRIBUTE(GlobalMemoryBusWidth, memoryBusWidth),
        ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor),
        ATTRIBUTE(AsyncEngineCount, asyncEngineCount),
        ATTRIBUTE(UnifiedAddressing, unifiedAddressing),
        ATTRIBUTE(ComputeCapabilityMajor, major), ATTRIBUTE(ComputeCapabilityMinor, minor),
        ATTRIBUTE(StreamPrioritiesSupported, streamPrioritiesSupported),
        ATTRIBUTE(GlobalL1CacheSupported, globalL1CacheSupported),
        ATTRIBUTE(LocalL1CacheSupported, localL1CacheSupported),
        ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor),
        ATTRIBUTE(MaxRegistersPerMultiprocessor, regsPerMultiprocessor),
        ATTRIBUTE(ConcurrentManagedAccess, concurrentManagedAccess),
        ATTRIBUTE(ComputePreemptionSupported, computePreemptionSupported),
        ATTRIBUTE(CooperativeLaunch, cooperativeLaunch), ATTRIBUTE(ClusterLaunch, clusterLaunch),
        ATTRIBUTE(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin),
        ATTRIBUTE(HostRegisterSupported, hostRegisterSupported),
        ATTRIBUTE(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor),
        ATTRIBUTE(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock),
        ATTRIBUTE(MemoryPoolsSupported, memoryPoolsSupported),
        [cudaDevAttrMaxTexture1DLinearWidth] = WM_RT_LINEAR_TEXELS,
        [cudaDevAttrClockRate] = (int)wm_rt_card()->sm_kilohertz,
        [cudaDevAttrMemoryClockRate] = (int)wm_rt_card()->memory_kilohertz};
    /* clang-format on */
    *value = values[attribute];
    return cudaSuccess;
}

static cudaError_t give_number(int *place, int number) {
    WM_RT_VALID(place != NULL);
    *place = number;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    return give_number(count, 1);
}

cudaError_t cudaGetDevice(int *device) {
    return give_number(device, 0);
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted) {
    WM_RT_VALID(wanted != NULL);
    return give_number(device, 0);
}

cudaError_t cudaDriverGetVersion(int *version) {
    return give_number(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    return give_number(version, CUDART_VERSION);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
    ONLY_DEVICE(device | peer);
    return give_number(can, 0);
}

cudaError_t cudaSetDevice(int device) {
    ONLY_DEVICE(device);
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
    WM_RT_VALID((flags & ~(unsigned)cudaDeviceMask) == 0);
    device_flags = flags;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
    WM_RT_VALID(flags != NULL);
    *flags = device_flags | cudaDeviceMapHost;
    return cudaSuccess;
}

static bool is_limit(enum cudaLimit limit) {
    return limit < sizeof first_limits / sizeof *first_limits &&
           (limit != cudaLimitDevRuntimeSyncDepth || wm_rt_card()->arch < 90);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value) {
    WM_RT_ENTER;
    WM_RT_NEED(is_limit(limit), cudaErrorUnsupportedLimit);
    WM_RT_VALID(!device_limits[limit].fixed);
    device_limits[limit].value = value;
    device_limits[limit].given = true;
    if (limit == cudaLimitMallocHeapSize || limit == cudaLimitStackSize) {
        wm_rt_tell((wm_wire_request){WM_WIRE_LIMIT, 0, limit == cudaLimitStackSize, value}, NULL);
    }
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit) {
    WM_RT_VALID(value != NULL);
    WM_RT_NEED(is_limit(limit), cudaErrorUnsupportedLimit);
    *value = device_limits[limit].given ? device_limits[limit].value : first_limits[limit];
    return cudaSuccess;
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache preference) {
    WM_RT_VALID(preference <= cudaFuncCachePreferEqual);
    cache_preference = preference;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *preference) {
    WM_RT_VALID(preference != NULL);
    *preference = cache_preference;
    return cudaSuccess;
}

/* Banks have had a fixed size since before the oldest card that is supported. */
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) {
    WM_RT_VALID(banks <= cudaSharedMemBankSizeEightByte);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetSharedMemConfig(enum cudaSharedMemConfig *banks) {
    WM_RT_VALID(banks != NULL);
    *banks = cudaSharedMemBankSizeFourByte;
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void) {
    wm_rt_wait();
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
    WM_RT_ENTER;
    wm_rt_wait();
    wm_rt_reset_textures();
    wm_rt_reset_modules();
    wm_rt_reset_memory();
    wm_rt_reset_streams();
    memset(device_limits, 0, sizeof device_limits);
    cache_preference = cudaFuncCachePreferNone;
    wm_rt_tell((wm_wire_request){WM_WIRE_LIMIT, .bytes = first_limits[cudaLimitMallocHeapSize]},
               NULL);
    return cudaSuccess;
}

/* As with no profiler attached, these do nothing. */
cudaError_t cudaProfilerStart(void) {
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void) {
    return cudaSuccess;
}
