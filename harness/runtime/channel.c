/* The lock, and the socket to the worker. */
#include "runtime/state.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static pthread_mutex_t library_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Before the program's own constructors, which may call CUDA. */
__attribute__((constructor(101))) static void open_channel(void) {
    fcntl(WM_WIRE_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    /* As on a terminal, so that a crash loses none of what was printed. */
    setvbuf(stdout, NULL, _IOLBF, 0);
}

int wm_rt_enter(void) {
    return pthread_mutex_lock(&library_lock);
}

void wm_rt_leave(const int *entered) {
    (void)entered;
    pthread_mutex_unlock(&library_lock);
}

/* A copy through a bad host pointer crashes under NVIDIA's runtime too. */
static size_t progress(ssize_t moved) {
    if (moved < 0 && errno == EFAULT) {
        fputs("a CUDA call was given host memory that does not exist\n", stderr);
        raise(SIGSEGV);
    }
    if (moved == 0 || (moved < 0 && errno != EINTR)) {
        _exit(EXIT_FAILURE);
    }
    return moved < 0 ? 0 : (size_t)moved;
}

void wm_rt_tell(wm_wire_request request, const void *payload) {
    struct iovec parts[] = {{&request, sizeof request},
                            {(void *)(uintptr_t)payload, request.payload}};
    while (parts[0].iov_len + parts[1].iov_len > 0) {
        const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        size_t sent = progress(sendmsg(WM_WIRE_DESCRIPTOR, &message, MSG_NOSIGNAL));
        for (size_t i = 0; i < 2 && sent > 0; i++) {
            const size_t share = sent < parts[i].iov_len ? sent : parts[i].iov_len;
            parts[i] = (struct iovec){(char *)parts[i].iov_base + share, parts[i].iov_len - share};
            sent -= share;
        }
    }
}

void wm_rt_hear(void *answer, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        done += progress(recv(WM_WIRE_DESCRIPTOR, (char *)answer + done, bytes - done, 0));
    }
}

uint64_t wm_rt_ask(wm_wire_request request, const void *payload) {
    uint64_t answer = 0;
    wm_rt_tell(request, payload);
    wm_rt_hear(&answer, sizeof answer);
    return answer;
}

void wm_rt_lack(const char *what) {
    wm_rt_enter();
    wm_rt_tell((wm_wire_request){WM_WIRE_LACK, .payload = strlen(what)}, what);
    _exit(EXIT_FAILURE);
}

void *wm_rt_new(size_t bytes) {
    void *memory = calloc(1, bytes + (bytes == 0));
    if (memory == NULL) {
        wm_rt_lack("more memory than the host has");
    }
    return memory;
}
