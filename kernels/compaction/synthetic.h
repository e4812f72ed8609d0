/* Shared by the kernels of compaction/synthetic and compaction/exhaustion, and their suite. */
#ifndef WM_KERNELS_COMPACTION_SYNTHETIC_H
#define WM_KERNELS_COMPACTION_SYNTHETIC_H

/* The types. */
enum {
    SYNTHETIC_THINNED, /* partly deleted, and then compacted */
    SYNTHETIC_PARTNER,
    SYNTHETIC_LARGE
};

/* The first two types have one link, and the third has none. Word 0 is an object's number. Word k
 * is k times its input value, plus its type. */
enum {
    SYNTHETIC_WORDS = 6,
    SYNTHETIC_LARGE_WORDS = 16,
    SYNTHETIC_BLOCK_BYTES = 2048,
    SYNTHETIC_RADIX = 31 /* a digest reads an object's words as digits in this base */
};

#endif
