/* Linked lists in managed memory, which host and kernels change in turn. */
#include "check.h"

struct Managed {
    void *operator new(size_t bytes) {
        void *memory;
        CUDA(cudaMallocManaged(&memory, bytes));
        return memory;
    }
};

struct Link : Managed {
    Link *next;
    int value;
};

__managed__ int total = 1000;

__global__ void double_and_add(Link **heads) {
    for (Link *link = heads[threadIdx.x]; link != nullptr; link = link->next) {
        atomicAdd(&total, link->value *= 2);
    }
}

int main() {
    Link **heads;
    CUDA(cudaMallocManaged(&heads, 4 * sizeof *heads));
    for (int i = 0; i < 12; i++) {
        Link *link = new Link;
        link->next = i < 4 ? nullptr : heads[i % 4];
        link->value = i;
        heads[i % 4] = link;
    }
    CUDA(cudaMemPrefetchAsync(heads, 4 * sizeof *heads, 0));
    double_and_add<<<1, 4>>>(heads);
    CUDA(cudaDeviceSynchronize());
    EXPECT(total == 1000 + 2 * 66 && heads[3]->value == 22);
    total = 0;
    heads[3]->value = 0;
    double_and_add<<<1, 4>>>(heads);
    CUDA(cudaDeviceSynchronize());
    EXPECT(total == 4 * 55);
    CUDA(cudaFree(heads));
}
