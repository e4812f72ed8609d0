/* warpmark gate */
#include "base/process.h"
#include "base/workspace.h"
#include "cli/comparing.h"
#include "compare/revision.h"
#include "report/text.h"
#include "result/write.h"
#include "run/subject.h"

#include <inttypes.h>

#include <stdlib.h>
#include <unistd.h>

#define OUTPUTS_FOLDER "outputs"

enum {
    TIMED_RUNS = 5,
    MOST_RUNS = 1000
};

typedef struct {
    const char *name;
    wm_command_line line; /* its config, or its program */
    const char *data;     /* the folder that its programs run in, if not their own */
    const char *folder;   /* of its results */
    const char *work;     /* the folder that both sides keep their outputs and piped input in */
    uint64_t seed;        /* the work tree's, so that both have the same inputs */
    const char *subject;  /* of files that have left their repository, as JSON */
    bool machine_failed;  /* for some rows of a run */
} side;

static wm_status list_arguments(wm_invocation *call, const side *which, const char *out,
                                const char ***arguments, wm_error *error) {
    static const char *const passed_on[] = {"device",   "filter",  "variants",    "set",
                                            "tolerate", "timeout", "fail-pattern"};
    wm_arena *arena = &call->arena;
    const char *const first[] = {"/proc/self/exe", "run",
                                 "--out",          out,
                                 "--keep-outputs", wm_path_join(arena, which->work, OUTPUTS_FOLDER),
                                 "--keep-input",   wm_path_join(arena, which->work, "input"),
                                 "--seed",         wm_arena_format(arena, "%" PRIu64, which->seed)};
    size_t count = 0;
    for (size_t i = 0; i < WM_COUNT(first); i++) {
        WM_NEED(first[i], error);
        WM_PUSH(&call->arena, *arguments, count, error, first[i]);
    }
    for (const wm_given_option *option = call->options; option < call->options + call->option_count;
         option++) {
        for (size_t i = 0; i < WM_COUNT(passed_on); i++) {
            if (strcmp(option->name, passed_on[i]) == 0) {
                const char *word =
                    wm_arena_format(&call->arena, "--%s=%s", option->name, option->value);
                WM_NEED(word, error);
                WM_PUSH(&call->arena, *arguments, count, error, word);
            }
        }
    }
    if (which->subject != NULL) {
        WM_PUSH(&call->arena, *arguments, count, error, "--subject");
        WM_PUSH(&call->arena, *arguments, count, error, which->subject);
    }
    if (which->data != NULL) {
        WM_PUSH(&call->arena, *arguments, count, error, "--program-folder");
        WM_PUSH(&call->arena, *arguments, count, error, which->data);
    }
    for (size_t i = 0; i < which->line.flag_count; i++) {
        WM_PUSH(&call->arena, *arguments, count, error, "--nvcc");
        WM_PUSH(&call->arena, *arguments, count, error, which->line.flags[i]);
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = wm_path_join(&call->arena, ".", which->line.sources[i]);
        WM_NEED(path, error);
        WM_PUSH(&call->arena, *arguments, count, error,
                which->line.sources[i][0] == '-' ? path : which->line.sources[i]);
    }
    WM_PUSH(&call->arena, *arguments, count, error, "--");
    for (size_t i = 0; i < call->passed_count; i++) {
        WM_PUSH(&call->arena, *arguments, count, error, call->passed[i]);
    }
    WM_PUSH(&call->arena, *arguments, count, error, NULL);
    return WM_OK;
}

/* A kernel that is wrong, or was not checked, is left to the comparison. */
static wm_status run_side(wm_invocation *call, side *which, uint64_t number, uint64_t runs,
                          wm_error *error) {
    const char *out = wm_arena_format(&call->arena, "%s/%" PRIu64 ".json", which->folder, number);
    const char **arguments = NULL;
    wm_process_result result;
    WM_NEED(out, error);
    WM_TRY(list_arguments(call, which, out, &arguments, error));
    wm_say(stderr, "[%" PRIu64 "/%" PRIu64 "] %s", number, runs, which->name);
    WM_TRY(wm_process_run_with_input(&call->arena, arguments, &result, error));
    const char *cause = strstr(result.errors.data, "warpmark: ");
    const bool partial = result.exit_code == WM_EXIT_ENVIRONMENT && access(out, F_OK) == 0;
    if (partial) {
        which->machine_failed = true;
        wm_write_lines(stderr, cause == NULL ? "" : cause);
    }
    if (partial || result.exit_code == WM_EXIT_SUCCESS || result.exit_code == WM_EXIT_BROKEN ||
        result.exit_code == WM_EXIT_NOT_COMPARABLE) {
        return WM_OK;
    }

    return WM_FAIL(error, result.exit_code == WM_EXIT_BAD_INPUT ? WM_BAD_INPUT : WM_ENVIRONMENT,
                   "running %s: %s", which->name,
                   cause == NULL ? result.errors.data : cause + strlen("warpmark: "));
}

/* What the compiler read for the base. */
typedef struct {
    wm_arena *arena;
    wm_map seen;
    const char **paths;
    size_t count;
    wm_status status;
} reading;

static wm_status add_path(reading *files, const char *path, wm_error *error) {
    if (wm_map_find(&files->seen, path, strlen(path)) == NULL) {
        const char *copy = wm_arena_format(files->arena, "%s", path);
        WM_NEED(copy, error);
        WM_NEED(wm_map_insert(&files->seen, files->arena, copy, strlen(copy)), error);
        WM_PUSH(files->arena, files->paths, files->count, error, copy);
    }
    return WM_OK;
}

static void hear_path(void *context, const char *path) {
    reading *files = context;
    wm_error unused;
    files->status = files->status == WM_OK ? add_path(files, path, &unused) : files->status;
}

/* Otherwise the gate would compare the work tree with itself, and pass. */
static wm_status check_apart(const reading *files, const wm_revision *revision, wm_error *error) {
    bool warned = false;
    if (files->status != WM_OK) {
        return WM_NO_MEMORY(error);
    }
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->paths[i];
        wm_place place = WM_PLACE_APART;
        WM_TRY(wm_revision_place(files->arena, revision, path, &place, error));
        if (place == WM_PLACE_WORK_TREE) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "\"%s\" leads into the work tree at every revision, so both sides would "
                           "compile the same file; reach it by a path relative to the config, not "
                           "by an absolute path or link, or by CPATH",
                           path);
        }
        if (place == WM_PLACE_IGNORED && !warned) {
            wm_say(stderr,
                   "warning: both sides compile files that git ignores, such as %s; a change to "
                   "them is not seen",
                   path);
            warned = true;
        }
    }
    return WM_OK;
}

/* Builds the base before anything is measured. Its runs then find that in the cache. */
static wm_status check_base(wm_invocation *call, const wm_revision *revision,
                            const wm_command_line *line, const wm_device_list *devices,
                            wm_error *error) {
    reading files = {.arena = &call->arena};
    wm_overrides overrides;
    wm_config config;
    wm_jobs jobs;
    wm_error cause;
    WM_TRY(wm_cli_read_overrides(call, &overrides, error));
    overrides.listener = (wm_build_listener){.read = hear_path, .context = &files};
    wm_say(stderr, "Building %s", wm_option_text(call, "base"));
    wm_status status = wm_cli_load_from(call, line, &overrides, &config, &cause);
    for (size_t i = 0; i < devices->count && status == WM_OK; i++) {
        status = wm_config_jobs(&config, &devices->items[i], &jobs, &cause);
    }
    wm_config_free(&config);

    WM_TRY(check_apart(&files, revision, error));
    if (status == WM_BAD_INPUT) {
        return WM_FAIL(
            error, status,
            "%s cannot run this config, so there is nothing to compare with; it may lack a file, "
            "workload or variant that is new, or a submodule's commit may not be fetched: %s",
            wm_option_text(call, "base"), cause.text);
    }
    return status == WM_OK ? WM_OK : WM_FAIL(error, status, "%s", cause.text);
}

/* Counts are exact, so one run a side is enough where nothing is timed. */
static wm_status count_runs(wm_invocation *call, const wm_device_list *devices, uint64_t *runs,
                            uint64_t *seed, wm_error *error) {
    wm_config config;
    const wm_status status = wm_cli_load_config(call, &config, error);
    bool has_references = false;
    *seed = config.seed;
    for (size_t i = 0; i < config.benchmark_count; i++) {
        has_references |= config.benchmarks[i].workload->reference != NULL;
    }
    wm_config_free(&config);
    WM_TRY(status);
    *runs = 1;
    for (size_t i = 0; i < devices->count; i++) {
        *runs = wm_device_can(&devices->items[i], has_references ? WM_CAN_TIME : WM_IS_GPU)
                    ? TIMED_RUNS
                    : *runs;
    }
    if (devices->notice != NULL) {
        wm_say(stderr, "%s", devices->notice);
    }
    return wm_option_whole(call, "runs", 1, MOST_RUNS, runs, error);
}

/* A flag that names a file or folder, as -I does, names the revision's if that has one. */
static wm_status export_flag(wm_arena *arena, const wm_revision *revision, const char *flag,
                             const char **exported, wm_error *error) {
    const size_t name = flag[0] != '-' ? 0 : flag[1] == 'I' ? 2 : strcspn(flag, "=");
    const size_t start = name + (flag[name] == '=');
    const char *path = NULL;
    *exported = flag;
    /* Both sides must be built with the same macros. */
    if (strncmp(flag, "-D", 2) == 0) {
        return WM_OK;
    }
    WM_TRY(wm_revision_path(arena, revision, flag + start, &path, error));
    WM_NEED(*exported = access(path, F_OK) == 0
                            ? wm_arena_format(arena, "%.*s%s", (int)start, flag, path)
                            : flag,
            error);
    return WM_OK;
}

static wm_status export_line(wm_arena *arena, const wm_revision *revision,
                             const wm_command_line *line, wm_command_line *exported,
                             wm_error *error) {
    *exported = *line;
    WM_NEW(arena, exported->sources, line->source_count, error);
    WM_NEW(arena, exported->flags, line->flag_count, error);
    exported->sources[0] = revision->config;
    for (size_t i = 1; i < line->source_count; i++) {
        WM_TRY(wm_revision_path(arena, revision, line->sources[i], &exported->sources[i], error));
    }
    for (size_t i = 0; i < line->flag_count; i++) {
        WM_TRY(export_flag(arena, revision, line->flags[i], &exported->flags[i], error));
    }
    return WM_OK;
}

static wm_status prepare_sides(wm_invocation *call, const char *work, const wm_device_list *devices,
                               side *sides, wm_error *error) {
    const char *keep = wm_option_text(call, "keep");
    const char *base = wm_option_text(call, "base");
    wm_revision revision;
    if (base == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "gate: --base REV is needed");
    }
    WM_TRY(wm_revision_export(&call->arena, call->operands[0], base, work, &revision, error));
    const char *folder = wm_path_folder(&call->arena, call->operands[0]);
    WM_NEED(folder, error);
    /* A program's data is seldom in git, and both sides must read the same. */
    sides[0] = (side){.name = base, .data = call->of_program ? NULL : folder, .work = work};
    sides[1] = (side){.name = "the work tree", .work = work};
    WM_TRY(wm_cli_read_line(call, &sides[1].line, error));
    WM_TRY(export_line(&call->arena, &revision, &sides[1].line, &sides[0].line, error));
    WM_TRY(check_base(call, &revision, &sides[0].line, devices, error));
    WM_NEED(sides[0].subject = wm_json_line(&call->arena, wm_subject_of(folder, base)), error);
    for (size_t i = 0; i < 2; i++) {
        WM_NEED(sides[i].folder =
                    wm_path_join(&call->arena, keep == NULL ? work : keep, i == 0 ? "base" : "new"),
                error);
        if (access(sides[i].folder, F_OK) == 0) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "--keep: %s exists, and its results would be mixed with these",
                           sides[i].folder);
        }
        WM_TRY(wm_folder_make(sides[i].folder, error));
    }
    return WM_OK;
}

static wm_status load_first_run(wm_arena *arena, const side *which, wm_results *results,
                                wm_error *error) {
    const char *path = wm_path_join(arena, which->folder, "1.json");
    WM_NEED(path, error);
    return wm_results_load_lean(path, &(wm_lean_pool){.arena = arena}, results, error);
}

/* Only another run of the base tells a program that draws new inputs from one that was changed. */
static wm_status run_base_again_if_needed(wm_invocation *call, side *sides, wm_error *error) {
    wm_results base;
    wm_results now;
    bool needed = false;
    WM_TRY(load_first_run(&call->arena, &sides[0], &base, error));
    WM_TRY(load_first_run(&call->arena, &sides[1], &now, error));
    WM_TRY(wm_programs_send_other_inputs(&call->arena, &base, &now, &needed, error));
    return needed ? run_side(call, &sides[0], 2, 2, error) : WM_OK;
}

static wm_status gate(wm_invocation *call, const char *work, wm_error *error) {
    wm_compare_request request;
    wm_device_list devices;
    side sides[2];
    uint64_t runs = 0;
    WM_TRY(wm_cli_read_compare_options(call, &request, error));
    WM_TRY(wm_cli_select_devices(call, NULL, &devices, error));
    uint64_t seed = 0;
    WM_TRY(count_runs(call, &devices, &runs, &seed, error));
    WM_TRY(prepare_sides(call, work, &devices, sides, error));
    sides[0].seed = sides[1].seed = seed;
    for (uint64_t number = 1; number <= runs; number++) {
        WM_TRY(run_side(call, &sides[0], number, runs, error));
        WM_TRY(run_side(call, &sides[1], number, runs, error));
    }
    if (runs == 1) {
        WM_TRY(run_base_again_if_needed(call, sides, error));
    }
    request.keep = wm_option_text(call, "keep");
    WM_NEED(request.options.outputs_folder = wm_path_join(&call->arena, work, OUTPUTS_FOLDER),
            error);
    request.options.machine_failed = sides[0].machine_failed || sides[1].machine_failed;
    return wm_cli_compare(call, &request, sides[0].folder, sides[1].folder, error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_workspace work;
    WM_TRY(wm_workspace_open(&call->arena, &work, error));
    /* Whatever the compilers leave behind then goes with the folder. */
    setenv("TMPDIR", work.path, 1);
    const wm_status status = gate(call, work.path, error);
    wm_workspace_close(&work);
    return status;
}

static const wm_option options[] = {
    {"base", "REV", "the git revision to compare with"},
    {"runs", "N", "of each side, in turn; by default 5, or 1 for counts alone"},
    {"keep", "DIR", "keep the results in DIR/base and DIR/new, and the verdicts in DIR"},
    {"tolerate", "CHECK[,...]", "as for run"},
    {"timeout", "S", "as for run"},
    {"fail-pattern", "REGEX", "as for run"},
    WM_SELECTION_OPTIONS,
    WM_COMPARE_OPTIONS,
    {0},
};

const wm_command wm_gate_command = {
    .name = "gate",
    .operands = "CONFIG | FILE.cu... [-- ARGS]",
    .takes_programs = true,
    .least_operands = 1,
    .most_operands = 1,
    .summary = "run a config at a git revision and in the work tree, in turn, and compare",
    .options = options,
    .run = run,
};
