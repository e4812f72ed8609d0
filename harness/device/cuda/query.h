/* What the driver says about the GPUs. This loads CUDA into the calling process. */
#ifndef WM_DEVICE_CUDA_QUERY_H
#define WM_DEVICE_CUDA_QUERY_H

#include "device/discovery.h"

void wm_cuda_query_gpus(wm_gpus *gpus);

#endif
