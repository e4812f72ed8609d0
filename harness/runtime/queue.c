/* The order of work, and work that waits behind a host function. */
#include "runtime/work.h"

#include <pthread.h>
#include <time.h>

enum {
    /* A host function runs when somebody waits for it, as it may on a busy card; or else after this
     * long. */
    IDLE_NANOSECONDS = 50000000
};

typedef struct queued {
    struct queued *next;
    wm_rt_work work;
    wm_wire_turn turn;
    bool started;
} queued;

static wm_wire_clock issued_clock;
static wm_wire_clock done_clock;
static wm_wire_clock host_clock;
static wm_wire_clock wanted_clock;
static _Thread_local const wm_wire_clock *function_clock;
static queued *waiting_work;
static queued **waiting_end = &waiting_work;

void wm_rt_join(wm_wire_clock *clock, const wm_wire_clock *other) {
    for (size_t i = 0; i < WM_WIRE_CHAINS; i++) {
        clock->of[i] = other->of[i] > clock->of[i] ? other->of[i] : clock->of[i];
    }
}

/* In all but one chain. */
static bool covers(const wm_wire_clock *clock, const wm_wire_clock *other, size_t spared) {
    bool all = true;
    for (size_t i = 0; i < WM_WIRE_CHAINS; i++) {
        all &= other->of[i] <= clock->of[i] + (i == spared);
    }
    return all;
}

const wm_wire_clock *wm_rt_issued(void) {
    return &issued_clock;
}

const wm_wire_clock *wm_rt_own_clock(void) {
    return function_clock != NULL ? function_clock : &host_clock;
}

static void carry_out(wm_rt_work work, wm_wire_turn *turn) {
    if (work.perform != NULL) {
        wm_rt_guards_lift(turn);
        const bool shares = work.kind >= WM_RT_KERNEL && work.kind != WM_RT_COPY &&
                            work.kind != WM_RT_FILL && wm_rt_mirrors_push();
        strncpy(turn->name, work.name, sizeof turn->name - 1);
        wm_rt_tell((wm_wire_request){WM_WIRE_TURN, .payload = sizeof *turn}, turn);
        work.perform(work.data);
        wm_rt_tell((wm_wire_request){WM_WIRE_DONE, .object = shares}, NULL);
        if (shares && wm_rt_guards_hear()) {
            wm_rt_mirrors_pull();
        }
        wm_rt_guards_restore();
    }
    done_clock.of[turn->chain]++;
}

static void take_out(queued **link) {
    queued *own = *link;
    *link = own->next;
    waiting_end = own->next == NULL ? link : waiting_end;
    free((void *)(uintptr_t)own->work.data);
    free(own);
}

static void *run_host_function(void *context);

/* What a piece follows was issued before it, so one pass is enough. */
static void advance(void) {
    for (queued **link = &waiting_work; *link != NULL;) {
        queued *own = *link;
        const bool ready = !own->started && covers(&done_clock, &own->turn.clock, own->turn.chain);
        pthread_t thread;
        if (ready && own->work.kind != WM_RT_HOST) {
            carry_out(own->work, &own->turn);
            take_out(link);
            continue;
        }
        if (ready && (pthread_create(&thread, NULL, run_host_function, own) != 0 ||
                      pthread_detach(thread) != 0)) {
            wm_rt_lack("more host functions at once than the host has threads for");
        }
        own->started |= ready;
        link = &own->next;
    }
    wm_rt_spread_news();
}

static void show_results(const wm_wire_clock *clock) {
    wm_rt_guards_drop(clock);
    wm_rt_mirrors_pull();
}

static void await_turn(queued *own) {
    WM_RT_ENTER;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + IDLE_NANOSECONDS) / 1000000000;
    deadline.tv_nsec = (deadline.tv_nsec + IDLE_NANOSECONDS) % 1000000000;
    while (wanted_clock.of[own->turn.chain] < own->turn.clock.of[own->turn.chain] &&
           wm_rt_await_news(&deadline)) {
    }
    /* Those behind it need not be idle again. */
    wanted_clock =
        covers(&wanted_clock, &own->turn.clock, WM_WIRE_CHAINS) ? wanted_clock : issued_clock;
    show_results(&own->turn.clock);
    wm_rt_ask((wm_wire_request){WM_WIRE_WAIT}, NULL);
}

static void *run_host_function(void *context) {
    queued *own = context;
    await_turn(own);
    function_clock = &own->turn.clock;
    own->work.perform(own->work.data);
    WM_RT_ENTER;
    queued **link = &waiting_work;
    while (*link != own) {
        link = &(*link)->next;
    }
    done_clock.of[own->turn.chain]++;
    take_out(link);
    advance();
    return NULL;
}

/* With more unordered work than chains, some is taken to be ordered. */
static uint32_t chain_after(wm_wire_clock *clock) {
    static uint32_t overflows;
    for (uint32_t chain = 0; chain < WM_WIRE_CHAINS; chain++) {
        if (clock->of[chain] == issued_clock.of[chain]) {
            return chain;
        }
    }
    return overflows++ % WM_WIRE_CHAINS;
}

void wm_rt_issue(wm_rt_work work, wm_wire_turn *turn) {
    wm_rt_join(&turn->clock, &host_clock);
    turn->chain = chain_after(&turn->clock);
    turn->clock.of[turn->chain] = ++issued_clock.of[turn->chain];
    if (work.kind != WM_RT_HOST && covers(&done_clock, &turn->clock, turn->chain)) {
        carry_out(work, turn);
        return;
    }
    work.data = wm_rt_clone(work.data, work.bytes);
    *waiting_end = wm_rt_clone(&(queued){NULL, work, *turn}, sizeof(queued));
    waiting_end = &(*waiting_end)->next;
    if (covers(&done_clock, &turn->clock, turn->chain)) {
        advance();
    }
}

bool wm_rt_poll(const wm_wire_clock *clock) {
    wm_rt_join(&wanted_clock, clock);
    wm_rt_spread_news();
    return covers(&done_clock, clock, WM_WIRE_CHAINS);
}

void wm_rt_finish(const wm_wire_clock *clock) {
    /* Another thread may move the caller's on. */
    const wm_wire_clock wanted = *clock;
    wm_rt_poll(&wanted);
    while (!covers(&done_clock, &wanted, WM_WIRE_CHAINS)) {
        wm_rt_await_news(NULL);
    }
}

void wm_rt_wait_for(const wm_wire_clock *clock) {
    const wm_wire_clock wanted = *clock;
    if (covers(&host_clock, &wanted, WM_WIRE_CHAINS)) {
        return;
    }
    wm_rt_finish(&wanted);
    wm_rt_join(&host_clock, &wanted);
    show_results(&host_clock);
    wm_rt_ask((wm_wire_request){WM_WIRE_WAIT, .object = true,
                                .payload = waiting_work == NULL ? sizeof host_clock : 0},
              &host_clock);
}

void wm_rt_wait(void) {
    WM_RT_ENTER;
    wm_rt_wait_for(&issued_clock);
}
