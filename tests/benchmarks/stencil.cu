// The same stencil as stencil.c, for the emulator.
extern "C" __global__ void stencil(float *out, const float *in, unsigned size) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) {
        out[i] = 0.25F * in[i] + 0.5F * in[i + 1] + 0.25F * in[i + 2];
    }
}
