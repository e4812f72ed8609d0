/* The host's use of memory that is in flight. A fault only asks the question: the worker knows the
 * bytes, and judges. */
#include "runtime/work.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_GUARDS = 64 /* the latest */
};

typedef struct {
    const wm_rt_region *region;
    uintptr_t start; /* of whole pages */
    uintptr_t end;
    bool written;
    uint32_t chain;
    uint32_t count;
} guard;

static guard guards[MOST_GUARDS];
static size_t guard_count;
static size_t lifts;
static const wm_wire_turn *guarded_turn;
static struct sigaction own_handler; /* the program's */

static uint64_t known_as(const wm_rt_region *region, size_t offset) {
    return (region->device != 0 ? region->device : (uintptr_t)region->host) + offset;
}

void wm_rt_host_uses(uintptr_t address, size_t bytes, bool writes) {
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at(address, &offset);
    const wm_wire_turn turn = {*wm_rt_own_clock(), WM_WIRE_CHAINS};
    if (region != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_TURN, .payload = sizeof turn}, &turn);
        wm_rt_tell((wm_wire_request){WM_WIRE_TOUCH, known_as(region, offset), writes, bytes}, NULL);
        wm_rt_tell((wm_wire_request){WM_WIRE_DONE}, NULL);
    }
}

static bool excuse_fault(uintptr_t address) {
    WM_RT_ENTER;
    size_t offset = 0;
    const size_t size = (size_t)getpagesize();
    const guard *found = NULL;
    for (const guard *own = guards; own < guards + guard_count; own++) {
        found = address >= own->start && address < own->end && (found == NULL || own->written)
                    ? own
                    : found;
    }
    const wm_rt_region *region = found != NULL ? found->region : wm_rt_region_at(address, &offset);
    if (found != NULL) {
        wm_rt_host_uses(address, 1, !found->written);
    }
    /* Another thread may have dropped the guard meanwhile. */
    return region != NULL && region->host != NULL &&
           mprotect((void *)(address - address % size), size, PROT_READ | PROT_WRITE) == 0;
}

static void hear_fault(int number, siginfo_t *news, void *context) {
    (void)context;
    const int cause = errno;
    if (news->si_code != SEGV_ACCERR || !excuse_fault((uintptr_t)news->si_addr)) {
        /* The fault comes again, and goes there. */
        sigaction(number, &own_handler, NULL);
    }
    errno = cause;
}

/* A test framework may have put its own handler in meanwhile. */
static void listen_for_faults(void) {
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = hear_fault, .sa_flags = SA_SIGINFO},
              &before);
    own_handler = before.sa_sigaction == hear_fault ? own_handler : before;
}

static void protect(const guard *own, int allowed) {
    mprotect((void *)own->start, own->end - own->start, allowed);
}

void wm_rt_guards_lift(const wm_wire_turn *turn) {
    guarded_turn = turn != NULL ? turn : guarded_turn;
    for (size_t i = 0; i < guard_count && lifts == 0; i++) {
        protect(&guards[i], PROT_READ | PROT_WRITE);
    }
    lifts++;
}

bool wm_rt_guards_lift_for(uintptr_t address, size_t bytes) {
    for (const guard *own = guards; own < guards + guard_count; own++) {
        if (address < own->end && address + bytes > own->start) {
            WM_RT_ENTER;
            wm_rt_guards_lift(NULL);
            return true;
        }
    }
    return false;
}

void wm_rt_guards_restore(void) {
    if (--lifts > 0 || guard_count == 0) {
        return;
    }
    listen_for_faults();
    for (size_t i = 0; i < 2 * guard_count; i++) {
        if (guards[i % guard_count].written == (i >= guard_count)) {
            protect(&guards[i % guard_count], i >= guard_count ? PROT_NONE : PROT_READ);
        }
    }
}

static void drop_guards(const wm_wire_clock *clock, const wm_rt_region *region) {
    size_t kept = 0;
    wm_rt_guards_lift(NULL);
    for (const guard *own = guards; own < guards + guard_count; own++) {
        if (own->region != region && own->count > clock->of[own->chain]) {
            guards[kept++] = *own;
        }
    }
    guard_count = kept;
    wm_rt_guards_restore();
}

void wm_rt_guards_drop(const wm_wire_clock *clock) {
    drop_guards(clock, NULL);
}

void wm_rt_guards_forget(const wm_rt_region *region) {
    drop_guards(&(wm_wire_clock){{0}}, region);
}

/* Only a page's first touch is heard, so one that a long range shares with other data is left open.
 */
static void add_guard(const wm_rt_region *region, size_t offset, size_t bytes, bool written) {
    const size_t size = (size_t)getpagesize();
    const bool own_pages = region->kind != WM_RT_REGISTERED;
    const uintptr_t start = (uintptr_t)region->host + offset +
                            (own_pages && (bytes < 2 * size || offset == 0) ? 0 : size - 1);
    const uintptr_t end =
        (uintptr_t)region->host + offset + bytes +
        (own_pages && (bytes < 2 * size || offset + bytes >= region->bytes) ? size - 1 : 0);
    const guard made = {region,  start - start % size, end - end % size,
                        written, guarded_turn->chain,  guarded_turn->clock.of[guarded_turn->chain]};
    size_t place = 0;
    while (place < guard_count &&
           (guards[place].start != made.start || guards[place].end != made.end ||
            guards[place].written != written)) {
        place++;
    }
    if (made.start >= made.end) {
        return;
    }
    if (place == MOST_GUARDS) {
        memmove(guards, guards + 1, --place * sizeof *guards);
    }
    guard_count += place == guard_count;
    guards[place] = made;
}

void wm_rt_touch(uintptr_t address, size_t bytes, bool writes) {
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at(address, &offset);
    if (region != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_TOUCH, known_as(region, offset), writes, bytes}, NULL);
    }
    if (region != NULL && region->host != NULL) {
        add_guard(region, offset, bytes, writes);
    }
}

bool wm_rt_guards_hear(void) {
    bool signalled = false;
    for (wm_wire_use use = {0, 1}; use.bytes > 0;) {
        size_t offset = 0;
        wm_rt_hear(&use, sizeof use);
        const wm_rt_region *region = wm_rt_region_at(use.address, &offset);
        signalled |= use.usage == WM_WIRE_USE_SIGNALLED;
        if (region != NULL && region->host != NULL && !signalled) {
            add_guard(region, offset,
                      use.bytes < region->bytes - offset ? use.bytes : region->bytes - offset,
                      use.usage == WM_WIRE_USE_WRITTEN);
        }
    }
    return signalled;
}
