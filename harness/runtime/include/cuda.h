/* The toolkit's header names some parameters N, which programs define as their size. */
#pragma push_macro("N")
#undef N
#include_next <cuda.h>
#pragma pop_macro("N")
