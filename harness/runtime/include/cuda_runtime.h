/* The toolkit's header, and then the names that it has dropped. It is no system header: gcc would
 * then rewrite the toolkit's paths, by which its lines are told from the user's. */
#include_next <cuda_runtime.h>
#define WARPMARK_HAS_RUNTIME
#include <warpmark_legacy.h>
