// Bodies that attract each other and merge when they come within reach. heap.cu has the ladder.
//
// Each pair's pull is rounded to an integer before it is added, and masses and momenta are
// integers, so the order of objects in the heap changes nothing. The link from a body to the one it
// will merge into is set at the end of a step and used in the next, so it lives through compaction.
#include "kernels/compaction/collisions.h"
#include "kernels/compaction/heap/heap.cuh"

using body = heap::type<COLLISIONS_BODY, COLLISIONS_BLOCK_BYTES, 1, COLLISIONS_WORDS>;

constexpr uint32_t INTO = 0; // the link
enum : uint32_t {
    NUMBER,
    MASS,
    GAINED_MASS,
    POSITION, // these three have a word for each axis
    VELOCITY = POSITION + 2,
    GAINED_MOMENTUM = VELOCITY + 2
};

__device__ int32_t &field(const heap_layout &layout, heap::ref<body> self, uint32_t word) {
    return self.word<int32_t>(layout, word);
}

// Adds bodies `first` to `end` - 1 of the input.
extern "C" __global__ void collisions_arrive(HEAP_PARAMETER layout, const collisions_body *bodies,
                                             uint32_t first, uint32_t end) {
    const uint32_t number = first + heap::thread_index();
    const heap::ref<body> self = number < end ? heap::allocate<body>(layout) : heap::ref<body>{};
    if (!self) {
        return;
    }
    const collisions_body given = bodies[number];
    self.link(layout, INTO) = {};
    field(layout, self, NUMBER) = number;
    field(layout, self, MASS) = given.mass;
    field(layout, self, GAINED_MASS) = 0;
#pragma unroll
    for (uint32_t axis = 0; axis < 2; axis++) {
        field(layout, self, POSITION + axis) = given.position[axis];
        field(layout, self, VELOCITY + axis) = given.velocity[axis];
        field(layout, self, GAINED_MOMENTUM + axis) = 0;
    }
}

// A body hands over its mass and momentum, unless the receiver has a receiver of its own.
extern "C" __global__ void collisions_merge(HEAP_PARAMETER layout) {
    heap::for_each<body>(layout, [&](heap::ref<body> self) {
        const heap::ref<body> into = self.link(layout, INTO).as<body>();
        if (!into || into.link(layout, INTO)) {
            return;
        }
        const int32_t mass = field(layout, self, MASS);
        field(layout, self, MASS) = 0;
        atomicAdd(&field(layout, into, GAINED_MASS), mass);
#pragma unroll
        for (uint32_t axis = 0; axis < 2; axis++) {
            atomicAdd(&field(layout, into, GAINED_MOMENTUM + axis),
                      mass * field(layout, self, VELOCITY + axis));
        }
    });
}

extern "C" __global__ void collisions_advance(HEAP_PARAMETER layout) {
    heap::for_each<body>(layout, [&](heap::ref<body> self) {
        const int32_t mass = field(layout, self, MASS);
        if (mass == 0) {
            heap::free(layout, self);
            return;
        }
        const int32_t total = mass + field(layout, self, GAINED_MASS);
        field(layout, self, MASS) = total;
        field(layout, self, GAINED_MASS) = 0;
#pragma unroll
        for (uint32_t axis = 0; axis < 2; axis++) {
            int32_t &velocity = field(layout, self, VELOCITY + axis);
            int32_t &position = field(layout, self, POSITION + axis);
            int32_t &gained = field(layout, self, GAINED_MOMENTUM + axis);
            velocity = (mass * velocity + gained) / total;
            position = (position + velocity) & (COLLISIONS_SIDE - 1);
            gained = 0;
        }
    });
}

// The lanes of a warp share the other bodies among them, so gaps in the heap are idle lanes. A body
// will merge into the lowest-numbered one within reach that is heavier, or as heavy and older.
__device__ void attract(const heap_layout &layout, heap::ref<body> self, float reach_squared) {
    const int32_t x = field(layout, self, POSITION);
    const int32_t y = field(layout, self, POSITION + 1);
    const int32_t mass = field(layout, self, MASS);
    const uint32_t number = field(layout, self, NUMBER);
    const float gravity = reach_squared * COLLISIONS_GRAVITY;
    int32_t pull[2] = {};
    uint64_t best = ~uint64_t(0); // a number, then a place
    heap::visit<body>(layout, heap::lane(), 32, [&](heap::ref<body> other) {
        const float dx = int16_t(field(layout, other, POSITION) - x);
        const float dy = int16_t(field(layout, other, POSITION + 1) - y);
        const int32_t other_mass = field(layout, other, MASS);
        // Each operation rounds as IEEE 754 says, so the reference gets the same bits.
        const float squared = __fadd_rn(__fmul_rn(dx, dx), __fmul_rn(dy, dy));
        const float softened = __fadd_rn(squared, reach_squared);
        const float scale = __fdiv_rn(gravity * other_mass, softened * __fsqrt_rn(softened));
        pull[0] += int32_t(scale * dx);
        pull[1] += int32_t(scale * dy);
        if (squared < reach_squared) {
            const uint32_t other_number = field(layout, other, NUMBER);
            if (other_mass > mass || (other_mass == mass && other_number < number)) {
                best = min(best, uint64_t(other_number) << 32 | other.place);
            }
        }
    });
#pragma unroll
    for (uint32_t distance = 16; distance > 0; distance /= 2) {
        best = min(best, __shfl_xor_sync(heap::ALL_LANES, best, distance));
    }
    const int32_t total[2] = {heap::warp_sum(pull[0]), heap::warp_sum(pull[1])};
    if (heap::lane() == 0) {
        self.link(layout, INTO) =
            best == ~uint64_t(0) ? heap::any_ref{} : heap::any_ref{uint32_t(best), self.tag};
#pragma unroll
        for (uint32_t axis = 0; axis < 2; axis++) {
            int32_t &velocity = field(layout, self, VELOCITY + axis);
            velocity = max(-COLLISIONS_TOP_SPEED,
                           min(velocity + total[axis] / COLLISIONS_INERTIA, +COLLISIONS_TOP_SPEED));
        }
    }
}

// A warp for each body.
extern "C" __global__ void collisions_attract(HEAP_PARAMETER layout, float reach_squared) {
    heap::visit<body>(layout, heap::thread_index() / 32, gridDim.x * blockDim.x / 32,
                      [&](heap::ref<body> self) { attract(layout, self, reach_squared); });
}

// Adding the mass shows a body that is there twice.
extern "C" __global__ void collisions_export(HEAP_PARAMETER layout, collisions_body *out) {
    heap::for_each<body>(layout, [&](heap::ref<body> self) {
        collisions_body &own = out[field(layout, self, NUMBER)];
        atomicAdd(&own.mass, field(layout, self, MASS));
#pragma unroll
        for (uint32_t axis = 0; axis < 2; axis++) {
            own.position[axis] = field(layout, self, POSITION + axis);
            own.velocity[axis] = field(layout, self, VELOCITY + axis);
        }
    });
}
