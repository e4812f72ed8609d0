// An ordinary CUDA file. transpose.json runs its two kernels against each other.
#ifndef PAD
#define PAD 1
#endif

__global__ void plain(float *out, const float *in, int n) {
    const int x = blockIdx.x * 32 + threadIdx.x;
    const int y = blockIdx.y * 32 + threadIdx.y;
    out[x * n + y] = in[y * n + x];
}

__global__ void tiled(float *out, const float *in, int n) {
    __shared__ float tile[32][32 + PAD];
    for (int row = threadIdx.y; row < 32; row += 8) {
        tile[row][threadIdx.x] = in[(blockIdx.y * 32 + row) * n + blockIdx.x * 32 + threadIdx.x];
    }
    __syncthreads();
    for (int row = threadIdx.y; row < 32; row += 8) {
        out[(blockIdx.x * 32 + row) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][row];
    }
}
