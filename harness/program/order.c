/* The check "stream-race": work that uses what other work does, with nothing to order the two. The
 * program's side gives each piece its clock; this side knows the bytes. */
#include "base/hash.h"
#include "model/estimate.h"
#include "program/requests.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Of one chain; the oldest work is forgotten first. */
#define MOST_PENDING_BYTES (64 * WM_MIB)

enum {
    MOST_PENDING = 1024,
    MOST_USES = 32 /* that the program hears of after a launch */
};

/* Work that the host has not waited for. */
typedef struct {
    uint32_t count; /* in its chain */
    uint32_t place;
    uint64_t serials; /* of the allocations that there had been by then */
    const char *kernel;
    char name[sizeof((wm_wire_turn *)NULL)->name];
    wm_touches touches;
} piece;

static uint64_t bytes_of(const wm_touches *touches) {
    return touches->span_count * sizeof(wm_touched) + touches->pattern_count * sizeof(wm_page_bits);
}

static void forget_oldest(wm_chain *chain) {
    piece *oldest = g_queue_pop_head(&chain->pending);
    chain->bytes -= bytes_of(&oldest->touches);
    g_free(oldest->touches.spans);
    g_free(oldest->touches.patterns);
    g_free(oldest);
}

void wm_server_forget_work(wm_server *server, const wm_wire_clock *clock) {
    for (size_t i = 0; i < WM_WIRE_CHAINS; i++) {
        wm_chain *chain = &server->chains[i];
        while (
            chain->pending.length > 0 &&
            (clock == NULL || ((const piece *)chain->pending.head->data)->count <= clock->of[i])) {
            forget_oldest(chain);
        }
    }
}

static void remember(wm_chain *chain, piece own) {
    own.touches.spans = g_memdup2(own.touches.spans, own.touches.span_count * sizeof(wm_touched));
    own.touches.patterns =
        g_memdup2(own.touches.patterns, own.touches.pattern_count * sizeof(wm_page_bits));
    g_queue_push_tail(&chain->pending, g_memdup2(&own, sizeof own));
    chain->bytes += bytes_of(&own.touches);
    while (chain->pending.length > (chain->bytes > MOST_PENDING_BYTES ? 1 : MOST_PENDING)) {
        forget_oldest(chain);
    }
}

static void describe(const piece *own, const wm_touched *touch, wm_error *text) {
    wm_error_append(text, "%s", own->kernel != NULL ? own->kernel : own->name);
    if (touch->place != NULL) {
        wm_error_append(text, " (%s:%u)", touch->place->file, touch->place->line);
    }
    if (own->place == WM_WIRE_LEGACY_STREAM || own->place >= WM_WIRE_THREAD_STREAM) {
        wm_error_append(text, " in %s",
                        own->place == WM_WIRE_GRAPH           ? "a graph"
                        : own->place == WM_WIRE_THREAD_STREAM ? "a thread's default stream"
                                                              : "the default stream");
    } else {
        wm_error_append(text, " in stream %u", own->place);
    }
}

static const char *verb(const piece *own, const wm_touched *touch) {
    return strcmp(own->name, "cudaFreeAsync") == 0     ? "frees"
           : strcmp(own->name, "cudaMallocAsync") == 0 ? "allocates"
           : touch->kind & WM_TOUCHED_WRITES           ? "writes"
                                                       : "reads";
}

static void explain(const wm_server *server, const piece *const *sides, const wm_clash *clash,
                    bool early, wm_error *text) {
    const wm_allocation *memory = wm_server_memory_at(server, clash->address);
    const bool by_host = server->turn.given.chain == WM_WIRE_CHAINS;
    wm_error_set(text, "%s", by_host ? "the host" : "");
    if (!by_host) {
        describe(sides[1], clash->sides[1], text);
    }
    wm_error_append(text, " %s ", verb(sides[1], clash->sides[1]));
    if (memory != NULL) {
        wm_error_append(text, "byte %" PRIu64 " of allocation %" PRIu64,
                        clash->address - memory->address, memory->serial);
    } else {
        wm_error_append(text, "memory");
    }
    wm_error_append(text, ", which ");
    describe(sides[0], clash->sides[0], text);
    wm_error_append(text, " %s, %s", verb(sides[0], clash->sides[0]),
                    early     ? "before it calls cudaGridDependencySynchronize"
                    : by_host ? "and has not waited for that"
                              : "and nothing orders the two");
}

static void report(wm_server *server, const piece *const *sides, const wm_clash *clash,
                   bool early) {
    const size_t own = sides[1]->kernel != NULL;
    const wm_ptx_location *place = clash->sides[own]->place;
    const wm_ptx_location *rival = clash->sides[!own]->place;
    wm_error pair;
    wm_error message;
    wm_error_set(&pair, "%s and %s", sides[0]->kernel != NULL ? sides[0]->kernel : sides[0]->name,
                 sides[1]->kernel != NULL ? sides[1]->kernel : sides[1]->name);
    if ((*wm_map_insert_number(
            &server->reported, &server->arena,
            wm_hash_text(wm_hash_number((uintptr_t)place, (uintptr_t)rival), pair.text)))++ > 0) {
        return;
    }
    explain(server, sides, clash, early, &message);
    if (place == NULL) {
        wm_server_note(server, &server->findings,
                       (wm_finding){wm_check_names[WM_CHECK_STREAM_RACE], sides[own]->kernel,
                                    .message = message.text, .text = pair.text});
    } else {
        WM_PUSH(&server->arena, server->races, server->race_count,
                (wm_emu_finding){WM_CHECK_STREAM_RACE, sides[own]->kernel, place, rival,
                                 wm_arena_format(&server->arena, "%s", message.text)});
    }
}

typedef struct {
    const wm_server *server;
    uint64_t serials;
} era;

/* An address may have been freed, and given out again. */
static bool is_same_memory(void *context, uint64_t address) {
    const era *then = context;
    const wm_allocation *memory = wm_server_memory_at(then->server, address);
    return memory == NULL || memory->serial <= then->serials;
}

static void check_chain(wm_server *server, uint32_t chain, const piece *own) {
    const wm_wire_turn *turn = &server->turn.given;
    const uint32_t primary = chain == turn->primary_chain ? turn->primary_count : 0;
    for (const GList *link = server->chains[chain].pending.tail; link != NULL; link = link->prev) {
        const piece *other = link->data;
        const bool ordered = other->count <= turn->clock.of[chain];
        wm_clash clash;
        if (ordered && (primary == 0 || other->count < primary)) {
            return;
        }
        if ((!ordered || other->count == primary) &&
            wm_touches_clash(&other->touches, &own->touches, ordered ? WM_TOUCHED_AWAITED : 0,
                             is_same_memory, &(era){server, other->serials}, &clash)) {
            report(server, (const piece *const[]){other, own}, &clash, ordered);
            return;
        }
    }
}

/* Those that signal come first. */
static void send_uses(const wm_server *server, const wm_touches *touches) {
    wm_wire_use uses[MOST_USES + 1] = {{0}};
    size_t count = 0;
    for (size_t i = touches->span_count; i-- > 0 && count < MOST_USES;) {
        const wm_touched *touch = &touches->spans[i];
        const wm_allocation *memory = wm_server_memory_at(server, touch->start);
        const uint64_t end = touch->end;
        /* One use stands for all of its kind in an allocation, of which a sample shows only pieces.
         */
        while (memory != NULL && i > 0 && touch[-1].kind == touch->kind &&
               touch[-1].start >= memory->address) {
            touch = &touches->spans[--i];
        }
        if (memory != NULL && memory->hosted) {
            uses[count++] = (wm_wire_use){touch->start, end - touch->start,
                                          touch->kind & WM_TOUCHED_SIGNALS  ? WM_WIRE_USE_SIGNALLED
                                          : touch->kind & WM_TOUCHED_WRITES ? WM_WIRE_USE_WRITTEN
                                                                            : WM_WIRE_USE_READ};
        }
    }
    wm_connection_send(server->connection, uses, (count + 1) * sizeof *uses);
}

wm_status wm_serve_turn(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_turn *turn = &server->turn;
    *turn = (wm_turn){.touches.spans = turn->touches.spans, .room = turn->room};
    if (request->payload != sizeof turn->given) {
        return wm_server_garbled(error);
    }
    WM_TRY(wm_connection_receive(server->connection, &turn->given, sizeof turn->given, error));
    turn->given.name[sizeof turn->given.name - 1] = '\0';
    return turn->given.chain <= WM_WIRE_CHAINS ? WM_OK : wm_server_garbled(error);
}

void wm_server_touch(wm_server *server, wm_address address, uint64_t bytes, bool writes) {
    wm_turn *turn = &server->turn;
    if (turn->touches.span_count == turn->room) {
        WM_PUSH(&server->arena, turn->touches.spans, turn->room, (wm_touched){0});
    }
    turn->touches.spans[turn->touches.span_count] =
        (wm_touched){address, address + bytes, writes ? WM_TOUCHED_WRITES : 0};
    turn->touches.span_count += bytes > 0;
}

wm_status wm_serve_touch(wm_server *server, const wm_wire_request *request, wm_error *error) {
    (void)error;
    wm_server_touch(server, request->subject, request->bytes, request->object != 0);
    return WM_OK;
}

wm_status wm_serve_done(wm_server *server, const wm_wire_request *request, wm_error *error) {
    (void)error;
    wm_turn *turn = &server->turn;
    const uint32_t chain = turn->given.chain;
    wm_touches_sort(&turn->touches);
    piece own = {chain < WM_WIRE_CHAINS ? turn->given.clock.of[chain] : 0, turn->given.place,
                 server->serials, turn->kernel,
                 .touches = turn->launched ? server->device->trace.touches : turn->touches};
    snprintf(own.name, sizeof own.name, "%s",
             chain < WM_WIRE_CHAINS ? turn->given.name : "the host");
    for (uint32_t other = 0; other < WM_WIRE_CHAINS && own.touches.span_count > 0; other++) {
        check_chain(server, other, &own);
    }
    if (chain < WM_WIRE_CHAINS && own.touches.span_count > 0) {
        remember(&server->chains[chain], own);
    }
    if (request->object != 0) {
        send_uses(server, &own.touches);
    }
    if (turn->moved > 0) {
        const wm_prediction cost =
            wm_predict_move(turn->move, turn->moved, &server->device->info.card);
        server->traffic.copies++;
        server->traffic.bytes += turn->moved;
        server->traffic.seconds += cost.seconds;
    }
    *turn = (wm_turn){.touches.spans = turn->touches.spans, .room = turn->room};
    return WM_OK;
}
