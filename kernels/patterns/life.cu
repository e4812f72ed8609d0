// Life-like automata on a torus, with a byte for each cell. life_bits.cu continues the ladder.
//
//   naive      reads nine cells from global memory
//   shared     reads a tile and its halo once, into shared memory
//   aligned    pads rows to 128 bytes, so the tile comes as aligned words
//   wide       makes the tile four times as wide, so fewer of its sectors are halo
//   multicell  gives a thread 4 x 4 cells, and adds four of them at a time in one word
//   multistep  keeps the tile in shared memory for four generations
#include "kernels/patterns/life.h"
#include "kernels/patterns/torus.cuh"

using cell = unsigned char;

__device__ inline unsigned next_state(unsigned rule, unsigned alive, unsigned neighbours) {
    return rule >> (neighbours + alive * LIFE_SURVIVAL) & 1;
}

extern "C" __global__ void life_naive(cell *__restrict__ out, const cell *__restrict__ in,
                                      life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= board.width || y >= board.height) {
        return;
    }
    const unsigned west = before(x, board.width);
    const unsigned east = after(x, board.width);
    const cell *above = in + size_t(before(y, board.height)) * board.pitch;
    const cell *row = in + size_t(y) * board.pitch;
    const cell *below = in + size_t(after(y, board.height)) * board.pitch;
    const unsigned neighbours = above[west] + above[x] + above[east] + row[west] + row[east] +
                                below[west] + below[x] + below[east];
    out[size_t(y) * board.pitch + x] = next_state(board.rule, row[x], neighbours);
}

// Advances the thread's one cell, which is at `centre` in a tile whose rows are PITCH bytes apart.
template <int PITCH>
__device__ void advance_cell(cell *out, const cell *centre, const life_board &board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.width && y < board.height) {
        const unsigned neighbours = centre[-PITCH - 1] + centre[-PITCH] + centre[-PITCH + 1] +
                                    centre[-1] + centre[1] + centre[PITCH - 1] + centre[PITCH] +
                                    centre[PITCH + 1];
        out[size_t(y) * board.pitch + x] = next_state(board.rule, *centre, neighbours);
    }
}

extern "C" __global__ void life_shared(cell *__restrict__ out, const cell *__restrict__ in,
                                       life_board board) {
    constexpr unsigned PITCH = LIFE_LANES + 2;
    __shared__ cell tile[(LIFE_ROWS + 2) * PITCH];
    for (unsigned i = threadIdx.y * LIFE_LANES + threadIdx.x; i < sizeof tile;
         i += LIFE_LANES * LIFE_ROWS) {
        const unsigned x = wrap<1>(blockIdx.x * LIFE_LANES + i % PITCH - 1, board.width);
        const unsigned y = wrap<1>(blockIdx.y * LIFE_ROWS + i / PITCH - 1, board.height);
        tile[i] = in[size_t(y) * board.pitch + x];
    }
    __syncthreads();
    advance_cell<PITCH>(out, &tile[(threadIdx.y + 1) * PITCH + threadIdx.x + 1], board);
}

// The four cells from (x, y) eastwards. They are one aligned word, except past the seam of a board
// whose width is no multiple of four.
__device__ inline unsigned load_word(const cell *in, int x, int y, const life_board &board) {
    const cell *row = in + size_t(wrap<LIFE_MULTISTEP_STEPS>(y, board.height)) * board.pitch;
    unsigned column = wrap<LIFE_WORD_CELLS>(x, board.width);
    if (column % LIFE_WORD_CELLS == 0 && column + LIFE_WORD_CELLS <= board.width) {
        return *reinterpret_cast<const unsigned *>(row + column);
    }
    unsigned word = 0;
#pragma unroll 1
    for (unsigned i = 0; i < LIFE_WORD_CELLS; i++) {
        word |= unsigned(row[column]) << 8 * i;
        column = after(column, board.width);
    }
    return word;
}

// Fills a tile that has a halo of one word across and one row down.
template <unsigned THREADS, unsigned ROWS, unsigned WORDS>
__device__ void load_tile(unsigned (&tile)[ROWS][WORDS], const cell *in, const life_board &board) {
    const int left = (blockIdx.x * (WORDS - 2) - 1) * LIFE_WORD_CELLS;
    const int top = blockIdx.y * (ROWS - 2) - 1;
    for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; i < ROWS * WORDS; i += THREADS) {
        tile[i / WORDS][i % WORDS] =
            load_word(in, left + i % WORDS * LIFE_WORD_CELLS, top + i / WORDS, board);
    }
    __syncthreads();
}

template <unsigned WIDTH>
__device__ void advance_aligned(cell *__restrict__ out, const cell *__restrict__ in,
                                const life_board &board) {
    __shared__ unsigned tile[LIFE_ROWS + 2][WIDTH / LIFE_WORD_CELLS + 2];
    load_tile<WIDTH * LIFE_ROWS>(tile, in, board);
    const cell *row = reinterpret_cast<const cell *>(&tile[threadIdx.y + 1][1]);
    advance_cell<sizeof tile[0]>(out, row + threadIdx.x, board);
}

extern "C" __global__ void life_aligned(cell *__restrict__ out, const cell *__restrict__ in,
                                        life_board board) {
    advance_aligned<LIFE_LANES>(out, in, board);
}

extern "C" __global__ void __launch_bounds__(LIFE_WIDE *LIFE_ROWS)
    life_wide(cell *__restrict__ out, const cell *__restrict__ in, life_board board) {
    advance_aligned<LIFE_WIDE>(out, in, board);
}

// The next state of the four cells in a word. No count passes 8, so bytes never carry.
__device__ inline unsigned next_word(unsigned rule, unsigned alive, unsigned neighbours) {
    constexpr unsigned EACH = 0x01010101;
    if (rule == LIFE_CONWAY) {
        // A cell lives when neighbours | alive is 3. Taking 0 from 16 leaves bit 4 set.
        return (16 * EACH - ((neighbours | alive) ^ 3 * EACH)) >> 4 & EACH;
    }
    const unsigned places = neighbours + alive * LIFE_SURVIVAL;
    unsigned word = 0;
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += 8) {
        word |= (rule >> (places >> shift & 31) & 1) << shift;
    }
    return word;
}

struct word_row {
    unsigned cells;
    unsigned sums; // of each cell and the two beside it
};

__device__ inline word_row sum_across(unsigned west, unsigned cells, unsigned east) {
    return {cells, __funnelshift_l(west, cells, 8) + cells + __funnelshift_r(cells, east, 8)};
}

// Walks down ROWS words, so that each row's sums serve three rows. read(i) gives row i, from -1 to
// ROWS, and write(i, word) takes its next state.
template <int ROWS, class Read, class Write>
__device__ void advance_words(unsigned rule, Read read, Write write) {
    word_row above = read(-1);
    word_row row = read(0);
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        const word_row below = read(i + 1);
        write(i, next_word(rule, row.cells, above.sums + row.sums + below.sums - row.cells));
        above = row;
        row = below;
    }
}

// The last word of a row may reach into its padding.
__device__ inline void store_word(cell *out, unsigned x, unsigned y, unsigned word,
                                  const life_board &board) {
    if (x < board.width && y < board.height) {
        *reinterpret_cast<unsigned *>(out + size_t(y) * board.pitch + x) = word;
    }
}

extern "C" __global__ void life_multicell(cell *__restrict__ out, const cell *__restrict__ in,
                                          life_board board) {
    constexpr unsigned HEIGHT = LIFE_ROWS * LIFE_MULTICELL_ROWS;
    __shared__ unsigned tile[HEIGHT + 2][LIFE_LANES + 2];
    load_tile<LIFE_LANES * LIFE_ROWS>(tile, in, board);
    const int first = threadIdx.y * LIFE_MULTICELL_ROWS;
    const unsigned x = blockIdx.x * LIFE_WIDE + threadIdx.x * LIFE_WORD_CELLS;
    const auto read = [&](int i) {
        const unsigned *words = &tile[first + i + 1][threadIdx.x];
        return sum_across(words[0], words[1], words[2]);
    };
    advance_words<LIFE_MULTICELL_ROWS>(board.rule, read, [&](int i, unsigned word) {
        store_word(out, x, blockIdx.y * HEIGHT + first + i, word, board);
    });
}

// The tile's rim lacks its true neighbours, so it goes wrong, one cell further in each generation.
// The halo is as deep as that damage, and is not stored.
extern "C" __global__ void life_multistep(cell *__restrict__ out, const cell *__restrict__ in,
                                          life_board board) {
    constexpr int HEIGHT = LIFE_ROWS * LIFE_MULTISTEP_ROWS;
    constexpr int HALO = LIFE_MULTISTEP_STEPS;
    __shared__ unsigned tiles[2][HEIGHT][LIFE_LANES];
    const int lane = threadIdx.x;
    const int first = threadIdx.y * LIFE_MULTISTEP_ROWS;
    const int x = blockIdx.x * LIFE_MULTISTEP_WIDTH + lane * LIFE_WORD_CELLS - HALO;
    const int top = blockIdx.y * LIFE_MULTISTEP_HEIGHT - HALO;
    for (int row = first; row < first + LIFE_MULTISTEP_ROWS; row++) {
        tiles[0][row][lane] = load_word(in, x, top + row, board);
    }
    const int west = max(lane - 1, 0);
    const int east = min(lane + 1, LIFE_LANES - 1);
#pragma unroll 1
    for (unsigned step = 0; step < board.steps; step++) {
        __syncthreads();
        const auto read = [&](int i) {
            const int row = i < 0                      ? max(first + i, 0)
                            : i == LIFE_MULTISTEP_ROWS ? min(first + i, HEIGHT - 1)
                                                       : first + i;
            const unsigned *words = tiles[step % 2][row];
            return sum_across(words[west], words[lane], words[east]);
        };
        advance_words<LIFE_MULTISTEP_ROWS>(board.rule, read, [&](int i, unsigned word) {
            tiles[(step + 1) % 2][first + i][lane] = word;
        });
    }
    if (lane == 0 || lane == LIFE_LANES - 1) {
        return;
    }
#pragma unroll
    for (int i = 0; i < LIFE_MULTISTEP_ROWS; i++) {
        if (unsigned(first + i - HALO) < LIFE_MULTISTEP_HEIGHT) {
            store_word(out, x, top + first + i, tiles[board.steps % 2][first + i][lane], board);
        }
    }
}

// Conversions between dense rows and rows `pitch` bytes apart. They are not measured.

extern "C" __global__ void life_pack_bytes(cell *out, const cell *dense, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.width && y < board.height) {
        out[y * board.pitch + x] = dense[y * board.width + x];
    }
}

extern "C" __global__ void life_unpack_bytes(cell *dense, const cell *in, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.width && y < board.height) {
        dense[y * board.width + x] = in[y * board.pitch + x];
    }
}
