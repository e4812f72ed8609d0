#include "program/guest.h"

#include "base/clock.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_START = 127,
    PIECE_BYTES = 1 << 16,
    PATIENCE_MILLISECONDS = 100
};

static void close_once(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static bool write_all(int descriptor, const char *data, size_t size) {
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += (size_t)written) {
        written = TEMP_FAILURE_RETRY(write(descriptor, data + done, size - done));
    }
    return written >= 0;
}

/* In a process group of its own, so that what it starts can be ended with it. */
static void become_program(const wm_program *program, int channel, int printing, int input) {
    const union {
        const char *const *given;
        char *const *wanted;
    } list = {program->arguments};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Host pointers in what it sends would make each run's input another. A container may refuse.
     */
    personality((unsigned long)personality(0xffffffff) | ADDR_NO_RANDOMIZE);
    const bool connected =
        dup2(printing, STDOUT_FILENO) >= 0 && dup2(printing, STDERR_FILENO) >= 0 &&
        dup2(channel, WM_WIRE_DESCRIPTOR) >= 0 && fcntl(WM_WIRE_DESCRIPTOR, F_SETFD, 0) == 0 &&
        dup2(input, STDIN_FILENO) >= 0;
    const int file = memfd_create("program", MFD_CLOEXEC);
    if (connected && write_all(file, program->executable.data, program->executable.size) &&
        chdir(program->folder) == 0) {
        fexecve(file, list.wanted, environ);
    }
    dprintf(STDERR_FILENO, "warpmark cannot start it: %s\n", strerror(errno));
    _exit(CANNOT_START);
}

wm_status wm_guest_start(wm_guest *guest, const wm_program *program, const wm_input_log *input,
                         double seconds, wm_error *error) {
    int sockets[2] = {-1, -1};
    int pipes[2] = {-1, -1};
    fflush(NULL);
    *guest = (wm_guest){.log = memfd_create("printed", MFD_CLOEXEC),
                        .own_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                        .allowed = seconds,
                        .deadline = wm_clock_now() + seconds};
    const bool ready = wm_feed_open(&guest->input, input) && guest->log >= 0 &&
                       guest->own_output >= 0 &&
                       socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                       pipe2(pipes, O_CLOEXEC) == 0 && fcntl(pipes[0], F_SETFL, O_NONBLOCK) == 0 &&
                       dup2(guest->log, STDOUT_FILENO) >= 0;
    guest->pid = ready ? fork() : -1;
    if (guest->pid == 0) {
        become_program(program, sockets[1], pipes[1], guest->input.reading);
    }
    const int cause = errno;
    close_once(&sockets[1]);
    close_once(&pipes[1]);
    guest->channel = sockets[0];
    guest->printing = pipes[0];
    return guest->pid > 0
               ? WM_OK
               : WM_FAIL(error, WM_ENVIRONMENT, "cannot start the program: %s", strerror(cause));
}

/* Returns how it ended. */
static int stop(wm_guest *guest) {
    int ending = 0;
    if (guest->pid > 0) {
        kill(-guest->pid, SIGKILL);
        kill(guest->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(guest->pid, &ending, 0));
    }
    guest->pid = 0;
    return ending;
}

void wm_guest_close(wm_guest *guest) {
    stop(guest);
    fflush(stdout);
    if (guest->own_output >= 0) {
        dup2(guest->own_output, STDOUT_FILENO);
    }
    close_once(&guest->own_output);
    close_once(&guest->channel);
    close_once(&guest->printing);
    close_once(&guest->log);
    wm_feed_close(&guest->input);
}

uint64_t wm_guest_logged(const wm_guest *guest) {
    fflush(stdout);
    const off_t size = lseek(guest->log, 0, SEEK_CUR);
    return size < 0 ? 0 : (uint64_t)size;
}

void wm_guest_unlog(const wm_guest *guest, uint64_t size) {
    fflush(stdout);
    lseek(guest->log, (off_t)size, SEEK_SET);
}

/* Returns whether there was any. */
static bool log_some(wm_guest *guest) {
    char piece[PIECE_BYTES];
    const ssize_t size = read(guest->printing, piece, sizeof piece);
    if (size == 0) {
        close_once(&guest->printing);
    }
    fflush(stdout);
    return size > 0 && write_all(guest->log, piece, (size_t)size);
}

static bool has_ended(const wm_guest *guest) {
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)guest->pid, &news, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           news.si_pid != 0;
}

static wm_status judge_ending(wm_guest *guest, wm_error *error) {
    const int ending = stop(guest);
    if (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL) {
        return WM_FAIL(error, WM_ENVIRONMENT,
                       "the program was killed from outside, or for lack of memory");
    }
    if (WIFSIGNALED(ending)) {
        return WM_FAIL(error, WM_FAULT, "the program crashed: signal %d (%s)", WTERMSIG(ending),
                       strsignal(WTERMSIG(ending)));
    }
    return WEXITSTATUS(ending) == 0
               ? WM_OK
               : WM_FAIL(error, WM_WRONG, "the program exited with status %d", WEXITSTATUS(ending));
}

static wm_status check_limits(const wm_guest *guest, wm_error *error) {
    if (wm_guest_logged(guest) > WM_LIMIT_PRINTED_BYTES) {
        return WM_FAIL(error, WM_FAULT, "the program printed more than the limit of %d MiB",
                       (int)(WM_LIMIT_PRINTED_BYTES / WM_MIB));
    }
    return wm_clock_now() < guest->deadline
               ? WM_OK
               : WM_FAIL(error, WM_FAULT, WM_TIMEOUT_TEXT, guest->allowed);
}

static bool receive_all(const wm_guest *guest, void *data, size_t bytes) {
    ssize_t got = 1;
    for (size_t done = 0; done < bytes && got > 0; done += (size_t)got) {
        got = TEMP_FAILURE_RETRY(recv(guest->channel, (char *)data + done, bytes - done, 0));
    }
    return got > 0;
}

wm_status wm_guest_next(wm_guest *guest, wm_wire_request *request, bool *more, wm_error *error) {
    for (*more = true;;) {
        struct pollfd watched[] = {
            {guest->channel, POLLIN}, {guest->printing, POLLIN}, wm_feed_wish(&guest->input)};
        /* Another program may have taken from the pipe what this one waits for. */
        if (poll(watched, WM_COUNT(watched), guest->channel < 0 ? 1 : PATIENCE_MILLISECONDS) == 0 ||
            watched[2].revents != 0) {
            WM_TRY(wm_feed_step(&guest->input, error));
        }
        if (watched[1].revents != 0) {
            log_some(guest);
        }
        WM_TRY(check_limits(guest, error));
        if (watched[0].revents != 0) {
            if (receive_all(guest, request, sizeof *request)) {
                return WM_OK;
            }
            close_once(&guest->channel);
        }
        /* A process that it forked may hold the socket open. */
        if (has_ended(guest) && (guest->channel < 0 || poll(watched, 1, 0) == 0)) {
            *more = false;
            return judge_ending(guest, error);
        }
    }
}

wm_status wm_guest_receive(wm_guest *guest, void *data, size_t bytes, wm_error *error) {
    wm_wire_request unused;
    bool more = false;
    if (receive_all(guest, data, bytes)) {
        return WM_OK;
    }
    close_once(&guest->channel);
    WM_TRY(wm_guest_next(guest, &unused, &more, error));
    return WM_FAIL(error, WM_FAULT, "the program ended in the middle of a CUDA call");
}

void wm_guest_send(const wm_guest *guest, const void *data, size_t bytes) {
    ssize_t sent = 0;
    for (size_t done = 0; done < bytes && sent >= 0; done += (size_t)sent) {
        sent = TEMP_FAILURE_RETRY(
            send(guest->channel, (const char *)data + done, bytes - done, MSG_NOSIGNAL));
    }
}

wm_status wm_guest_printed(wm_guest *guest, wm_arena *arena, uint64_t most, wm_bytes *text,
                           wm_error *error) {
    stop(guest);
    for (bool more = true; more;) {
        more = log_some(guest) && wm_guest_logged(guest) <= WM_LIMIT_PRINTED_BYTES;
    }
    const uint64_t size = wm_guest_logged(guest);
    text->size = wm_min(size, most);
    WM_NEW(arena, text->data, text->size + 1, error);
    if (text->size > 0 &&
        pread(guest->log, text->data, text->size, (off_t)(size - text->size)) < 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot read the program's output: %s",
                       strerror(errno));
    }
    char *line = size > most ? memchr(text->data, '\n', text->size - 1) : NULL;
    if (line != NULL) {
        *text = (wm_bytes){line + 1, text->size - (size_t)(line + 1 - text->data)};
    }
    return WM_OK;
}
