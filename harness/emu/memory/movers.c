#include "emu/memory/movers.h"

#include "emu/lanes.h"

#define DEFINE_MOVES(size, element, word, commit)                                                  \
    WM_INLINE void load_##size(void *slot, uint8_t *memory, const uint32_t *offsets,               \
                               uint32_t mask, wm_layout layout) {                                  \
        typedef word lanes __attribute__((vector_size(32), aligned(1), may_alias));                \
        typedef element part __attribute__((vector_size(32 / sizeof(word) * sizeof(element)),      \
                                            aligned(1), may_alias));                               \
        enum {                                                                                     \
            AT_ONCE = 32 / sizeof(word)                                                            \
        };                                                                                         \
        word spare[WM_WARP_SIZE];                                                                  \
        lanes *into = mask == WM_ALL_LANES ? slot : spare;                                         \
        _Pragma("GCC unroll 8") for (size_t i = 0; i < WM_WARP_SIZE; i += AT_ONCE) {               \
            const uint8_t *first = memory + (int32_t)offsets[i];                                   \
            element one;                                                                           \
            lanes values = {0};                                                                    \
            if (layout == WM_SIDE_BY_SIDE) {                                                       \
                values = __builtin_convertvector(*(const part *)(const void *)first, lanes);       \
            } else if (layout == WM_TOGETHER) {                                                    \
                memcpy(&one, first, sizeof one);                                                   \
                values += one;                                                                     \
            } else {                                                                               \
                _Pragma("GCC unroll 8") for (size_t k = 0; k < AT_ONCE; k++) {                     \
                    memcpy(&one, memory + (int32_t)offsets[i + k], sizeof one);                    \
                    values[k] = one;                                                               \
                }                                                                                  \
            }                                                                                      \
            into[i / AT_ONCE] = values;                                                            \
        }                                                                                          \
        if (mask != WM_ALL_LANES) {                                                                \
            commit(slot, spare, mask);                                                             \
        }                                                                                          \
    }                                                                                              \
    WM_INLINE void store_##size(void *slot, uint8_t *memory, const uint32_t *offsets,              \
                                uint32_t mask, wm_layout layout) {                                 \
        typedef word lanes __attribute__((vector_size(32), aligned(1), may_alias));                \
        typedef element part __attribute__((vector_size(32 / sizeof(word) * sizeof(element)),      \
                                            aligned(1), may_alias));                               \
        enum {                                                                                     \
            AT_ONCE = 32 / sizeof(word)                                                            \
        };                                                                                         \
        const word *values = slot;                                                                 \
        if (layout == WM_SIDE_BY_SIDE && mask == WM_ALL_LANES) {                                   \
            _Pragma("GCC unroll 8") for (size_t i = 0; i < WM_WARP_SIZE; i += AT_ONCE) {           \
                *(part *)(void *)(memory + (int32_t)offsets[i]) =                                  \
                    __builtin_convertvector(*(const lanes *)(values + i), part);                   \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        WM_EACH_LANE (lane, mask) {                                                                \
            memcpy(memory + (int32_t)offsets[lane], &values[lane], sizeof(element));               \
        }                                                                                          \
    }
DEFINE_MOVES(1, uint8_t, uint32_t, wm_commit_32)
DEFINE_MOVES(2, uint16_t, uint32_t, wm_commit_32)
DEFINE_MOVES(4, uint32_t, uint32_t, wm_commit_32)
DEFINE_MOVES(8, uint64_t, uint64_t, wm_commit_64)

#define DEFINE_MOVER(move, layout)                                                                 \
    static void move##_##layout##_plain(void *slot, uint8_t *memory, const uint32_t *offsets,      \
                                        uint32_t mask) {                                           \
        move(slot, memory, offsets, mask, WM_##layout);                                            \
    }                                                                                              \
    WM_WIDE static void move##_##layout##_wide(void *slot, uint8_t *memory,                        \
                                               const uint32_t *offsets, uint32_t mask) {           \
        move(slot, memory, offsets, mask, WM_##layout);                                            \
    }
#define DEFINE_LAYOUTS(move)                                                                       \
    DEFINE_MOVER(move, SIDE_BY_SIDE) DEFINE_MOVER(move, TOGETHER) DEFINE_MOVER(move, SCATTERED)
#define DEFINE_SIZES(way)                                                                          \
    DEFINE_LAYOUTS(way##_1) DEFINE_LAYOUTS(way##_2) DEFINE_LAYOUTS(way##_4) DEFINE_LAYOUTS(way##_8)
DEFINE_SIZES(load)
DEFINE_SIZES(store)

#define LAYOUTS(move, width)                                                                       \
    { move##_SIDE_BY_SIDE_##width, move##_TOGETHER_##width, move##_SCATTERED_##width }
#define SIZES(way, width)                                                                          \
    {                                                                                              \
        LAYOUTS(way##_1, width), LAYOUTS(way##_2, width), LAYOUTS(way##_4, width),                 \
            LAYOUTS(way##_8, width)                                                                \
    }
wm_mover *const wm_movers[2][2][4][WM_LAYOUT_COUNT] = {{SIZES(load, plain), SIZES(store, plain)},
                                                       {SIZES(load, wide), SIZES(store, wide)}};
