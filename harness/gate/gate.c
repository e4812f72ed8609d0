#include "gate/gate.h"

#include "base/hash.h"
#include "base/self.h"
#include "compare/compare.h"
#include "result/lean.h"
#include "result/write.h"
#include "run/subject.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    TIMED_RUNS = 5
};

typedef struct {
    const char *name;
    wm_gate_side own;
    const char *subject; /* of files that have left their repository, as JSON */
    const char *folder;  /* of its results */
} side;

typedef struct {
    const wm_gate *gate;
    side sides[2];
    uint64_t seed;   /* the work tree's, so that both have the same inputs */
    uint64_t builds; /* a digest of the shell commands, or 0 */
    uint64_t count;
    wm_gate_runs *runs;
    wm_error *error;
} session;

static void add_option(GStrvBuilder *words, const char *name, const char *value) {
    if (value != NULL) {
        g_autofree char *word = g_strconcat(name, "=", value, NULL);
        g_strv_builder_add(words, word);
    }
}

static GStrv list_arguments(const session *own, const side *which, const char *out, bool spare) {
    const wm_command_line *line = &which->own.line;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *input = g_build_filename(own->gate->work, "input", NULL);
    g_autofree char *seed = g_strdup_printf("%" PRIu64, own->seed);
    g_strv_builder_add_many(words, "/proc/self/exe", "run", "--out", out, "--keep-outputs",
                            own->runs->outputs, "--keep-input", input, "--seed", seed, NULL);
    for (const char *const *option = own->gate->options; *option != NULL; option++) {
        g_strv_builder_add(words, *option);
    }
    add_option(words, "--subject", which->subject);
    add_option(words, "--program-folder", which->own.folder);
    add_option(words, "--built", which->own.marks);
    add_option(words, "--build", line->build);
    if (spare) {
        g_strv_builder_add(words, "--other-schedule");
    }
    for (size_t i = 0; i < line->flag_count; i++) {
        add_option(words, "--nvcc", line->flags[i]);
    }
    for (size_t i = 0; i < line->source_count; i++) {
        g_strv_builder_add(words, line->sources[i]);
    }
    g_strv_builder_add(words, "--");
    for (size_t i = 0; i < line->argument_count; i++) {
        g_strv_builder_add(words, line->arguments[i]);
    }
    return g_strv_builder_end(words);
}

static wm_status run_side(const session *own, const side *which, uint64_t number) {
    g_autofree char *out = g_strdup_printf("%s/%" PRIu64 ".json", which->folder, number);
    g_auto(GStrv) arguments = list_arguments(own, which, out, number > own->count);
    wm_process_result result;
    wm_error text;
    wm_error_set(&text, "[%" PRIu64 "/%" PRIu64 "] %s", number, wm_max(own->count, number),
                 which->name);
    own->gate->say(text.text);
    WM_TRY(wm_process_run_with_input(own->gate->arena, (const char *const *)arguments, &result,
                                     own->error));
    if (result.exit_code == WM_EXIT_ENVIRONMENT && access(out, F_OK) == 0) {
        own->runs->machine_failed = true;
        wm_self_failed(&result, &text);
        own->gate->say(text.text);
    } else if (result.exit_code != WM_EXIT_SUCCESS && result.exit_code != WM_EXIT_BROKEN &&
               result.exit_code != WM_EXIT_NOT_COMPARABLE) {
        WM_TRY_AT(wm_self_failed(&result, own->error), own->error, "running %s", which->name);
    }
    return WM_OK;
}

/* Counts are exact, so one run a side is enough where nothing is timed. */
static wm_status plan_runs(session *own) {
    const wm_gate *gate = own->gate;
    wm_config config;
    const wm_status status =
        wm_config_of_line(&gate->line, gate->registry, &gate->overrides, &config, own->error);
    bool has_references = false;
    bool timed = false;
    own->seed = config.seed;
    for (size_t i = 0; i < config.benchmark_count; i++) {
        const wm_recipe *recipe = config.benchmarks[i].recipe;
        has_references |= config.benchmarks[i].workload->reference != NULL;
        if (recipe != NULL && recipe->variants[0].program.build != NULL) {
            own->builds = wm_hash_text(own->builds, recipe->variants[0].program.build);
        }
    }
    wm_config_free(&config);
    for (size_t i = 0; i < gate->devices->count; i++) {
        timed |= wm_device_can(&gate->devices->items[i], has_references ? WM_CAN_TIME : WM_IS_GPU);
    }
    own->count = gate->runs > 0 ? gate->runs : timed ? TIMED_RUNS : 1;
    return status;
}

static wm_status prepare_sides(session *own) {
    const wm_gate *gate = own->gate;
    side *sides = own->sides;
    const char *folder = wm_path_folder(gate->arena, wm_gate_anchor(gate));
    sides[0] = (side){gate->base};
    sides[1] = (side){"the work tree",
                      {gate->line, .marks = wm_path_join(gate->arena, gate->work, "marks")}};
    WM_TRY(wm_folder_make(sides[1].own.marks, own->error));
    WM_TRY(wm_gate_prepare_base(gate, own->builds, &sides[0].own, own->error));
    WM_NEED(sides[0].subject = wm_json_line(gate->arena, wm_subject_of(folder, gate->base)),
            own->error);
    for (size_t i = 0; i < 2; i++) {
        sides[i].folder = wm_path_join(gate->arena, gate->keep == NULL ? gate->work : gate->keep,
                                       i == 0 ? "base" : "new");
        if (access(sides[i].folder, F_OK) == 0) {
            return WM_FAIL(own->error, WM_BAD_INPUT,
                           "--keep: %s exists, and its results would be mixed with these",
                           sides[i].folder);
        }
        WM_TRY(wm_folder_make(sides[i].folder, own->error));
    }
    *own->runs = (wm_gate_runs){sides[0].folder, sides[1].folder,
                                wm_path_join(gate->arena, gate->work, "outputs")};
    return WM_OK;
}

/* Otherwise the gate would compare one build with itself, and pass. */
static wm_status check_apart(const wm_results *base, const wm_results *now, wm_error *error) {
    const char *shared = NULL;
    for (const wm_row *row = now->rows; row < now->rows + now->row_count; row++) {
        bool found = row->binary == NULL;
        for (size_t i = 0; i < base->row_count && !found; i++) {
            found = base->rows[i].binary != NULL && strcmp(base->rows[i].binary, row->binary) == 0;
        }
        if (!found) {
            return WM_OK;
        }
        shared = row->binary != NULL ? row->binary : shared;
    }
    return shared == NULL ? WM_OK
                          : WM_FAIL(error, WM_BAD_INPUT,
                                    "both sides ran the one file %s; build it inside the "
                                    "repository, and name it by a relative path",
                                    wm_path_name(shared));
}

static wm_status review_first_runs(const session *own) {
    wm_results first[2];
    bool needed = false;
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *path = g_build_filename(own->sides[i].folder, "1.json", NULL);
        WM_TRY(
            wm_results_load_lean(path, &(wm_lean_pool){{own->gate->arena}}, &first[i], own->error));
    }
    WM_TRY(check_apart(&first[0], &first[1], own->error));
    if (own->count == 1) {
        WM_TRY(wm_needs_base_again(own->gate->arena, &first[0], &first[1], own->runs->outputs,
                                   &needed, own->error));
    }
    return needed ? run_side(own, &own->sides[0], 2) : WM_OK;
}

wm_status wm_gate_run(const wm_gate *gate, wm_gate_runs *runs, wm_error *error) {
    session own = {gate, .runs = runs, .error = error};
    WM_TRY(plan_runs(&own));
    WM_TRY(prepare_sides(&own));
    for (uint64_t number = 1; number <= own.count; number++) {
        WM_TRY(run_side(&own, &own.sides[0], number));
        WM_TRY(run_side(&own, &own.sides[1], number));
    }
    return review_first_runs(&own);
}
