/* The server's answer to each request of runtime/wire.h. */
#ifndef WM_PROGRAM_REQUESTS_H
#define WM_PROGRAM_REQUESTS_H

#include "program/server.h"

#define WM_PIECE_BYTES WM_MIB

typedef wm_status wm_request_handler(wm_server *server, const wm_wire_request *request,
                                     wm_error *error);

/* memory.c */
wm_request_handler wm_serve_allocate, wm_serve_release, wm_serve_write, wm_serve_read,
    wm_serve_changes, wm_serve_claim, wm_serve_copy, wm_serve_fill, wm_serve_keep, wm_serve_clear;
GTree *wm_server_new_memory(void);
void wm_server_check_leaks(wm_server *server);
void wm_server_add_memory(wm_server *server, wm_allocation memory);

/* kernels.c */
wm_request_handler wm_serve_module, wm_serve_kernel, wm_serve_variable, wm_serve_occupancy,
    wm_serve_admit, wm_serve_launch, wm_serve_origin, wm_serve_unlaunched;

/* order.c */
wm_request_handler wm_serve_turn, wm_serve_touch, wm_serve_done;
void wm_server_touch(wm_server *server, wm_address address, uint64_t bytes, bool writes);

/* Of the work that the clock counts; with NULL, of all. */
void wm_server_forget_work(wm_server *server, const wm_wire_clock *clock);

/* blas/serve.c */
wm_request_handler wm_serve_blas;
void wm_server_end_blas(wm_server *server);

/* Adds to one of its lists, with a copy of the finding's text and message. */
void wm_server_note(wm_server *server, wm_findings *list, wm_finding finding);

/* Receives a payload that fits in a piece, and ends it with a NUL. */
wm_status wm_server_receive(wm_server *server, const wm_wire_request *request, wm_error *error);

static inline wm_status wm_server_answer(const wm_server *server, uint64_t number) {
    wm_connection_send(server->connection, &number, sizeof number);
    return WM_OK;
}

static inline wm_status wm_server_garbled(wm_error *error) {
    return WM_FAIL(error, WM_FAULT, "the program has overwritten its CUDA runtime's own memory");
}

#endif
