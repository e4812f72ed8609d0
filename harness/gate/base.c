/* The base's side: a revision's files, apart from the work tree's. */
#include "base/hash.h"
#include "compile/toolkit.h"
#include "gate/gate.h"
#include "gate/revision.h"
#include "gate/store.h"

#include <glib.h>
#include <unistd.h>

/* A flag that names a file or folder, as -I does, names the revision's if that has one. */
static void export_flag(wm_arena *arena, const wm_revision *revision, const char *flag,
                        const char **exported) {
    const size_t name = flag[0] != '-' ? 0 : flag[1] == 'I' ? 2 : strcspn(flag, "=");
    const size_t start = name + (flag[name] == '=');
    const char *path = NULL;
    *exported = flag;
    /* Both sides must be built with the same macros. */
    if (strncmp(flag, "-D", 2) == 0) {
        return;
    }
    wm_revision_path(arena, revision, flag + start, &path);
    *exported =
        access(path, F_OK) == 0 ? wm_arena_format(arena, "%.*s%s", (int)start, flag, path) : flag;
}

/* A command that names the work tree by its whole path names the revision's. */
static const char *export_text(wm_arena *arena, const wm_revision *revision, const char *text) {
    g_autofree char *root = g_regex_escape_string(revision->root, -1);
    g_autoptr(GRegex) whole =
        g_regex_new(wm_arena_format(arena, "%s(?![^/\\s\"';&|)])", root), G_REGEX_RAW, 0, NULL);
    g_autofree char *moved = g_regex_replace_literal(
        whole, text, -1, 0, wm_path_join(arena, revision->work, "tree"), 0, NULL);
    return wm_arena_format(arena, "%s", moved);
}

static wm_status export_line(wm_arena *arena, const wm_revision *revision,
                             const wm_command_line *line, wm_command_line *exported,
                             wm_error *error) {
    *exported = *line;
    if (wm_line_is_command(line)) {
        exported->build = line->build == NULL ? NULL : export_text(arena, revision, line->build);
        WM_NEW(arena, exported->arguments, line->argument_count, error);
        for (size_t i = 0; i < line->argument_count; i++) {
            exported->arguments[i] = export_text(arena, revision, line->arguments[i]);
        }
        return WM_OK;
    }
    WM_NEW(arena, exported->sources, line->source_count, error);
    WM_NEW(arena, exported->flags, line->flag_count, error);
    exported->sources[0] = revision->config;
    for (size_t i = 1; i < line->source_count; i++) {
        wm_revision_path(arena, revision, line->sources[i], &exported->sources[i]);
    }
    for (size_t i = 0; i < line->flag_count; i++) {
        export_flag(arena, revision, line->flags[i], &exported->flags[i]);
    }
    return WM_OK;
}

static void hear_path(void *context, const char *path) {
    GPtrArray *paths = context;
    if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL)) {
        g_ptr_array_add(paths, g_strdup(path));
    }
}

/* Otherwise the gate would compare the work tree with itself, and pass. */
static wm_status check_apart(const wm_gate *gate, const GPtrArray *paths,
                             const wm_revision *revision, wm_error *error) {
    wm_error warning = {""};
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        wm_place place = WM_PLACE_APART;
        WM_TRY(wm_revision_place(gate->arena, revision, path, &place, error));
        if (place == WM_PLACE_WORK_TREE) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "\"%s\" leads into the work tree at every revision, so both sides would "
                           "compile the same file; reach it by a path relative to the config, not "
                           "by an absolute path or link, or by CPATH",
                           path);
        }
        if (place == WM_PLACE_IGNORED && warning.text[0] == '\0') {
            wm_error_set(&warning,
                         "warning: both sides compile files that git ignores, such as %s; a change "
                         "to them is not seen",
                         path);
            gate->say(warning.text);
        }
    }
    return WM_OK;
}

static wm_status export_base(const wm_gate *gate, uint64_t builds, wm_revision *revision,
                             wm_gate_side *side, wm_error *error) {
    const char *anchor = wm_gate_anchor(gate);
    wm_toolkit toolkit;
    wm_toolkit_find(gate->arena, &toolkit);
    WM_TRY(wm_revision_find(gate->arena, anchor, gate->base, revision, error));
    const char *identity = wm_arena_format(gate->arena, "%s\n%s\n%s%s", revision->commit,
                                           revision->root, revision->prefix, wm_path_name(anchor));
    const char *kept =
        builds == 0
            ? NULL
            : wm_store_take(gate->arena,
                            wm_hash_text(wm_hash_number(builds, toolkit.identity), identity));
    WM_TRY(
        wm_revision_export(gate->arena, anchor, kept != NULL ? kept : gate->work, revision, error));
    side->marks = revision->work;
    /* A program's data is seldom in git, and both sides must read the same. */
    side->folder = wm_line_is_command(&gate->line) ? wm_path_folder(gate->arena, revision->config)
                   : gate->line.of_program         ? NULL
                                                   : wm_path_folder(gate->arena, anchor);
    return export_line(gate->arena, revision, &gate->line, &side->line, error);
}

wm_status wm_gate_prepare_base(const wm_gate *gate, uint64_t builds, wm_gate_side *side,
                               wm_error *error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    wm_overrides overrides = gate->overrides;
    wm_revision revision;
    wm_config config;
    wm_jobs jobs;
    wm_error cause;
    WM_TRY(export_base(gate, builds, &revision, side, error));
    overrides.program_folder = side->folder;
    overrides.build_marks = side->marks;
    overrides.listener = (wm_build_listener){.read = hear_path, .context = paths};
    wm_error_set(&cause, "Building %s", gate->base);
    gate->say(cause.text);
    wm_status status = wm_config_of_line(&side->line, gate->registry, &overrides, &config, &cause);
    for (size_t i = 0; i < gate->devices->count && status == WM_OK; i++) {
        status = wm_config_jobs(&config, &gate->devices->items[i], &jobs, &cause);
    }
    wm_config_free(&config);
    WM_TRY(check_apart(gate, paths, &revision, error));
    if (status == WM_BAD_INPUT && wm_line_is_command(&gate->line)) {
        return WM_FAIL(error, status,
                       "%s cannot be run, so there is nothing to compare with; --build must make "
                       "all that git does not hold: %s",
                       gate->base, cause.text);
    }
    if (status == WM_BAD_INPUT) {
        return WM_FAIL(
            error, status,
            "%s cannot run this config, so there is nothing to compare with; it may lack a file, "
            "workload or variant that is new, or a submodule's commit may not be fetched: %s",
            gate->base, cause.text);
    }
    return status == WM_OK ? WM_OK : WM_FAIL(error, status, "%s", cause.text);
}
