/* warpmark init */
#include "cli/common.h"
#include "compile/link.h"
#include "compile/nvcc.h"
#include "compile/objects.h"
#include "recipe/draft/draft.h"

enum {
    DRAFT_ARCH = 90
};

static wm_status add_flags(json_t *config, const char **flags, size_t count, wm_error *error) {
    size_t index = 0;
    json_t *benchmark = NULL;
    json_array_foreach (json_object_get(config, "benchmarks"), index, benchmark) {
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++) {
            wm_json_add(&list, wm_json_text(flags[i]));
        }
        if (json_object_set_new(benchmark, "nvcc_flags", list) != 0) {
            return WM_NO_MEMORY(error);
        }
    }
    return WM_OK;
}

static wm_status draft_from_run(wm_invocation *call, const char *const *flags, const char *source,
                                json_t **config, wm_error *error) {
    const char *path = call->operands[0];
    const char **arguments =
        wm_arena_claim(&call->arena, call->passed_count + 2, sizeof *arguments);
    wm_linkage job = {call->operands, 1, {.flags = flags, .arch = DRAFT_ARCH}};
    wm_program program = {.arguments = arguments, .folder = ".", .flags = flags};
    const wm_card *card = NULL;
    wm_input_log input;
    arguments[0] = wm_path_name(path);
    for (size_t i = 0; i < call->passed_count; i++) {
        arguments[i + 1] = call->passed[i];
    }
    WM_TRY(wm_card_find("h100", &card, error));
    WM_TRY(wm_fronts_make(&call->arena, &job.fronts, error));
    WM_TRY(wm_link(&call->arena, &job, &program.executable, error));
    WM_TRY(wm_input_log_open(NULL, &input, error));
    program.fronts = job.fronts;
    const wm_status status =
        wm_draft_from_run(&call->arena, path, source, &program, card, &input, config, error);
    wm_input_log_close(&input);
    return status;
}

static wm_status draft_from_signatures(wm_invocation *call, const char *const *flags,
                                       const char *source, json_t **config, wm_error *error) {
    const char *path = call->operands[0];
    const char *text = NULL;
    wm_ptx_module ptx;
    WM_TRY(wm_compile_file(&call->arena, path, DRAFT_ARCH, flags, &text, error));
    WM_TRY(wm_ptx_parse(&call->arena, path, text, &ptx, error));
    return wm_draft_config(&call->arena, path, wm_path_has_suffix(path, ".ptx") ? "" : source, &ptx,
                           config, error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    const char *path = call->operand_count == 1 ? call->operands[0] : "";
    const char **flags = NULL;
    size_t count = 0;
    wm_bytes source;
    json_t *config = NULL;
    if (!wm_matches(path, call->passes ? "*.@(cu|cuh)" : "*.@(cu|cuh|ptx)")) {
        return WM_FAIL(error, WM_BAD_INPUT, "init: %s%s%s", path,
                       path[0] == '\0' ? "expected one .cu" : " is not a .cu",
                       call->passes ? " file" : " file, or a .ptx one");
    }
    wm_option_all(call, "nvcc", &flags, &count);
    WM_PUSH(&call->arena, flags, count, NULL);
    WM_TRY(wm_file_read_text(&call->arena, path, WM_LIMIT_TEXT_BYTES, &source, error));
    WM_TRY((call->passes ? draft_from_run : draft_from_signatures)(call, flags, source.data,
                                                                   &config, error));
    if (count > 1 && add_flags(config, flags, count - 1, error) != WM_OK) {
        json_decref(config);
        return WM_ENVIRONMENT;
    }
    return wm_cli_print_json(config, error);
}

const wm_command wm_init_command = {
    .name = "init",
    .operands = "FILE.cu [-- ARGS] | FILE.ptx",
    .takes_programs = true,
    .least_operands = 1,
    .most_operands = 1,
    .summary = "print a first config for a file's kernels; with --, from a run of its main",
    .options = (const wm_option[]){{"nvcc", "FLAG", "for the compiler; may be repeated"}, {0}},
    .run = run,
};
