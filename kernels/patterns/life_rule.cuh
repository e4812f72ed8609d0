// A Life-like rule for 32 cells at once, with a bit for each cell.
#pragma once

#include "kernels/patterns/life.h"

// Any function of three bits, given as its value for the columns A, B and C of a truth table.
template <unsigned TABLE>
__device__ inline unsigned lop3(unsigned a, unsigned b, unsigned c) {
    unsigned result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(TABLE & 0xff));
    return result;
}

namespace truth {
constexpr unsigned A = 0xf0;
constexpr unsigned B = 0xcc;
constexpr unsigned C = 0xaa;
constexpr unsigned ODD = A ^ B ^ C;
constexpr unsigned MAJORITY = (A & B) | (A & C) | (B & C);
constexpr unsigned EXACTLY_ONE = ODD & ~MAJORITY;
constexpr unsigned CHOICE = (A & B) | (~A & C);
} // namespace truth

// 32 numbers from 0 to 3.
struct bit_sum {
    unsigned ones;
    unsigned twos;
};

__device__ inline bit_sum full_adder(unsigned a, unsigned b, unsigned c) {
    return {lop3<truth::ODD>(a, b, c), lop3<truth::MAJORITY>(a, b, c)};
}

// Both rules take the total of a cell's 3 x 3 square, itself included, as low + 2 * high.

// The cell lives if the total is 3, or if it is 4 and the cell is alive. That takes three gates,
// found by exhaustive search; with the four adder halves above it, a word costs nine.
struct conway_rule {
    __device__ explicit conway_rule(unsigned) {
    }

    __device__ unsigned operator()(unsigned alive, bit_sum low, bit_sum high) const {
        using namespace truth;
        // Set for the totals 2 and 3, and for a 4 or 5 that comes from high.twos.
        const unsigned single = lop3<EXACTLY_ONE>(high.twos, high.ones, low.twos);
        // Set for the totals 2, 3, 6 and 8.
        const unsigned marked = lop3<(A & ~B) | (~A & B & ~C)>(single, high.twos, low.ones);
        // So a marked odd total is 3, and an unmarked even one round a live cell is 4.
        return lop3<(A & C) | (~A & B & ~C)>(marked, alive, low.ones);
    }
};

// Looks the total up in a tree of choices.
struct any_rule {
    unsigned rule;

    __device__ explicit any_rule(unsigned bits) : rule(bits) {
    }

    __device__ unsigned operator()(unsigned alive, bit_sum low, bit_sum high) const {
        const auto choose = [](unsigned by, unsigned set, unsigned clear) {
            return lop3<truth::CHOICE>(by, set, clear);
        };
        const auto fate = [&](unsigned total) {
            return choose(alive, 0 - (rule >> (LIFE_SURVIVAL + total - 1) & 1),
                          0 - (rule >> total & 1));
        };
        const auto pair = [&](unsigned total) {
            return choose(low.ones, fate(total + 1), fate(total));
        };
        const unsigned twos = low.twos ^ high.ones;
        const unsigned carry = low.twos & high.ones;
        const unsigned below_eight = choose(high.twos ^ carry, choose(twos, pair(6), pair(4)),
                                            choose(twos, pair(2), pair(0)));
        return choose(high.twos & carry, pair(8), below_eight);
    }
};

// From the sums across of the rows above, at and below the cells.
template <class Rule>
__device__ unsigned next_bits(Rule rule, unsigned alive, bit_sum above, bit_sum row,
                              bit_sum below) {
    return rule(alive, full_adder(above.ones, row.ones, below.ones),
                full_adder(above.twos, row.twos, below.twos));
}
