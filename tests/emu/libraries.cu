// The toolkit's own libraries: code that this project did not write. Blocks have 128 threads.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in, int n)
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
constexpr int THREADS = 128;

KERNEL(sort) {
    using Load = cub::BlockLoad<unsigned, THREADS, 4, cub::BLOCK_LOAD_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<unsigned, THREADS, 4>;
    using Store = cub::BlockStore<unsigned, THREADS, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Store::TempStorage store;
    } space;
    unsigned keys[4];
    Load(space.load).Load(in, keys);
    __syncthreads();
    Sort(space.sort).Sort(keys);
    __syncthreads();
    Store(space.store).Store(out, keys);
}

KERNEL(merge_sort) {
    using Sort = cub::BlockMergeSort<unsigned, THREADS, 4>;
    __shared__ Sort::TempStorage space;
    unsigned keys[4];
    cub::LoadDirectBlocked(threadIdx.x, in, keys);
    Sort(space).Sort(keys, [](unsigned a, unsigned b) { return a < b; });
    cub::StoreDirectBlocked(threadIdx.x, out, keys);
}

template <cub::BlockScanAlgorithm ALGORITHM>
__device__ void scan(unsigned *out, const unsigned *in) {
    using Scan = cub::BlockScan<unsigned long long, THREADS, ALGORITHM>;
    __shared__ typename Scan::TempStorage space;
    unsigned long long sum;
    Scan(space).InclusiveSum(in[threadIdx.x], sum);
    out[threadIdx.x] = sum;
}

KERNEL(scan_raking) {
    scan<cub::BLOCK_SCAN_RAKING>(out, in);
}

KERNEL(scan_by_warps) {
    scan<cub::BLOCK_SCAN_WARP_SCANS>(out, in);
}

template <class T, cub::BlockReduceAlgorithm ALGORITHM>
__device__ void reduce(unsigned *out, const unsigned *in) {
    using Reduce = cub::BlockReduce<T, THREADS, ALGORITHM>;
    __shared__ typename Reduce::TempStorage space;
    const T sum = Reduce(space).Sum(T(in[threadIdx.x]));
    if (threadIdx.x == 0) {
        out[0] = unsigned(sum);
    }
}

KERNEL(reduce_raking) {
    reduce<double, cub::BLOCK_REDUCE_RAKING>(out, in);
}

KERNEL(reduce_by_warps) {
    reduce<int, cub::BLOCK_REDUCE_WARP_REDUCTIONS>(out, in);
}

template <cub::BlockHistogramAlgorithm ALGORITHM>
__device__ void histogram(unsigned *out, const unsigned *in) {
    using Histogram = cub::BlockHistogram<unsigned char, THREADS, 4, 256, ALGORITHM>;
    __shared__ typename Histogram::TempStorage space;
    __shared__ unsigned bins[256];
    unsigned char items[4];
    for (int i = 0; i < 4; i++) {
        items[i] = in[threadIdx.x * 4 + i];
    }
    Histogram(space).Histogram(items, bins);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}

KERNEL(histogram_sorted) {
    histogram<cub::BLOCK_HISTO_SORT>(out, in);
}

KERNEL(histogram_atomic) {
    histogram<cub::BLOCK_HISTO_ATOMIC>(out, in);
}

KERNEL(scan_eights) {
    using Scan = cub::WarpScan<float, 8>;
    __shared__ Scan::TempStorage space[THREADS / 8];
    float sum;
    Scan(space[threadIdx.x / 8]).InclusiveSum(float(in[threadIdx.x]), sum);
    out[threadIdx.x] = unsigned(sum);
}

KERNEL(reduce_first_warp) {
    using Reduce = cub::WarpReduce<unsigned>;
    __shared__ Reduce::TempStorage space;
    if (threadIdx.x < 32) {
        const unsigned sum = Reduce(space).Sum(in[threadIdx.x] + in[32 + threadIdx.x] +
                                               in[64 + threadIdx.x] + in[96 + threadIdx.x]);
        if (threadIdx.x == 0) {
            out[0] = sum;
        }
    }
}

KERNEL(groups_scan_eights) {
    out[threadIdx.x] =
        cg::inclusive_scan(cg::tiled_partition<8>(cg::this_thread_block()), in[threadIdx.x]);
}

KERNEL(groups_reduce) {
    const auto part = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()),
                                            in[threadIdx.x] % 3);
    const unsigned sum = cg::reduce(part, in[threadIdx.x], cg::plus<unsigned>());
    if (part.thread_rank() == 0) {
        atomicAdd(out, sum);
    }
}

KERNEL(groups_copy) {
    __shared__ unsigned cells[THREADS];
    cg::memcpy_async(cg::this_thread_block(), cells, in, sizeof cells);
    cg::wait(cg::this_thread_block());
    out[threadIdx.x] = cells[THREADS - 1 - threadIdx.x];
}

KERNEL(barrier_copy) {
    __shared__ alignas(16) unsigned cells[THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) {
        init(&barrier, THREADS);
    }
    __syncthreads();
    cuda::memcpy_async(cg::this_thread_block(), cells, in, cuda::aligned_size_t<16>(sizeof cells),
                       barrier);
    barrier.arrive_and_wait();
    out[threadIdx.x] = cells[THREADS - 1 - threadIdx.x];
}

KERNEL(pipeline_copy) {
    __shared__ unsigned cells[2][THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
    for (int used = 0, fetched = 0; used < 4; used++) {
        for (; fetched < 4 && fetched < used + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(cg::this_thread_block(), cells[fetched % 2],
                               in + (3 - fetched) * THREADS, sizeof cells[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        out[threadIdx.x] = cells[used % 2][THREADS - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
}

// Each function is undone by the next, through the maths library's own code.
KERNEL(mathematics) {
    const float x = in[THREADS - 1 - threadIdx.x] + 1;
    const double angle = atan2(sin(x / 1000.0), cos(x / 1000.0));
    const __half2 halves =
        __hfma2(__floats2half2_rn(expf(logf(powf(sqrtf(float(1000 * angle)), 2))), 0),
                __float2half2_rn(1), __float2half2_rn(-1));
    out[threadIdx.x] = __half2int_rn(__low2half(halves));
}
