/* Shared by the collision kernels and their suite. */
#ifndef WM_KERNELS_COMPACTION_COLLISIONS_H
#define WM_KERNELS_COMPACTION_COLLISIONS_H

#include "kernels/compaction/heap/layout.h"

/* A body in the input and the output, where it is found by its number. */
typedef struct {
    int32_t mass;        /* 0 once it has merged into another */
    int32_t position[2]; /* on a torus of COLLISIONS_SIDE */
    int32_t velocity[2];
} collisions_body;

/* The bodies without a heap: an array for each field. */
typedef struct {
    HEAP_POINTER(uint64_t) links;
    HEAP_POINTER(int32_t) words;
    uint32_t pitch;
    uint32_t arrived;
} collisions_array;

enum {
    COLLISIONS_BODY, /* the only type; it has one link */
    COLLISIONS_WORDS = 9,
    COLLISIONS_BLOCK_BYTES = 64 * (8 + 4 * COLLISIONS_WORDS),
    COLLISIONS_SIDE = 1 << 16,
    COLLISIONS_TOP_SPEED = 1023, /* along each axis */
    COLLISIONS_GRAVITY = 1024,   /* in units of the squared reach */
    COLLISIONS_INERTIA = 32      /* pull that changes a velocity by 1 */
};

#endif
