/* The driver API is a front for the runtime's. Their codes of error are numbered alike. */
#ifndef WM_RUNTIME_DRIVER_DRIVER_H
#define WM_RUNTIME_DRIVER_DRIVER_H

#include "runtime/state.h"

#include <cuda.h>

/* Defines a function by the runtime's call that does its work. That leaves the runtime's last
 * error as it was. */
#define WM_FRONT(name, parameters, call)                                                           \
    CUresult name parameters {                                                                     \
        WM_RT_ENTER;                                                                               \
        const cudaError_t before = wm_rt_last_error;                                               \
        const cudaError_t outcome_ = (call);                                                       \
        wm_rt_last_error = before;                                                                 \
        return (CUresult)outcome_;                                                                 \
    }

/* Stores a result, which must be wanted. */
#define WM_GIVEN(place, value)                                                                     \
    ((place) == NULL ? cudaErrorInvalidValue : (*(place) = (value), cudaSuccess))

#endif
