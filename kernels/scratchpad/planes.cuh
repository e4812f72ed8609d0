// A fused pipeline through shared memory: each stage fills a plane over the block's tile and a
// halo.
//
// - All planes of a kernel have one pitch, an even number of vectors, and a stage computes all of
//   it. A thread takes one vector in each of five rows. Its first is then as far from the last
//   thread's, modulo eight vectors, as if they were adjacent, so no access has a bank conflict.
// - Each plane starts a little further right than the one that it is made from, so that two aligned
//   vectors hold all the neighbours of a third. The wrong values that gather at the right end of a
//   row never reach the tile.
#ifndef WM_KERNELS_SCRATCHPAD_PLANES_CUH
#define WM_KERNELS_SCRATCHPAD_PLANES_CUH

#include "kernels/scratchpad/shared_vector.cuh"

#define TILED_KERNEL extern "C" __global__ __launch_bounds__(PIPELINE_THREADS, 8) void

// The tile and its halo: LEFT columns before it, and ABOVE rows both above and below.
template <int TILE, int LEFT_, int ABOVE_>
struct Area {
    static constexpr int LEFT = LEFT_;
    static constexpr int ABOVE = ABOVE_;
    static constexpr int ROWS = TILE + 2 * ABOVE;

    __device__ static int left() {
        return int(blockIdx.x) * TILE - LEFT;
    }
    __device__ static int top() {
        return int(blockIdx.y) * TILE - ABOVE;
    }
};

// A thread's way down a plane, for a stage that fills the area To and looks ACROSS and DOWN pixels
// each way.
template <typename From, typename To, int ACROSS, int DOWN>
struct Reader {
    static constexpr int SHIFT = From::LEFT - To::LEFT;
    static constexpr int VECTORS = SHIFT == 0 ? 1 : 2;
    static_assert(SHIFT >= ACROSS && SHIFT + ACROSS <= PIPELINE_VECTOR);
    static_assert(From::ABOVE - To::ABOVE >= DOWN);

    const Vector<typename From::Value> *next[2];
    Recent<typename From::Value, VECTORS * PIPELINE_VECTOR, 2 * DOWN + 1> rows;

    __device__ Reader(const From &plane, unsigned column, unsigned row) {
        const auto *start = plane.vectors + (row + From::ABOVE - To::ABOVE - DOWN) * From::PITCH;
        next[0] = start + column;
        next[1] = start + min(column + 1, From::PITCH - 1U);
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++) {
            advance();
        }
    }

    __device__ void advance() {
        auto *row = rows.advance();
#pragma unroll
        for (int half = 0; half < VECTORS; half++) {
            const auto vector = load_shared(next[half]);
            next[half] += From::PITCH;
#pragma unroll
            for (int i = 0; i < PIPELINE_VECTOR; i++) {
                row[half * PIPELINE_VECTOR + i] = vector.at[i];
            }
        }
    }

    __device__ auto operator[](int pixel) const {
        return rows.window(SHIFT + pixel, DOWN);
    }
};

template <int ACROSS, int DOWN, typename From>
struct Source {
    const From &plane;

    template <typename To>
    __device__ Reader<From, To, ACROSS, DOWN> reader(unsigned column, unsigned row) const {
        return {plane, column, row};
    }
};

// A stage's input, and how far it looks each way.
template <int ACROSS, int DOWN = ACROSS, typename From>
__device__ Source<ACROSS, DOWN, From> within(const From &plane) {
    return {plane};
}

// Calls put(column, row, vector of stage(windows...)) for COLUMNS vectors of each row of an area.
// LANES threads take a group of DEPTH rows.
template <typename To, int COLUMNS, int LANES, int DEPTH, typename Put, typename Stage,
          typename... Sources>
__device__ void sweep(Put put, Stage stage, Sources... sources) {
    constexpr unsigned GROUPS = (To::ROWS + DEPTH - 1) / DEPTH;
#pragma unroll 1
    for (unsigned turn = 0; turn < GROUPS * LANES; turn += PIPELINE_THREADS) {
        const unsigned column = (turn + threadIdx.x) % LANES;
        const unsigned top = (turn + threadIdx.x) / LANES * DEPTH;
        if (top >= To::ROWS || column >= COLUMNS) {
            continue;
        }
        [&](auto... readers) {
#pragma unroll
            for (int row = 0; row < DEPTH; row++) {
                if (row > 0 && row == To::ROWS % DEPTH && top + row == To::ROWS) {
                    break;
                }
                (readers.advance(), ...);
                put(column, top + row, each_pixel([&](int i) { return stage(readers[i]...); }));
            }
        }(sources.template reader<To>(column, top)...);
    }
}

// MARGIN is the LEFT of the kernel's first plane, which is a multiple of a vector.
template <typename T, int TILE, int MARGIN, int LEFT, int ABOVE>
struct Plane : Area<TILE, LEFT, ABOVE> {
    using Value = T;
    using Place = Area<TILE, LEFT, ABOVE>;
    static constexpr int WIDTH = TILE + 2 * MARGIN;
    static constexpr int PITCH = WIDTH / PIPELINE_VECTOR;
    static constexpr int DEPTH = 5;
    static_assert((DEPTH - 1) * PITCH % 8 == 0);

    Vector<T> vectors[Place::ROWS * PITCH];

    // These two take the plane's own columns and rows.
    __device__ T &cell(int column, int row) {
        return reinterpret_cast<T *>(vectors)[row * WIDTH + column];
    }
    __device__ Vector<T> &vector(unsigned column, unsigned row) {
        return vectors[row * PITCH + column];
    }

    __device__ static bool is_inside(Slice slice) {
        return Place::left() >= 0 && Place::top() >= 0 && Place::left() + WIDTH <= slice.width &&
               Place::top() + Place::ROWS <= slice.height;
    }

    // Fills the plane from global memory. A thread has all its loads in flight before it stores.
    template <typename Convert>
    __device__ void load(const float *image, Slice slice, Convert convert) {
        constexpr unsigned COUNT = Place::ROWS * PITCH;
        constexpr int TURNS = (COUNT + PIPELINE_THREADS - 1) / PIPELINE_THREADS;
        const auto copy = [&](auto read) {
            Vector<float> values[TURNS];
#pragma unroll
            for (int turn = 0; turn < TURNS; turn++) {
                const unsigned i = min(turn * PIPELINE_THREADS + threadIdx.x, COUNT - 1);
                values[turn] = read(Place::left() + int(i % PITCH * PIPELINE_VECTOR),
                                    slice.clamp_y(Place::top() + int(i / PITCH)));
            }
#pragma unroll
            for (int turn = 0; turn < TURNS; turn++) {
                const unsigned i = turn * PIPELINE_THREADS + threadIdx.x;
                if (i < COUNT) {
                    vectors[i] = each_pixel([&](int x) { return convert(values[turn].at[x]); });
                }
            }
        };
        if (slice.has_whole_vectors() && Place::left() >= 0 &&
            Place::left() + WIDTH <= slice.width) {
            copy([&](int x, int y) { return slice.load_whole(image, x, y); });
        } else {
            copy([&](int x, int y) { return slice.load_nearest(image, x, y); });
        }
    }

    // Passes a stage's vectors over the plane to put(column, row, vector), and waits for the block.
    template <typename Put, typename Stage, typename... Sources>
    __device__ static void compute(Put put, Stage stage, Sources... sources) {
        sweep<Place, PITCH, PITCH, DEPTH>(put, stage, sources...);
        __syncthreads();
    }

    template <typename Stage, typename... Sources>
    __device__ void fill(Stage stage, Sources... sources) {
        compute(
            [&](unsigned column, unsigned row, Vector<T> value) { vector(column, row) = value; },
            stage, sources...);
    }

    // Repeats the slice's edge for REACH pixels beyond it, so that the next stage needs no test. A
    // thread takes a column or a row of the plane.
    template <int REACH = 1>
    __device__ void extend(Slice slice) {
        if (is_inside(slice)) {
            return;
        }
        static_assert(WIDTH + Place::ROWS <= PIPELINE_THREADS);
        const bool down = threadIdx.x < WIDTH;
        const int line = down ? Place::left() + threadIdx.x : Place::top() + threadIdx.x - WIDTH;
#pragma unroll 1
        for (int step = -REACH; step < REACH; step++) {
            const int beyond = step < 0 ? step : step + (down ? slice.height : slice.width);
            const int x = down ? line : beyond;
            const int y = down ? beyond : line;
            if (unsigned(x - Place::left()) < WIDTH && unsigned(y - Place::top()) < Place::ROWS &&
                (down || unsigned(y) < slice.height)) {
                cell(x - Place::left(), y - Place::top()) =
                    cell(slice.clamp_x(x) - Place::left(), slice.clamp_y(y) - Place::top());
            }
        }
        __syncthreads();
    }
};

// The last stage, which computes the tile itself.
template <int TILE, typename Stage, typename... Sources>
__device__ void write_tile(float *out, Slice slice, Stage stage, Sources... sources) {
    using Tile = Area<TILE, 0, 0>;
    constexpr int COLUMNS = TILE / PIPELINE_VECTOR;
    sweep<Tile, COLUMNS, (COLUMNS + 7) / 8 * 8, 4>(
        [&](unsigned column, unsigned row, Vector<float> value) {
            const int x = Tile::left() + column * PIPELINE_VECTOR;
            const int y = Tile::top() + row;
            if (x < slice.width && y < slice.height) {
                slice.store(out, x, y, value);
            }
        },
        stage, sources...);
}

#endif
