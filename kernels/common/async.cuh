// The instructions behind asynchronous copies, one function each. The toolkit's <cuda/barrier> and
// <cuda/ptx> offer the same, and take seconds to compile.
#ifndef WM_KERNELS_COMMON_ASYNC_CUH
#define WM_KERNELS_COMMON_ASYNC_CUH

#include <stdint.h>

// On sm_120 a copy to .shared::cluster becomes a system call, but .shared::cta needs CUDA 12.8.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define ASYNC_TARGET ".shared::cta"
#else
#define ASYNC_TARGET ".shared::cluster"
#endif

namespace async {

// What cuTensorMapEncodeTiled writes. A kernel takes it as a const __grid_constant__ parameter.
struct alignas(64) TensorMap {
    uint8_t opaque[128];
};

// An address in shared memory, as the instructions take it.
using Shared = uint32_t;

__device__ inline Shared shared(const void *pointer) {
    return Shared(__cvta_generic_to_shared(pointer));
}

// Named barriers, on any card. `threads` counts those that wait and those that only arrive.

__device__ inline void named_wait(unsigned barrier, unsigned threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ inline void named_arrive(unsigned barrier, unsigned threads) {
    asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

#if __CUDA_ARCH__ >= 800

// Starts a copy of 16 aligned bytes that passes by the registers and L1.
__device__ inline void copy(Shared to, const void *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// The same, but only the first `bytes` are read, and zeros stand for the rest.
__device__ inline void copy(Shared to, const void *from, unsigned bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes)
                 : "memory");
}

// Closes the thread's group of copies, which may be empty.
__device__ inline void commit() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all but the thread's newest PENDING groups. Other threads need a barrier as well.
template <unsigned PENDING>
__device__ void wait_groups() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// The instruction takes only a constant, so a count of up to MOST picks among several.
template <unsigned MOST, unsigned PENDING = 0>
__device__ void wait_groups(unsigned pending) {
    if constexpr (PENDING < MOST) {
        if (pending != PENDING) {
            return wait_groups<MOST, PENDING + 1>(pending);
        }
    }
    wait_groups<PENDING>();
}

#endif
#if __CUDA_ARCH__ >= 900

// Orders the thread's earlier accesses to shared memory before later ones of the copy engine.
__device__ inline void fence_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// An mbarrier is 8 aligned bytes. A phase ends when all its arrivals and expected bytes have come.

__device__ inline void barrier_init(Shared barrier, unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

__device__ inline void barrier_arrive(Shared barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// Arrives, and makes the phase last until copies have delivered `bytes`.
__device__ inline void barrier_expect(Shared barrier, unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

// Waits for the end of the phase of this parity. The first phase has parity 0; on a new barrier a
// wait for parity 1 returns at once.
__device__ inline void barrier_wait(Shared barrier, unsigned parity) {
    unsigned ended;
    do {
        asm volatile("{ .reg .pred ended;\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 ended, [%1], %2;\n"
                     "selp.u32 %0, 1, 0, ended; }"
                     : "=r"(ended)
                     : "r"(barrier), "r"(parity)
                     : "memory");
    } while (!ended);
}

// Bulk copies: both addresses and the size are multiples of 16 bytes.

__device__ inline void bulk_load(Shared to, const void *from, unsigned bytes, Shared barrier) {
    asm volatile("cp.async.bulk" ASYNC_TARGET ".global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

__device__ inline void bulk_store(void *to, Shared from, unsigned bytes) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(from),
                 "r"(bytes)
                 : "memory");
}

// Tensor copies of a 3-D map's box, whose place in shared memory is a multiple of 128 bytes and
// whose x is a multiple of 16 bytes. Outside the tensor a load gives zeros and a store is dropped.

__device__ inline void tensor_load(Shared to, const TensorMap *map, int3 corner, Shared barrier) {
    asm volatile("cp.async.bulk.tensor.3d" ASYNC_TARGET ".global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
                 "l"(map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(barrier)
                 : "memory");
}

__device__ inline void tensor_store(const TensorMap *map, int3 corner, Shared from) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group"
                 " [%0, {%1, %2, %3}], [%4];" ::"l"(map),
                 "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(from)
                 : "memory");
}

// Waits until the thread's bulk and tensor stores have read their shared memory.
__device__ inline void wait_stores_read() {
    asm volatile("cp.async.bulk.commit_group;\n"
                 "cp.async.bulk.wait_group.read 0;" ::
                     : "memory");
}

#endif

} // namespace async

#endif
