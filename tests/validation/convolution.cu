// A 15 x 15 filter over a SIDE x SIDE image, with the structure of the kernel whose timings are
// published. Takes BLOCK_X, BLOCK_Y, TILE_X, TILE_Y, READ_ONLY, STAGED and PADDED.
constexpr int TAPS = 15;
constexpr int PITCH = SIDE + TAPS - 1;
constexpr int WIDTH = BLOCK_X * TILE_X;
constexpr int HEIGHT = BLOCK_Y * TILE_Y;
constexpr bool RAGGED = SIDE % WIDTH != 0 || SIDE % HEIGHT != 0;
constexpr int STAGED_WIDTH = WIDTH + TAPS - 1;
constexpr int STAGED_HEIGHT = HEIGHT + TAPS - 1;
constexpr int PADDING = PADDED && BLOCK_X % 32 != 0 ? ((BLOCK_X - STAGED_WIDTH) % 32 + 32) % 32 : 0;

__constant__ float weights[TAPS][TAPS];

__device__ inline float fetch(const float *image, int y, int x) {
    return READ_ONLY ? __ldg(&image[y * PITCH + x]) : image[y * PITCH + x];
}

extern "C" __global__ void convolve(float *out, float *image) {
    const int left = blockIdx.x * WIDTH;
    const int top = blockIdx.y * HEIGHT;
    const int column = threadIdx.x;
    const int row = threadIdx.y;
#if STAGED
    __shared__ float staged[STAGED_HEIGHT][STAGED_WIDTH + PADDING];
#pragma unroll
    for (int y = row; y < STAGED_HEIGHT; y += BLOCK_Y) {
#pragma unroll
        for (int x = column; x < STAGED_WIDTH; x += BLOCK_X) {
            if (!RAGGED || (top + y < PITCH && left + x < PITCH)) {
                staged[y][x] = fetch(image, top + y, left + x);
            }
        }
    }
    __syncthreads();
#endif
    float sums[TILE_Y][TILE_X] = {};
#pragma unroll
    for (int down = 0; down < TAPS; down++) {
#pragma unroll
        for (int across = 0; across < TAPS; across++) {
#pragma unroll
            for (int j = 0; j < TILE_Y; j++) {
#pragma unroll
                for (int i = 0; i < TILE_X; i++) {
                    const int y = row + j * BLOCK_Y + down;
                    const int x = column + i * BLOCK_X + across;
#if STAGED
                    sums[j][i] += staged[y][x] * weights[down][across];
#else
                    if (!RAGGED || (top + y < PITCH && left + x < PITCH)) {
                        sums[j][i] += fetch(image, top + y, left + x) * weights[down][across];
                    }
#endif
                }
            }
        }
    }
#pragma unroll
    for (int j = 0; j < TILE_Y; j++) {
#pragma unroll
        for (int i = 0; i < TILE_X; i++) {
            const int y = top + row + j * BLOCK_Y;
            const int x = left + column + i * BLOCK_X;
            if (!RAGGED || (y < SIDE && x < SIDE)) {
                out[y * SIDE + x] = sums[j][i];
            }
        }
    }
}
