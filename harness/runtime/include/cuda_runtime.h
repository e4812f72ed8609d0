/* The toolkit's header, and then the names that it has dropped. */
#pragma GCC system_header
#include_next <cuda_runtime.h>
#define WARPMARK_HAS_RUNTIME
#include <warpmark_legacy.h>
