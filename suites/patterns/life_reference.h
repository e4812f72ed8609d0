/* Life-like automata on the CPU, with a byte for each cell. */
#ifndef WM_SUITES_PATTERNS_LIFE_REFERENCE_H
#define WM_SUITES_PATTERNS_LIFE_REFERENCE_H

#include "input/rle.h"
#include "suites/patterns/automaton.h"

/* Takes all the grid's steps from `start`, and ends in `board`. `spare` is a third board. */
void wm_life_evolve(const wm_automaton *grid, wm_life_rule rule, const uint8_t *start,
                    uint8_t *spare, uint8_t *board);

#endif
