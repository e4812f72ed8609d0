/* The flood automaton on the CPU: its terrain and its reference. Every array is dense rows. */
#ifndef WM_SUITES_PATTERNS_FLOOD_MODEL_H
#define WM_SUITES_PATTERNS_FLOOD_MODEL_H

#include "suites/patterns/automaton.h"

typedef struct {
    wm_automaton grid;
    int32_t *ground;
    int32_t *conductance;
    int32_t *rain; /* the water at the start */
} wm_landscape;

/* Writes seeded hills, patches of rough and smooth ground, and showers. */
void wm_landscape_generate(const wm_landscape *land, uint64_t seed);

/* Takes all the grid's steps. `spare` is one more array of the grid's size. */
void wm_flood_evolve(const wm_landscape *land, int32_t *spare, int32_t *water, int32_t *deepest);

#endif
