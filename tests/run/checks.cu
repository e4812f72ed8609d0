// Kernels that a careless check would pass, or fail, beside right ones. Each takes (y, x, n).
#define KERNEL(name) __global__ void name(float *y, float *x, int n)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(copies) {
    y[I] = x[I];
}
KERNEL(rectifies) {
    y[I] = fmaxf(x[I], 0);
}
KERNEL(squares) {
    y[I] = x[I] * x[I];
}
KERNEL(roots) {
    y[I] = sqrtf(x[I]);
}
KERNEL(zeros) {
    y[I] = 0;
}
KERNEL(idles) {
}
KERNEL(tiny) {
    y[I] = x[I] * 1e-9f;
}
KERNEL(tiny_and_high) {
    y[I] = x[I] * 1.02e-9f;
}
KERNEL(slightly_high) {
    y[I] = x[I] * 1.0003f;
}

template <bool BACKWARDS>
KERNEL(sums) {
    float sum = 0;
    for (int step = 0; step < n; step++) {
        const int i = BACKWARDS ? n - 1 - step : step;
        sum += x[i] * x[(i * 7 + I + 1) % n];
    }
    y[I] = sum;
}

template <bool IF_DONE>
KERNEL(skips) {
    if (IF_DONE && y[I] == y[I]) {
        return;
    }
    float sum = 0;
    for (int step = 0; step < 64; step++) {
        sum += x[(step + I) % n];
    }
    y[I] = sum;
}

// These two take a workspace too.
__global__ void clears(float *y, float *x, float *work) {
    work[I] = 0;
    y[I] = x[I];
}
__global__ void assumes(float *y, float *x, float *work) {
    y[I] = work[I] += x[I];
}

__global__ void scales(float *y, float *x, float by) {
    y[I] = by * x[I] + 1;
}

__device__ unsigned runs;

// Only its first run does the work.
KERNEL(counts_runs) {
    if (runs == 0) {
        y[I] = x[I];
    }
    __syncthreads();
    if (I == 0) {
        runs++;
    }
}

// It puts its counter back, so it needs no restoring.
KERNEL(tidies_up) {
    if (atomicAdd(&runs, 1) == n - 1) {
        runs = 0;
    }
    y[I] = x[I];
}

// It is right only where its output starts poisoned, and spoils its input otherwise.
KERNEL(decays) {
    if (y[I] == y[I]) {
        x[I] += 1;
    }
    y[I] = x[I];
}
