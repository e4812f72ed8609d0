/* Managed memory, and host memory that kernels use. Each side has a copy, and a third holds what
 * they last agreed on, so that either side's changes can be told and carried over, byte for byte.
 */
#include "runtime/state.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 1 << 16
};

static size_t piece_at(const wm_rt_region *region, size_t start) {
    return region->bytes - start < PIECE_BYTES ? region->bytes - start : PIECE_BYTES;
}

static uint8_t *map_pages(uint64_t address, size_t bytes) {
    const size_t into_page = address % (size_t)getpagesize();
    const int fixed = address == 0 ? 0 : MAP_FIXED_NOREPLACE;
    uint8_t *pages = mmap((void *)(address - into_page), bytes + into_page, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);
    if (pages == MAP_FAILED) {
        return NULL;
    }
    /* Old kernels take the address for a hint. */
    if (address != 0 && (uintptr_t)pages != address - into_page) {
        munmap(pages, bytes + into_page);
        return NULL;
    }
    return pages + into_page;
}

bool wm_rt_mirror_map(wm_rt_region *region, bool same) {
    region->host = map_pages(region->device, region->bytes);
    if (region->host == NULL && !same) {
        region->host = map_pages(0, region->bytes);
    }
    return region->host != NULL;
}

static void pull_region(wm_rt_region *region) {
    static uint8_t theirs[PIECE_BYTES];
    wm_rt_tell((wm_wire_request){WM_WIRE_READ, region->device, true, .bytes = region->bytes}, NULL);
    for (size_t start = 0; start < region->bytes; start += PIECE_BYTES) {
        const size_t bytes = piece_at(region, start);
        uint8_t *agreed = region->agreed + start;
        uint8_t *host = region->host + start;
        wm_rt_hear(theirs, bytes);
        if (memcmp(theirs, agreed, bytes) == 0) {
            continue;
        }
        for (size_t i = 0; i < bytes; i++) {
            if (theirs[i] != agreed[i]) {
                host[i] = agreed[i] = theirs[i];
            }
        }
    }
    region->stale = false;
}

/* A zero that the host has written looks like one that nobody has, so Linux is asked which pages
 * are this process's own, in memory or swapped out. */
static void claim_pages(const wm_rt_region *region) {
    static const uint64_t own = UINT64_C(1) << 56 | UINT64_C(1) << 62;
    const size_t size = (size_t)getpagesize();
    const size_t lead = (uintptr_t)region->host % size;
    const size_t pages = (lead + region->bytes + size - 1) / size;
    uint64_t *entries = memset(wm_rt_new(pages * sizeof own), 0xff, pages * sizeof own);
    const int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    const bool known = pread(map, entries, pages * sizeof own,
                             (off_t)((uintptr_t)region->host / size * sizeof own)) > 0;
    for (size_t page = 0; page < pages; page++) {
        const size_t start = page == 0 ? 0 : page * size - lead;
        const size_t end = page + 1 == pages ? region->bytes : (page + 1) * size - lead;
        if (!region->claimed[page] && (!known || (entries[page] & own) != 0)) {
            region->claimed[page] = true;
            wm_rt_tell(
                (wm_wire_request){WM_WIRE_CLAIM, region->device + start, .bytes = end - start},
                NULL);
        }
    }
    if (map >= 0) {
        close(map);
    }
    free(entries);
}

static void push_region(wm_rt_region *region) {
    if (region->claimed != NULL) {
        claim_pages(region);
    }
    for (size_t start = 0; start < region->bytes; start += PIECE_BYTES) {
        const size_t bytes = piece_at(region, start);
        if (memcmp(region->host + start, region->agreed + start, bytes) == 0) {
            continue;
        }
        /* A kernel may have changed other bytes of the piece. */
        if (region->stale) {
            pull_region(region);
        }
        memcpy(region->agreed + start, region->host + start, bytes);
        wm_rt_tell((wm_wire_request){WM_WIRE_WRITE, region->device + start, .payload = bytes},
                   region->agreed + start);
    }
    region->stale = true;
}

void wm_rt_mirror_begin(wm_rt_region *region, bool from_host) {
    region->agreed = wm_rt_new(region->bytes);
    if (from_host) {
        wm_rt_tell((wm_wire_request){WM_WIRE_FILL, region->device, .bytes = region->bytes}, NULL);
    } else {
        pull_region(region);
    }
    if (region->kind == WM_RT_MANAGED) {
        region->claimed = wm_rt_new(region->bytes / (size_t)getpagesize() + 2);
        wm_rt_tell((wm_wire_request){WM_WIRE_CLAIM, region->device}, NULL);
    }
}

uint64_t wm_rt_for_kernels(uint64_t pointer) {
    wm_rt_region *found = NULL;
    for (wm_rt_region *region = wm_rt_regions; region != NULL; region = region->next) {
        /* A pointer just past the end belongs to it too, unless another region starts there. */
        const uint64_t offset = pointer - (uintptr_t)region->host;
        if (region->host != NULL &&
            (offset < region->bytes || (offset == region->bytes && found == NULL))) {
            found = region;
        }
    }
    if (found != NULL && found->device == 0) {
        found->device = wm_rt_ask(
            (wm_wire_request){WM_WIRE_ALLOCATE, .object = true, .bytes = found->bytes}, NULL);
        if (found->device == 0) {
            wm_rt_lack("more mapped host memory than the device has room for");
        }
        wm_rt_mirror_begin(found, true);
    }
    return found == NULL ? pointer : found->device + (pointer - (uintptr_t)found->host);
}

void wm_rt_mirrors_push(void) {
    for (wm_rt_region *region = wm_rt_regions; region != NULL; region = region->next) {
        if (region->agreed != NULL) {
            push_region(region);
        }
    }
}

void wm_rt_mirrors_pull(void) {
    for (wm_rt_region *region = wm_rt_regions; region != NULL; region = region->next) {
        if (region->stale) {
            pull_region(region);
        }
    }
}
