#include "report/tables/plans.h"

#include "base/sizes.h"
#include "card/occupancy.h"
#include "compile/assemble.h"
#include "report/page/plan_chart.h"
#include "report/text/table.h"
#include "report/text/text.h"
#include "scratchpad/hints.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_THREADS = 256
};

json_t *wm_plan_to_json(const wm_plan *plan) {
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

wm_status wm_print_plan(const wm_planning *work, const wm_plan *plan, const char *axis_name) {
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

static uint32_t threads_of(uint64_t asked, const wm_ptx_function *kernel) {
    const uint32_t *block = kernel->required_block;
    const uint64_t own = wm_max(kernel->most_threads, (uint64_t)block[0] * block[1] * block[2]);
    return (uint32_t)wm_min(asked != 0 ? asked : own != 0 ? own : USUAL_THREADS, WM_BLOCK_THREADS);
}

/* Adds the cells for one version of a kernel on one card: its blocks an SM, and its registers. */
static wm_status add_fit(const wm_planning *work, const wm_kernel_plan *plan, const wm_card *card,
                         uint32_t threads, bool after, wm_table *table) {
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
                  wm_occupancy_blocks(card, threads, known ? (uint32_t)resources.registers : 1,
                                      (uint32_t)bytes));
    wm_table_cell(table, "%s", known ? wm_text_count(resources.registers).text : "ignored");
    return WM_OK;
}

static wm_status print_occupancy(const wm_planning *work, const wm_kernel_plan *plan,
                                 uint32_t threads) {
    wm_table table = {0};
    wm_status status = WM_OK;
    printf("\n  Blocks of %u threads on an SM:\n", threads);
    WM_TABLE_ROW(&table, "card", "before", "registers", "after", "registers");
    for (size_t i = 0; i < 2 * wm_card_count() && status == WM_OK; i++) {
        const wm_card *card = wm_card_at(i / 2);
        if (i % 2 == 0) {
            wm_table_cell(&table, "%s", card->name);
        }
        status = add_fit(work, plan, card, threads, i % 2 == 1, &table);
    }
    if (status != WM_OK) {
        wm_arena_free(&table.arena);
        return status;
    }
    return wm_table_print(&table, stdout, WM_STYLE_PLAIN, work->error);
}

/* The barriers that were added, the notes of the analysis, and then the hints. */
static wm_status gather_notes(const wm_planning *work, const wm_kernel_plan *plan,
                              const char ***notes, size_t *count) {
    wm_hints hints;
    WM_TRY(wm_hints_find(plan, work->planner, &hints, work->error));
    for (size_t i = 0; i < work->barriers.count; i++) {
        if (strcmp(work->barriers.items[i].kernel, plan->flow.kernel->name) == 0) {
            WM_PUSH(work->arena, *notes, *count, work->barriers.items[i].text);
        }
    }
    for (size_t i = 0; i < plan->note_count; i++) {
        WM_PUSH(work->arena, *notes, *count, plan->notes[i]);
    }
    for (size_t i = 0; i < hints.count; i++) {
        const wm_hint *hint = &hints.items[i];
        const char *note = wm_arena_format(
            work->arena,
            "%s:%u: one more barrier before this use of %s would bring the kernel to %" PRIu64
            " bytes",
            hint->place->location.file, hint->place->location.line, hint->array, hint->bytes);
        WM_PUSH(work->arena, *notes, *count, note);
    }
    return WM_OK;
}

wm_status wm_print_kernel_plan(const wm_planning *work, const wm_kernel_plan *plan,
                               uint64_t threads) {
    const char **notes = NULL;
    size_t count = 0;
    WM_TRY(gather_notes(work, plan, &notes, &count));
    wm_print_heading(stdout, WM_STYLE_PLAIN, "%s (PTX for sm_%u)", plan->plan.name,
                     work->module.arch);
    if (plan->plan.count > 0) {
        WM_TRY(wm_print_plan(work, &plan->plan, "region"));
        WM_TRY(print_occupancy(work, plan, threads_of(threads, plan->flow.kernel)));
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

wm_status wm_kernel_plans_to_json(const wm_planning *work, json_t **document) {
    json_t *plans = json_array();
    for (size_t i = 0; i < work->kernels.count; i++) {
        const char **notes = NULL;
        size_t count = 0;
        const wm_status status = gather_notes(work, &work->kernels.items[i], &notes, &count);
        if (status != WM_OK) {
            json_decref(plans);
            return status;
        }
        json_t *plan = wm_plan_to_json(&work->kernels.items[i].plan);
        json_t *list = json_array();
        for (size_t note = 0; note < count; note++) {
            wm_json_add(&list, wm_json_text(notes[note]));
        }
        wm_json_put(&plan, "symbol", wm_json_text(work->kernels.items[i].flow.kernel->name));
        wm_json_put(&plan, "notes", list);
        wm_json_add(&plans, plan);
    }
    *document = json_pack("{so}", "plans", plans);
    return WM_OK;
}
