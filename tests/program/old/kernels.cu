/* Only for launcher.cu to include. */

/* It is given blocks of several rows, which all do the same sums. */
__global__ void add_rows(real *sums, real *weights) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    real sum = 0 * sums[i];
    for (int j = 0; j < N; j++) {
        sum += weights[j];
    }
    sums[i] = sum;
}

/* The first thread reads before the start, and then thinks better of it. */
__global__ void differences(real *out, real *in) {
    __shared__ real left[64];
    int i = threadIdx.x;
    left[i] = in[i - 1];
    __syncthreads();
    out[i] = i == 0 ? 0 : in[i] - left[i];
}
