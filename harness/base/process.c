#include "base/process.h"

#include "base/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static wm_status collect(wm_arena *arena, int capture, wm_bytes *bytes, wm_error *error) {
    const off_t size = lseek(capture, 0, SEEK_END);
    bytes->size = size > 0 ? (size_t)size : 0;
    WM_NEW(arena, bytes->data, bytes->size + 1, error);
    if (pread(capture, bytes->data, bytes->size, 0) != size) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot read a program's output: %s",
                       strerror(errno));
    }
    return WM_OK;
}

typedef struct {
    const char *folder;
    const char *const *arguments;
    int input;
    int output;
    int errors;
} command;

/* In a process group of its own, so that what it starts can be ended with it. */
static void detach(void *unused) {
    sigset_t none;
    (void)unused;
    sigemptyset(&none);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static wm_status start(const command *wanted, pid_t *child, wm_error *error) {
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_pipes_and_fds(wanted->folder, wanted->arguments, NULL,
                                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach,
                                            NULL, wanted->input, wanted->output, wanted->errors,
                                            NULL, NULL, 0, child, NULL, NULL, NULL, &cause)
               ? WM_OK
               : WM_FAIL(error, WM_ENVIRONMENT, "cannot start %s: %s", wanted->arguments[0],
                         cause->message);
}

/* `watched` is blocked. A signal that ends this process is left pending. */
static wm_status await(pid_t child, const sigset_t *watched, int *exit_code, wm_error *error) {
    /* Another thread may take SIGCHLD. */
    const struct timespec patience = {.tv_nsec = 100000000};
    int ending = 0;
    pid_t ended = 0;
    while ((ended = waitpid(child, &ending, WNOHANG)) == 0) {
        const int number = sigtimedwait(watched, NULL, &patience);
        if (number > 0 && number != SIGCHLD) {
            kill(-child, SIGTERM);
            kill(-child, SIGCONT);
            waitpid(child, NULL, 0);
            kill(-child, SIGKILL);
            raise(number);
            return WM_FAIL(error, WM_ENVIRONMENT, "interrupted: %s", strsignal(number));
        }
    }
    *exit_code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    return ended == child ? WM_OK
                          : WM_FAIL(error, WM_ENVIRONMENT, "lost a program: %s", strerror(errno));
}

static wm_status spawn_and_wait(const command *wanted, int *exit_code, wm_error *error) {
    sigset_t watched = wm_ending_signals();
    sigset_t before;
    pid_t child = 0;
    sigaddset(&watched, SIGCHLD);
    sigprocmask(SIG_BLOCK, &watched, &before);
    wm_status status = start(wanted, &child, error);
    if (status == WM_OK) {
        status = await(child, &watched, exit_code, error);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static wm_status run_captured(wm_arena *arena, const command *wanted, wm_process_result *result,
                              wm_error *error) {
    if (wanted->input < 0 || wanted->output < 0 || wanted->errors < 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start %s: %s", wanted->arguments[0],
                       strerror(errno));
    }
    WM_TRY(spawn_and_wait(wanted, &result->exit_code, error));
    WM_TRY(collect(arena, wanted->output, &result->output, error));
    return collect(arena, wanted->errors, &result->errors, error);
}

/* It closes `input`. */
static wm_status run_on(int input, wm_arena *arena, const char *folder,
                        const char *const *arguments, wm_process_result *result, wm_error *error) {
    const command wanted = {folder, arguments, input, memfd_create("output", MFD_CLOEXEC),
                            memfd_create("errors", MFD_CLOEXEC)};
    const wm_status status = run_captured(arena, &wanted, result, error);
    close(wanted.input);
    close(wanted.output);
    close(wanted.errors);
    return status;
}

wm_status wm_process_run(wm_arena *arena, const char *folder, const char *const *arguments,
                         wm_process_result *result, wm_error *error) {
    return run_on(memfd_create("input", MFD_CLOEXEC), arena, folder, arguments, result, error);
}

wm_status wm_process_run_with_input(wm_arena *arena, const char *const *arguments,
                                    wm_process_result *result, wm_error *error) {
    const int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return input < 0 ? wm_process_run(arena, NULL, arguments, result, error)
                     : run_on(input, arena, NULL, arguments, result, error);
}
