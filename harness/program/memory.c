/* A program's device memory. */
#include "base/memory.h"
#include "program/requests.h"

#include <inttypes.h>
#include <stdio.h>

#define ROLLING_FACTOR UINT64_C(0x9e3779b97f4a7c15)

enum {
    PAST_ANY_PADDING = 16 /* bytes: a struct's is shorter than its alignment */
};

/* An allocation starts with its address, and so is its own key. */
static int by_address(const void *left, const void *right, void *unused) {
    (void)unused;
    const wm_address a = *(const wm_address *)left;
    const wm_address b = *(const wm_address *)right;
    return (a > b) - (a < b);
}

GTree *wm_server_new_memory(void) {
    return g_tree_new_full(by_address, NULL, NULL, g_free);
}

wm_allocation *wm_server_memory_at(const wm_server *server, wm_address address) {
    GTreeNode *later = g_tree_upper_bound(server->memory, &address);
    GTreeNode *node =
        later != NULL ? g_tree_node_previous(later) : g_tree_node_last(server->memory);
    wm_allocation *memory = node == NULL ? NULL : g_tree_node_value(node);
    return memory != NULL && address - memory->address <= memory->bytes ? memory : NULL;
}

void wm_server_add_memory(wm_server *server, wm_allocation memory) {
    memory.serial = ++server->serials;
    memory.type = WM_ELEMENT_COUNT;
    server->bytes += memory.bytes;
    server->most_bytes = wm_max(server->most_bytes, server->bytes);
    wm_allocation *kept = g_memdup2(&memory, sizeof memory);
    g_tree_replace(server->memory, kept, kept);
}

static void note_move(wm_server *server, wm_move move, wm_address to, wm_address from,
                      uint64_t bytes) {
    server->turn.move = move;
    server->turn.moved += bytes;
    wm_server_touch(server, to, to == 0 ? 0 : bytes, true);
    wm_server_touch(server, from, from == 0 ? 0 : bytes, false);
}

static wm_status check_host_room(const wm_server *server, uint64_t bytes, wm_error *error) {
    bytes += server->bytes;
    /* Finding the limit takes longer than a small allocation. */
    if (bytes < WM_GIB || wm_device_can(&server->device->info, WM_CAN_HOLD) ||
        bytes <= wm_memory_limit() / 2) {
        return WM_OK;
    }
    return WM_FAIL(error, WM_SKIPPED,
                   "too large: the program allocates %.3g GiB, and the emulator may use %.3g GiB",
                   (double)bytes / (double)WM_GIB, (double)wm_memory_limit() / 2 / (double)WM_GIB);
}

wm_status wm_serve_allocate(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation memory = {.bytes = request->bytes, .to_free = request->object == 0};
    uint64_t available = 0;
    char name[32];
    WM_TRY(wm_device_free_bytes(server->device, &available, error));
    if (memory.bytes > available) {
        return wm_server_answer(server, 0);
    }
    WM_TRY(check_host_room(server, memory.bytes, error));
    snprintf(name, sizeof name, "allocation %" PRIu64, server->serials + 1);
    WM_TRY(wm_device_allocate(server->device, name, memory.bytes, &memory.address, error));
    wm_server_add_memory(server, memory);
    return wm_server_answer(server, memory.address);
}

wm_status wm_serve_release(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation *memory = wm_server_memory_at(server, request->subject);
    if (memory == NULL || memory->address != request->subject) {
        return wm_server_garbled(error);
    }
    wm_copies_release(&server->copies, memory);
    server->bytes -= memory->bytes;
    g_tree_remove(server->memory, &request->subject);
    return wm_device_release(server->device, request->subject, error);
}

wm_status wm_serve_keep(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation *memory = wm_server_memory_at(server, request->subject);
    if (memory == NULL) {
        return wm_server_garbled(error);
    }
    memory->to_free = false;
    return WM_OK;
}

void wm_server_check_leaks(wm_server *server) {
    uint64_t bytes = 0;
    size_t count = 0;
    wm_error message;
    for (GTreeNode *node = g_tree_node_first(server->memory); node != NULL;
         node = g_tree_node_next(node)) {
        const wm_allocation *memory = g_tree_node_value(node);
        bytes += memory->to_free ? memory->bytes : 0;
        count += memory->to_free;
    }
    wm_error_set(&message,
                 "%" PRIu64 " bytes of device memory, in %zu allocation%s, were not freed", bytes,
                 count, count == 1 ? "" : "s");
    if (count > 0) {
        wm_server_note(server, &server->warnings,
                       (wm_finding){wm_check_names[WM_CHECK_LEAK], .message = message.text});
    }
}

/* The same however the words are split among copies. */
static uint64_t roll(uint64_t hash, const uint8_t *data, uint64_t bytes) {
    uint64_t done = 0;
    for (uint32_t word = 0; done + sizeof word <= bytes; done += sizeof word) {
        memcpy(&word, data + done, sizeof word);
        hash = (hash ^ (hash >> 32)) * ROLLING_FACTOR + word + 1;
    }
    for (; done < bytes; done++) {
        hash = hash * ROLLING_FACTOR + data[done] + 1;
    }
    return hash;
}

wm_status wm_serve_write(wm_server *server, const wm_wire_request *request, wm_error *error) {
    if (request->object == 0) {
        note_move(server, WM_MOVE_HOST, request->subject, 0, request->payload);
    }
    for (uint64_t done = 0; done < request->payload; done += WM_PIECE_BYTES) {
        const uint64_t bytes = wm_min(request->payload - done, WM_PIECE_BYTES);
        WM_TRY(wm_connection_receive(server->connection, server->piece, bytes, error));
        /* Later writes may follow from what kernels gave, right or wrong. */
        if (server->copies.reads == 0) {
            server->input_hash = roll(server->input_hash, server->piece, bytes);
        }
        WM_TRY(
            wm_device_write(server->device, request->subject + done, server->piece, bytes, error));
    }
    return WM_OK;
}

static void check_written(wm_server *server, const wm_allocation *memory,
                          const wm_wire_request *request) {
    const uint32_t unit =
        memory->type == WM_ELEMENT_COUNT ? PAST_ANY_PADDING : wm_element_bytes(memory->type);
    wm_finding finding = {wm_check_names[WM_CHECK_NEVER_WRITTEN], memory->kernel};
    const uint64_t count =
        wm_findings_have(&server->warnings, &finding)
            ? 0
            : wm_device_count_unwritten(server->device, request->subject, request->bytes, unit);
    wm_error message;
    wm_error_set(&message,
                 "%" PRIu64 " of the %" PRIu64 " bytes that it copies back from allocation %" PRIu64
                 "%s%s were never written",
                 count * unit, request->bytes, memory->serial,
                 memory->kernel == NULL ? "" : " after ",
                 memory->kernel == NULL ? "" : memory->kernel);
    finding.message = message.text;
    if (count > 0) {
        wm_server_note(server, &server->warnings, finding);
    }
}

/* Notes it as an output, and sends it if the program lacks it. */
static wm_status read_range(wm_server *server, const wm_allocation *memory, wm_address from,
                            uint64_t total, bool sends, wm_error *error) {
    for (uint64_t done = 0; done < total && (sends || server->last_kernel != NULL);
         done += WM_PIECE_BYTES) {
        const uint64_t bytes = wm_min(total - done, WM_PIECE_BYTES);
        WM_TRY(wm_device_read(server->device, server->piece, from + done, bytes, error));
        wm_connection_send(server->connection, server->piece, sends ? bytes : 0);
        if (server->last_kernel != NULL) {
            WM_TRY(wm_copies_note(&server->copies, &server->arena, memory,
                                  memory->kernel != NULL ? memory->kernel : server->last_kernel,
                                  from + done - memory->address, server->piece, bytes, error));
        }
    }
    return WM_OK;
}

static wm_allocation *memory_holding(const wm_server *server, const wm_wire_request *request) {
    wm_allocation *memory = wm_server_memory_at(server, request->subject);
    return memory != NULL && request->bytes <= memory->bytes - (request->subject - memory->address)
               ? memory
               : NULL;
}

wm_status wm_serve_read(wm_server *server, const wm_wire_request *request, wm_error *error) {
    const wm_allocation *memory = memory_holding(server, request);
    if (memory == NULL) {
        return wm_server_garbled(error);
    }
    check_written(server, memory, request);
    note_move(server, WM_MOVE_HOST, 0, request->subject, request->bytes);
    return read_range(server, memory, request->subject, request->bytes, true, error);
}

wm_status wm_serve_changes(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation *memory = memory_holding(server, request);
    const wm_address end = request->subject + request->bytes;
    if (memory == NULL) {
        return wm_server_garbled(error);
    }
    memory->hosted = true;
    const bool sends = request->object == 0;
    const bool tells = wm_device_can(&server->device->info, WM_CAN_COUNT);
    if (sends && !memory->mirrored && server->last_kernel != NULL) {
        memory->mirrored = true;
        WM_TRY(
            read_range(server, memory, request->subject, tells ? request->bytes : 0, false, error));
    }
    for (wm_address from = request->subject;;) {
        const uint64_t bytes =
            sends || tells ? wm_device_take_change(server->device, &from, end) : 0;
        wm_connection_send(server->connection, &(wm_wire_run){from - request->subject, bytes},
                           sends ? sizeof(wm_wire_run) : 0);
        if (bytes == 0) {
            return WM_OK;
        }
        WM_TRY(
            read_range(server, memory, from, sends || memory->mirrored ? bytes : 0, sends, error));
        from += bytes;
    }
}

wm_status wm_serve_claim(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return request->bytes == 0
               ? wm_device_undefine(server->device, request->subject, error)
               : wm_device_define(server->device, request->subject, request->bytes, error);
}

wm_status wm_serve_copy(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation *to = wm_server_memory_at(server, request->subject);
    const wm_allocation *from = wm_server_memory_at(server, request->object);
    if (to == NULL || from == NULL) {
        return wm_server_garbled(error);
    }
    to->kernel = from->kernel != NULL ? from->kernel : to->kernel;
    to->type = to->type == WM_ELEMENT_COUNT ? from->type : to->type;
    to->reals = to->reals > from->reals ? to->reals : from->reals;
    note_move(server, WM_MOVE_COPY, request->subject, request->object, request->bytes);
    return wm_device_copy(server->device, request->subject, request->object, request->bytes, error);
}

wm_status wm_serve_fill(wm_server *server, const wm_wire_request *request, wm_error *error) {
    note_move(server, WM_MOVE_FILL, request->subject, 0, request->bytes);
    return wm_device_fill(server->device, request->subject, (uint8_t)request->object,
                          request->bytes, error);
}

/* New memory holds zeros already. */
wm_status wm_serve_clear(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return memory_holding(server, request) == NULL
               ? wm_server_garbled(error)
               : wm_device_define(server->device, request->subject, request->bytes, error);
}
