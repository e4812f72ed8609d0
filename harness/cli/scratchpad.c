/* warpmark scratchpad */
#include "base/limits.h"
#include "cli/common.h"
#include "cli/payoff.h"
#include "ptx/symbol.h"
#include "report/page/plan_chart.h"
#include "report/tables/plans.h"
#include "report/text/table.h"
#include "scratchpad/csv.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_ARCH = 50,
    NEWEST_ARCH = 999
};

typedef struct {
    wm_planning planning;
    const char *out;
    bool json;
    bool dot;
    uint64_t threads; /* 0: each kernel's own bound */
    wm_arena *arena;
    wm_error *error;
} job;

static wm_status save_lifetimes(const job *work, const wm_plan *plan) {
    wm_bytes text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    WM_NEED(stream, work->error);
    wm_lifetimes_write(stream, plan);
    return wm_cli_save_draft(stream, &text, WM_OK, work->out, work->error);
}

static wm_status plan_lifetimes(const job *work) {
    wm_bytes text;
    wm_plan plan;
    WM_TRY(wm_file_read_text(work->arena, work->planning.path, WM_LIMIT_TEXT_BYTES, &text,
                             work->error));
    WM_TRY(wm_lifetimes_parse(work->arena, work->planning.path, text.data, &plan, work->error));
    plan.name = wm_path_name(work->planning.path);
    WM_TRY(wm_plan_solve(&plan, work->planning.planner, work->planning.steps, work->error));
    if (work->out != NULL) {
        WM_TRY(save_lifetimes(work, &plan));
    }
    if (work->json) {
        return wm_cli_print_json(json_pack("{s[o]}", "plans", wm_plan_to_json(&plan)), work->error);
    }
    if (work->dot) {
        wm_chart_print_dot(stdout, &plan);
        return WM_OK;
    }
    wm_print_heading(stdout, WM_STYLE_PLAIN, "%s", plan.name);
    return wm_print_plan(&work->planning, &plan, "time");
}

static wm_status plan_kernels(job *work) {
    WM_TRY(wm_plan_source(&work->planning));
    if (work->planning.kernels.count == 0) {
        return WM_FAIL(work->error, WM_BAD_INPUT,
                       "%s: no kernel; a template needs an instance in the file",
                       work->planning.path);
    }
    if (work->out != NULL) {
        WM_TRY(wm_file_replace(work->out, work->planning.rewritten,
                               strlen(work->planning.rewritten), work->error));
    }
    for (size_t i = 0; i < work->planning.kernels.count; i++) {
        wm_plan *plan = &work->planning.kernels.items[i].plan;
        wm_symbol symbol;
        WM_TRY(wm_symbol_read(work->arena, plan->name, &symbol, work->error));
        plan->name = symbol.name;
    }
    if (work->json) {
        json_t *document = NULL;
        WM_TRY(wm_kernel_plans_to_json(&work->planning, &document));
        return wm_cli_print_json(document, work->error);
    }
    for (size_t i = 0; i < work->planning.kernels.count; i++) {
        const wm_kernel_plan *plan = &work->planning.kernels.items[i];
        if (!work->dot) {
            WM_TRY(wm_print_kernel_plan(&work->planning, plan, work->threads));
        } else if (plan->plan.count > 0) {
            wm_chart_print_dot(stdout, &plan->plan);
        }
    }
    return WM_OK;
}

static wm_status read_options(wm_invocation *call, job *work) {
    size_t planner = WM_PLANNER_PACKED;
    const char **flags = NULL;
    size_t count = 0;
    WM_TRY(wm_option_choice(call, "planner", wm_planner_names, &planner, work->error));
    work->planning.planner = (wm_planner)planner;
    WM_TRY(wm_option_whole(call, "steps", 0, INT64_MAX, &work->planning.steps, work->error));
    WM_TRY(
        wm_option_whole(call, "arch", OLDEST_ARCH, NEWEST_ARCH, &work->planning.arch, work->error));
    WM_TRY(wm_option_whole(call, "threads", 1, WM_BLOCK_THREADS, &work->threads, work->error));
    wm_option_all(call, "nvcc-flag", &flags, &count);
    WM_NEW(work->arena, work->planning.flags, count + 1, work->error);
    for (size_t i = 0; i < count; i++) {
        work->planning.flags[i] = flags[i];
    }
    if (work->json && work->dot) {
        return WM_FAIL(work->error, WM_BAD_INPUT, "give --json or --dot, not both");
    }
    if (work->out != NULL && wm_path_is_same_file(work->out, work->planning.path)) {
        return WM_FAIL(work->error, WM_BAD_INPUT, "--out would overwrite the input, %s",
                       work->planning.path);
    }
    const wm_out_kind kind =
        wm_path_has_suffix(work->planning.path, ".csv") ? WM_OUT_PLAN : WM_OUT_PTX;
    return work->out != NULL ? wm_cli_prepare_out(work->out, kind, NULL, work->error) : WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *path = call->operands[0];
    const bool lifetimes = wm_path_has_suffix(path, ".csv");
    job work = {.arena = &call->arena,
                .error = error,

                .out = wm_option_text(call, "out"),
                .json = wm_option_text(call, "json") != NULL,
                .dot = wm_option_text(call, "dot") != NULL,
                .planning = {.arena = &call->arena,
                             .error = error,
                             .path = path,
                             .adds_barriers = wm_option_text(call, "add-barriers") != NULL,
                             .steps = lifetimes ? WM_PLAN_STEPS : WM_PLAN_KERNEL_STEPS}};
    const bool config = wm_path_has_suffix(path, ".json");
    for (size_t i = 0; i < call->option_count; i++) {
        const char *name = call->options[i].name;
        const bool barriers = strcmp(name, "add-barriers") == 0;
        if (barriers ? lifetimes : config != (strcmp(name, "device") == 0)) {
            return WM_FAIL(error, WM_BAD_INPUT, "--%s does not go with %s", name, path);
        }
    }
    if (config) {
        return wm_cli_judge_pass(call, error);
    }
    if (!lifetimes && !wm_path_has_suffix(path, ".cu") && !wm_path_has_suffix(path, ".ptx")) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: the name must end in .cu, .ptx, .csv or .json",
                       path);
    }
    WM_TRY(read_options(call, &work));
    return lifetimes ? plan_lifetimes(&work) : plan_kernels(&work);
}

const wm_command wm_scratchpad_command = {
    .name = "scratchpad",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "plan shared memory for a .cu, .ptx or .csv file; for a config, say if that pays",
    .options =
        (const wm_option[]){
            {"planner", "NAME", "coloured (a slot for each colour) or packed (the default)"},
            {"add-barriers", NULL, "add the barriers that would let more arrays share"},
            {"device", "D[,D...]", "for a config: the emulated cards; emu:h100 by default"},
            {"out", "FILE", "write the rewritten PTX, or the CSV with an offset column"},
            {"json", NULL, "print JSON"},
            {"dot", NULL, "print the interference graph, for Graphviz"},
            {"steps", "N", "the packed planner's budget"},
            {"threads", "N", "of a block; by default the kernel's launch bound, or 256"},
            {"arch", "N", "compile for sm_N; by default the first of 75, 80 and 90 that works"},
            {"nvcc-flag", "FLAG", "pass this to nvcc; may be repeated"},
            {0}},
    .run = run,
};
