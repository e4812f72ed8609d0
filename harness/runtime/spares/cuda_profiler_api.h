/* Some toolkits have it in a package of its own. */
#ifndef WARPMARK_PROFILER_API_H
#define WARPMARK_PROFILER_API_H

#include <driver_types.h>

#ifdef __cplusplus
extern "C" {
#endif
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
#ifdef __cplusplus
}
#endif

#endif
