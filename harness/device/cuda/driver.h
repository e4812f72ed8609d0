/* The CUDA driver API, loaded at run time. */
#ifndef WM_DEVICE_CUDA_DRIVER_H
#define WM_DEVICE_CUDA_DRIVER_H

#include "base/error.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdbool.h>

/* Their own header needs cudaProfiler.h, which some toolkits have in a package of its own. */
typedef CUresult (*PFN_cuProfilerStart_v4000)(void);
typedef CUresult (*PFN_cuProfilerStop_v4000)(void);

/* cuda.h renames its functions from one version to the next, so each is asked for at the version
 * that its typedef names. */
/* clang-format off */
#define WM_DRIVER_FUNCTIONS(X) \
    X(Init, 2000) X(DriverGetVersion, 2020) X(GetErrorName, 6000) \
    X(GetErrorString, 6000) X(DeviceGetCount, 2000) X(DeviceGet, 2000) \
    X(DeviceGetName, 2000) X(DeviceGetUuid, 11040) X(DeviceGetPCIBusId, 4010) \
    X(DeviceTotalMem, 3020) X(DeviceGetAttribute, 2000) X(DevicePrimaryCtxRetain, 7000) \
    X(DevicePrimaryCtxRelease, 11000) X(CtxSetCurrent, 4000) X(MemGetInfo, 3020) \
    X(MemAlloc, 3020) X(MemFree, 3020) X(MemHostAlloc, 2020) \
    X(MemHostGetDevicePointer, 3020) X(MemFreeHost, 2000) X(MemcpyHtoDAsync, 3020) \
    X(MemcpyDtoHAsync, 3020) X(MemcpyDtoDAsync, 3020) X(MemsetD8Async, 3020) \
    X(ModuleLoadData, 2000) X(ModuleUnload, 2000) X(ModuleGetFunction, 2000) \
    X(ModuleGetGlobal, 3020) X(FuncGetAttribute, 2020) X(FuncSetAttribute, 9000) \
    X(LaunchKernel, 4000) X(StreamCreate, 2000) X(StreamDestroy, 4000) \
    X(StreamSynchronize, 2000) X(EventCreate, 2000) X(EventDestroy, 4000) \
    X(EventRecord, 2000) X(EventElapsedTime, 2000) X(TensorMapEncodeTiled, 12000) \
    X(ProfilerStart, 4000) X(ProfilerStop, 4000) X(LaunchCooperativeKernel, 9000) \
    X(Array3DCreate, 3020) X(ArrayDestroy, 2000) X(Memcpy3DAsync, 3020) \
    X(TexObjectCreate, 5000) X(TexObjectDestroy, 5000) X(CtxSetLimit, 3010) \
    X(LaunchKernelEx, 11060)
/* clang-format on */

#define WM_DRIVER_MEMBER(name, version) PFN_cu##name##_v##version name;

typedef struct {
    WM_DRIVER_FUNCTIONS(WM_DRIVER_MEMBER)
    int version; /* 13000 for CUDA 13.0 */
} wm_driver;

/* Loads and initialises the driver, which then stays loaded. WM_SKIPPED says why the machine has no
 * GPU to offer; WM_ENVIRONMENT is a driver's own failure. */
wm_status wm_driver_load(wm_driver *driver, wm_error *error);

/* WM_OK for success. Otherwise the message names the call and the error, and the status says whose
 * fault it is: a kernel's, a lack of memory (WM_SKIPPED), or the machine's. */
wm_status wm_driver_check(const wm_driver *driver, CUresult result, const char *call,
                          wm_error *error);

/* Whether the process can use CUDA no more after this error. */
bool wm_driver_is_sticky(CUresult result);

#define WM_DRIVER_CALL(driver, error, name, ...)                                                   \
    wm_driver_check(driver, (driver)->name(__VA_ARGS__), "cu" #name, error)

#endif
