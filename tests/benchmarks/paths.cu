// Atomics, tiles in shared memory and a spin, for the emulator's speed.
__global__ void histogram_global(unsigned *bins, const unsigned char *in, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[in[i]], 1);
    }
}

__global__ void histogram_shared(unsigned *bins, const unsigned char *in, int n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&own[in[i]], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// A 7 x 7 filter, in blocks of 16 x 16.
__global__ void convolve(float *out, const float *in, const float *filter, int side) {
    __shared__ float tile[22][22];
    __shared__ float weights[7][7];
    const int rank = threadIdx.y * 16 + threadIdx.x;
    for (int i = rank; i < 22 * 22; i += 256) {
        const int x = min(max(int(blockIdx.x) * 16 + i % 22 - 3, 0), side - 1);
        const int y = min(max(int(blockIdx.y) * 16 + i / 22 - 3, 0), side - 1);
        tile[i / 22][i % 22] = in[y * side + x];
    }
    if (rank < 49) {
        weights[rank / 7][rank % 7] = filter[rank];
    }
    __syncthreads();
    float sum = 0;
    for (int y = 0; y < 7; y++) {
        for (int x = 0; x < 7; x++) {
            sum += weights[y][x] * tile[threadIdx.y + y][threadIdx.x + x];
        }
    }
    out[(blockIdx.y * 16 + threadIdx.y) * side + blockIdx.x * 16 + threadIdx.x] = sum;
}

// It never ends in a grid of more blocks than the card holds.
__global__ void wait_for_all(unsigned *arrived) {
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (*static_cast<volatile unsigned *>(arrived) < gridDim.x) {
        }
    }
    __syncthreads();
}
