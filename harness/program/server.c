
#include "program/requests.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

wm_status wm_server_receive(wm_server *server, const wm_wire_request *request, wm_error *error) {
    if (request->payload >= WM_PIECE_BYTES) {
        return wm_server_garbled(error);
    }
    server->piece[request->payload] = '\0';
    return wm_connection_receive(server->connection, server->piece, request->payload, error);
}

void wm_server_note(wm_server *server, wm_findings *list, wm_finding finding) {
    if (wm_findings_have(list, &finding)) {
        return;
    }
    finding.message = wm_arena_format(&server->arena, "%s", finding.message);
    if (finding.text != NULL) {
        finding.text = wm_arena_format(&server->arena, "%s", finding.text);
    }
    wm_findings_add(list, &server->arena, finding, NULL);
}

static wm_status serve_card(wm_server *server, const wm_wire_request *request, wm_error *error) {
    (void)request, (void)error;
    const wm_device_info *device = &server->device->info;
    const wm_card *card = &device->card;
    wm_wire_card told = {.memory_bytes = card->memory_bytes,
                         .l2_bytes = card->l2_bytes,
                         .arch = card->arch,
                         .sms = card->sms,
                         .shared_bytes = card->shared_bytes,
                         .reserved_bytes = card->reserved_bytes,
                         .threads_per_sm = card->threads_per_sm,
                         .blocks_per_sm = card->blocks_per_sm,
                         .sm_kilohertz = (uint32_t)(fmax(device->sm_clock, card->clock) / 1e3),
                         .memory_kilohertz = (uint32_t)(device->memory_clock / 1e3),
                         .ecc = device->ecc == WM_YES};
    /* Programs work the peak bandwidth out from these two, at two transfers a cycle. An emulated
     * card has only the peak, so it is given a bus. */
    told.bus_bits = told.memory_kilohertz == 0
                        ? 1024
                        : (uint32_t)lround(4 * card->peak_bandwidth / device->memory_clock);
    if (told.memory_kilohertz == 0) {
        told.memory_kilohertz = (uint32_t)(4 * card->peak_bandwidth / told.bus_bits / 1e3);
    }
    snprintf(told.name, sizeof told.name, "%s", card->name);
    wm_connection_send(server->connection, &told, sizeof told);
    return WM_OK;
}

static wm_status serve_lack(wm_server *server, const wm_wire_request *request, wm_error *error) {
    WM_TRY(wm_server_receive(server, request, error));
    return WM_FAIL(error, WM_SKIPPED, "the program uses %.300s, which warpmark's runtime lacks",
                   (const char *)server->piece);
}

static wm_status serve_static(wm_server *server, const wm_wire_request *request, wm_error *error) {
    WM_TRY(wm_server_receive(server, request, error));
    server->unusable = true;
    return WM_FAIL(
        error, WM_SKIPPED,
        "%.300s has a static CUDA runtime, which warpmark cannot stand in for; link it with `nvcc "
        "-cudart shared`, or configure it with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
        (const char *)server->piece);
}

static wm_status serve_exit(wm_server *server, const wm_wire_request *request, wm_error *error) {
    (void)error;
    server->exited = true;
    server->exit_status = (uint8_t)request->subject;
    return WM_OK;
}

/* Each launch has ended already. A wait costs about what starting one does. */
static wm_status serve_wait(wm_server *server, const wm_wire_request *request, wm_error *error) {
    uint64_t bytes = 0;
    wm_wire_clock clock;
    WM_TRY(wm_server_receive(server, request, error));
    if (request->payload == sizeof clock) {
        wm_server_forget_work(server, memcpy(&clock, server->piece, sizeof clock));
    }
    if (request->object != 0) {
        server->traffic.waits++;
        server->traffic.seconds +=
            wm_predict_move(WM_MOVE_FILL, 0, &server->device->info.card).seconds;
        return wm_server_answer(server, 0);
    }
    WM_TRY(wm_device_free_bytes(server->device, &bytes, error));
    return wm_server_answer(server, bytes);
}

/* Programs probe for the largest launch, and tests provoke errors. */
static wm_status serve_noticed(wm_server *server, const wm_wire_request *request, wm_error *error) {
    (void)request, (void)error;
    wm_findings *findings = &server->findings;
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const wm_finding finding = findings->items[i];
        if (finding.check == wm_check_names[WM_CHECK_REFUSED_LAUNCH]) {
            wm_findings_add(&server->warnings, &server->arena, finding, NULL);
        } else {
            findings->items[kept++] = finding;
        }
    }
    findings->count = kept;
    return WM_OK;
}

static wm_status serve_lost(wm_server *server, const wm_wire_request *request, wm_error *error) {
    const char *what = request->object != 0 ? "a fill" : "a copy";
    wm_error message;
    WM_TRY(wm_server_receive(server, request, error));
    const char *why = (const char *)server->piece;
    wm_error_set(&message, "%s %s, %s of %" PRIu64 " bytes was refused: %.300s",
                 server->last_kernel == NULL ? "before" : "after",
                 server->last_kernel == NULL ? "any launch" : server->last_kernel, what,
                 request->bytes, why);
    wm_server_note(server, &server->findings,
                   (wm_finding){wm_check_names[WM_CHECK_REFUSED_COPY], server->last_kernel,
                                .message = message.text, .text = why});
    return WM_OK;
}

/* Whether the program looks at the status is not known, so it is only warned. */
static wm_status serve_no_blas(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_error message;
    WM_TRY(wm_server_receive(server, request, error));
    wm_error_set(
        &message,
        "a call of %.64s was refused: a size, a leading dimension or an option is not valid",
        (const char *)server->piece);
    wm_server_note(server, &server->warnings,
                   (wm_finding){wm_check_names[WM_CHECK_REFUSED_LAUNCH], .message = message.text,
                                .text = (const char *)server->piece});
    return WM_OK;
}

static wm_status serve_texture(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_texture texture;
    uint64_t handle = 0;
    WM_TRY(wm_server_receive(server, request, error));
    memcpy(&texture, server->piece, sizeof texture);
    if (request->payload != sizeof texture || texture.kind > WM_TEXEL_REAL ||
        texture.channels - 1 >= 4 || texture.channel_bytes - 1 >= 4 || texture.width > UINT32_MAX ||
        texture.height > UINT32_MAX || texture.depth > UINT32_MAX) {
        return wm_server_garbled(error);
    }
    WM_TRY(wm_device_add_texture(server->device, &texture, &handle, error));
    return wm_server_answer(server, handle);
}

/* A program that does not look at the error would copy by a map that is none. */
static wm_status serve_tensor(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_tensor tensor;
    wm_tensor_map map;
    WM_TRY(wm_server_receive(server, request, error));
    if (request->payload != sizeof tensor) {
        return wm_server_garbled(error);
    }
    memcpy(&tensor, server->piece, sizeof tensor);
    if (wm_tensor_broken_rule(&tensor) != NULL) {
        wm_server_note(
            server, &server->warnings,
            (wm_finding){wm_check_names[WM_CHECK_REFUSED_COPY],
                         .message = wm_arena_format(&server->arena, "a tensor map was refused: %s",
                                                    wm_tensor_broken_rule(&tensor))});
        return wm_server_answer(server, false);
    }
    WM_TRY(wm_device_tensor_map(server->device, &tensor, &map, error));
    wm_server_answer(server, true);
    wm_connection_send(server->connection, &map, sizeof map);
    return WM_OK;
}

static wm_status serve_refresh(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return wm_device_refresh_texture(server->device, request->subject, error);
}

static wm_status serve_forget(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return wm_device_remove_texture(server->device, request->subject, error);
}

static wm_status serve_limit(wm_server *server, const wm_wire_request *request, wm_error *error) {
    return wm_device_reserve(server->device, request->object != 0 ? WM_ROOM_STACK : WM_ROOM_HEAP,
                             request->bytes, error);
}

static wm_status serve(wm_server *server, wm_error *error) {
    static wm_request_handler *const handlers[WM_WIRE_OPERATIONS] = {
        [WM_WIRE_CARD] = serve_card,
        [WM_WIRE_LACK] = serve_lack,
        [WM_WIRE_STATIC] = serve_static,
        [WM_WIRE_EXIT] = serve_exit,
        [WM_WIRE_WAIT] = serve_wait,
        [WM_WIRE_TURN] = wm_serve_turn,
        [WM_WIRE_TOUCH] = wm_serve_touch,
        [WM_WIRE_DONE] = wm_serve_done,
        [WM_WIRE_KEEP] = wm_serve_keep,
        [WM_WIRE_CLEAR] = wm_serve_clear,
        [WM_WIRE_ORIGIN] = wm_serve_origin,
        [WM_WIRE_UNLAUNCHED] = wm_serve_unlaunched,
        [WM_WIRE_BLAS] = wm_serve_blas,
        [WM_WIRE_ALLOCATE] = wm_serve_allocate,
        [WM_WIRE_RELEASE] = wm_serve_release,
        [WM_WIRE_WRITE] = wm_serve_write,
        [WM_WIRE_READ] = wm_serve_read,
        [WM_WIRE_CHANGES] = wm_serve_changes,
        [WM_WIRE_CLAIM] = wm_serve_claim,
        [WM_WIRE_COPY] = wm_serve_copy,
        [WM_WIRE_FILL] = wm_serve_fill,
        [WM_WIRE_MODULE] = wm_serve_module,
        [WM_WIRE_KERNEL] = wm_serve_kernel,
        [WM_WIRE_VARIABLE] = wm_serve_variable,
        [WM_WIRE_OCCUPANCY] = wm_serve_occupancy,
        [WM_WIRE_ADMIT] = wm_serve_admit,
        [WM_WIRE_LAUNCH] = wm_serve_launch,
        [WM_WIRE_LIMIT] = serve_limit,
        [WM_WIRE_NOTICED] = serve_noticed,
        [WM_WIRE_LOST] = serve_lost,
        [WM_WIRE_NO_BLAS] = serve_no_blas,
        [WM_WIRE_TEXTURE] = serve_texture,
        [WM_WIRE_TENSOR] = serve_tensor,
        [WM_WIRE_REFRESH] = serve_refresh,
        [WM_WIRE_FORGET] = serve_forget};
    for (;;) {
        wm_wire_request request;
        bool more = false;
        WM_TRY(wm_connection_next(server->connection, &request, &more, error));
        if (!more) {
            return WM_OK;
        }
        if (request.operation >= WM_WIRE_OPERATIONS || handlers[request.operation] == NULL) {
            return wm_server_garbled(error);
        }
        WM_TRY(handlers[request.operation](server, &request, error));
    }
}

/* While a process is served, that is its own. */
static void print_to_standard_output(const char *text) {
    fputs(text, stdout);
}

/* On a card, a new process's memory comes as zeros, and many programs lean on that unawares. */
wm_status wm_server_begin_case(wm_device *device, wm_case_settings settings, wm_error *error) {
    settings.of_program = true;
    settings.print = print_to_standard_output;
    wm_device_end_case(device);
    return wm_device_begin_case(device, &settings, error);
}

/* What kernels print goes where the process's own printing does. */
static wm_status serve_aloud(wm_server *server, wm_error *error) {
    fflush(stdout);
    const int own = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    const sighandler_t before = signal(SIGPIPE, SIG_IGN);
    dup2(server->connection->output, STDOUT_FILENO);
    const wm_status status = serve(server, error);
    fflush(stdout);
    clearerr(stdout);
    dup2(own, STDOUT_FILENO);
    close(own);
    signal(SIGPIPE, before);
    return status;
}

wm_status wm_server_run(wm_server *server, wm_error *error) {
    server->memory = wm_server_new_memory();
    server->piece = wm_arena_claim(&server->arena, WM_PIECE_BYTES, 1);
    wm_connection_greet(server->connection);
    const wm_status status = serve_aloud(server, error);
    if (status == WM_OK) {
        wm_server_check_leaks(server);
        return WM_OK;
    }
    if (!server->connection->cut_off) {
        kill(server->connection->pid, SIGKILL);
    }
    /* nvcc took its code, so PTX that cannot be read is no fault of the program's. */
    return status == WM_BAD_INPUT ? WM_SKIPPED : status;
}

void wm_server_free(wm_server *server) {
    wm_server_forget_work(server, NULL);
    wm_server_end_blas(server);
    wm_copies_free(&server->copies);
    g_tree_destroy(server->memory);
    wm_arena_free(&server->arena);
}
