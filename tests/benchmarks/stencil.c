/* The scalar loop that cachegrind simulates: a 3-point stencil over the given number of floats. */
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    const size_t size = count > 1 ? strtoul(arguments[1], NULL, 10) : 0;
    float *in = calloc(2 * size + 2, sizeof *in);
    if (in == NULL) {
        return 1;
    }
    const volatile float *source = in;
    float *out = in + size + 2;
    for (size_t i = 0; i < size; i++) {
        out[i] = 0.25F * source[i] + 0.5F * source[i + 1] + 0.25F * source[i + 2];
    }
    printf("%g\n", (double)out[size / 2]);
    free(in);
    return 0;
}
