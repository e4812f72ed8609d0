#include "program/call.h"

#include "base/sizes.h"
#include "program/guest.h"

#include <math.h>

enum {

    SHOWN_BYTES = 400
};

static const char no_return[] = "it exits instead of returning";

static wm_status await_call(wm_connection *process, uint64_t payload, wm_error *error) {
    wm_wire_request request;
    char name[SHOWN_BYTES] = "";
    bool more = false;
    WM_TRY(wm_connection_next(process, &request, &more, error));
    if (!more) {
        process->cut_off = true;
        return WM_FAIL(error, WM_FAULT, "%s", no_return);
    }
    if (request.operation == WM_WIRE_LACK) {
        WM_TRY(
            wm_connection_receive(process, name, wm_min(request.payload, sizeof name - 1), error));
        return WM_FAIL(error, WM_FAULT, "it calls %s, which is not linked", name);
    }
    if (request.operation == WM_WIRE_EXIT) {
        return await_call(process, payload, error);
    }
    return request.operation == WM_WIRE_CALL && request.payload == payload
               ? WM_OK
               : WM_FAIL(error, WM_FAULT, "it calls CUDA, and must be plain host code");
}

static wm_status exchange(wm_connection *process, const wm_call *call, wm_error *error) {

    const wm_call_buffer *end = call->buffers + call->buffer_count;

    WM_TRY(await_call(process, 0, error));
    wm_connection_send(process, &(wm_wire_call){call->buffer_count, call->argument_count},
                       sizeof(wm_wire_call));
    for (const wm_call_buffer *buffer = call->buffers; buffer < end; buffer++) {
        const wm_wire_buffer told = {buffer->bytes, buffer->before == NULL ? 0 : buffer->bytes,
                                     buffer->after == NULL ? 0 : buffer->bytes};
        wm_connection_send(process, &told, sizeof told);
        wm_connection_send(process, buffer->before, told.given);
    }
    wm_connection_send(process, call->arguments, call->argument_count * sizeof *call->arguments);
    for (const wm_call_buffer *buffer = call->buffers; buffer < end; buffer++) {
        const uint64_t wanted = buffer->after == NULL ? 0 : buffer->bytes;
        WM_TRY(await_call(process, wanted, error));
        WM_TRY(wm_connection_receive(process, buffer->after, wanted, error));
    }
    return WM_OK;
}

/* The worker's supervisor ends one that hangs. */
static wm_status call_in(wm_guest *guest, const wm_call *call, wm_error *error) {
    wm_connection connection = {0};
    wm_status status = WM_FAIL(error, WM_FAULT, "%s", no_return);
    while (!wm_guest_has_ended(guest)) {
        if (wm_guest_await(guest, HUGE_VAL, NULL, 0, &connection)) {
            wm_connection_greet(&connection);
            status = exchange(&connection, call, error);
            wm_connection_close(&connection);
            if (!connection.cut_off) {
                return status;
            }
        }
    }
    return guest->ending.status == WM_OK
               ? status
               : WM_FAIL(error, guest->ending.status, "%s", guest->ending.cause.text);
}

wm_status wm_call_make(const wm_call *call, wm_error *error) {
    wm_guest guest;
    wm_arena arena = {0};
    wm_bytes printed;
    wm_error unused;
    wm_status status = wm_guest_start(&guest, call->program, NULL, false, error);
    status = status == WM_OK ? call_in(&guest, call, error) : status;
    wm_guest_stop(&guest);
    if (status != WM_OK &&
        wm_guest_printed(&guest, &arena, SHOWN_BYTES, &printed, &unused) == WM_OK &&
        printed.size > 0) {
        wm_error_append(error, "; it printed: %s", printed.data);
    }
    wm_guest_close(&guest);
    wm_arena_free(&arena);
    return status == WM_WRONG ? WM_FAULT : status;
}
