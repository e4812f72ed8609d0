#include "compile/link.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/workspace.h"
#include "compile/runtime.h"
#include "compile/toolkit.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char **items;
    size_t count;
} words;

typedef struct {
    wm_arena *arena;
    const wm_linkage *job;
    wm_toolkit toolkit;
    words flags;
    bool relocatable; /* device code refers to other files' */
    wm_bytes *objects;
    size_t object_count;
    const char *work;
    words inputs; /* of the linker */
    wm_error *error;
} linker;

static bool matches(const char *text, const char *patterns) {
    return fnmatch(patterns, text, FNM_EXTMATCH) == 0;
}

bool wm_link_takes(const char *path) {
    return matches(path, "*.@(cu|c|cc|cpp|cxx)");
}

static wm_status add(const linker *state, words *list, const char *word) {
    WM_NEED(word, state->error);
    WM_PUSH(state->arena, list->items, list->count, state->error, word);
    return WM_OK;
}

/* NVIDIA's libraries would look for a real driver, so they are left out. */
static wm_status sort_flags(linker *state) {
    for (const char *const *flag = state->job->each.flags; flag != NULL && *flag != NULL; flag++) {
        const bool valued = matches(*flag, "-?(-)@(rdc|relocatable-device-code|cudart)");
        const char *value = valued && flag[1] != NULL ? flag[1] : "";
        state->relocatable |= matches(*flag, "-@(dc|-device-c|@(rdc|-relocatable*)=true)") ||
                              strcmp(value, "true") == 0;
        if (value[0] != '\0') {
            flag++;
        } else if (!matches(*flag, "-@(dc|-device-c|?(-)@(rdc|relocatable-device-code|cudart)=*|"
                                   "l@(cuda|cudart|cudadevrt|cublas|cufft|curand|cusparse|cusolver|"
                                   "cudnn|cupti|cutensor|nccl|npp|nvrtc|nvToolsExt|nvidia-ml)*)")) {
            WM_TRY(add(state, &state->flags, *flag));
        }
    }
    WM_PUSH(state->arena, state->flags.items, state->flags.count, state->error, NULL);
    state->flags.count--;
    return WM_OK;
}

/* Says what nvcc's errors come down to, where that is something that cannot run. */
static wm_status explain(const linker *state, const char *path) {
    const char *errors = state->error->text;
    if (strstr(errors, "texture is not a template") != NULL ||
        strstr(errors, "\"cudaBindTexture") != NULL) {
        return WM_FAIL(state->error, WM_BAD_INPUT,
                       "%s uses texture references (texture<...>, cudaBindTexture), which CUDA 12 "
                       "removed; use texture objects",
                       path);
    }
    if (strstr(errors, "requires separate compilation mode") != NULL) {
        return WM_FAIL(state->error, WM_SKIPPED,
                       "%s launches kernels from kernels, which warpmark's runtime lacks", path);
    }
    return WM_BAD_INPUT;
}

/* In place of a device link, the .cu files are compiled as one. */
static wm_status join_later_sources(const linker *state, size_t first, wm_compilation *unit) {
    const wm_linkage *job = state->job;
    for (size_t i = job->source_count; i-- > first + 1;) {
        char path[PATH_MAX];
        if (!matches(job->sources[i], "*.cu")) {
            continue;
        }
        if (realpath(job->sources[i], path) == NULL || strpbrk(path, "\"\n") != NULL) {
            return WM_FAIL(state->error, WM_BAD_INPUT, "%s: nvcc cannot include this path",
                           job->sources[i]);
        }
        WM_NEED(unit->after = wm_arena_format(state->arena, "#include \"%s\"\n%s", path,
                                              unit->after == NULL ? "" : unit->after),
                state->error);
    }
    return WM_OK;
}

static wm_status compile_sources(linker *state) {
    const wm_linkage *job = state->job;
    bool joined = false;
    for (size_t i = 0; i < job->source_count; i++) {
        const bool joins = state->relocatable && matches(job->sources[i], "*.cu");
        wm_compilation unit = job->each;
        wm_bytes object;
        if (joins && joined) {
            continue;
        }
        if (joins) {
            WM_TRY(join_later_sources(state, i, &unit));
        }
        joined |= joins;
        unit.path = job->sources[i];
        unit.flags = state->flags.items;
        WM_NEED(unit.before = wm_arena_format(state->arena, "#include <warpmark_legacy.h>\n%s",
                                              unit.before == NULL ? "" : unit.before),
                state->error);
        const wm_status status = wm_compile_object(state->arena, &unit, &object, state->error);
        if (status != WM_OK) {
            return status == WM_BAD_INPUT ? explain(state, unit.path) : status;
        }
        WM_PUSH(state->arena, state->objects, state->object_count, state->error, object);
    }
    return WM_OK;
}

static wm_status add_input(linker *state, const char *name, const char *data, size_t size) {
    const char *path = name == NULL ? NULL : wm_path_join(state->arena, state->work, name);
    WM_TRY(add(state, &state->inputs, path));
    return wm_file_replace(path, data, size, state->error);
}

/* The linker's messages are read, so they must be in English. */
static wm_status run_nvcc(const linker *state, words first, words second,
                          wm_process_result *result) {
    wm_arena *arena = state->arena;
    const char *const fixed[] = {"env",
                                 "LC_ALL=C",
                                 wm_arena_format(arena, "TMPDIR=%s", state->work),
                                 wm_path_join(arena, state->toolkit.folder, "nvcc"),
                                 "-o",
                                 wm_path_join(arena, state->work, "made")};
    words all = {0};
    for (size_t i = 0; i < WM_COUNT(fixed); i++) {
        WM_TRY(add(state, &all, fixed[i]));
    }
    for (size_t i = 0; i < first.count + second.count; i++) {
        WM_TRY(add(state, &all, i < first.count ? first.items[i] : second.items[i - first.count]));
    }
    WM_PUSH(arena, all.items, all.count, state->error, NULL);
    return wm_process_run(arena, state->job->each.folder, all.items, result, state->error);
}

static wm_status read_made(const linker *state, wm_bytes *made) {
    const char *path = wm_path_join(state->arena, state->work, "made");
    WM_NEED(path, state->error);
    return wm_file_read(state->arena, path, WM_LIMIT_DATA_BYTES, made, state->error);
}

static wm_status make_runtime(const linker *state, wm_bytes *object) {
    wm_arena *arena = state->arena;
    const char *whole = "#define _GNU_SOURCE\n";
    const char *path = wm_path_join(arena, state->work, "runtime.c");
    const char *flags[] = {"-c", "-O1", "-w", wm_arena_format(arena, "-I%s", state->work), path};
    wm_process_result result;
    for (const wm_embedded_file *file = wm_runtime_files; file->path != NULL; file++) {
        if (matches(file->path, "*.c")) {
            WM_NEED(whole = wm_arena_format(arena, "%s#include \"%s\"\n", whole, file->path),
                    state->error);
        }
    }
    WM_NEED(path, state->error);
    WM_TRY(wm_runtime_unpack(arena, state->work, state->error));
    WM_TRY(wm_file_replace(path, whole, strlen(whole), state->error));
    WM_TRY(run_nvcc(state, (words){flags, WM_COUNT(flags)}, (words){0}, &result));
    if (result.exit_code != 0) {
        return WM_FAIL(state->error, WM_ENVIRONMENT,
                       "nvcc cannot compile warpmark's runtime library:\n%s", result.errors.data);
    }
    return read_made(state, object);
}

static wm_status add_runtime(linker *state) {
    const uint64_t key = wm_hash_number(state->toolkit.identity, wm_runtime_hash());
    wm_bytes object;
    if (!wm_toolkit_recall(state->arena, key, "o", &object)) {
        WM_TRY(make_runtime(state, &object));
        wm_toolkit_keep(state->arena, key, "o", object.data, object.size);
    }
    return add_input(state, "runtime.o", object.data, object.size);
}

/* All streams are in order, so a call for a thread's own default stream is the plain one. */
static wm_status define_missing(linker *state, const char *symbol, const char **code) {
    const bool renamed = matches(symbol, "?(__)cuda*_pt@(sz|ds)");
    const int length = (int)(strlen(symbol) - (renamed ? strlen("_ptsz") : 0));
    const char *definition = wm_arena_format(state->arena, "LACKS(%.*s)\n", length, symbol);
    WM_NEED(definition, state->error);
    if (matches(symbol, "@(omp|GOMP)_*")) {
        return add(state, &state->inputs, "-lgomp");
    }
    if (!matches(symbol, "+([[:alnum:]_])") ||
        (!state->job->partial &&
         !matches(symbol, "@(__cuda|cu[[:upper:]]|cuda|cublas|cufft|curand|cusparse|cusolver|cudnn|"
                          "cupti|cutensor|nccl|npp|nvrtc|nvtx|nvml)*"))) {
        return WM_OK;
    }
    if (strstr(*code, definition) == NULL) {
        WM_NEED(*code = wm_arena_format(state->arena, "%s%s", *code, definition), state->error);
    }
    return renamed ? add(state, &state->inputs,
                         wm_arena_format(state->arena, "-Xlinker=--defsym=%s=%.*s", symbol, length,
                                         symbol))
                   : WM_OK;
}

static wm_status add_missing(linker *state, char *errors) {
    static const char mark[] = "undefined reference to `";
    const char *code = "void wm_rt_lack(const char *what);\n#define LACKS(name) "
                       "__attribute__((weak)) void name(void) { wm_rt_lack(#name); }\n";
    for (char *rest = strstr(errors, mark); rest != NULL; rest = strstr(rest, mark)) {
        rest += strlen(mark);
        WM_TRY(define_missing(state, strsep(&rest, "'"), &code));
        if (rest == NULL) {
            break;
        }
    }
    return add_input(state, "missing.c", code, strlen(code));
}

static wm_status link_objects(linker *state, wm_bytes *program) {
    static const char *const fixed[] = {"--cudart=none", "--cudadevrt=none", "--no-device-link",
                                        "-w", "-Xlinker=--no-demangle"};
    wm_process_result result;
    for (size_t i = 0; i < state->object_count; i++) {
        WM_TRY(add_input(state, wm_arena_format(state->arena, "%zu.o", i), state->objects[i].data,
                         state->objects[i].size));
    }
    WM_TRY(add_runtime(state));
    for (size_t i = 0; i < WM_COUNT(fixed); i++) {
        WM_TRY(add(state, &state->inputs, fixed[i]));
    }
    WM_TRY(run_nvcc(state, state->inputs, state->flags, &result));
    if (result.exit_code != 0) {
        WM_TRY(add_missing(state, result.errors.data));
        WM_TRY(add(state, &state->inputs, "-Xlinker=--demangle"));
        WM_TRY(run_nvcc(state, state->inputs, state->flags, &result));
    }
    if (result.exit_code != 0 && strstr(result.errors.data, "reference to `main'") != NULL) {
        return WM_FAIL(state->error, WM_BAD_INPUT,
                       "%s has no main; name the program's other sources too, or let `warpmark "
                       "init` write a config for its kernels",
                       state->job->sources[0]);
    }
    if (result.exit_code != 0) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "nvcc cannot link %s:\n%s",
                       state->job->sources[0], result.errors.data);
    }
    return read_made(state, program);
}

wm_status wm_link(wm_arena *arena, const wm_linkage *job, wm_bytes *program, wm_error *error) {
    linker state = {.arena = arena, .job = job, .error = error};
    WM_TRY(sort_flags(&state));
    WM_TRY(compile_sources(&state));
    WM_TRY(wm_toolkit_find(arena, &state.toolkit, error));
    uint64_t key =
        wm_hash_number(wm_hash_number(state.toolkit.identity, job->partial), wm_runtime_hash());
    for (size_t i = 0; i < state.object_count; i++) {
        key = wm_hash_bytes(key, state.objects[i].data, state.objects[i].size);
    }
    /* A library of the user's own may have changed. */
    bool cached = true;
    for (size_t i = 0; i < state.flags.count; i++) {
        key = wm_hash_text(key, state.flags.items[i]);
        cached &= !matches(state.flags.items[i], "@(-L*|--library-path*|*link*|*.@(a|o|so))");
    }
    if (cached && wm_toolkit_recall(arena, key, "program", program)) {
        return WM_OK;
    }
    wm_workspace work;
    WM_TRY(wm_workspace_open(arena, &work, error));
    state.work = work.path;
    const wm_status status = link_objects(&state, program);
    wm_workspace_close(&work);
    if (status == WM_OK && cached) {
        wm_toolkit_keep(arena, key, "program", program->data, program->size);
    }
    return status;
}
