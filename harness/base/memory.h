/* How much of the host's memory a case may use. */
#ifndef WM_BASE_MEMORY_H
#define WM_BASE_MEMORY_H

#include <stdint.h>

/* The least of physical memory, the container's limit and the process's own. */
uint64_t wm_memory_limit(void);

#endif
