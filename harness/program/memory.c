/* A program's device memory. */
#include "base/memory.h"
#include "program/requests.h"

#include <inttypes.h>
#include <stdio.h>

#define ROLLING_FACTOR UINT64_C(0x9e3779b97f4a7c15)

enum {
    PAST_ANY_PADDING = 16 /* bytes: a struct's is shorter than its alignment */
};

wm_allocation *wm_server_memory_at(const wm_server *server, wm_address address) {
    wm_allocation *found = NULL;
    for (size_t i = server->memory_count; i-- > 0;) {
        wm_allocation *memory = &server->memory[i];
        if (address - memory->address < memory->bytes) {
            return memory;
        }
        found = address - memory->address == memory->bytes ? memory : found;
    }
    return found;
}

void wm_server_add_memory(wm_server *server, wm_allocation memory) {
    if (server->memory_count == server->memory_room) {
        WM_PUSH(&server->arena, server->memory, server->memory_room, memory);
    }
    memory.serial = ++server->serials;
    memory.type = WM_ELEMENT_COUNT;
    server->bytes += memory.bytes;
    server->most_bytes = wm_max(server->most_bytes, server->bytes);
    server->memory[server->memory_count++] = memory;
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
    if (memory->spare != 0) {
        WM_TRY(wm_device_release(server->device, memory->spare, error));
    }
    server->bytes -= memory->bytes;
    server->memory_count--;
    memmove(memory, memory + 1,
            (size_t)(server->memory + server->memory_count - memory) * sizeof *memory);
    return wm_device_release(server->device, request->subject, error);
}

void wm_server_check_leaks(wm_server *server) {
    uint64_t bytes = 0;
    size_t count = 0;
    wm_error message;
    for (size_t i = 0; i < server->memory_count; i++) {
        bytes += server->memory[i].to_free ? server->memory[i].bytes : 0;
        count += server->memory[i].to_free;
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
    for (uint64_t done = 0; done < request->payload; done += WM_PIECE_BYTES) {
        const uint64_t bytes = wm_min(request->payload - done, WM_PIECE_BYTES);
        WM_TRY(wm_guest_receive(&server->guest, server->piece, bytes, error));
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
        wm_guest_send(&server->guest, server->piece, sends ? bytes : 0);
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
    return read_range(server, memory, request->subject, request->bytes, true, error);
}

wm_status wm_serve_changes(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_allocation *memory = memory_holding(server, request);
    const wm_address end = request->subject + request->bytes;
    if (memory == NULL) {
        return wm_server_garbled(error);
    }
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
        wm_guest_send(&server->guest, &(wm_wire_run){from - request->subject, bytes},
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
    return wm_device_copy(server->device, request->subject, request->object, request->bytes, error);
}

wm_status wm_serve_fill(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return wm_device_fill(server->device, request->subject, (uint8_t)request->object,
                          request->bytes, error);
}

wm_status wm_server_snapshot(wm_server *server, bool back, wm_error *error) {
    for (wm_allocation *memory = server->memory; memory < server->memory + server->memory_count;
         memory++) {
        if (memory->constant) {
            continue;
        }
        if (memory->spare == 0) {
            WM_TRY(wm_device_allocate(server->device, "a snapshot for timing", memory->bytes,
                                      &memory->spare, error));
        }
        WM_TRY(wm_device_copy(server->device, back ? memory->address : memory->spare,
                              back ? memory->spare : memory->address, memory->bytes, error));
    }
    return WM_OK;
}
