/* Launches, and what a program may ask about a kernel. */
#include "runtime/hooks.h"
#include "runtime/work.h"

#define FIND_KERNEL(kernel, function)                                                              \
    WM_RT_ENTER;                                                                                   \
    wm_rt_kernel *kernel = wm_rt_kernel_of(function);                                              \
    WM_RT_NEED((kernel) != NULL, cudaErrorInvalidDeviceFunction)

enum {
    MOST_PENDING = 32 /* an argument of one launch may itself launch */
};

static _Thread_local cudaLaunchConfig_t pending[MOST_PENDING];
static _Thread_local size_t pending_count;

/* A pointer to host memory, alone or in a struct, becomes that of its mirror. */
static size_t pack_arguments(const wm_wire_kernel *facts, void **arguments, uint8_t *packed) {
    size_t used = 0;
    for (uint32_t i = 0; i < facts->param_count; used += facts->param_bytes[i++]) {
        memcpy(packed + used, arguments[i], facts->param_bytes[i]);
        for (size_t word = 0; word < facts->param_bytes[i] / sizeof(uint64_t); word++) {
            const uint64_t value = wm_rt_for_kernels(wm_wire_word(arguments[i], word));
            memcpy(packed + used + word * sizeof value, &value, sizeof value);
        }
    }
    return used;
}

/* A launch's work has only as many of these bytes as it needs. */
typedef struct {
    const wm_rt_kernel *kernel;
    uint64_t number;
    uint64_t argument_bytes;
    wm_wire_shape shape;
    uint8_t arguments[WM_WIRE_ARGUMENT_BYTES];
} packed_launch;

static int carveout_of(const wm_rt_kernel *kernel) {
    return kernel->carveout >= 0 ? kernel->carveout : wm_rt_device_carveout();
}

static void perform_launch(const void *data) {
    const packed_launch *launch = data;
    wm_rt_tell((wm_wire_request){WM_WIRE_LAUNCH, launch->number,
                                 .payload = sizeof launch->shape + launch->argument_bytes},
               (const char *)data + offsetof(packed_launch, shape));
}

void wm_rt_launch_params(wm_rt_work work, struct cudaKernelNodeParams *params, void **arguments) {
    const packed_launch *launch = work.data;
    const wm_wire_shape *shape = &launch->shape;
    *params = (struct cudaKernelNodeParams){(void *)(uintptr_t)launch->kernel->stub,
                                            {shape->grid[0], shape->grid[1], shape->grid[2]},
                                            {shape->block[0], shape->block[1], shape->block[2]},
                                            (unsigned)shape->shared_bytes,
                                            arguments};
    for (size_t i = 0, used = 0; i < launch->kernel->facts->param_count;
         used += launch->kernel->facts->param_bytes[i++]) {
        arguments[i] = (void *)(uintptr_t)(launch->arguments + used);
    }
}

/* Most attributes are hints. */
static wm_wire_shape shape_of(const wm_rt_kernel *kernel, const cudaLaunchConfig_t *launch,
                              bool cooperative) {
    const dim3 grid = launch->gridDim;
    const dim3 block = launch->blockDim;
    wm_wire_shape shape = {launch->dynamicSmemBytes,
                           kernel->allowed_shared_bytes,
                           {grid.x, grid.y, grid.z},
                           {block.x, block.y, block.z},
                           cooperative,
                           carveout_of(kernel),
                           .large_clusters = kernel->large_clusters};
    for (unsigned i = 0; i < launch->numAttrs; i++) {
        const cudaLaunchAttribute *given = &launch->attrs[i];
        shape.cooperative |=
            given->id == cudaLaunchAttributeCooperative && given->val.cooperative != 0;
        if (given->id == cudaLaunchAttributeClusterDimension) {
            memcpy(shape.cluster, &given->val.clusterDim, sizeof shape.cluster);
        }
    }
    return shape;
}

/* The program waits for the worker only when the shape is not that of the kernel's last launch. */
cudaError_t wm_rt_launch_work(const void *function, const cudaLaunchConfig_t *launch,
                              void **arguments, bool cooperative, wm_rt_work *work) {
    static const cudaError_t refusals[] = {[WM_WIRE_BAD_SHAPE] = cudaErrorInvalidConfiguration,
                                           [WM_WIRE_BAD_VALUE] = cudaErrorInvalidValue,
                                           [WM_WIRE_BAD_CLUSTER] = cudaErrorInvalidClusterSize,
                                           [WM_WIRE_NO_REGISTERS] = cudaErrorLaunchOutOfResources,
                                           [WM_WIRE_NOT_RESIDENT] =
                                               cudaErrorCooperativeLaunchTooLarge};
    static packed_launch message;
    FIND_KERNEL(kernel, function);
    WM_RT_VALID(arguments != NULL || kernel->facts->param_count == 0);
    message.shape = shape_of(kernel, launch, cooperative);
    const wm_wire_request request = {WM_WIRE_ADMIT, kernel->facts->number,
                                     .payload = sizeof message.shape};
    if (launch->gridDim.x == 0 ||
        memcmp(&message.shape, &kernel->admitted, sizeof message.shape) != 0) {
        WM_RT_TRY(refusals[wm_rt_ask(request, &message.shape)]);
        kernel->admitted = message.shape;
    }
    wm_rt_fix_limits(kernel->facts);
    message.kernel = kernel;
    message.number = kernel->facts->number;
    message.argument_bytes = pack_arguments(kernel->facts, arguments, message.arguments);
    *work = (wm_rt_work){WM_RT_KERNEL, "", perform_launch, &message,
                         offsetof(packed_launch, arguments) + message.argument_bytes};
    return cudaSuccess;
}

static cudaError_t issue(const void *function, const cudaLaunchConfig_t *launch, void **arguments,
                         bool cooperative) {
    WM_RT_ENTER;
    wm_rt_work work;
    WM_RT_TRY(wm_rt_launch_work(function, launch, arguments, cooperative, &work));
    for (unsigned i = 0; i < launch->numAttrs; i++) {
        work.dependent |=
            launch->attrs[i].id == cudaLaunchAttributeProgrammaticStreamSerialization &&
            launch->attrs[i].val.programmaticStreamSerializationAllowed != 0;
    }
    const cudaError_t code = wm_rt_submit(launch->stream, work, WM_RT_QUEUED);
    if (code != cudaSuccess) {
        const char *why = code == cudaErrorInvalidResourceHandle ? "its stream does not exist"
                                                                 : "a capture forbids it";
        wm_rt_tell((wm_wire_request){WM_WIRE_UNLAUNCHED, ((const packed_launch *)work.data)->number,
                                     .payload = strlen(why)},
                   why);
    }
    return code;
}

/* A call that returns the error has told the program. */
static cudaError_t told(cudaError_t code) {
    if (code != cudaSuccess) {
        wm_rt_note_refusal(code);
        cudaPeekAtLastError();
    }
    return code;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    WM_RT_NEED(pending_count < MOST_PENDING, cudaErrorInvalidConfiguration);
    pending[pending_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       void *stream) {
    WM_RT_NEED(pending_count > 0, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *launch = &pending[--pending_count];
    *grid = launch->gridDim;
    *block = launch->blockDim;
    *shared_bytes = launch->dynamicSmemBytes;
    *(cudaStream_t *)stream = launch->stream;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream) {
    const cudaError_t code =
        issue(handle, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream}, arguments, false);
    wm_rt_note_refusal(code);
    return code;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    return told(issue(function, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream}, arguments,
                      false));
}

cudaError_t cudaLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                        void **arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
    return told(
        issue(function, &(cudaLaunchConfig_t){grid, block, shared_bytes, stream}, arguments, true));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *launch, const void *function,
                                void **arguments) {
    WM_RT_VALID(launch != NULL);
    return told(issue(function, launch, arguments, false));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *found, const void *function) {
    WM_RT_VALID(found != NULL);
    FIND_KERNEL(kernel, function);
    const wm_wire_kernel *facts = kernel->facts;
    *found =
        (struct cudaFuncAttributes){.sharedSizeBytes = facts->shared_bytes,
                                    .constSizeBytes = facts->constant_bytes,
                                    .localSizeBytes = facts->local_bytes,
                                    .maxThreadsPerBlock = (int)facts->most_threads,
                                    .numRegs = (int)facts->registers,
                                    .ptxVersion = (int)facts->arch,
                                    .binaryVersion = (int)wm_rt_card()->arch,
                                    .maxDynamicSharedSizeBytes = (int)kernel->allowed_shared_bytes,
                                    .preferredShmemCarveout = kernel->carveout};
    return cudaSuccess;
}

static size_t most_dynamic_bytes(const wm_rt_kernel *kernel) {
    return wm_rt_card()->shared_bytes - wm_rt_card()->reserved_bytes - kernel->facts->shared_bytes;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute,
                                 int value) {
    FIND_KERNEL(kernel, function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        WM_RT_VALID(value >= 0 && (size_t)value <= most_dynamic_bytes(kernel));
        kernel->allowed_shared_bytes = (size_t)value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
        WM_RT_VALID(value >= cudaSharedmemCarveoutDefault &&
                    value <= cudaSharedmemCarveoutMaxShared);
        kernel->carveout = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
        kernel->large_clusters = value != 0;
    } else if (attribute != cudaFuncAttributeClusterSchedulingPolicyPreference) {
        WM_RT_VALID(attribute > cudaFuncAttributePreferredSharedMemoryCarveout &&
                    attribute < cudaFuncAttributeMax);
        wm_rt_lack("a cluster's size as an attribute of its kernel");
    }
    return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void *function, enum cudaFuncCache preference) {
    FIND_KERNEL(kernel, function);
    WM_RT_VALID(preference <= cudaFuncCachePreferEqual);
    kernel->carveout = wm_rt_carveout(preference);
    return cudaSuccess;
}

cudaError_t cudaFuncSetSharedMemConfig(const void *function, enum cudaSharedMemConfig banks) {
    FIND_KERNEL(kernel, function);
    WM_RT_VALID(banks <= cudaSharedMemBankSizeEightByte);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t shared_bytes) {
    WM_RT_VALID(blocks != NULL && threads > 0);
    FIND_KERNEL(kernel, function);
    const wm_wire_shape shape = {shared_bytes, kernel->allowed_shared_bytes,
                                 {1, 1, 1},    {(uint32_t)threads, 1, 1},
                                 false,        carveout_of(kernel)};
    *blocks = (int)wm_rt_ask(
        (wm_wire_request){WM_WIRE_OCCUPANCY, kernel->facts->number, .payload = sizeof shape},
        &shape);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
    WM_RT_VALID(flags <= cudaOccupancyDisableCachingOverride);
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

/* A card's SMs are taken to be of one group, so this may be a few more than a card fits. */
cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *function,
                                           const cudaLaunchConfig_t *launch) {
    WM_RT_VALID(launch != NULL);
    FIND_KERNEL(kernel, function);
    const wm_wire_shape shape = shape_of(kernel, launch, false);
    const uint32_t size = shape.cluster[0] * shape.cluster[1] * shape.cluster[2];
    if (size == 0) {
        wm_rt_lack("the occupancy of clusters whose size the launch does not give");
    }
    WM_RT_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        clusters, function, (int)(shape.block[0] * shape.block[1] * shape.block[2]),
        shape.shared_bytes));
    *clusters *= (int)(wm_rt_card()->sms / size);
    return cudaSuccess;
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function,
                                                      int blocks, int threads) {
    int fitting = 0;
    WM_RT_VALID(bytes != NULL && blocks > 0);
    FIND_KERNEL(kernel, function);
    WM_RT_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, function, threads, 0));
    WM_RT_VALID(fitting >= blocks);
    *bytes = 0;
    for (size_t step = (size_t)1 << 20; step > 0; step /= 2) {
        WM_RT_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&fitting, function, threads,
                                                                *bytes + step));
        *bytes += fitting >= blocks ? step : 0;
    }
    return cudaSuccess;
}
