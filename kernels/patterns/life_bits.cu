// Life-like automata on a torus, with a bit for each cell. This continues the ladder of life.cu.
//
//   lop3       packs 32 cells in a word, and counts neighbours with full adders
//   bitpacked  keeps 128 x 16 cells in each lane's registers for 16 generations
//
// Each has a kernel for B3/S23, and one named _any for every other rule. life_traded.cu ends
// the ladder.
#include "kernels/patterns/life_rule.cuh"

using cell = unsigned char;

// Cell x is bit x % 32 of word x / 32. The spare bits of a row's last word are 0.
template <class Rule>
__device__ void advance_words(unsigned *__restrict__ out, const unsigned *__restrict__ in,
                              const life_board &board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned top = (blockIdx.y * blockDim.y + threadIdx.y) * LIFE_LOP3_ROWS;
    if (x >= board.pitch || top >= board.height) {
        return;
    }
    const unsigned west = before(x, board.pitch);
    const unsigned east = after(x, board.pitch);
    const unsigned spare = board.pitch * LIFE_WORD_BITS - board.width;
    const unsigned west_spare = x == 0 ? spare : 0;
    const unsigned own_spare = east == 0 ? spare : 0;

    unsigned cells[LIFE_LOP3_ROWS + 2];
    bit_sum sums[LIFE_LOP3_ROWS + 2];
    unsigned y = before(top, board.height);
#pragma unroll
    for (unsigned i = 0; i < LIFE_LOP3_ROWS + 2; i++) {
        const unsigned row = y * board.pitch;
        cells[i] = in[row + x];
        sums[i] = full_adder(__funnelshift_l(in[row + west] << west_spare, cells[i], 1), cells[i],
                             cells[i] >> 1 | in[row + east] << (LIFE_WORD_BITS - 1 - own_spare));
        y = after(y, board.height);
    }
#pragma unroll
    for (unsigned i = 0; i < LIFE_LOP3_ROWS; i++) {
        const unsigned next =
            next_bits(Rule(board.rule), cells[i + 1], sums[i], sums[i + 1], sums[i + 2]);
        if (top + i < board.height) {
            out[(top + i) * board.pitch + x] = next & ~0U >> own_spare;
        }
    }
}

extern "C" __global__ void life_lop3(unsigned *out, const unsigned *in, life_board board) {
    advance_words<conway_rule>(out, in, board);
}

extern "C" __global__ void life_lop3_any(unsigned *out, const unsigned *in, life_board board) {
    advance_words<any_rule>(out, in, board);
}

// The layout of `bitpacked`:
//
// - The board is cut into panels of 96 columns. The last runs on round the torus, so it is full.
// - A panel's row is four interleaved words.
// - A warp reads 96 columns and the next 32, and stores the middle 96 of those in its own panel.
//   So each launch turns the torus by 16 columns, and a warp reads two panels instead of three.
// - A lane holds a strip of 16 rows. Row i of every strip is stored together, so lanes coalesce.
constexpr unsigned WORDS = LIFE_PANEL_WORDS;
constexpr unsigned STORED_BITS = LIFE_PANEL_WIDTH / WORDS;
constexpr unsigned HALO_BITS = LIFE_PANEL_STEPS / WORDS;

using panel_row = woven_row<WORDS>;
using row_sums = woven_sums<WORDS>;

__device__ inline unsigned count_panels(const life_board &board) {
    return (board.width + LIFE_PANEL_WIDTH - 1) / LIFE_PANEL_WIDTH;
}

__device__ inline unsigned place_of(unsigned panel, unsigned y, const life_board &board) {
    return (panel * LIFE_STRIP_ROWS + y % LIFE_STRIP_ROWS) * board.pitch + y / LIFE_STRIP_ROWS;
}

// The three stored bytes of a word, and the first byte of the word that continues it.
__device__ inline unsigned join(unsigned word, unsigned sequel) {
    static_assert(STORED_BITS == 24, "the selector takes three bytes");
    return __byte_perm(word, sequel, 0x4210);
}

// The columns after the last panel start somewhere in panel 0, and may run on into panel 1.
__device__ inline panel_row load_seam(const panel_row *in, unsigned y, const life_board &board) {
    const unsigned panels = count_panels(board);
    const unsigned start = panels * LIFE_PANEL_WIDTH % board.width;
    const panel_row first = in[place_of(0, y, board)];
    const panel_row second = in[place_of(panels > 1, y, board)];
    // Moves the row west by `start` columns: by one, by two, then by whole bits.
    unsigned words[2 * WORDS - 1];
#pragma unroll
    for (unsigned j = 0; j < 2 * WORDS - 1; j++) {
        words[j] = join(first.words[j % WORDS], second.words[j % WORDS]) >> j / WORDS;
    }
    panel_row row;
#pragma unroll
    for (unsigned j = 0; j < WORDS; j++) {
        const unsigned near = start & 1 ? words[j + 1] : words[j];
        const unsigned far = start & 1 ? words[j + 3] : words[j + 2];
        row.words[j] = (start & 2 ? far : near) >> start / WORDS;
    }
    return row;
}

template <class Sequel>
__device__ void load_strip(panel_row (&rows)[LIFE_STRIP_ROWS], const panel_row *in, unsigned panel,
                           int top, const life_board &board, Sequel load_sequel) {
    unsigned y = wrap<LIFE_STRIP_ROWS>(top, board.height);
#pragma unroll
    for (panel_row &row : rows) {
        const panel_row own = in[place_of(panel, y, board)];
        const panel_row sequel = load_sequel(y);
#pragma unroll
        for (unsigned j = 0; j < WORDS; j++) {
            row.words[j] = join(own.words[j], sequel.words[j]);
        }
        y = after(y, board.height);
    }
}

// One generation. Lanes trade the sums of their edge rows, so no row is summed twice.
template <class Rule>
__device__ void advance_strip(panel_row (&rows)[LIFE_STRIP_ROWS], Rule rule) {
    constexpr unsigned LAST = LIFE_STRIP_ROWS - 1;
    const row_sums last = sum_across(rows[LAST]);
    const row_sums row = sum_across(rows[0]);
    row_sums above;
    row_sums beyond;
#pragma unroll
    for (unsigned j = 0; j < WORDS; j++) {
        above.words[j] = {__shfl_up_sync(~0U, last.words[j].ones, 1),
                          __shfl_up_sync(~0U, last.words[j].twos, 1)};
        beyond.words[j] = {__shfl_down_sync(~0U, row.words[j].ones, 1),
                           __shfl_down_sync(~0U, row.words[j].twos, 1)};
    }
    advance_rows(rows, rule, above, row, last, [&] { return beyond; });
}

// A warp takes 128 x 512 cells, with no shared memory and no barrier. Their rim goes wrong, one
// cell further in each generation, which leaves 96 x 480 to store.
template <class Rule>
__device__ void advance_panel(panel_row *__restrict__ out, const panel_row *__restrict__ in,
                              const life_board &board) {
    const unsigned panel = blockIdx.x * LIFE_PANEL_WARPS + threadIdx.y;
    const int top = blockIdx.y * LIFE_PANEL_HEIGHT + (threadIdx.x - 1) * LIFE_STRIP_ROWS;
    if (panel >= count_panels(board)) {
        return;
    }
    panel_row rows[LIFE_STRIP_ROWS];
    if (panel + 1 < count_panels(board)) {
        load_strip(rows, in, panel, top, board,
                   [&](unsigned y) { return in[place_of(panel + 1, y, board)]; });
    } else {
        load_strip(rows, in, panel, top, board,
                   [&](unsigned y) { return load_seam(in, y, board); });
    }
#pragma unroll 1
    for (unsigned step = 0; step < board.steps; step++) {
        advance_strip(rows, Rule(board.rule));
    }
    if (threadIdx.x == 0 || threadIdx.x == LIFE_LANES - 1 || top >= int(board.height)) {
        return;
    }
    // The last strip has room for all its rows, even where the board ends sooner.
    panel_row *strip = out + place_of(panel, top, board);
#pragma unroll
    for (unsigned i = 0; i < LIFE_STRIP_ROWS; i++) {
        const unsigned *words = rows[i].words;
        *reinterpret_cast<uint4 *>(strip + i * board.pitch) =
            make_uint4(words[0] >> HALO_BITS, words[1] >> HALO_BITS, words[2] >> HALO_BITS,
                       words[3] >> HALO_BITS);
    }
}

// Three blocks an SM leave room for all of a strip's loads to be in flight. Few warps are enough,
// because each has dozens of independent operations ready.
extern "C" __global__ void __launch_bounds__(LIFE_LANES *LIFE_PANEL_WARPS, 3)
    life_bitpacked(panel_row *__restrict__ out, const panel_row *__restrict__ in,
                   life_board board) {
    advance_panel<conway_rule>(out, in, board);
}

extern "C" __global__ void __launch_bounds__(LIFE_LANES *LIFE_PANEL_WARPS)
    life_bitpacked_any(panel_row *__restrict__ out, const panel_row *__restrict__ in,
                       life_board board) {
    advance_panel<any_rule>(out, in, board);
}

// Conversions from and to dense rows of bytes. They are not measured.

extern "C" __global__ void life_pack_words(unsigned *out, const cell *dense, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.pitch && y < board.height) {
        const unsigned left = x * LIFE_WORD_BITS;
        out[y * board.pitch + x] = gather(dense + y * board.width, left, 1,
                                          min(board.width - left, LIFE_WORD_BITS), board.width);
    }
}

extern "C" __global__ void life_unpack_words(cell *dense, const unsigned *in, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.width && y < board.height) {
        const unsigned word = in[y * board.pitch + x / LIFE_WORD_BITS];
        dense[y * board.width + x] = word >> x % LIFE_WORD_BITS & 1;
    }
}

extern "C" __global__ void life_pack_panels(panel_row *out, const cell *dense, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x / WORDS < count_panels(board) && y < board.height) {
        out[place_of(x / WORDS, y, board)].words[x % WORDS] =
            gather(dense + size_t(y) * board.width, x / WORDS * LIFE_PANEL_WIDTH + x % WORDS, WORDS,
                   STORED_BITS, board.width);
    }
}

// Here board.steps counts all the generations that were taken, and gives how far the torus turned.
extern "C" __global__ void life_unpack_panels(cell *dense, const panel_row *in, life_board board) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < board.width && y < board.height) {
        const unsigned column = x % LIFE_PANEL_WIDTH;
        const unsigned word = in[place_of(x / LIFE_PANEL_WIDTH, y, board)].words[column % WORDS];
        dense[turned_cell(x, y, board)] = word >> column / WORDS & 1;
    }
}
