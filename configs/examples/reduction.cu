// Sums an array. Nothing here instantiates the templates: reduction.json names the ones it wants.
template <typename T>
__global__ void each_atomic(T *total, const T *values, int n) {
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < n) {
        atomicAdd(total, values[index]);
    }
}

template <typename T, int THREADS>
__global__ void reduce(T *total, const T *values, int n) {
    __shared__ T of_warp[THREADS / 32];
    const int index = blockIdx.x * THREADS + threadIdx.x;
    T sum = index < n ? values[index] : 0;
    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(~0U, sum, distance);
    }
    if (threadIdx.x % 32 == 0) {
        of_warp[threadIdx.x / 32] = sum;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < THREADS / 32; warp++) {
            sum += of_warp[warp];
        }
        atomicAdd(total, sum);
    }
}
