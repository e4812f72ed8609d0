/* warpmark scratchpad */
#include "base/limits.h"
#include "card/occupancy.h"
#include "cli/common.h"
#include "compile/assemble.h"
#include "compile/nvcc.h"
#include "ptx/symbol.h"
#include "report/table.h"
#include "report/text.h"
#include "scratchpad/chart.h"
#include "scratchpad/csv.h"
#include "scratchpad/hints.h"
#include "scratchpad/rewrite.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    USUAL_THREADS = 256,
    OLDEST_ARCH = 50,
    NEWEST_ARCH = 999
};

typedef struct {
    wm_arena *arena;
    wm_error *error;
    const char *path;
    const char *out;
    bool json;
    bool dot;
    wm_planner planner;
    uint64_t steps;
    uint64_t arch;    /* 0: the oldest that takes the file */
    uint64_t threads; /* 0: each kernel's own bound */
    const char **flags;

    wm_ptx_module module;
    wm_kernel_plans kernels;
    const char *rewritten;
} job;

static json_t *plan_json(const wm_plan *plan) {
    json_t *buffers = json_array();
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        wm_json_add(&buffers,
                    json_pack("{sosIsIsIsIsI}", "name", wm_json_text(buffer->name), "size",
                              (json_int_t)buffer->size, "offset", (json_int_t)buffer->offset,
                              "alignment", (json_int_t)buffer->alignment, "lower",
                              (json_int_t)buffer->lower, "upper", (json_int_t)buffer->upper));
    }
    return json_pack("{sosIsIsIsbso}", "name", wm_json_text(plan->name), "bytes_before",
                     (json_int_t)plan->bytes_before, "bytes_after", (json_int_t)plan->bytes_after,
                     "lower_bound", (json_int_t)plan->lower_bound, "optimal", plan->optimal,
                     "buffers", buffers);
}

static wm_status print_plan(const job *work, const wm_plan *plan, const char *axis_name) {
    wm_print_note(stdout, WM_STYLE_PLAIN,
                  "%" PRIu64 " bytes before, %" PRIu64
                  " after (%s, %.1f%% less); lower bound %" PRIu64 "; %s",
                  plan->bytes_before, plan->bytes_after, wm_planner_names[work->planner],
                  100 * (1 - (double)plan->bytes_after / (double)plan->bytes_before),
                  plan->lower_bound, plan->optimal ? "proved optimal" : "not proved optimal");
    putchar('\n');
    wm_chart_print(stdout, plan, axis_name);
    putchar('\n');
    if (plan->count > WM_CHART_LETTERS) {
        wm_print_note(stdout, WM_STYLE_PLAIN,
                      "Letters repeat among the %u buffers; --out or --json gives each offset.",
                      plan->count);
        return WM_OK;
    }
    wm_table table = {0};
    WM_TABLE_ROW(&table, "key", "name", "bytes", "offset", "first", "last");
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        wm_table_cell(&table, "%c", wm_chart_letter(i));
        wm_table_cell(&table, "%s", buffer->name);
        wm_table_cell(&table, "%" PRIu64, buffer->size);
        wm_table_cell(&table, "%" PRIu64, buffer->offset);
        wm_table_cell(&table, "%" PRId64, buffer->lower);
        wm_table_cell(&table, "%" PRId64, buffer->upper - 1);
    }
    return wm_table_print(&table, stdout, WM_STYLE_PLAIN, work->error);
}

static wm_status save_lifetimes(const job *work, const wm_plan *plan) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    WM_NEED(stream, work->error);
    wm_lifetimes_write(stream, plan);
    const bool failed = ferror(stream) != 0;
    const wm_status status = fclose(stream) != 0 || failed
                                 ? WM_NO_MEMORY(work->error)
                                 : wm_file_replace(work->out, text, size, work->error);
    free(text);
    return status;
}

static wm_status plan_lifetimes(const job *work) {
    wm_bytes text;
    wm_plan plan;
    WM_TRY(wm_file_read_text(work->arena, work->path, WM_LIMIT_TEXT_BYTES, &text, work->error));
    WM_TRY(wm_lifetimes_parse(work->arena, work->path, text.data, &plan, work->error));
    plan.name = wm_path_name(work->path);
    WM_TRY(wm_plan_solve(&plan, work->planner, work->steps, work->error));
    WM_TRY(work->out != NULL ? save_lifetimes(work, &plan) : WM_OK);
    if (work->json) {
        return wm_cli_print_json(json_pack("{s[o]}", "plans", plan_json(&plan)), work->error);
    }
    if (work->dot) {
        wm_chart_print_dot(stdout, &plan);
        return WM_OK;
    }
    wm_print_heading(stdout, WM_STYLE_PLAIN, "%s", plan.name);
    return print_plan(work, &plan, "time");
}

static uint32_t threads_of(const job *work, const wm_ptx_function *kernel) {
    const uint32_t *block = kernel->required_block;
    const uint64_t own = wm_max(kernel->most_threads, (uint64_t)block[0] * block[1] * block[2]);
    return (uint32_t)wm_min(work->threads != 0 ? work->threads
                            : own != 0         ? own
                                               : USUAL_THREADS,
                            WM_BLOCK_THREADS);
}

/* Adds the cells for one version of a kernel on one card: its blocks an SM, and its registers. */
static wm_status add_fit(const job *work, const wm_kernel_plan *plan, const wm_card *card,
                         bool after, wm_table *table) {
    const uint64_t bytes = after ? plan->plan.bytes_after : plan->plan.bytes_before;
    wm_resources resources = wm_resources_unknown();
    const char *log = NULL;
    if (bytes > WM_STATIC_SHARED_BYTES) {
        wm_table_cell(table, "over 48 KiB");
        wm_table_cell(table, "-");
        return WM_OK;
    }
    WM_TRY(wm_assemble_log(work->arena, after ? work->rewritten : work->module.text, card->arch,
                           &log, work->error));
    wm_resources_read_log(&resources, log, plan->flow.kernel->name);
    const bool known = !isnan(resources.registers);
    wm_table_cell(table, "%u",
                  wm_occupancy_blocks(card, threads_of(work, plan->flow.kernel),
                                      known ? (uint32_t)resources.registers : 1, (uint32_t)bytes));
    wm_table_cell(table, "%s", known ? wm_text_count(resources.registers).text : "ignored");
    return WM_OK;
}

static wm_status print_occupancy(const job *work, const wm_kernel_plan *plan) {
    wm_table table = {0};
    wm_status status = WM_OK;
    printf("\n  Blocks of %u threads on an SM:\n", threads_of(work, plan->flow.kernel));
    WM_TABLE_ROW(&table, "card", "before", "registers", "after", "registers");
    for (size_t i = 0; i < 2 * wm_card_count() && status == WM_OK; i++) {
        const wm_card *card = wm_card_at(i / 2);
        if (i % 2 == 0) {
            wm_table_cell(&table, "%s", card->name);
        }
        status = add_fit(work, plan, card, i % 2 == 1, &table);
    }
    if (status != WM_OK) {
        wm_arena_free(&table.arena);
        return status;
    }
    return wm_table_print(&table, stdout, WM_STYLE_PLAIN, work->error);
}

/* The notes of the analysis, and then the hints. */
static wm_status gather_notes(const job *work, const wm_kernel_plan *plan, const char ***notes,
                              size_t *count) {
    wm_hints hints;
    WM_TRY(wm_hints_find(plan, work->planner, &hints, work->error));
    for (size_t i = 0; i < plan->note_count; i++) {
        WM_PUSH(work->arena, *notes, *count, work->error, plan->notes[i]);
    }
    for (size_t i = 0; i < hints.count; i++) {
        const wm_hint *hint = &hints.items[i];
        const char *note = wm_arena_format(
            work->arena,
            "%s:%u: one more barrier before this use of %s would bring the kernel to %" PRIu64
            " bytes",
            hint->place->location.file, hint->place->location.line, hint->array, hint->bytes);
        WM_NEED(note, work->error);
        WM_PUSH(work->arena, *notes, *count, work->error, note);
    }
    return WM_OK;
}

static wm_status print_kernel(const job *work, const wm_kernel_plan *plan) {
    const char **notes = NULL;
    size_t count = 0;
    WM_TRY(gather_notes(work, plan, &notes, &count));
    wm_print_heading(stdout, WM_STYLE_PLAIN, "%s (PTX for sm_%u)", plan->plan.name,
                     work->module.arch);
    if (plan->plan.count > 0) {
        WM_TRY(print_plan(work, &plan->plan, "region"));
        WM_TRY(print_occupancy(work, plan));
        fputs(count > 0 || !wm_kernel_plan_gains(plan) ? "\n" : "", stdout);
    }
    if (!wm_kernel_plan_gains(plan)) {
        wm_print_note(stdout, WM_STYLE_PLAIN, "%s: left as it is",
                      plan->plan.count == 0 ? "no static shared arrays" : "nothing to gain");
    }
    for (size_t i = 0; i < count; i++) {
        wm_print_note(stdout, WM_STYLE_PLAIN, "%s", notes[i]);
    }
    return WM_OK;
}

static wm_status print_kernels_json(const job *work) {
    json_t *plans = json_array();
    for (size_t i = 0; i < work->kernels.count; i++) {
        const char **notes = NULL;
        size_t count = 0;
        const wm_status status = gather_notes(work, &work->kernels.items[i], &notes, &count);
        if (status != WM_OK) {
            json_decref(plans);
            return status;
        }
        json_t *plan = plan_json(&work->kernels.items[i].plan);
        json_t *list = json_array();
        for (size_t note = 0; note < count; note++) {
            wm_json_add(&list, wm_json_text(notes[note]));
        }
        wm_json_put(&plan, "symbol", wm_json_text(work->kernels.items[i].flow.kernel->name));
        wm_json_put(&plan, "notes", list);
        wm_json_add(&plans, plan);
    }
    return wm_cli_print_json(json_pack("{so}", "plans", plans), work->error);
}

static wm_status plan_for(job *work, uint32_t arch) {
    const char *ptx = NULL;
    WM_TRY(wm_compile_file(work->arena, work->path, arch, work->flags, &ptx, work->error));
    WM_TRY(wm_ptx_parse(work->arena, work->path, ptx, &work->module, work->error));
    WM_TRY(wm_kernel_plans_make(work->arena, &work->module, work->planner, work->steps,
                                &work->kernels, work->error));
    return wm_rewrite_module(work->arena, &work->module, &work->kernels, &work->rewritten,
                             work->error);
}

/* The oldest feature level that nvcc and ptxas accept gives PTX for the most cards. */
static wm_status plan_source(job *work) {
    static const uint32_t levels[] = {75, 80, 90};
    const bool choose = work->arch == 0 && wm_path_has_suffix(work->path, ".cu");
    for (size_t i = 0; choose && i + 1 < WM_COUNT(levels); i++) {
        const char *log = NULL;
        const wm_status status = plan_for(work, levels[i]);
        WM_TRY(status == WM_OK
                   ? wm_assemble_log(work->arena, work->rewritten, levels[i], &log, work->error)
               : status == WM_BAD_INPUT ? WM_OK
                                        : status);
        if (log != NULL) {
            return WM_OK;
        }
    }
    return plan_for(work, work->arch != 0 ? (uint32_t)work->arch : levels[WM_COUNT(levels) - 1]);
}

static wm_status plan_kernels(job *work) {
    WM_TRY(plan_source(work));
    if (work->kernels.count == 0) {
        return WM_FAIL(work->error, WM_BAD_INPUT,
                       "%s: no kernel; a template needs an instance in the file", work->path);
    }
    if (work->out != NULL) {
        WM_TRY(wm_file_replace(work->out, work->rewritten, strlen(work->rewritten), work->error));
    }
    for (size_t i = 0; i < work->kernels.count; i++) {
        wm_plan *plan = &work->kernels.items[i].plan;
        wm_symbol symbol;
        WM_TRY(wm_symbol_read(work->arena, plan->name, &symbol, work->error));
        plan->name = symbol.name;
    }
    if (work->json) {
        return print_kernels_json(work);
    }
    for (size_t i = 0; i < work->kernels.count; i++) {
        const wm_kernel_plan *plan = &work->kernels.items[i];
        if (!work->dot) {
            WM_TRY(print_kernel(work, plan));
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
    work->planner = (wm_planner)planner;
    WM_TRY(wm_option_whole(call, "steps", 0, INT64_MAX, &work->steps, work->error));
    WM_TRY(wm_option_whole(call, "arch", OLDEST_ARCH, NEWEST_ARCH, &work->arch, work->error));
    WM_TRY(wm_option_whole(call, "threads", 1, WM_BLOCK_THREADS, &work->threads, work->error));
    WM_TRY(wm_option_all(call, "nvcc-flag", &flags, &count, work->error));
    WM_NEW(work->arena, work->flags, count + 1, work->error);
    for (size_t i = 0; i < count; i++) {
        work->flags[i] = flags[i];
    }
    if (work->json && work->dot) {
        return WM_FAIL(work->error, WM_BAD_INPUT, "give --json or --dot, not both");
    }
    if (work->out != NULL && wm_path_is_same_file(work->out, work->path)) {
        return WM_FAIL(work->error, WM_BAD_INPUT, "--out would overwrite the input, %s",
                       work->path);
    }
    return work->out != NULL ? wm_file_prepare_target(work->out, work->error) : WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *path = call->operands[0];
    const bool lifetimes = wm_path_has_suffix(path, ".csv");
    job work = {.arena = &call->arena,
                .error = error,
                .path = path,
                .out = wm_option_text(call, "out"),
                .json = wm_option_text(call, "json") != NULL,
                .dot = wm_option_text(call, "dot") != NULL,
                .steps = lifetimes ? WM_PLAN_STEPS : WM_PLAN_KERNEL_STEPS};
    if (!lifetimes && !wm_path_has_suffix(path, ".cu") && !wm_path_has_suffix(path, ".ptx")) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: the name must end in .cu, .ptx or .csv", path);
    }
    WM_TRY(read_options(call, &work));
    return lifetimes ? plan_lifetimes(&work) : plan_kernels(&work);
}

const wm_command wm_scratchpad_command = {
    .name = "scratchpad",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "plan shared memory for a .cu or .ptx file, or for a .csv of lifetimes",
    .options =
        (const wm_option[]){
            {"planner", "NAME", "coloured (a slot for each colour) or packed (the default)"},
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
