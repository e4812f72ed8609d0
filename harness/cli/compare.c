/* warpmark compare */
#include "cli/comparing.h"
#include "report/ci/verdicts.h"

#include <math.h>

enum {
    TABLE,
    MARKDOWN,
    JUNIT,
    JSON,
    GITHUB,
    FORMAT_COUNT
};

wm_status wm_cli_read_compare_options(wm_invocation *call, wm_compare_request *request,
                                      wm_error *error) {
    const char *file = wm_option_text(call, "thresholds");
    double percent = NAN;
    WM_TRY(wm_option_real(call, "threshold", 0, 1e6, &percent, error));
    *request = (wm_compare_request){
        .options = {.thresholds.overall = percent / 100,
                    .strict = wm_option_text(call, "strict") != NULL,
                    .allow_missing = wm_option_text(call, "allow-missing") != NULL}};
    size_t basis = WM_BY_BOTH;
    WM_TRY(wm_option_choice(call, "by", wm_basis_names, &basis, error));
    request->options.basis = (wm_basis)basis;
    if (file != NULL) {
        WM_TRY(wm_thresholds_load(&call->arena, file, &request->options.thresholds, error));
    }
    return wm_option_choice(
        call, "format", (const char *const[]){"table", "markdown", "junit", "json", "github", NULL},
        &request->format, error);
}

static wm_status load_side(wm_invocation *call, const char *path, wm_result_files *files,
                           wm_error *error) {
    wm_paths paths = {0};
    WM_TRY(wm_cli_add_paths(call, path, &paths, error));
    return wm_cli_load_results(call, &paths, &(wm_lean_pool){{&call->arena}}, files, error);
}

static wm_status print_verdicts(FILE *stream, size_t format, const wm_comparison *comparison,
                                wm_error *error) {
    switch (format) {
    case JUNIT:
        wm_print_verdicts_junit(stream, comparison);
        return WM_OK;
    case GITHUB:
        wm_print_verdicts_github(stream, comparison);
        return WM_OK;
    case JSON:
        return wm_cli_write_json(stream, wm_verdicts_to_json(comparison), error);
    default:
        return wm_print_verdicts(stream, format == TABLE ? WM_STYLE_PLAIN : WM_STYLE_MARKDOWN,
                                 comparison, error);
    }
}

/* Only the gate has the outputs themselves, so a later `compare` may not repeat its verdicts. */
static wm_status keep_verdicts(wm_arena *arena, const char *folder, size_t format,
                               const wm_comparison *comparison, wm_error *error) {
    static const char *const names[] = {[MARKDOWN] = "verdicts.md",
                                        [JUNIT] = "verdicts.xml",
                                        [JSON] = "verdicts.json",
                                        [GITHUB] = "verdicts.github"};
    const char *path = wm_path_join(arena, folder, names[format]);
    wm_bytes text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    WM_NEED(stream, error);
    const wm_status status = print_verdicts(stream, format, comparison, error);
    return wm_cli_save_draft(stream, &text, status, path, error);
}

static wm_status compare_sides(wm_invocation *call, const wm_compare_request *request,
                               const wm_result_files *sides, wm_error *error) {
    static const wm_exit codes[] = {[WM_PASSED] = WM_EXIT_SUCCESS,
                                    [WM_FOUND_REGRESSION] = WM_EXIT_REGRESSION,
                                    [WM_FOUND_BROKEN] = WM_EXIT_BROKEN,
                                    [WM_MACHINE_FAILED] = WM_EXIT_ENVIRONMENT,
                                    [WM_NOT_COMPARABLE] = WM_EXIT_NOT_COMPARABLE};
    wm_comparison comparison;
    WM_TRY(wm_compare(&call->arena, (wm_side){sides[0].items, sides[0].count},
                      (wm_side){sides[1].items, sides[1].count}, &request->options, &comparison,
                      error));
    WM_TRY(wm_comparison_blame(&call->arena, &comparison, error));
    call->exit_code = codes[comparison.conclusion];
    for (size_t i = 0; i < request->options.thresholds.rule_count; i++) {
        const wm_threshold_rule *rule = &request->options.thresholds.rules[i];
        size_t next = 0;
        while (next < comparison.count &&
               !wm_threshold_rule_matches(rule, comparison.judgements[next].subject.row)) {
            next++;
        }
        if (next == comparison.count) {
            wm_say(stderr, "warning: the threshold for \"%s\" matches no row", rule->pattern);
        }
    }
    if (comparison.conclusion == WM_NOT_COMPARABLE) {
        wm_say(stderr, "warpmark: not comparable: %s", comparison.obstacle);
    }
    for (size_t format = MARKDOWN; format < FORMAT_COUNT && request->keep != NULL; format++) {
        WM_TRY(keep_verdicts(&call->arena, request->keep, format, &comparison, error));
    }
    return print_verdicts(stdout, request->format, &comparison, error);
}

wm_status wm_cli_compare(wm_invocation *call, const wm_compare_request *request, const char *base,
                         const char *now, wm_error *error) {
    wm_result_files sides[2] = {{0}, {0}};
    wm_status status = load_side(call, base, &sides[0], error);
    status = status == WM_OK ? load_side(call, now, &sides[1], error) : status;
    status = status == WM_OK ? compare_sides(call, request, sides, error) : status;
    wm_cli_free_results(&sides[0]);
    wm_cli_free_results(&sides[1]);
    return status;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_compare_request request;
    WM_TRY(wm_cli_read_compare_options(call, &request, error));
    request.options.filter = wm_option_text(call, "filter");
    return wm_cli_compare(call, &request, call->operands[0], call->operands[1], error);
}

const wm_command wm_compare_command = {
    .name = "compare",
    .operands = "BASE NEW",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "give each row a verdict; each side is a result file or a folder of them",
    .options =
        (const wm_option[]){WM_COMPARE_OPTIONS,
                            {"filter", "GLOB", "only the workloads whose suite/workload matches"},
                            {0}},
    .run = run,
};
