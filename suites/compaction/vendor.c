#include "suites/compaction/vendor.h"

#include "base/sizes.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char library[] = "libwarpmark-cub.so";

wm_status wm_vendor_load(const char *program, wm_cub_select_function **select, wm_error *error) {
    static const char *const places[] = {"", "../lib/warpmark/"};
    char resolved[PATH_MAX];
    const char *slash = realpath(program, resolved) == NULL ? NULL : strrchr(resolved, '/');
    for (size_t i = 0; i < WM_COUNT(places) && slash != NULL; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s%s", (int)(slash - resolved), resolved, places[i],
                 library);
        if (access(path, F_OK) != 0) {
            continue;
        }
        void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        void *symbol = handle == NULL ? NULL : dlsym(handle, "wm_cub_select");
        memcpy(select, &symbol, sizeof symbol);
        return symbol != NULL ? WM_OK : WM_FAIL(error, WM_SKIPPED, "cannot load %s", dlerror());
    }
    return WM_FAIL(error, WM_SKIPPED, "%s is not beside the program; `make vendor` builds it",
                   library);
}
