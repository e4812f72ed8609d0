/* The driver API's entry points. */
#include "runtime/state.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

CUresult cuInit(unsigned flags) {
    return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) {
    return (CUresult)cudaDriverGetVersion(version);
}

/* The linker's bounds of the functions that only name themselves. */
extern const char lacking_start[] __asm__("__start_wm_lacking"), lacking_end[] __asm__(
                                                                     "__stop_wm_lacking");

static void *find_own(const char *name, const char *form, const char *stream) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%s%s", name, form, stream);
    return dlsym(dlopen(getenv(WM_WIRE_LIBRARY), RTLD_LAZY | RTLD_NOLOAD), whole);
}

/* Of a function's forms, it gives the one that this library has: that of its toolkit's headers. */
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome) {
    static const char *const forms[] = {"", "_v2", "_v3", "_v4"};
    const char *form = NULL;
    (void)version;
    if (name == NULL || function == NULL) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *function = NULL;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        const char *found = find_own(name, forms[i], "");
        form = found != NULL && (form == NULL || found < lacking_start || found >= lacking_end)
                   ? forms[i]
                   : form;
    }
    for (size_t i = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? 0 : 2;
         form != NULL && *function == NULL; i++) {
        *function = find_own(name, form, (const char *const[]){"_ptsz", "_ptds", ""}[i]);
    }
    WM_RT_GIVE(outcome, *function != NULL ? CU_GET_PROC_ADDRESS_SUCCESS
                                          : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    return CUDA_SUCCESS;
}

/* NVIDIA's runtime talks to the driver through undocumented tables, and each of its libraries has
 * that runtime inside it. The compilers only ask for a cache, and do without. */
CUresult cuGetExportTable(const void **table, const CUuuid *which) {
    (void)table, (void)which;
    Dl_info caller = {""};
    dladdr(__builtin_return_address(0), &caller);
    const char *name = basename(caller.dli_fname);
    static const char *const harmless[] = {"libnvrtc", "libnvJitLink", "libcurand", "libcudart"};
    static const char *const vendors[] = {"libcufft", "libcusparse", "libcusolver",
                                          "libcudnn", "libcutensor", "libcupti",
                                          "libnccl",  "libnpp",      "libnvjpeg"};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++) {
        if (strstr(name, harmless[i]) == name) {
            return CUDA_ERROR_NOT_SUPPORTED;
        }
    }
    for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++) {
        if (strstr(name, vendors[i]) == name) {
            wm_rt_lack(name);
        }
    }
    wm_rt_give_up(WM_WIRE_STATIC, name);
}
