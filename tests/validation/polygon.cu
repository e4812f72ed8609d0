// Points against a polygon, with the structure of the kernel whose timings are published. Takes
// BETWEEN_METHOD, BLOCK, TILE and USE_METHOD.
constexpr int VERTICES = 600;

struct Polygon {
    float2 of[VERTICES];
};

// Round the unit circle, by repeated turns of a 600th.
constexpr Polygon circle() {
    Polygon made = {{{1, 0}}};
    for (int i = 1; i < VERTICES; i++) {
        const float2 last = made.of[i - 1];
        made.of[i] = {0.99994517f * last.x - 0.01047178f * last.y,
                      0.01047178f * last.x + 0.99994517f * last.y};
    }
    return made;
}

__constant__ Polygon polygon = circle();

__device__ inline bool is_between(float y, float from, float to) {
    if (BETWEEN_METHOD == 0) {
        return (from > y) != (to > y);
    }
    if (BETWEEN_METHOD == 1) {
        return (from <= y && y < to) || (to <= y && y < from);
    }
    const bool level = y - from == 0;
    const bool across = (y - from) * (y - to) < 0;
    return BETWEEN_METHOD == 2 ? level || across : across || level;
}

extern "C" __global__ void inside(const float2 *points, int *flags, int n) {
    const int first = blockIdx.x * BLOCK * TILE + threadIdx.x;
    if (first >= n) {
        return;
    }
    float2 own[TILE];
    int crossings[TILE] = {};
#pragma unroll
    for (int t = 0; t < TILE; t++) {
        own[t] = points[min(first + t * BLOCK, n - 1)];
    }
    // The published counts of instructions are those of a loop that was not unrolled.
#pragma unroll 1
    for (int to = 0, from = VERTICES - 1; to < VERTICES; from = to++) {
        const float2 a = polygon.of[to];
        const float2 b = polygon.of[from];
        const float slope = (b.x - a.x) / (b.y - a.y);
#pragma unroll
        for (int t = 0; t < TILE; t++) {
            const float2 point = own[t];
            const auto crosses = [&] {
                return is_between(point.y, a.y, b.y) && point.x < slope * (point.y - a.y) + a.x;
            };
            if (USE_METHOD == 1) {
                crossings[t] += crosses();
            } else if (crosses()) {
                crossings[t] = USE_METHOD == 0 ? !crossings[t] : crossings[t] + 1;
            }
        }
    }
#pragma unroll
    for (int t = 0; t < TILE; t++) {
        if (first + t * BLOCK < n) {
            flags[first + t * BLOCK] = crossings[t] & 1;
        }
    }
}
