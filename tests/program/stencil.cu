/* Heat flow on pitched memory, with its weights and a counter in the module's own variables. */
#include "check.h"

#include <math.h>

#define W 37
#define H 20
#define STEPS 5

__constant__ float weights[2];
__device__ unsigned updates = 7;

extern "C" __global__ void flow(float *to, const float *from, size_t pitch) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int row = pitch / sizeof(float), i = y * row + x;
    if (x > 0 && x < W - 1 && y > 0 && y < H - 1) {
        to[i] = weights[0] * from[i] +
                weights[1] * (from[i - 1] + from[i + 1] + from[i - row] + from[i + row]);
        atomicAdd(&updates, 1);
    }
}

int main() {
    static float grid[2][H][W], result[H][W];
    const float given[2] = {0.6f, 0.1f};
    float *device[2];
    size_t pitch;
    grid[0][9][17] = 100;
    for (int i = 0; i < 2; i++) {
        CUDA(cudaMallocPitch(&device[i], &pitch, sizeof grid[0][0], H));
        CUDA(cudaMemset2D(device[i], pitch, 0, sizeof grid[0][0], H));
    }
    CUDA(cudaMemcpy2D(device[0], pitch, grid[0], sizeof grid[0][0], sizeof grid[0][0], H,
                      cudaMemcpyHostToDevice));
    CUDA(cudaMemcpyToSymbol(weights, given, sizeof given));
    for (int step = 0; step < STEPS; step++) {
        const float(*from)[W] = grid[step % 2];
        flow<<<dim3(3, 3), dim3(16, 8)>>>(device[1 - step % 2], device[step % 2], pitch);
        for (int y = 1; y < H - 1; y++) {
            for (int x = 1; x < W - 1; x++) {
                grid[1 - step % 2][y][x] = 0.6f * from[y][x] + 0.1f * from[y][x - 1] +
                                           0.1f * from[y][x + 1] + 0.1f * from[y - 1][x] +
                                           0.1f * from[y + 1][x];
            }
        }
    }
    unsigned counted = 0;
    CUDA(cudaMemcpyFromSymbol(&counted, updates, sizeof counted));
    CUDA(cudaMemcpy2D(result, sizeof result[0], device[STEPS % 2], pitch, sizeof result[0], H,
                      cudaMemcpyDeviceToHost));
    EXPECT(counted == 7 + STEPS * (W - 2) * (H - 2));
    for (int i = 0; i < W * H; i++) {
        EXPECT(fabsf(result[i / W][i % W] - grid[STEPS % 2][i / W][i % W]) < 1e-4f);
    }
}
