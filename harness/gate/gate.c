#include "gate/gate.h"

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
    wm_command_line line;
    const char *data;    /* the folder that its programs run in, if not their own */
    const char *subject; /* of files that have left their repository, as JSON */
    const char *folder;  /* of its results */
} side;

typedef struct {
    const wm_gate *gate;
    side sides[2];
    uint64_t seed; /* the work tree's, so that both have the same inputs */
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

static GStrv list_arguments(const session *own, const side *which, const char *out) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *input = g_build_filename(own->gate->work, "input", NULL);
    g_autofree char *seed = g_strdup_printf("%" PRIu64, own->seed);
    g_strv_builder_add_many(words, "/proc/self/exe", "run", "--out", out, "--keep-outputs",
                            own->runs->outputs, "--keep-input", input, "--seed", seed, NULL);
    for (const char *const *option = own->gate->options; *option != NULL; option++) {
        g_strv_builder_add(words, *option);
    }
    add_option(words, "--subject", which->subject);
    add_option(words, "--program-folder", which->data);
    for (size_t i = 0; i < which->line.flag_count; i++) {
        add_option(words, "--nvcc", which->line.flags[i]);
    }
    for (size_t i = 0; i < which->line.source_count; i++) {
        g_strv_builder_add(words, which->line.sources[i]);
    }
    g_strv_builder_add(words, "--");
    for (size_t i = 0; i < which->line.argument_count; i++) {
        g_strv_builder_add(words, which->line.arguments[i]);
    }
    return g_strv_builder_end(words);
}

static wm_status run_side(const session *own, const side *which, uint64_t number) {
    g_autofree char *out = g_strdup_printf("%s/%" PRIu64 ".json", which->folder, number);
    g_auto(GStrv) arguments = list_arguments(own, which, out);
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
        has_references |= config.benchmarks[i].workload->reference != NULL;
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
    const char *folder = wm_path_folder(gate->arena, gate->line.sources[0]);
    /* A program's data is seldom in git, and both sides must read the same. */
    sides[0] = (side){.name = gate->base, .data = gate->line.of_program ? NULL : folder};
    sides[1] = (side){.name = "the work tree", .line = gate->line};
    WM_TRY(wm_gate_prepare_base(gate, &sides[0].line, own->error));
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

/* Only another run of the base tells a program that draws new inputs from one that was changed. */
static wm_status run_base_again_if_needed(const session *own) {
    wm_results first[2];
    bool needed = false;
    for (size_t i = 0; i < 2; i++) {
        g_autofree char *path = g_build_filename(own->sides[i].folder, "1.json", NULL);
        WM_TRY(
            wm_results_load_lean(path, &(wm_lean_pool){{own->gate->arena}}, &first[i], own->error));
    }
    wm_programs_send_other_inputs(own->gate->arena, &first[0], &first[1], &needed);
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
    return own.count == 1 ? run_base_again_if_needed(&own) : WM_OK;
}
