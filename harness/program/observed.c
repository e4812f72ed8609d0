#include "program/observed.h"

#include "base/clock.h"
#include "program/guest.h"

#define MOST_SECONDS 600.0

static wm_status call_library(void *context, const wm_library_call *call, wm_error *error) {
    (void)context;
    return call->run(call->context, error);
}

static wm_status serve_each(wm_server *server, wm_guest *guest, uint64_t seed, wm_error *error) {
    const double deadline = wm_clock_now() + MOST_SECONDS;
    const wm_server fresh = *server;
    while (!wm_guest_has_ended(guest)) {
        if (wm_clock_now() >= deadline) {
            return WM_FAIL(error, WM_FAULT, WM_TIMEOUT_TEXT, MOST_SECONDS);
        }
        WM_TRY(wm_server_begin_case(server->device, (wm_case_settings){.seed = seed}, error));
        if (wm_guest_await(guest, deadline, NULL, 0, server->connection)) {
            server->connection->allowed = MOST_SECONDS;
            server->connection->deadline = deadline;
            const wm_status status = wm_server_run(server, error);
            wm_connection_close(server->connection);
            wm_server_free(server);
            *server = fresh;
            WM_TRY(status);
        }
    }
    return wm_guest_judge(guest, server->program, error);
}

wm_status wm_observe_program(wm_server *server, const wm_card *card, uint64_t seed,
                             const wm_input_log *input, wm_error *error) {
    const wm_device_info emulated = wm_emu_device_info(card);
    wm_connection connection;
    wm_guest guest;
    WM_TRY(wm_device_open(&emulated, &server->device, error));
    server->connection = &connection;
    server->call = call_library;
    wm_status status = wm_guest_start(&guest, server->program, input, false, error);
    status = status == WM_OK ? serve_each(server, &guest, seed, error) : status;
    wm_guest_close(&guest);
    wm_device_close(server->device);
    server->connection = NULL;
    return status;
}
