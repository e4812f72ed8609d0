// A vector from shared memory, in one access whatever part of it is used. Left to itself, the
// compiler loads only that part, and such narrow loads a vector apart meet in the same banks.
#ifndef WM_KERNELS_SCRATCHPAD_SHARED_VECTOR_CUH
#define WM_KERNELS_SCRATCHPAD_SHARED_VECTOR_CUH

#include "kernels/scratchpad/stencil.cuh"

template <typename T>
__device__ Vector<T> load_shared(const Vector<T> *from) {
    const unsigned address = __cvta_generic_to_shared(from);
    unsigned words[sizeof(T)];
    if constexpr (sizeof(T) == 4) {
        asm volatile("ld.volatile.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(address)
                     : "memory");
    } else {
        asm volatile("ld.volatile.shared.v2.b32 {%0, %1}, [%2];"
                     : "=r"(words[0]), "=r"(words[1])
                     : "r"(address)
                     : "memory");
    }
    Vector<T> vector;
    memcpy(&vector, words, sizeof vector);
    return vector;
}

#endif
