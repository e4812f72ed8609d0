#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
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

static wm_status spawn_and_wait(const char *folder, const char *const *arguments, int output,
                                int errors, int *exit_code, wm_error *error) {
    /* posix_spawn leaves its arguments alone, but its prototype predates const. */
    const union {
        const char *const *given;
        char *const *wanted;
    } list = {arguments};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (folder != NULL) {
        posix_spawn_file_actions_addchdir_np(&actions, folder);
    }
    pid_t child = 0;
    const int cause = posix_spawnp(&child, arguments[0], &actions, NULL, list.wanted, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause != 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start %s: %s", arguments[0], strerror(cause));
    }
    int ending = 0;
    if (waitpid(child, &ending, 0) < 0 && (errno != EINTR || kill(child, SIGTERM) != 0 ||
                                           TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)) {
        return WM_FAIL(error, WM_ENVIRONMENT, "lost %s: %s", arguments[0], strerror(errno));
    }
    *exit_code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    return WM_OK;
}

static wm_status run_captured(wm_arena *arena, const char *folder, const char *const *arguments,
                              int output, int errors, wm_process_result *result, wm_error *error) {
    if (output < 0 || errors < 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot start %s: %s", arguments[0], strerror(errno));
    }
    WM_TRY(spawn_and_wait(folder, arguments, output, errors, &result->exit_code, error));
    WM_TRY(collect(arena, output, &result->output, error));
    return collect(arena, errors, &result->errors, error);
}

wm_status wm_process_run(wm_arena *arena, const char *folder, const char *const *arguments,
                         wm_process_result *result, wm_error *error) {
    const int output = memfd_create("output", MFD_CLOEXEC);
    const int errors = memfd_create("errors", MFD_CLOEXEC);
    const wm_status status = run_captured(arena, folder, arguments, output, errors, result, error);
    close(output);
    close(errors);
    return status;
}
