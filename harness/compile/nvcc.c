#include "compile/nvcc.h"

#include "base/hash.h"
#include "base/limits.h"
#include "compile/toolkit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* nvcc hands its file names to a shell. So it is given a file of ours that includes the user's. */
typedef struct {
    wm_arena *arena;
    const wm_compilation *job;
    wm_toolkit toolkit;
    const char *wrapper; /* that file's text */
    uint32_t arch;
    uint64_t key; /* of everything but the files' content */
    wm_error *error;
} build;

/* The key of the PTX: `dependencies` has a path on each line. False if a file has gone. */
static bool content_key(const build *state, const char *dependencies, uint64_t *key) {
    char *rest = wm_arena_format(state->arena, "%s", dependencies);
    wm_error ignored;
    *key = state->key;
    while (rest != NULL && rest[0] != '\0') {
        const char *path =
            wm_path_join(state->arena, state->job->folder == NULL ? "." : state->job->folder,
                         strsep(&rest, "\n"));
        uint64_t hash = 0;
        if (path == NULL || wm_file_hash(path, &hash, &ignored) != WM_OK) {
            return false;
        }
        *key = wm_hash_number(*key, hash);
    }
    return rest != NULL;
}

/* Turns nvcc's rule for make, which has a file on each line, into bare paths, in place. The first
 * line names only the output and the wrapper. */
static char *paths_in_rule(char *rule) {
    char *written = rule;
    char *rest = strchr(rule, '\n');
    while (rest != NULL) {
        const char *line = strsep(&rest, "\n");
        const char *start = written;
        for (line += strspn(line, " \t"); *line != '\0' && strcmp(line, " \\") != 0; line++) {
            line += line[0] == '\\' && line[1] == ' ';
            *written++ = *line;
        }
        if (written != start) {
            *written++ = '\n';
        }
    }
    *written = '\0';
    return rule;
}

/* nvcc also lists the name in each #line directive, which need be no file. */
static const char *existing_paths(const build *state, char *rest) {
    const char *kept = "";
    while (kept != NULL && rest != NULL && rest[0] != '\0') {
        const char *name = strsep(&rest, "\n");
        const char *path =
            wm_path_join(state->arena, state->job->folder == NULL ? "." : state->job->folder, name);
        kept = path == NULL              ? NULL
               : access(path, F_OK) == 0 ? wm_arena_format(state->arena, "%s%s\n", kept, name)
                                         : kept;
    }
    return kept;
}

static wm_status list_arguments(const build *state, const char *work, const char ***arguments) {
    wm_arena *arena = state->arena;
    const char *const *flags = state->job->flags;
    const char *const fixed[] = {wm_path_join(arena, state->toolkit.folder, "nvcc"),
                                 "-ptx",
                                 "-lineinfo",
                                 "-MMD",
                                 "-MF",
                                 wm_path_join(arena, work, "rule"),
                                 "-o",
                                 wm_path_join(arena, work, "out.ptx"),
                                 wm_path_join(arena, work, "warpmark.cu")};
    size_t count = 0;
    bool has_arch = false;
    for (size_t i = 0; i < WM_COUNT(fixed); i++) {
        WM_NEED(fixed[i], state->error);
        WM_PUSH(arena, *arguments, count, state->error, fixed[i]);
    }
    for (; flags != NULL && *flags != NULL; flags++) {
        has_arch |= strncmp(*flags, "-arch", 5) == 0 || strncmp(*flags, "--gpu-arch", 10) == 0 ||
                    strncmp(*flags, "-gencode", 8) == 0;
        WM_PUSH(arena, *arguments, count, state->error, *flags);
    }
    const char *arch = wm_arena_format(arena, "-arch=compute_%u", state->arch);
    WM_NEED(arch, state->error);
    WM_PUSH(arena, *arguments, count, state->error, has_arch ? NULL : arch);
    WM_PUSH(arena, *arguments, count, state->error, NULL);
    return WM_OK;
}

static wm_status read_made(const build *state, const char *work, const char *name,
                           wm_bytes *content) {
    const char *path = wm_path_join(state->arena, work, name);
    WM_NEED(path, state->error);
    return wm_file_read_text(state->arena, path, WM_LIMIT_TEXT_BYTES, content, state->error);
}

static wm_status run_nvcc(const build *state, const char *work, wm_bytes *ptx) {
    const char **arguments = NULL;
    const char *wrapper = wm_path_join(state->arena, work, "warpmark.cu");
    wm_process_result result;
    wm_bytes rule;
    uint64_t key = 0;
    WM_NEED(wrapper, state->error);
    WM_TRY(wm_file_replace(wrapper, state->wrapper, strlen(state->wrapper), state->error));
    WM_TRY(list_arguments(state, work, &arguments));
    WM_TRY(wm_process_run(state->arena, state->job->folder, arguments, &result, state->error));
    if (result.exit_code != 0) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "nvcc cannot compile %s:\n%s%s",
                       state->job->path, result.errors.data, result.output.data);
    }
    WM_TRY(read_made(state, work, "out.ptx", ptx));
    WM_TRY(read_made(state, work, "rule", &rule));
    const char *dependencies = existing_paths(state, paths_in_rule(rule.data));
    WM_NEED(dependencies, state->error);
    if (dependencies[0] != '\0' && content_key(state, dependencies, &key)) {
        wm_toolkit_keep(state->arena, key, "ptx", ptx->data, ptx->size);
        wm_toolkit_keep(state->arena, state->key, "files", dependencies, strlen(dependencies));
    }
    return WM_OK;
}

static wm_status describe_build(build *state) {
    const wm_compilation *job = state->job;
    char source[PATH_MAX];
    char folder[PATH_MAX];
    if (realpath(job->path, source) == NULL ||
        realpath(job->folder == NULL ? "." : job->folder, folder) == NULL ||
        strpbrk(source, "\"\n") != NULL) {
        return WM_FAIL(state->error, WM_BAD_INPUT,
                       "%s: nvcc cannot include a path with a double quote or a line break in it",
                       job->path);
    }
    WM_TRY(wm_toolkit_find(state->arena, &state->toolkit, state->error));
    if (state->toolkit.folder == NULL) {
        return WM_FAIL(state->error, WM_ENVIRONMENT,
                       "%s needs nvcc, which is not on PATH; set NVCC, or give a .ptx file",
                       job->path);
    }
    WM_TRY(wm_toolkit_arch(state->arena, &state->toolkit, job->arch, &state->arch, state->error));
    WM_NEED(state->wrapper = wm_arena_format(state->arena, "%s\n#include \"%s\"\n%s\n",
                                             job->before == NULL ? "" : job->before, source,
                                             job->after == NULL ? "" : job->after),
            state->error);
    state->key = wm_hash_text(wm_hash_number(state->toolkit.identity, state->arch), state->wrapper);
    for (const char *const *flag = job->flags; flag != NULL && *flag != NULL; flag++) {
        state->key = wm_hash_text(wm_hash_text(state->key, folder), *flag);
    }
    return WM_OK;
}

wm_status wm_compile(wm_arena *arena, const wm_compilation *job, const char **ptx,
                     wm_error *error) {
    wm_bytes text;
    WM_TRY(wm_file_read_text(arena, job->path, WM_LIMIT_TEXT_BYTES, &text, error));
    *ptx = text.data;
    if (wm_path_has_suffix(job->path, ".ptx")) {
        return WM_OK;
    }
    build state = {.arena = arena, .job = job, .error = error};
    wm_bytes dependencies;
    uint64_t key = 0;
    WM_TRY(describe_build(&state));
    if (!wm_toolkit_recall(arena, state.key, "files", &dependencies) ||
        !content_key(&state, dependencies.data, &key) ||
        !wm_toolkit_recall(arena, key, "ptx", &text)) {
        const char *work = NULL;
        WM_TRY(wm_folder_make_temporary(arena, &work, error));
        const wm_status status = run_nvcc(&state, work, &text);
        wm_folder_remove(work);
        WM_TRY(status);
    }
    *ptx = text.data;
    return WM_OK;
}

wm_status wm_compile_file(wm_arena *arena, const char *path, uint32_t arch,
                          const char *const *flags, const char **ptx, wm_error *error) {
    return wm_compile(arena, &(wm_compilation){.path = path, .flags = flags, .arch = arch}, ptx,
                      error);
}
