/* Shared by the Life kernels and their suite. */
#ifndef WM_KERNELS_PATTERNS_LIFE_H
#define WM_KERNELS_PATTERNS_LIFE_H

/* Bit n of a rule says whether a dead cell with n live neighbours is born, and bit
 * LIFE_SURVIVAL + n whether a live one survives. */
enum {
    LIFE_SURVIVAL = 9,
    LIFE_CONWAY = 1 << 3 | (1 << 2 | 1 << 3) << LIFE_SURVIVAL
};

/* A byte a cell. */
enum {
    LIFE_LANES = 32, /* a block's threads across, and the width of a narrow tile */
    LIFE_ROWS = 8,   /* a block's threads down */
    LIFE_WIDE = 128, /* the width of a wide tile, and what an aligned row's pitch divides by */
    LIFE_WORD_CELLS = 4,
    LIFE_MULTICELL_ROWS = 4, /* a thread's */
    LIFE_MULTISTEP_ROWS = 8,
    LIFE_MULTISTEP_STEPS = LIFE_WORD_CELLS, /* a halo of one word lasts this many generations */
    LIFE_MULTISTEP_WIDTH = LIFE_WIDE - 2 * LIFE_MULTISTEP_STEPS,
    LIFE_MULTISTEP_HEIGHT = LIFE_ROWS * LIFE_MULTISTEP_ROWS - 2 * LIFE_MULTISTEP_STEPS
};

/* A bit a cell. */
enum {
    LIFE_WORD_BITS = 32,
    LIFE_LOP3_ROWS = 8,    /* a thread's */
    LIFE_PANEL_STEPS = 16, /* generations in a launch, and the halo on each side */
    LIFE_PANEL_WORDS = 4,  /* in a row of a panel */
    LIFE_PANEL_WIDTH = LIFE_PANEL_WORDS * LIFE_WORD_BITS - 2 * LIFE_PANEL_STEPS,
    LIFE_STRIP_ROWS = LIFE_PANEL_STEPS, /* a lane's; so the first and last lanes are the halo */
    LIFE_PANEL_HEIGHT = (LIFE_LANES - 2) * LIFE_STRIP_ROWS,
    LIFE_PANEL_WARPS = 4 /* in a block */
};

/* A bit a cell, with halos traded between warps. */
enum {
    LIFE_BAND_WORDS = 8, /* in a row of a band */
    LIFE_BAND_WIDTH = LIFE_BAND_WORDS * LIFE_WORD_BITS - 2 * LIFE_PANEL_STEPS,
    LIFE_BAND_ROWS = 8, /* a thread's strip */
    LIFE_BAND_HALO =
        LIFE_PANEL_STEPS / LIFE_BAND_ROWS, /* strips at each end of a band or a block */
    LIFE_BAND_THREADS = 128,
    LIFE_BAND_STORED = LIFE_BAND_THREADS - 2 * LIFE_BAND_HALO /* strips, by a block */
};

typedef struct {
    unsigned width; /* in cells */
    unsigned height;
    unsigned
        pitch; /* from a row to the next, in bytes or words; of panels or bands, their strips */
    unsigned rule;
    unsigned steps; /* that this launch takes */
} life_board;

#endif
