// A separable filter with its taps in constant memory: in one pass, and in two.
// convolution.json sets RADIUS.
namespace filter {

__constant__ float taps[2 * RADIUS + 1];

__device__ int inside(int index, int n) {
    return min(max(index, 0), n - 1);
}

__global__ void direct(float *out, const float *in, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) {
        return;
    }
    float sum = 0;
    for (int down = -RADIUS; down <= RADIUS; down++) {
        for (int across = -RADIUS; across <= RADIUS; across++) {
            sum += taps[down + RADIUS] * taps[across + RADIUS] *
                   in[inside(y + down, n) * n + inside(x + across, n)];
        }
    }
    out[y * n + x] = sum;
}

template <bool VERTICAL>
__global__ void pass(float *out, const float *in, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) {
        return;
    }
    float sum = 0;
    for (int step = -RADIUS; step <= RADIUS; step++) {
        sum += taps[step + RADIUS] *
               (VERTICAL ? in[inside(y + step, n) * n + x] : in[y * n + inside(x + step, n)]);
    }
    out[y * n + x] = sum;
}

} // namespace filter
