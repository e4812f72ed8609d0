// Hopper's own instructions: products by four warps together, and clusters. Only sm_90a has the
// first, and the build gives that target to any kernel file that asks for it as this one does.
#ifndef WM_KERNELS_COMMON_WARPGROUP_CUH
#define WM_KERNELS_COMMON_WARPGROUP_CUH

#include "kernels/common/async.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define WARPGROUPS

namespace warpgroup {

// A thread's share of 64 rows by 256 columns: pairs of columns, 8 apart, in two rows 8 apart.
using Sums = float[128];

// Of rows of 128 bytes that a tensor copy has swizzled, from a multiple of 1,024 bytes on. Adding 2
// moves it on by 16 halves.
__device__ inline uint64_t describe(async::Shared tile) {
    return uint64_t(0x40000040) << 32 | (0x10000 | (tile & 0x3ffff) >> 4);
}

// clang-format off
#define WARPGROUP_TEN(p) "%" #p "0,%" #p "1,%" #p "2,%" #p "3,%" #p "4,%" #p "5,%" #p "6,%" #p "7,%" #p "8,%" #p "9,"
#define WARPGROUP_FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define WARPGROUP_SIXTEEN(i) WARPGROUP_FOUR(i), WARPGROUP_FOUR(i + 4), WARPGROUP_FOUR(i + 8), WARPGROUP_FOUR(i + 12)
#define WARPGROUP_HALF(i) WARPGROUP_SIXTEEN(i), WARPGROUP_SIXTEEN(i + 16), WARPGROUP_SIXTEEN(i + 32), WARPGROUP_SIXTEEN(i + 48)

// Starts to add 16 terms in halves to the sums, or unless `adds`, to put them in their place.
__device__ __forceinline__ void multiply(Sums &sums, uint64_t a, uint64_t b, bool adds) {
    asm volatile("{ .reg .pred adds; setp.ne.u32 adds, %130, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
                 WARPGROUP_TEN() WARPGROUP_TEN(1) WARPGROUP_TEN(2) WARPGROUP_TEN(3) WARPGROUP_TEN(4) WARPGROUP_TEN(5)
                 WARPGROUP_TEN(6) WARPGROUP_TEN(7) WARPGROUP_TEN(8) WARPGROUP_TEN(9) WARPGROUP_TEN(10) WARPGROUP_TEN(11)
                 "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, adds, 1, 1, 0, 0; }"
                 : WARPGROUP_HALF(0), WARPGROUP_HALF(64)
                 : "l"(a), "l"(b), "r"(unsigned(adds)));
}
// clang-format on

__device__ inline void fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the newest group.
__device__ inline void wait_for_older() {
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

// Naming the sums keeps the compiler from using them earlier.
__device__ __forceinline__ void wait_for(Sums &sums) {
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : WARPGROUP_HALF(0), WARPGROUP_HALF(64)::"memory");
}

} // namespace warpgroup

namespace cluster {

__device__ inline void sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// At the mbarrier of the same place in the block of this rank.
__device__ inline void barrier_arrive(async::Shared barrier, unsigned rank) {
    asm volatile("{ .reg .b32 far; mapa.shared::cluster.u32 far, %0, %1;\n"
                 "mbarrier.arrive.shared::cluster.b64 _, [far]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

// As async::tensor_load, to the same place and mbarrier in each block whose rank has its bit set.
__device__ inline void tensor_load(async::Shared to, const async::TensorMap *map, int3 corner,
                                   async::Shared barrier, uint16_t ranks) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                 "l"(map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(barrier), "h"(ranks)
                 : "memory");
}

} // namespace cluster

#endif
#endif
