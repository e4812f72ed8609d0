#include "device/cuda/driver.h"

#include "base/sizes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_DRIVER = 12000
};

static bool is_kernel_fault(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return true;
    default:
        return false;
    }
}

bool wm_driver_is_sticky(CUresult result) {
    /* By number, because older toolkits lack these two names. */
    enum {
        CONTAINED = 226,
        TENSOR_MEMORY_LEAK = 721
    };
    return is_kernel_fault(result) || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           result == CUDA_ERROR_MPS_CLIENT_TERMINATED || result == CUDA_ERROR_EXTERNAL_DEVICE ||
           (int)result == CONTAINED || (int)result == TENSOR_MEMORY_LEAK;
}

wm_status wm_driver_check(const wm_driver *driver, CUresult result, const char *call,
                          wm_error *error) {
    if (result == CUDA_SUCCESS) {
        return WM_OK;
    }
    const char *name = NULL;
    const char *text = NULL;
    driver->GetErrorName(result, &name);
    driver->GetErrorString(result, &text);
    wm_error_set(error, "%s: %s (%s, error %d)", call, text == NULL ? "failed" : text,
                 name == NULL ? "unnamed" : name, (int)result);
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        wm_error_append(
            error, "; the kernels were built with CUDA %d.%d and the driver supports CUDA %d.%d",
            CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10, driver->version / 1000,
            driver->version % 1000 / 10);
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
        return WM_SKIPPED;
    }
    return is_kernel_fault(result) ? WM_FAULT : WM_ENVIRONMENT;
}

static wm_status too_old(int version, wm_error *error) {
    return WM_FAIL(error, WM_SKIPPED,
                   "the driver is too old: it supports CUDA %d.%d, and this build, made with CUDA "
                   "%d.%d, needs %d.0 or later; update the driver, or build with an older toolkit",
                   version / 1000, version % 1000 / 10, CUDA_VERSION / 1000,
                   CUDA_VERSION % 1000 / 10, CUDA_VERSION / 1000);
}

static wm_status find_functions(void *library, wm_driver *driver, wm_error *error) {
    PFN_cuGetProcAddress_v12000 find = NULL;
    *(void **)&find = dlsym(library, "cuGetProcAddress_v2");
    if (find == NULL) {
        return too_old(driver->version, error);
    }
#define ROW(name, version) {"cu" #name, version, (void **)&driver->name},
    const struct {
        const char *name;
        int version;
        void **address;
    } functions[] = {WM_DRIVER_FUNCTIONS(ROW)};
    for (size_t i = 0; i < WM_COUNT(functions); i++) {
        const CUresult result = find(functions[i].name, functions[i].address, functions[i].version,
                                     CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
        if (result != CUDA_SUCCESS || *functions[i].address == NULL) {
            return WM_FAIL(error, WM_ENVIRONMENT,
                           "cuGetProcAddress: the driver does not give %s (error %d)",
                           functions[i].name, (int)result);
        }
    }
    return WM_OK;
}

static wm_status check_version(void *library, wm_driver *driver, wm_error *error) {
    PFN_cuDriverGetVersion_v2020 get_version = NULL;
    *(void **)&get_version = dlsym(library, "cuDriverGetVersion");
    const CUresult result =
        get_version == NULL ? CUDA_ERROR_NOT_FOUND : get_version(&driver->version);
    if (result == CUDA_ERROR_STUB_LIBRARY) {
        return WM_FAIL(error, WM_SKIPPED,
                       "no driver: libcuda.so.1 is the toolkit's stub library; install the NVIDIA "
                       "driver, or take the stubs folder out of LD_LIBRARY_PATH");
    }
    if (result != CUDA_SUCCESS) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cuDriverGetVersion failed with error %d",
                       (int)result);
    }
    /* Machine code runs on any driver of the toolkit's major version. */
    return driver->version < OLDEST_DRIVER || driver->version / 1000 < CUDA_VERSION / 1000
               ? too_old(driver->version, error)
               : WM_OK;
}

wm_status wm_driver_load(wm_driver *driver, wm_error *error) {
    *driver = (wm_driver){0};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library == NULL) {
        const char *cause = dlerror();
        return WM_FAIL(error, WM_SKIPPED, "no driver: %s",
                       strstr(cause, "No such file") != NULL ? "libcuda.so.1 is not installed"
                                                             : cause);
    }
    WM_TRY(check_version(library, driver, error));
    WM_TRY(find_functions(library, driver, error));
    const CUresult result = driver->Init(0);
    if (result == CUDA_ERROR_NO_DEVICE) {
        const char *visible = getenv("CUDA_VISIBLE_DEVICES");
        return visible == NULL
                   ? WM_FAIL(error, WM_SKIPPED, "the driver is installed, but no GPU is visible")
                   : WM_FAIL(error, WM_SKIPPED,
                             "no GPU is visible with CUDA_VISIBLE_DEVICES=\"%s\"", visible);
    }
    return wm_driver_check(driver, result, "cuInit", error) == WM_OK ? WM_OK : WM_ENVIRONMENT;
}
