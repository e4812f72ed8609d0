// Coordinates on a torus.
#pragma once

// For a position of at least -REACH. Only threads at an edge pay for the division.
template <unsigned REACH>
__device__ inline unsigned wrap(int position, unsigned extent) {
    return unsigned(position) < extent ? position : (position + REACH * extent) % extent;
}

__device__ inline unsigned before(unsigned position, unsigned extent) {
    return (position == 0 ? extent : position) - 1;
}

__device__ inline unsigned after(unsigned position, unsigned extent) {
    return position + 1 == extent ? 0 : position + 1;
}
