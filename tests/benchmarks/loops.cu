// Programs that spend their time in loops of launches. Usage: loops stencils|repeats|managed COUNT
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

__global__ void relax(float *to, const float *from, int side, int dx, int dy) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= dx && y >= dy && x < side && y < side) {
        to[y * side + x] -= 0.5f * (from[y * side + x] - from[(y - dy) * side + x - dx]);
    }
}

__global__ void gather(float *to, const float *across, const float *down, int side) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int i = y * side + x;
    if (x < side - 1 && y < side - 1) {
        to[i] -= 0.7f * (across[i + 1] - across[i] + down[i + side] - down[i]);
    }
}

__global__ void scale(float *to, const float *from) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = 2 * from[i] + 1;
}

static void beside_managed_memory(int count) {
    const size_t elements = 40 << 20;
    float *all;
    cudaMallocManaged(&all, elements * sizeof *all);
    all[0] = 0;
    for (int turn = 0; turn < count; turn++) {
        float *own = all + (size_t)turn * 4096 % elements;
        for (int i = 0; i < 256; i++) {
            own[i] = all[0] + i;
        }
        scale<<<1, 256>>>(own, own);
        cudaDeviceSynchronize();
    }
    printf("%g\n", all[0]);
    cudaFree(all);
}

int main(int, char **argv) {
    const int side = 2048, count = atoi(argv[2]);
    if (strcmp(argv[1], "managed") == 0) {
        beside_managed_memory(count);
        return 0;
    }
    std::vector<float> host(side * side);
    for (size_t i = 0; i < host.size(); i++) {
        host[i] = i * 7919 % 1000 * 1e-3f;
    }
    float *fields[3];
    for (float *&field : fields) {
        cudaMalloc(&field, 4 * host.size());
        cudaMemcpy(field, host.data(), 4 * host.size(), cudaMemcpyHostToDevice);
    }
    const dim3 grid(side / 32, side / 8), block(32, 8);
    for (int turn = 0; turn < count; turn++) {
        if (strcmp(argv[1], "repeats") == 0) {
            scale<<<side * side / 256, 256>>>(fields[0], fields[1]);
        } else {
            relax<<<grid, block>>>(fields[1], fields[0], side, 1, 0);
            relax<<<grid, block>>>(fields[2], fields[0], side, 0, 1);
            gather<<<grid, block>>>(fields[0], fields[1], fields[2], side);
        }
    }
    cudaMemcpy(host.data(), fields[0], 4 * host.size(), cudaMemcpyDeviceToHost);
    printf("%g\n", host[side + 1]);
    for (float *field : fields) {
        cudaFree(field);
    }
}
