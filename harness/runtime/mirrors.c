/* Managed memory, and host memory that kernels use. Each side has a copy, and a third holds what
 * they last agreed on, so that either side's changes can be told and carried over, byte for byte.
 */
#include "runtime/work.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 1 << 16,
    PAGES_AT_ONCE = 1 << 13
};

static size_t mirrors_begun;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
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

static size_t lead_of(const wm_rt_region *region) {
    return (uintptr_t)region->host % (size_t)getpagesize();
}

/* Says of each of these pages whether the host may have written to it. A write gives it a page of
 * its own, in memory or swapped out, and Linux tells which those are. */
static void find_touched(const wm_rt_region *region, size_t first, size_t count, bool *touched) {
    static const uint64_t present = UINT64_C(1) << 63;
    static const uint64_t swapped = UINT64_C(1) << 62;
    static const uint64_t of_file = UINT64_C(1) << 61;
    static uint64_t entries[PAGES_AT_ONCE];
    static int map = -1;
    map = map >= 0 ? map : open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    const size_t bytes = count * sizeof *entries;
    const bool known =
        region->layered && pread(map, entries, bytes,
                                 (off_t)(((uintptr_t)region->host / (size_t)getpagesize() + first) *
                                         sizeof *entries)) == (ssize_t)bytes;
    for (size_t i = 0; i < count; i++) {
        touched[i] =
            !known || ((entries[i] & (present | swapped)) != 0 && (entries[i] & of_file) == 0);
    }
}

/* Bytes that the kernels have left alone keep what the host has put there. */
static void take_piece(const wm_rt_region *region, size_t start, size_t bytes) {
    static uint8_t theirs[PIECE_BYTES];
    const size_t size = (size_t)getpagesize();
    const size_t lead = lead_of(region);
    const size_t first = (lead + start) / size;
    bool touched[PAGES_AT_ONCE];
    wm_rt_hear(theirs, bytes);
    if (memcmp(theirs, region->agreed + start, bytes) == 0) {
        return;
    }
    find_touched(region, first, (lead + start + bytes - 1) / size - first + 1, touched);
    for (size_t at = start, page = 0; at < start + bytes; page++) {
        const size_t end = least((first + page + 1) * size - lead, start + bytes);
        /* Another thread may be writing elsewhere in the page, and so taking a copy of it. */
        for (size_t i = at; (touched[page] || !__libc_single_threaded) && i < end; i++) {
            if (theirs[i - start] != region->agreed[i]) {
                region->host[i] = theirs[i - start];
            }
        }
        memcpy(region->agreed + at, theirs + (at - start), end - at);
        at = end;
    }
}

static void pull_region(wm_rt_region *region) {
    wm_rt_tell((wm_wire_request){WM_WIRE_CHANGES, region->device, .bytes = region->bytes}, NULL);
    for (wm_wire_run run = {0, 1}; run.bytes > 0;) {
        wm_rt_hear(&run, sizeof run);
        for (size_t done = 0; done < run.bytes; done += PIECE_BYTES) {
            take_piece(region, run.offset + done, least(run.bytes - done, PIECE_BYTES));
        }
    }
    region->stale = false;
}

static void agree(const wm_rt_region *region) {
    wm_rt_tell((wm_wire_request){WM_WIRE_CHANGES, region->device, true, region->bytes}, NULL);
}

/* A zero that the host has written looks like one that nobody has, so its pages are claimed. */
static void push_pages(wm_rt_region *region, size_t first, size_t count) {
    const size_t size = (size_t)getpagesize();
    const size_t lead = lead_of(region);
    const size_t start = first == 0 ? 0 : first * size - lead;
    const size_t end = least((first + count) * size - lead, region->bytes);
    if (region->claimed != NULL && memchr(region->claimed + first, false, count) != NULL) {
        memset(region->claimed + first, true, count);
        wm_rt_tell((wm_wire_request){WM_WIRE_CLAIM, region->device + start, .bytes = end - start},
                   NULL);
    }
    for (size_t at = start; at < end; at += PIECE_BYTES) {
        const size_t bytes = least(end - at, PIECE_BYTES);
        if (memcmp(region->host + at, region->agreed + at, bytes) == 0) {
            continue;
        }
        /* A kernel may have changed other bytes of the piece. */
        if (region->stale) {
            pull_region(region);
        }
        memcpy(region->agreed + at, region->host + at, bytes);
        wm_rt_tell((wm_wire_request){WM_WIRE_WRITE, region->device + at, true, .payload = bytes},
                   region->agreed + at);
        wm_rt_mirrors_follow(region->agreed + at, bytes);
    }
    /* That would lose what another thread writes meanwhile. */
    if (region->layered && __libc_single_threaded) {
        madvise(region->host - lead + first * size, count * size, MADV_DONTNEED);
    }
}

static void push_region(wm_rt_region *region) {
    const size_t pages = (lead_of(region) + region->bytes - 1) / (size_t)getpagesize() + 1;
    for (size_t first = 0; first < pages; first += PAGES_AT_ONCE) {
        const size_t count = least(pages - first, PAGES_AT_ONCE);
        bool touched[PAGES_AT_ONCE + 1];
        find_touched(region, first, count, touched);
        touched[count] = false;
        for (const bool *run = touched;
             (run = memchr(run, true, (size_t)(touched + count - run))) != NULL;) {
            const bool *end = rawmemchr(run, false);
            push_pages(region, first + (size_t)(run - touched), (size_t)(end - run));
            run = end;
        }
    }
    if (!region->stale) {
        agree(region);
    }
    region->stale = true;
}

/* Puts a file under the new, empty mapping of the host. */
static void layer(wm_rt_region *region) {
    const size_t lead = lead_of(region);
    const size_t bytes = lead + region->bytes;
    const int file = memfd_create("managed", MFD_CLOEXEC);
    uint8_t *pages = ftruncate(file, (off_t)bytes) == 0
                         ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                         : MAP_FAILED;
    if (pages == MAP_FAILED || mmap(region->host - lead, bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED) {
        wm_rt_lack("more managed memory than the host has");
    }
    close(file);
    region->agreed = pages + lead;
    region->layered = true;
}

void wm_rt_mirror_begin(wm_rt_region *region, bool from_host) {
    mirrors_begun++;
    if (region->kind == WM_RT_MANAGED) {
        layer(region);
    } else {
        region->agreed = wm_rt_new(region->bytes);
    }
    if (from_host) {
        wm_rt_tell((wm_wire_request){WM_WIRE_CLEAR, region->device, .bytes = region->bytes}, NULL);
        agree(region);
    } else {
        pull_region(region);
    }
    if (region->kind == WM_RT_MANAGED) {
        region->claimed = wm_rt_new(region->bytes / (size_t)getpagesize() + 2);
        wm_rt_tell((wm_wire_request){WM_WIRE_CLAIM, region->device}, NULL);
    }
}

void wm_rt_mirror_end(const wm_rt_region *region) {
    if (region->layered) {
        munmap(region->agreed - lead_of(region), lead_of(region) + region->bytes);
    } else {
        free(region->agreed);
    }
    free(region->claimed);
}

uint64_t wm_rt_for_kernels(uint64_t pointer) {
    size_t offset = 0;
    wm_rt_region *found = wm_rt_region_at(pointer, &offset);
    /* A pointer just past the end belongs to it too, unless another region starts there. */
    found = found != NULL ? found : wm_rt_region_at(pointer - 1, &offset);
    if (found == NULL || found->host == NULL || pointer - (uintptr_t)found->host > found->bytes) {
        return pointer;
    }
    if (found->device == 0) {
        found->device = wm_rt_ask(
            (wm_wire_request){WM_WIRE_ALLOCATE, .object = true, .bytes = found->bytes}, NULL);
        wm_rt_region_index(found);
    }
    if (found->device == 0) {
        wm_rt_lack("more mapped host memory than the device has room for");
    }
    if (found->agreed == NULL) {
        wm_rt_mirror_begin(found, true);
    }
    return found->device + (pointer - (uintptr_t)found->host);
}

void wm_rt_mirrors_follow(const void *data, size_t bytes) {
    uint64_t least_start = UINT64_MAX;
    uint64_t end = 0;
    for (const wm_rt_region *region = wm_rt_regions; region != NULL; region = region->next) {
        if (region->agreed == NULL && (uintptr_t)region->host == region->device) {
            least_start = least(least_start, region->device);
            end = region->device + region->bytes > end ? region->device + region->bytes : end;
        }
    }
    for (size_t word = 0; end > 0 && word < bytes / sizeof(uint64_t); word++) {
        if (wm_wire_word(data, word) - least_start < end - least_start) {
            wm_rt_for_kernels(wm_wire_word(data, word));
        }
    }
}

/* One that is pushed may lead to another. */
bool wm_rt_mirrors_push(void) {
    size_t count = 0;
    for (size_t before = SIZE_MAX; before != mirrors_begun;) {
        before = mirrors_begun;
        for (wm_rt_region *region = wm_rt_regions; region != NULL && mirrors_begun > 0;
             region = region->next) {
            if (region->agreed != NULL) {
                push_region(region);
                count++;
            }
        }
    }
    return count > 0;
}

void wm_rt_mirrors_pull(void) {
    for (wm_rt_region *region = wm_rt_regions; region != NULL && mirrors_begun > 0;
         region = region->next) {
        if (region->stale) {
            wm_rt_guards_lift(NULL);
            pull_region(region);
            wm_rt_guards_restore();
        }
    }
}
