/* A row's counts by source line, as a tree of inlined calls. */
#include "base/hash.h"
#include "base/map.h"
#include "run/case/session.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#define KERNELS_FOLDER "/kernels/"

enum {
    LONGEST_TEXT = 160
};

typedef struct {
    const char *name;
    char **lines; /* none if it cannot be read */
    size_t line_count;
} source;

typedef struct {
    wm_session *session;
    wm_row *row;
    wm_arena arena;
    wm_map source_at; /* a path to 1 + its index */
    source *sources;
    size_t source_count;
    wm_map line_at; /* a file, a line and a caller to 1 + its index in the row */
} recorder;

/* From the folder, so that every checkout of a project gives the same names. A file that has no
 * folder in common with it is no part of the project, and keeps its whole path. */
static const char *relative_name(wm_arena *arena, const char *path, const char *from) {
    char real[PATH_MAX];
    char folder[PATH_MAX];
    if (realpath(path, real) == NULL || realpath(from, folder) == NULL) {
        return wm_arena_format(arena, "%s", wm_path_name(path));
    }
    size_t shared = 0;
    for (size_t i = 0; real[i] != '\0'; i++) {
        shared = real[i] == '/' && (folder[i] == '/' || folder[i] == '\0') ? i : shared;
        if (real[i] != folder[i]) {
            break;
        }
    }
    const char *name = wm_arena_format(arena, "%s", shared == 0 ? real : real + shared + 1);
    for (const char *up = folder + shared; shared > 0 && name != NULL && *up != '\0'; up++) {
        name = *up == '/' ? wm_arena_format(arena, "../%s", name) : name;
    }
    return name;
}

static const char *builtin_name(wm_arena *arena, const char *path) {
    const char *name = wm_path_name(path);
    for (const char *next = path; (next = strstr(next, KERNELS_FOLDER)) != NULL; next++) {
        name = next + 1;
    }
    return wm_arena_format(arena, "%s", name);
}

static bool was_edited_since_the_build(const char *path) {
    struct stat file;
    struct stat program;
    return stat(path, &file) != 0 || stat("/proc/self/exe", &program) != 0 ||
           file.st_mtime > program.st_mtime;
}

static wm_status read_source(recorder *state, const char *path, source *read) {
    wm_session *session = state->session;
    const char *folder = session->job->source_folder;
    wm_bytes text = {0};
    wm_error unread;
    WM_NEED(read->name = folder == NULL ? builtin_name(session->arena, path)
                                        : relative_name(session->arena, path, folder),
            session->error);
    if ((folder == NULL && was_edited_since_the_build(path)) ||
        wm_file_read_text(&state->arena, path, WM_LIMIT_TEXT_BYTES, &text, &unread) != WM_OK) {
        return WM_OK;
    }
    while (text.data != NULL) {
        WM_PUSH(&state->arena, read->lines, read->line_count, session->error,
                strsep(&text.data, "\n"));
    }
    return WM_OK;
}

static wm_status find_source(recorder *state, const char *path, size_t *index) {
    wm_error *error = state->session->error;
    uint64_t *place = wm_map_insert(&state->source_at, &state->arena, path, strlen(path));
    WM_NEED(place, error);
    if (*place == 0) {
        WM_PUSH(&state->arena, state->sources, state->source_count, error, (source){0});
        *place = state->source_count;
        WM_TRY(read_source(state, path, &state->sources[*place - 1]));
    }
    *index = *place - 1;
    return WM_OK;
}

static const char *trimmed(wm_arena *arena, const char *text) {
    size_t length = strnlen(text, LONGEST_TEXT);
    while (length > 0 && (((unsigned char)text[length] & 0xc0) == 0x80 ||
                          isspace((unsigned char)text[length - 1]))) {
        length--;
    }
    return wm_arena_copy(arena, text, length);
}

/* Gives 1 + the index of the location's line, which follows its caller's. */
static wm_status find_line(recorder *state, const wm_ptx_location *location, uint32_t depth,
                           uint32_t *number) {
    wm_session *session = state->session;
    wm_row *row = state->row;
    wm_line line = {.line = location->line};
    size_t index = 0;
    if (location->caller != NULL && depth < WM_LIMIT_NESTING) {
        WM_TRY(find_line(state, location->caller, depth + 1, &line.caller));
    }
    WM_TRY(find_source(state, location->path, &index));
    const source *file = &state->sources[index];
    line.file = file->name;
    uint64_t *place =
        wm_map_insert_number(&state->line_at, &state->arena,
                             wm_hash_text(wm_hash_number(line.line, line.caller), line.file));
    WM_NEED(place, session->error);
    if (*place == 0) {
        if (line.line > 0 && line.line <= file->line_count) {
            WM_NEED(line.text = trimmed(session->arena, file->lines[line.line - 1]),
                    session->error);
        }
        WM_PUSH(session->arena, row->lines, row->line_count, session->error, line);
        *place = row->line_count;
    }
    *number = (uint32_t)*place;
    return WM_OK;
}

static wm_status record(recorder *state) {
    const wm_trace *trace = &state->session->device->trace;
    for (const wm_traced_site *site = trace->sites; site < trace->sites + trace->site_count;
         site++) {
        uint32_t number = 0;
        WM_TRY(find_line(state, &site->instruction->location, 0, &number));
        wm_counts_add(&state->row->lines[number - 1].counts, &site->counts);
    }
    return WM_OK;
}

wm_status wm_session_record_lines(wm_session *session, wm_row *row) {
    recorder state = {.session = session, .row = row};
    row->lines = NULL;
    row->line_count = 0;
    const wm_status status = session->options->without_lines ? WM_OK : record(&state);
    const size_t most = session->options->most_lines;
    row->line_count =
        most > 0 && row->line_count * session->rows->count > most ? 0 : row->line_count;
    wm_arena_free(&state.arena);
    return status;
}
