// Transposes two matrices at once, each through a tile of its own. Nothing parts the reads of the
// first tile from the writes of the second, so they can share storage only after one more barrier.
constexpr int SIDE = 64;
constexpr int ROWS = 4; // of threads

__device__ void turn(float *out, const float *in, int n, float (&tile)[SIDE][SIDE + 1]) {
    const int x = threadIdx.x;
    const int left = blockIdx.x * SIDE;
    const int top = blockIdx.y * SIDE;
#pragma unroll 4
    for (int i = 0; i < SIDE; i += ROWS) {
        const int y = i + threadIdx.y;
        tile[y][x] = in[(top + y) * n + left + x];
    }
    __syncthreads();
#pragma unroll 4
    for (int i = 0; i < SIDE; i += ROWS) {
        const int y = i + threadIdx.y;
        out[(left + y) * n + top + x] = tile[x][y];
    }
}

__global__ void turn_both(float *a_out, float *b_out, const float *a, const float *b, int n) {
    __shared__ float a_tile[SIDE][SIDE + 1];
    __shared__ float b_tile[SIDE][SIDE + 1];
    turn(a_out, a, n, a_tile);
    turn(b_out, b, n, b_tile);
}
