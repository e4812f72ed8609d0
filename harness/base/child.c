#include "base/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void become_child(pid_t parent) {
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(1);
    }
    /* Standard output is the parent's, for data; a kernel's printf goes with the progress. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

wm_status wm_child_start(wm_child *child, void (*body)(void *context, int channel), void *context,
                         wm_error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start a worker: %s", strerror(errno));
    }
    const pid_t parent = getpid();
    fflush(NULL);
    const pid_t pid = fork();
    const int cause = errno;
    if (pid == 0) {
        close(ends[0]);
        become_child(parent);
        body(context, ends[1]);
        fflush(NULL);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start a worker: %s", strerror(cause));
    }
    *child = (wm_child){pid, ends[0]};
    return WM_OK;
}

void wm_child_await(const wm_child *child, double seconds) {
    shutdown(child->channel, SHUT_WR);
    wm_channel_wait(child->channel, seconds);
}

bool wm_child_is_suspended(const wm_child *child) {
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)child->pid, &news, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           news.si_pid != 0;
}

/* Whether a process gets this signal from its own instructions, or from abort. */
static bool is_crash(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

bool wm_child_stop(wm_child *child, wm_error *ending) {
    if (child->pid == 0) {
        return false;
    }
    int status = 0;
    kill(child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    close(child->channel);
    *child = (wm_child){0};
    if (ending != NULL && WIFSIGNALED(status)) {
        wm_error_set(ending, "signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    } else if (ending != NULL) {
        wm_error_set(ending, "exit code %d", WEXITSTATUS(status));
    }
    return WIFSIGNALED(status) && !is_crash(WTERMSIG(status));
}

static bool send_all(int channel, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t sent =
            TEMP_FAILURE_RETRY(send(channel, (const char *)data + done, size - done, MSG_NOSIGNAL));
        if (sent <= 0) {
            return false;
        }
        done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int channel, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t received =
            TEMP_FAILURE_RETRY(read(channel, (char *)data + done, size - done));
        if (received <= 0) {
            return false;
        }
        done += (size_t)received;
    }
    return true;
}

bool wm_channel_send(int channel, const void *data, size_t size) {
    return send_all(channel, &size, sizeof size) && send_all(channel, data, size);
}

bool wm_channel_receive(int channel, wm_arena *arena, wm_bytes *message) {
    if (!receive_all(channel, &message->size, sizeof message->size)) {
        return false;
    }
    message->data = wm_arena_take(arena, message->size + 1, 1);
    return message->data != NULL && receive_all(channel, message->data, message->size);
}

bool wm_channel_wait(int channel, double seconds) {
    struct pollfd watched = {.fd = channel, .events = POLLIN};
    return TEMP_FAILURE_RETRY(poll(&watched, 1, (int)(1000 * seconds))) > 0;
}
