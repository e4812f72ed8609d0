/* The toolkit has moved it. */
#include <nvtx3/nvToolsExt.h>
