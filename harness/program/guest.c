#include "program/guest.h"

#include "base/clock.h"
#include "base/sizes.h"
#include "program/failure.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static bool hear_keeper(const wm_guest *guest, void *data, size_t size) {
    wm_arena arena = {0};
    wm_bytes message;
    const bool heard =
        wm_channel_receive(guest->keeper.channel, &arena, &message) && message.size == size;
    if (heard) {
        memcpy(data, message.data, size);
    }
    wm_arena_free(&arena);
    return heard;
}

wm_status wm_guest_start(wm_guest *guest, const wm_program *program, const wm_input_log *input,
                         bool echoes, wm_error *error) {
    struct sockaddr_un address = {AF_UNIX};
    *guest = (wm_guest){.listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                        .log = memfd_create("printed", MFD_CLOEXEC)};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "warpmark-%08x%08x",
             (unsigned)getpid(), g_random_int());
    if (guest->log < 0 || guest->listener < 0 ||
        bind(guest->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(guest->listener, SOMAXCONN) != 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start the program: %s", strerror(errno));
    }
    wm_keeper keeper = {program, input, address.sun_path + 1, guest->log, echoes};
    WM_TRY(wm_child_start(&guest->keeper, wm_keep_program, &keeper, error));
    hear_keeper(guest, &guest->pid, sizeof guest->pid);
    return WM_OK;
}

void wm_guest_stop(wm_guest *guest) {
    if (wm_guest_has_ended(guest)) {
        return;
    }
    shutdown(guest->keeper.channel, SHUT_WR);
    if (!hear_keeper(guest, &guest->ending, sizeof guest->ending)) {
        guest->ending.status = WM_FAIL(&guest->ending.cause, WM_ENVIRONMENT,
                                       "the program's parent process was killed");
    }
    wm_child_stop(&guest->keeper, NULL);
}

void wm_guest_close(wm_guest *guest) {
    wm_guest_stop(guest);
    close(guest->listener);
    close(guest->log);
}

bool wm_guest_await(wm_guest *guest, double deadline, struct pollfd *others, size_t count,
                    wm_connection *connection) {
    g_autofree struct pollfd *watched = g_new0(struct pollfd, count + 2);
    for (size_t i = 0; i < count; i++) {
        watched[i] = others[i];
    }
    watched[count] =
        (struct pollfd){wm_guest_has_ended(guest) ? -1 : guest->keeper.channel, POLLIN};
    watched[count + 1] = (struct pollfd){wm_guest_has_ended(guest) ? -1 : guest->listener, POLLIN};
    poll(watched, count + 2, (int)ceil(1000 * fmin(fmax(deadline - wm_clock_now(), 0), 1)));
    for (size_t i = 0; i < count; i++) {
        others[i].revents = watched[i].revents;
    }
    if (watched[count].revents != 0) {
        wm_guest_stop(guest);
    }
    return !wm_guest_has_ended(guest) && watched[count + 1].revents != 0 &&
           wm_connection_accept(connection, guest->listener);
}

wm_status wm_guest_printed(const wm_guest *guest, wm_arena *arena, uint64_t most, wm_bytes *text,
                           wm_error *error) {
    const off_t end = lseek(guest->log, 0, SEEK_END);
    const uint64_t size = end < 0 ? 0 : (uint64_t)end;
    text->size = wm_min(size, most);
    WM_NEW(arena, text->data, text->size + 1, error);
    if (text->size > 0 &&
        pread(guest->log, text->data, text->size, (off_t)(size - text->size)) < 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot read the program's output: %s",
                       strerror(errno));
    }
    char *line = size > most && most > 0 ? memchr(text->data, '\n', text->size - 1) : NULL;
    if (line != NULL) {
        *text = (wm_bytes){line + 1, text->size - (size_t)(line + 1 - text->data)};
    }
    return WM_OK;
}

wm_status wm_guest_judge(const wm_guest *guest, const wm_program *program, wm_error *error) {
    wm_arena arena = {0};
    wm_bytes printed;
    if (guest->ending.status != WM_OK) {
        return WM_FAIL(error, guest->ending.status, "%s", guest->ending.cause.text);
    }
    wm_status status = wm_guest_printed(guest, &arena, UINT64_MAX, &printed, error);
    status = status == WM_OK ? wm_fail_pattern_search(program->checks.fail_pattern, printed, error)
                             : status;
    wm_arena_free(&arena);
    return status;
}
