// The accesses whose counters people have read on real cards.
#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n)

KERNEL(shifted) {
    out[threadIdx.x + n] = in[threadIdx.x + n];
}

struct Pair {
    float x, y;
};

KERNEL(pairs) {
    reinterpret_cast<Pair *>(out)[threadIdx.x] = reinterpret_cast<const Pair *>(in)[threadIdx.x];
}

KERNEL(copy_rows) {
    const int index =
        (blockIdx.y * blockDim.y + threadIdx.y) * n + blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = in[index];
}

KERNEL(transpose) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    out[x * n + y] = in[y * n + x];
}

template <bool STORE_COLUMNS, bool LOAD_COLUMNS, int PITCH>
__device__ void tile(float *out) {
    __shared__ int cells[32][PITCH];
    const int x = threadIdx.x, y = threadIdx.y;
    (STORE_COLUMNS ? cells[x][y] : cells[y][x]) = y * 32 + x;
    __syncthreads();
    out[y * 32 + x] = LOAD_COLUMNS ? cells[x][y] : cells[y][x];
}

KERNEL(tile_rows) {
    tile<false, false, 32>(out);
}

KERNEL(tile_columns) {
    tile<true, true, 32>(out);
}

KERNEL(tile_turned) {
    tile<false, true, 32>(out);
}

KERNEL(tile_padded) {
    tile<false, true, 33>(out);
}

template <class Wide>
__device__ void load_wide(float *out, const float *in, bool active, int element) {
    __shared__ Wide cells[32];
    cells[threadIdx.x] = reinterpret_cast<const Wide *>(in)[threadIdx.x];
    __syncthreads();
    if (active) {
        reinterpret_cast<Wide *>(out)[threadIdx.x] = cells[element];
    }
}

KERNEL(eight_bytes) {
    load_wide<uint2>(out, in, true, threadIdx.x / n);
}

KERNEL(sixteen_bytes_by_two) {
    load_wide<uint4>(out, in, threadIdx.x == 15 || threadIdx.x == n, 4);
}

KERNEL(sixteen_bytes_paired) {
    load_wide<uint4>(out, in, true, 2 * (threadIdx.x / 8) + threadIdx.x / 2 % 2);
}
