/* Shared by the kernels of the generational automaton and their suite. */
#ifndef WM_KERNELS_COMPACTION_GENERATIONS_H
#define WM_KERNELS_COMPACTION_GENERATIONS_H

/* The types. */
enum {
    GENERATIONS_CELL,     /* living or fading */
    GENERATIONS_CANDIDATE /* an empty site beside a living cell, within a step */
};

enum {
    GENERATIONS_CELL_WORDS = 2,
    GENERATIONS_CANDIDATE_WORDS = 1,
    GENERATIONS_BLOCK_BYTES = 512
};

/* The rule Burst, 0235678/3468/9. State 0 is empty and 1 is living. A cell that does not survive
 * fades through the higher states, and blocks its site meanwhile. A mask has a bit for each count
 * of living neighbours. */
enum {
    GENERATIONS_SURVIVES = 1 << 0 | 1 << 2 | 1 << 3 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 8,
    GENERATIONS_BORN = 1 << 3 | 1 << 4 | 1 << 6 | 1 << 8,
    GENERATIONS_STATES = 9
};

#endif
