// A loop whose body outgrows the instruction cache: 44 rounds of 256 instructions are 176 KiB.
#include "kernels/machine/count.cuh"

PROBE(probe_long_code) {
    const float unit = one;
    count<float, PROBE_CHAINS, 44>(out, rounds,
                                   [=](float value, unsigned, int) { return value + unit; });
}
