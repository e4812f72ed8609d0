#include "program/connection.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/sizes.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int receive_descriptor(int channel) {
    int received = -1;
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof received)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = room,
                             .msg_controllen = sizeof room};
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) == 1 &&
        message.msg_controllen >= CMSG_LEN(sizeof received)) {
        memcpy(&received, room + CMSG_LEN(0), sizeof received);
    }
    return received;
}

/* Anybody may connect to an abstract socket. */
bool wm_connection_accept(wm_connection *connection, int listener) {
    struct ucred peer;
    const int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (channel < 0) {
        return false;
    }
    if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != geteuid()) {
        close(channel);
        return false;
    }
    *connection =
        (wm_connection){peer.pid, channel, receive_descriptor(channel), HUGE_VAL, HUGE_VAL};
    return true;
}

void wm_connection_greet(const wm_connection *connection) {
    wm_connection_send(connection, "", 1);
}

void wm_connection_close(const wm_connection *connection) {
    close(connection->channel);
    close(connection->output);
}

const char *wm_connection_name(const wm_connection *connection, wm_arena *arena,
                               const char *folder) {
    g_autofree char *words = NULL;
    g_autofree char *real = realpath(folder, NULL);
    size_t size = 0;
    g_file_get_contents(wm_arena_format(arena, "/proc/%d/cmdline", (int)connection->pid), &words,
                        &size, NULL);
    g_autoptr(GString) name = g_string_new("");
    for (size_t at = 0; at < size; at += strlen(words + at) + 1) {
        g_string_append_printf(name, "%s%s", at == 0 ? "" : " ", words + at);
    }
    /* The parents of the folder stand for themselves, as far as the program lies below them. */
    const char *up = "";
    for (char *end = real == NULL ? NULL : strchr(real, '\0'); end > real;
         end = strrchr(real, '/')) {
        *end = '\0';
        const bool holds_it = size == 0 || words[0] != '/' ||
                              g_str_has_prefix(words, wm_arena_format(arena, "%s/", real));
        g_string_replace(name, wm_arena_format(arena, "%s/", real), up, 0);
        if (holds_it) {
            return wm_arena_format(arena, "%s",
                                   name->str + (g_str_has_prefix(name->str, "./") ? 2 : 0));
        }
        up = wm_arena_format(arena, "../%s", up);
    }
    return wm_arena_format(arena, "%s", name->str);
}

/* Gives 0 bytes at its end. */
static wm_status receive_some(const wm_connection *connection, void *data, size_t room, size_t *got,
                              wm_error *error) {
    for (double left = 0; (left = connection->deadline - wm_clock_now()) > 0;) {
        const ssize_t bytes = recv(connection->channel, data, room, MSG_DONTWAIT);
        if (bytes >= 0 || (errno != EAGAIN && errno != EINTR)) {
            *got = bytes < 0 ? 0 : (size_t)bytes;
            return WM_OK;
        }
        poll(&(struct pollfd){connection->channel, POLLIN}, 1, (int)ceil(1000 * fmin(left, 1)));
    }
    return WM_FAIL(error, WM_FAULT, WM_TIMEOUT_TEXT, connection->allowed);
}

static wm_status receive_all(wm_connection *connection, uint8_t *data, size_t bytes, bool *whole,
                             wm_error *error) {
    size_t got = 1;
    while (bytes > 0 && got > 0) {
        size_t taken = wm_min(bytes, connection->unread_end - connection->first_unread);
        if (taken > 0) {
            memcpy(data, connection->unread + connection->first_unread, taken);
            connection->first_unread += taken;
        } else if (bytes >= sizeof connection->unread) {
            WM_TRY(receive_some(connection, data, bytes, &got, error));
            taken = got;
        } else {
            WM_TRY(receive_some(connection, connection->unread, sizeof connection->unread, &got,
                                error));
            connection->first_unread = 0;
            connection->unread_end = got;
        }
        data += taken;
        bytes -= taken;
    }
    *whole = bytes == 0;
    return WM_OK;
}

wm_status wm_connection_next(wm_connection *connection, wm_wire_request *request, bool *more,
                             wm_error *error) {
    return receive_all(connection, (uint8_t *)request, sizeof *request, more, error);
}

wm_status wm_connection_receive(wm_connection *connection, void *data, size_t bytes,
                                wm_error *error) {
    bool whole = false;
    WM_TRY(receive_all(connection, data, bytes, &whole, error));
    connection->cut_off = !whole;
    return whole ? WM_OK
                 : WM_FAIL(error, WM_FAULT, "the program ended in the middle of a CUDA call");
}

void wm_connection_send(const wm_connection *connection, const void *data, size_t bytes) {
    ssize_t sent = 0;
    for (size_t done = 0; done < bytes && sent >= 0; done += (size_t)sent) {
        sent = TEMP_FAILURE_RETRY(
            send(connection->channel, (const char *)data + done, bytes - done, MSG_NOSIGNAL));
    }
}
