/* The lock, and the socket to the worker. */
#include "runtime/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t library_news = PTHREAD_COND_INITIALIZER;
static _Thread_local size_t lock_depth;

static int worker = -1;
static uint8_t unsent[1 << 14];
static size_t unsent_bytes;
static bool forked; /* from a process that has used CUDA */

int wm_rt_enter(void) {
    return lock_depth++ == 0 ? pthread_mutex_lock(&library_lock) : 0;
}

void wm_rt_leave(const int *entered) {
    (void)entered;
    if (lock_depth == 1) {
        wm_rt_flush();
        pthread_mutex_unlock(&library_lock);
    }
    lock_depth--;
}

bool wm_rt_await_news(const struct timespec *deadline) {
    wm_rt_flush();
    return (deadline == NULL ? pthread_cond_wait(&library_news, &library_lock)
                             : pthread_cond_timedwait(&library_news, &library_lock, deadline)) == 0;
}

void wm_rt_spread_news(void) {
    pthread_cond_broadcast(&library_news);
}

static void say_goodbye(int status, void *unused) {
    (void)unused;
    if (worker >= 0) {
        WM_RT_ENTER;
        wm_rt_tell((wm_wire_request){WM_WIRE_EXIT, (uint8_t)status}, NULL);
    }
}

static void leave_to_parent(void) {
    forked = worker >= 0;
    close(worker);
    worker = -1;
    unsent_bytes = 0;
}

/* Before the program's own constructors, so that the goodbye follows its destructors. */
__attribute__((constructor)) static void prepare_channel(void) {
    on_exit(say_goodbye, NULL);
    pthread_atfork(NULL, NULL, leave_to_parent);
    /* As on a terminal, so that a crash loses none of what was printed. */
    setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Kernels print where the process does. */
static bool send_own_output(void) {
    const int output = STDOUT_FILENO;
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof output)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = room,
                             .msg_controllen = sizeof room};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof output), SOL_SOCKET, SCM_RIGHTS};
    memcpy(room + CMSG_LEN(0), &output, sizeof output);
    return sendmsg(worker, &message, MSG_NOSIGNAL) == 1 &&
           TEMP_FAILURE_RETRY(recv(worker, &(char){0}, 1, 0)) == 1;
}

static void connect_to_worker(void) {
    const char *name = getenv(WM_WIRE_SOCKET);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name == NULL ? "" : name);
    worker = forked ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (worker < 0 ||
        TEMP_FAILURE_RETRY(connect(worker, (const struct sockaddr *)&address, sizeof address)) !=
            0 ||
        !send_own_output()) {
        fputs(
            forked
                ? "CUDA cannot be used after a fork, unless the process executes another program\n"
                : "the process cannot reach warpmark\n",
            stderr);
        _exit(EXIT_FAILURE);
    }
}

/* A copy through a bad host pointer crashes under NVIDIA's runtime too. */
static size_t progress(ssize_t moved) {
    if (moved < 0 && errno == EFAULT) {
        fputs("a CUDA call was given host memory that does not exist\n", stderr);
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (moved == 0 || (moved < 0 && errno != EINTR)) {
        _exit(EXIT_FAILURE);
    }
    return moved < 0 ? 0 : (size_t)moved;
}

static void send_bytes(const void *data, size_t bytes) {
    if (worker < 0 && bytes > 0) {
        connect_to_worker();
    }
    for (size_t done = 0; done < bytes;) {
        done += progress(send(worker, (const char *)data + done, bytes - done, MSG_NOSIGNAL));
    }
}

void wm_rt_flush(void) {
    send_bytes(unsent, unsent_bytes);
    unsent_bytes = 0;
}

static void append(const void *data, size_t bytes) {
    if (bytes > sizeof unsent - unsent_bytes) {
        wm_rt_flush();
        send_bytes(data, bytes);
    } else if (bytes > 0) {
        memcpy(unsent + unsent_bytes, data, bytes);
        unsent_bytes += bytes;
    }
}

void wm_rt_tell(wm_wire_request request, const void *payload) {
    append(&request, sizeof request);
    append(payload, request.payload);
}

void wm_rt_hear(void *answer, size_t bytes) {
    wm_rt_flush();
    for (size_t done = 0; done < bytes;) {
        done += progress(recv(worker, (char *)answer + done, bytes - done, 0));
    }
}

uint64_t wm_rt_ask(wm_wire_request request, const void *payload) {
    uint64_t answer = 0;
    wm_rt_tell(request, payload);
    wm_rt_hear(&answer, sizeof answer);
    return answer;
}

void wm_rt_give_up(wm_wire_operation why, const char *what) {
    wm_rt_enter();
    wm_rt_tell((wm_wire_request){why, .payload = strlen(what)}, what);
    wm_rt_flush();
    _exit(EXIT_FAILURE);
}

void wm_rt_lack(const char *what) {
    wm_rt_give_up(WM_WIRE_LACK, what);
}

void *wm_rt_real(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
    void *function = library == NULL ? NULL : dlsym(library, name);
    if (function == NULL) {
        wm_rt_lack(name);
    }
    return function;
}

void *wm_rt_new(size_t bytes) {
    void *memory = calloc(1, bytes + (bytes == 0));
    if (memory == NULL) {
        wm_rt_lack("more memory than the host has");
    }
    return memory;
}

void *wm_rt_clone(const void *data, size_t bytes) {
    void *copy = wm_rt_new(bytes);
    return bytes == 0 ? copy : memcpy(copy, data, bytes);
}

void *wm_rt_room(void *items, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return items;
    }
    void *larger = wm_rt_new(2 * count * size + size);
    if (count > 0) {
        memcpy(larger, items, count * size);
    }
    free(items);
    return larger;
}
