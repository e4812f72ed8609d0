/* The types of the heap's tests. Word k of an object is its number plus k. */
#ifndef WM_TESTS_KERNELS_HEAP_H
#define WM_TESTS_KERNELS_HEAP_H

enum {
    LEAF,  /* 64 to a block; its link leads to a node */
    NODE,  /* 27 to a block; its first link leads to a node, and its second anywhere */
    CRATE, /* 3 to a block, with no links */
    TEST_TYPES
};

enum {
    TEST_BLOCK_BYTES = 768,
    NODE_WORDS = 3,
    CRATE_WORDS = 50,
    NO_TARGET = -1
};

#endif
