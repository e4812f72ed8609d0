/* Breadth-first search in the style of 2009: no error checks, names that CUDA has dropped since,
 * and a host loop that runs until a flag stays clear. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

struct Node {
    int first, degree;
};

__global__ void expand(Node *nodes, int *edges, int *cost, int level, bool *again, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v < n && cost[v] == level) {
        for (int e = nodes[v].first; e < nodes[v].first + nodes[v].degree; e++) {
            if (atomicCAS(&cost[edges[e]], -1, level + 1) == -1) {
                *again = true;
            }
        }
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 500;
    Node *nodes = (Node *)malloc(n * sizeof(Node)), *d_nodes;
    int *edges = (int *)malloc(2 * n * sizeof(int)), *d_edges;
    int *cost = (int *)malloc(n * sizeof(int)), *d_cost;
    bool again, *d_again;
    for (int v = 0; v < n; v++) {
        nodes[v].first = 2 * v, nodes[v].degree = 2;
        edges[2 * v] = (v + 1) % n, edges[2 * v + 1] = 3 * v % n;
        cost[v] = v == 0 ? 0 : -1;
    }
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    printf("%s has %d SMs, overlap %d and a clock %d\n", card.name, card.multiProcessorCount,
           card.deviceOverlap, card.clockRate > 1000000);
    cudaMalloc((void **)&d_nodes, n * sizeof(Node));
    cudaMalloc((void **)&d_edges, 2 * n * sizeof(int));
    cudaMalloc((void **)&d_cost, n * sizeof(int));
    cudaMalloc((void **)&d_again, sizeof(bool));
    cudaMemcpy(d_nodes, nodes, n * sizeof(Node), cudaMemcpyHostToDevice);
    cudaMemcpy(d_edges, edges, 2 * n * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpy(d_cost, cost, n * sizeof(int), cudaMemcpyHostToDevice);
    int level = 0;
    do {
        again = false;
        cudaMemcpy(d_again, &again, sizeof(bool), cudaMemcpyHostToDevice);
        expand<<<(n + 127) / 128, 128>>>(d_nodes, d_edges, d_cost, level++, d_again, n);
        cudaThreadSynchronize();
        cudaMemcpy(&again, d_again, sizeof(bool), cudaMemcpyDeviceToHost);
    } while (again);
    int *found = (int *)malloc(n * sizeof(int)), *queue = (int *)calloc(n, sizeof(int));
    cudaMemcpy(found, d_cost, n * sizeof(int), cudaMemcpyDeviceToHost);
    for (int head = 0, tail = 1; head < tail; head++) {
        for (int e = 2 * queue[head]; e < 2 * queue[head] + 2; e++) {
            if (cost[edges[e]] < 0) {
                cost[edges[e]] = cost[queue[head]] + 1;
                queue[tail++] = edges[e];
            }
        }
    }
    printf("levels: %d\n", level);
    cudaThreadExit();
    return memcmp(found, cost, n * sizeof(int)) != 0;
}
