#include "compile/objects.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    wm_arena *arena;
    wm_linkage job;
    bool lenient;
    bool relocatable; /* device code refers to other files' */
    wm_objects *made;
    wm_error *error;
} maker;

/* Whether a makefile's NAME=VALUE must go. NVIDIA's libraries would look for a real driver. The
 * card's own architecture replaces one that is too old, or that may leave out PTX. */
static bool is_dropped(const char *option) {
    return wm_matches(option,
                      "-?(-)@(dc|device-c|@(rdc|relocatable-device-code|cudart)=*|"
                      "@(gencode|generate-code|code|gpu-code)=!(*code=*compute_+([0-9])[af]*)|"
                      "@(arch|gpu-architecture)=@(native|all*|*_@([1-6][0-9]|7[0-2]))|"
                      "l@(cuda|cudart|cudadevrt|cublas|cufft|curand|cusparse|cusolver|cudnn|cupti|"
                      "cutensor|nccl|npp|nvrtc|nvToolsExt|nvidia-ml|cutil)*)");
}

static wm_status sort_flags(maker *state) {
    for (const char *const *flag = state->job.each.flags; flag != NULL && *flag != NULL; flag++) {
        const char *option = *flag;
        if (flag[1] != NULL &&
            wm_matches(option,
                       "-?(-)@(rdc|relocatable-device-code|cudart|gencode|generate-code|code|"
                       "gpu-code|arch|gpu-architecture)")) {
            WM_NEED(option = wm_arena_format(state->arena, "%s=%s", option, *++flag), state->error);
        }
        state->relocatable |= wm_matches(option, "-?(-)@(dc|device-c|@(rdc|relocatable*)=true)");
        if (!is_dropped(option)) {
            WM_PUSH(state->arena, state->made->flags, state->made->flag_count, state->error,
                    option);
        }
    }
    WM_PUSH(state->arena, state->made->flags, state->made->flag_count, state->error, NULL);
    state->made->flag_count--;
    return WM_OK;
}

/* Says what nvcc's errors come down to, where that is something that cannot run. */
static wm_status explain(const maker *state, const char *path) {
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
static wm_status join_later_sources(const maker *state, size_t first, wm_compilation *unit) {
    const wm_linkage *job = &state->job;
    for (size_t i = job->source_count; i-- > first + 1;) {
        char path[PATH_MAX];
        if (!wm_matches(job->sources[i], "*.cu")) {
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

/* As compilers took them by default until about 2020. A -std of the user's comes later, and wins.
 */
static wm_status compile_in_old_dialect(const maker *state, wm_compilation unit, wm_bytes *object) {
    const char **flags = NULL;
    WM_NEW(state->arena, flags, state->made->flag_count + 2, state->error);
    flags[0] = wm_matches(unit.path, "*.c") ? "-Xcompiler=-std=gnu99,-fgnu89-inline,-fpermissive"
                                            : "-std=c++14";
    for (size_t i = 0; i < state->made->flag_count; i++) {
        flags[i + 1] = state->made->flags[i];
    }
    unit.flags = flags;
    return wm_compile_object(state->arena, &unit, object, state->error);
}

static wm_status compile_source(maker *state, wm_compilation unit) {
    wm_bytes object;
    unit.flags = state->made->flags;
    unit.listener.building = state->lenient ? NULL : unit.listener.building;
    WM_NEED(unit.before = wm_arena_format(state->arena, "#include <warpmark_legacy.h>\n%s",
                                          unit.before == NULL ? "" : unit.before),
            state->error);
    if (!state->lenient || compile_in_old_dialect(state, unit, &object) != WM_OK) {
        const wm_status status = wm_compile_object(state->arena, &unit, &object, state->error);
        if (status != WM_OK) {
            return status == WM_BAD_INPUT ? explain(state, unit.path) : status;
        }
    }
    WM_PUSH(state->arena, state->made->items, state->made->count, state->error, object);
    return WM_OK;
}

typedef struct {
    const wm_linkage *job;
    size_t reader;  /* the source in hand */
    bool *included; /* by source */
} inclusions;

static void note_inclusion(void *context, const char *path) {
    const inclusions *found = context;
    struct stat read;
    struct stat source;
    if (!wm_link_takes(path) || stat(path, &read) != 0) {
        return;
    }
    for (size_t i = 0; i < found->job->source_count; i++) {
        found->included[i] |= i != found->reader && stat(found->job->sources[i], &source) == 0 &&
                              source.st_dev == read.st_dev && source.st_ino == read.st_ino;
    }
}

/* A folder's *.cu often has files that are only there for another to include. */
static wm_status drop_included(maker *state) {
    wm_linkage *job = &state->job;
    inclusions found = {job};
    wm_compilation unit = job->each;
    const char **kept = NULL;
    size_t count = 0;
    WM_NEW(state->arena, found.included, job->source_count, state->error);
    unit.flags = state->made->flags;
    unit.listener = (wm_build_listener){.read = note_inclusion, .context = &found};
    for (; found.reader < job->source_count; found.reader++) {
        unit.path = job->sources[found.reader];
        wm_compile_list_files(state->arena, &unit);
    }
    for (size_t i = 0; i < job->source_count; i++) {
        if (!found.included[i]) {
            WM_PUSH(state->arena, kept, count, state->error, job->sources[i]);
        }
    }
    if (count > 0) {
        job->sources = kept;
        job->source_count = count;
    }
    return WM_OK;
}

static wm_status compile_sources(maker *state) {
    const wm_linkage *job = &state->job;
    bool joined = false;
    for (size_t i = 0; i < job->source_count; i++) {
        const bool joins = state->relocatable && wm_matches(job->sources[i], "*.cu");
        wm_compilation unit = job->each;
        if (joins && joined) {
            continue;
        }
        if (joins) {
            WM_TRY(join_later_sources(state, i, &unit));
        }
        joined |= joins;
        unit.path = job->sources[i];
        WM_TRY(compile_source(state, unit));
    }
    return WM_OK;
}

wm_status wm_objects_make(wm_arena *arena, const wm_linkage *job, bool lenient, wm_objects *made,
                          wm_error *error) {
    maker state = {.arena = arena, .job = *job, .lenient = lenient, .made = made, .error = error};
    *made = (wm_objects){0};
    WM_TRY(sort_flags(&state));
    if (lenient && job->source_count > 1) {
        WM_TRY(drop_included(&state));
    }
    return compile_sources(&state);
}
