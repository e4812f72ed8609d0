// A square mesh of nodes and springs that is stretched until it tears. heap.cu has the ladder.
//
// Nodes and springs refer to each other, so every step follows references, and compaction has both
// kinds to rewrite. All arithmetic is in integers: the order of objects changes nothing.
#include "kernels/compaction/fracture.h"
#include "kernels/compaction/heap/heap.cuh"

using node =
    heap::type<FRACTURE_NODE, FRACTURE_BLOCK_BYTES, FRACTURE_NODE_LINKS, FRACTURE_NODE_WORDS>;
using spring =
    heap::type<FRACTURE_SPRING, FRACTURE_BLOCK_BYTES, FRACTURE_SPRING_LINKS, FRACTURE_SPRING_WORDS>;

// Those after the first have a word for each axis, but for the strength.
enum : uint32_t {
    ROOT,
    DISPLACEMENT = 1,
    VELOCITY = DISPLACEMENT + 2,
    STRENGTH = 1,
    PULL
};

struct mesh {
    uint32_t size;

    __device__ uint32_t sites() const {
        return size * size;
    }
    __device__ uint32_t stride(uint32_t axis) const {
        return axis == 0 ? 1 : size;
    }
    // Directions are in the order of a node's links.
    __device__ bool has_neighbour(uint32_t site, uint32_t direction) const {
        const uint32_t along = direction % 2 == 0 ? site % size : site / size;
        return direction < 2 ? along + 1 < size : along > 0;
    }
    // The root of the spring that leaves a site in a direction.
    __device__ uint32_t spring_at(uint32_t site, uint32_t direction) const {
        return direction % 2 * sites() + site - (direction < 2 ? 0 : stride(direction % 2));
    }
    __device__ bool is_framed(uint32_t site) const {
        return site % size - 1 >= size - 2 || site / size - 1 >= size - 2; // 0 wraps round
    }
};

// Whether the spring holds.
__device__ bool tension(int2 &pull, int2 from, int2 to, uint32_t axis, int32_t stretch,
                        int32_t strength) {
    pull = {to.x - from.x + (axis == 0 ? stretch : 0), to.y - from.y + (axis == 1 ? stretch : 0)};
    return abs(pull.x) + abs(pull.y) <= strength;
}

__device__ void accelerate(int32_t &displacement, int32_t &velocity, int32_t pull) {
    const int32_t pushed = velocity + pull / FRACTURE_INERTIA;
    const int32_t slowed = pushed - pushed / FRACTURE_DRAG;
    const int32_t moved = displacement + slowed;
    velocity = slowed;
    displacement = moved;
}

// A thread for each root. The links follow, once every object is there.
extern "C" __global__ void fracture_create(HEAP_PARAMETER layout, heap::short_ref *roots,
                                           const int32_t *strengths, mesh grid) {
    const uint32_t root = heap::thread_index();
    const uint32_t plane = root / grid.sites();
    if (plane >= FRACTURE_PLANES) {
        return;
    }
    const bool wanted = plane == 2 || grid.has_neighbour(root % grid.sites(), plane);
    const heap::any_ref made = roots[root] =
        wanted ? heap::allocate(layout, plane == 2 ? node::index : spring::index) : heap::any_ref{};
    if (const auto own = made.as<node>()) {
#pragma unroll
        for (uint32_t word = 0; word < node::words; word++) {
            own.word(layout, word) = word == ROOT ? root : 0;
        }
    } else if (const auto own = made.as<spring>()) {
        own.word(layout, ROOT) = root;
        own.word(layout, STRENGTH) = strengths[root];
    }
}

// A thread for each site.
extern "C" __global__ void fracture_connect(HEAP_PARAMETER layout, const heap::short_ref *roots,
                                            mesh grid) {
    const uint32_t site = heap::thread_index();
    const auto self = site < grid.sites() ? heap::any_ref(roots[2 * grid.sites() + site]).as<node>()
                                          : heap::ref<node>{};
#pragma unroll 1
    for (uint32_t direction = 0; direction < node::links && self; direction++) {
        const auto other = grid.has_neighbour(site, direction)
                               ? heap::any_ref(roots[grid.spring_at(site, direction)]).as<spring>()
                               : heap::ref<spring>{};
        self.link(layout, direction) = other;
        if (other) {
            other.link(layout, direction / 2) = self;
        }
    }
}

extern "C" __global__ void fracture_pull(HEAP_PARAMETER layout, heap::short_ref *roots, mesh grid,
                                         int32_t stretch) {
    heap::for_each<spring>(layout, [&](heap::ref<spring> self) {
        const heap::ref<node> from = {self.link(layout, 0)};
        const heap::ref<node> to = {self.link(layout, 1)};
        const auto displacement = [&](heap::ref<node> end) {
            return int2{end.word<int32_t>(layout, DISPLACEMENT),
                        end.word<int32_t>(layout, DISPLACEMENT + 1)};
        };
        const uint32_t root = self.word(layout, ROOT);
        const uint32_t axis = root >= grid.sites();
        int2 pull;
        if (tension(pull, displacement(from), displacement(to), axis, stretch,
                    self.word<int32_t>(layout, STRENGTH))) {
            self.word<int32_t>(layout, PULL) = pull.x;
            self.word<int32_t>(layout, PULL + 1) = pull.y;
            return;
        }
        from.link(layout, axis) = {};
        to.link(layout, 2 + axis) = {};
        roots[root] = heap::any_ref{};
        heap::free(layout, self);
    });
}

extern "C" __global__ void fracture_move(HEAP_PARAMETER layout, heap::short_ref *roots, mesh grid) {
    heap::for_each<node>(layout, [&](heap::ref<node> self) {
        int32_t pull[2] = {};
        bool held = false;
#pragma unroll
        for (uint32_t direction = 0; direction < node::links; direction++) {
            if (const heap::ref<spring> other = {self.link(layout, direction)}) {
                held = true;
                pull[0] += (direction < 2 ? 1 : -1) * other.word<int32_t>(layout, PULL);
                pull[1] += (direction < 2 ? 1 : -1) * other.word<int32_t>(layout, PULL + 1);
            }
        }
        const uint32_t root = self.word(layout, ROOT);
        if (!held) {
            roots[root] = heap::any_ref{};
            heap::free(layout, self);
        } else if (!grid.is_framed(root - 2 * grid.sites())) {
#pragma unroll
            for (uint32_t axis = 0; axis < 2; axis++) {
                accelerate(self.word<int32_t>(layout, DISPLACEMENT + axis),
                           self.word<int32_t>(layout, VELOCITY + axis), pull[axis]);
            }
        }
    });
}

// A spring counts only if its links and its root agree with the node's. A node that its root does
// not refer to spoils the output, as does one that is there twice.
extern "C" __global__ void fracture_export(HEAP_PARAMETER layout, const heap::short_ref *roots,
                                           mesh grid, fracture_site *out) {
    heap::for_each<node>(layout, [&](heap::ref<node> self) {
        const uint32_t root = self.word(layout, ROOT);
        const uint32_t site = root - 2 * grid.sites();
        int32_t springs = 0;
#pragma unroll 1
        for (uint32_t direction = 0; direction < node::links; direction++) {
            const heap::ref<spring> other = self.link(layout, direction).as<spring>();
            springs |= (other && other.link(layout, direction / 2) == self &&
                        other == roots[grid.spring_at(site, direction)])
                       << direction;
        }
        out[site].displacement[0] = self.word<int32_t>(layout, DISPLACEMENT);
        out[site].displacement[1] = self.word<int32_t>(layout, DISPLACEMENT + 1);
        atomicAdd(&out[site].springs, self == roots[root] ? springs : -1);
    });
}

// The same mesh in plain arrays, where a neighbour needs no link. A broken spring has strength 0.

// A thread for each spring's root.
extern "C" __global__ void fracture_array_pull(int32_t *strengths, int2 *__restrict__ pulls,
                                               const int2 *__restrict__ displacements, mesh grid,
                                               int32_t stretch) {
    const uint32_t root = heap::thread_index();
    const uint32_t axis = root >= grid.sites();
    const uint32_t site = root - axis * grid.sites();
    const int32_t strength = site < grid.sites() ? strengths[root] : 0;
    if (strength == 0) {
        return;
    }
    int2 pull;
    if (tension(pull, displacements[site], displacements[site + grid.stride(axis)], axis, stretch,
                strength)) {
        pulls[root] = pull;
    } else {
        strengths[root] = 0;
    }
}

__device__ uint32_t whole_springs(const int32_t *strengths, mesh grid, uint32_t site) {
    uint32_t springs = 0;
#pragma unroll
    for (uint32_t direction = 0; direction < node::links; direction++) {
        springs |=
            (grid.has_neighbour(site, direction) && strengths[grid.spring_at(site, direction)] != 0)
            << direction;
    }
    return springs;
}

// A thread for each site, here and below.
extern "C" __global__ void fracture_array_move(const int32_t *__restrict__ strengths,
                                               const int2 *__restrict__ pulls, int2 *displacements,
                                               int2 *velocities, mesh grid) {
    const uint32_t site = heap::thread_index();
    const uint32_t springs =
        site < grid.sites() && !grid.is_framed(site) ? whole_springs(strengths, grid, site) : 0;
    if (springs == 0) {
        return;
    }
    int2 sum = {};
#pragma unroll
    for (uint32_t direction = 0; direction < node::links; direction++) {
        const int2 pull =
            (springs >> direction) & 1 ? pulls[grid.spring_at(site, direction)] : int2{};
        sum.x += direction < 2 ? pull.x : -pull.x;
        sum.y += direction < 2 ? pull.y : -pull.y;
    }
    int2 displacement = displacements[site];
    int2 velocity = velocities[site];
    accelerate(displacement.x, velocity.x, sum.x);
    accelerate(displacement.y, velocity.y, sum.y);
    displacements[site] = displacement;
    velocities[site] = velocity;
}

extern "C" __global__ void fracture_array_export(const int32_t *strengths,
                                                 const int2 *displacements, mesh grid,
                                                 fracture_site *out) {
    const uint32_t site = heap::thread_index();
    if (site < grid.sites()) {
        const int32_t springs = whole_springs(strengths, grid, site);
        const int2 displacement = springs == 0 ? int2{} : displacements[site];
        out[site] = {{displacement.x, displacement.y}, springs};
    }
}
