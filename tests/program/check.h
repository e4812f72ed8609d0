/* Ends a test program with a message unless a condition holds, or a CUDA call succeeds. */
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s does not hold\n", __LINE__, #condition);                  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define CUDA(call) EXPECT((call) == cudaSuccess)
