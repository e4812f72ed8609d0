#include "base/memory.h"

#include "base/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t container_limit(const char *path) {
    FILE *file = fopen(path, "re");
    char line[32] = "";
    if (file == NULL) {
        return UINT64_MAX;
    }
    const uint64_t bytes = fgets(line, sizeof line, file) == NULL ? 0 : strtoull(line, NULL, 10);
    fclose(file);
    return bytes == 0 ? UINT64_MAX : bytes;
}

uint64_t wm_memory_limit(void) {
    uint64_t limit =
        wm_size_product((uint64_t)sysconf(_SC_PHYS_PAGES), (uint64_t)sysconf(_SC_PAGESIZE));
    limit = wm_min(limit, container_limit("/sys/fs/cgroup/memory.max"));
    limit = wm_min(limit, container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
    struct rlimit own;
    return getrlimit(RLIMIT_AS, &own) == 0 ? wm_min(limit, own.rlim_cur) : limit;
}
