// Probes of an SM's pipes.
#include "kernels/machine/count.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int CELLS = 32 + PROBE_CHAINS * PROBE_DEPTH;

struct Ones {
    unsigned of[CELLS];
};

constexpr Ones make_ones() {
    Ones made = {};
    for (unsigned &cell : made.of) {
        cell = 1;
    }
    return made;
}

__constant__ Ones ones = make_ones();

struct Pair {
    __half2 halves;
    Pair() = default;
    __device__ explicit Pair(__half2 given) : halves(given) {
    }
    __device__ explicit Pair(unsigned value) : halves(__float2half2_rn(value)) {
    }
    __device__ explicit operator unsigned() const {
        return (unsigned(__low2float(halves)) + unsigned(__high2float(halves))) / 2;
    }
};

template <typename Real, int chains = PROBE_CHAINS>
__device__ void multiply_and_add(unsigned *out, unsigned rounds, Real unit) {
    count<Real, chains>(out, rounds,
                        [=](Real value, unsigned, int) { return fma(value, unit, Real(1)); });
}

template <typename Cell>
__device__ const Cell *share(Cell value) {
    __shared__ Cell cells[CELLS];
    for (unsigned i = threadIdx.x; i < CELLS; i += blockDim.x) {
        cells[i] = value;
    }
    __syncthreads();
    return cells + threadIdx.x % 32;
}

// Eight sums of a warp, each of which gains one from a product.
template <typename Sum, typename Multiply>
__device__ void count_products(unsigned *out, unsigned rounds, Multiply multiply) {
    constexpr int SUMS = 8;
    Sum sums[SUMS];
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        sums[i] = Sum(i);
    }
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < PROBE_PRODUCTS; i++) {
            multiply(sums[i % SUMS]);
        }
    }
    unsigned steps = 0;
#pragma unroll
    for (int i = 0; i < SUMS; i++) {
        steps += unsigned(sums[i]) - i;
    }
    give(out, steps, rounds, PROBE_PRODUCTS);
}

template <typename Element, int length>
struct Fragment {
    Element of[length];
    Fragment() = default;
    __device__ explicit Fragment(unsigned value) {
        for (Element &element : of) {
            element = Element(value);
        }
    }
    __device__ explicit operator unsigned() const {
        unsigned sum = 0;
        for (const Element &element : of) {
            sum += unsigned(element);
        }
        return sum / length;
    }
};

__device__ unsigned &bits_of(Pair &pair) {
    return reinterpret_cast<unsigned &>(pair.halves);
}

// Every element of A is 1, and every one of B is 1/K.
#if __CUDA_ARCH__ >= 800
#define PRODUCT(types, sums, a, b)                                                                 \
    "mma.sync.aligned.m16n8k16.row.col." types " " sums ", {" a "," a "," a "," a "}, {" b "," b   \
    "}, " sums ";"
constexpr unsigned INVERSE_DEPTHS = 0x2c002c00;
#else
#define PRODUCT(types, sums, a, b)                                                                 \
    "mma.sync.aligned.m16n8k8.row.col." types " " sums ", {" a "," a "}, {" b "}, " sums ";"
constexpr unsigned INVERSE_DEPTHS = 0x30003000;
#endif
constexpr unsigned UNITS = 0x3c003c00;

} // namespace

PROBE(probe_chain) {
    multiply_and_add<float, 1>(out, rounds, one);
}

PROBE(probe_fp32) {
    multiply_and_add<float>(out, rounds, one);
}

PROBE(probe_fp64) {
    multiply_and_add<double>(out, rounds, one);
}

// Half of these can go to the tensor cores' pipe, if no operand is one half given twice.
PROBE(probe_half) {
    Pair units;
    bits_of(units) = UNITS * one;
    const __half2 unit = units.halves;
    count<Pair>(out, rounds,
                [=](Pair value, unsigned, int) { return Pair(__hfma2(value.halves, unit, unit)); });
}

// An addition may go to the multiplier, unless it has three terms.
PROBE(probe_int) {
    count<unsigned>(out, rounds,
                    [=](unsigned value, unsigned, int) { return value + (value & zero) + one; });
}

PROBE(probe_special) {
    count<unsigned>(out, rounds, [=](unsigned value, unsigned, int) {
        return value + __popc((value & zero) | one);
    });
}

PROBE(probe_shared_words) {
    const unsigned *cells = share(one);
    count<unsigned>(out, rounds, [=](unsigned value, unsigned round, int i) {
        return value + (cells + (round & zero))[i];
    });
}

PROBE(probe_shared_vectors) {
    const uint4 *cells = share(make_uint4(one, zero, zero, zero));
    count<unsigned>(out, rounds, [=](unsigned value, unsigned round, int i) {
        const uint4 cell = (cells + (round & zero))[i];
        return value + cell.x + cell.y + cell.z + cell.w;
    });
}

PROBE(probe_constant) {
    count<unsigned>(out, rounds, [=](unsigned value, unsigned round, int i) {
        return value + (ones.of + threadIdx.x % 32 + (round & zero))[i];
    });
}

PROBE(probe_f16_sums) {
    using Sum = Fragment<Pair, 2>;
    count_products<Sum>(out, rounds, [=](Sum &sum) {
        asm(PRODUCT("f16.f16.f16.f16", "{%0,%1}", "%2", "%3")
            : "+r"(bits_of(sum.of[0])), "+r"(bits_of(sum.of[1]))
            : "r"(UNITS * one), "r"(INVERSE_DEPTHS * one));
    });
}

PROBE(probe_f32_sums) {
    using Sum = Fragment<float, 4>;
    count_products<Sum>(out, rounds, [=](Sum &sum) {
        asm(PRODUCT("f32.f16.f16.f32", "{%0,%1,%2,%3}", "%4", "%5")
            : "+f"(sum.of[0]), "+f"(sum.of[1]), "+f"(sum.of[2]), "+f"(sum.of[3])
            : "r"(UNITS * one), "r"(INVERSE_DEPTHS * one));
    });
}

#if __CUDA_ARCH__ >= 800
PROBE(probe_f64) {
    using Sum = Fragment<double, 2>;
    count_products<Sum>(out, rounds, [=](Sum &sum) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sum.of[0]), "+d"(sum.of[1])
            : "d"(double(one)), "d"(0.25 * one));
    });
}
#endif
