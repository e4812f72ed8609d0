/* warpmark locality */
#include "cli/common.h"
#include "locality/figures.h"
#include "report/text/table.h"
#include "report/text/text.h"

#include <inttypes.h>
#include <math.h>

/* A character for each word of the window: its mean number of lanes. */
static wm_text draw_graph(const wm_request_sums *sums) {
    wm_text graph = {""};
    for (size_t word = 0; word < WM_WARP_SIZE && !isnan(wm_sums_degree(sums)); word++) {
        const double lanes = wm_sums_graph(sums, word);
        graph.text[word] = ".:123456789#"[lanes == 0 ? 0 : 1 + (size_t)fmin(round(lanes), 10)];
    }
    return graph;
}

static wm_text figure(double value) {
    wm_text text = {"-"};
    if (!isnan(value)) {
        snprintf(text.text, sizeof text.text, "%.4g", value);
    }
    return text;
}

/* Returns how many accesses no warp reached; those have no line. */
static size_t tabulate(const wm_locality_kernel *kernel, wm_table *table) {
    size_t unreached = 0;
    WM_TABLE_ROW(table, "line", "instruction", "requests", "pattern", "degree", "sectors", "graph",
                 "address");
    for (size_t i = 0; i < kernel->access_count; i++) {
        const wm_locality_access *access = kernel->accesses[i];
        const wm_ptx_instruction *instruction = access->instruction;
        const double requests = access->sums.requests + access->sums.unknown_requests;
        if (requests == 0) {
            unreached++;
            continue;
        }
        wm_table_cell(table, "%s:%u", instruction->location.file, instruction->location.line);
        wm_table_cell(table, "%s", instruction->mnemonic);
        wm_table_cell(table, "%s", wm_text_count(round(requests)).text);
        wm_table_cell(table, "%s%s", wm_access_pattern(access).text,
                      access->conditional ? " *" : "");
        WM_TABLE_ROW(table, figure(wm_sums_degree(&access->sums)).text,
                     figure(wm_sums_sectors(&access->sums)).text, draw_graph(&access->sums).text,
                     access->address);
    }
    return unreached;
}

#define NOTE(...) wm_print_note(stdout, WM_STYLE_PLAIN, __VA_ARGS__)

static wm_status print_kernel(const wm_locality_kernel *kernel, wm_error *error) {
    const wm_locality_summary summary = wm_locality_summarise(kernel, 1);
    const wm_locality_figures *known = &summary.known;
    const wm_shape *shape = &kernel->shape;
    wm_table table = {0};
    NOTE("%s: %" PRIu64 " launch%s, grid %ux%ux%u, block %ux%ux%u", kernel->name, kernel->launches,
         kernel->launches == 1 ? "" : "es", shape->grid.x, shape->grid.y, shape->grid.z,
         shape->block.x, shape->block.y, shape->block.z);
    const size_t unreached = tabulate(kernel, &table);
    WM_TRY(wm_table_print(&table, stdout, WM_STYLE_PLAIN, error));
    if (summary.conditional_accesses > 0) {
        NOTE("* Data decide which lanes take part; all that may are counted.");
    }
    if (unreached > 0) {
        NOTE("Accesses that no walked warp reaches: %zu.", unreached);
    }
    NOTE("%s of coalescing %s, %s sectors a request, estimated L1 hit rate %s.",
         summary.unknown_accesses > 0 ? "Of the known addresses only: degree" : "Degree",
         figure(known->degree).text, figure(known->sectors_per_request).text,
         wm_text_percent(known->l1_hit_rate).text);
    NOTE("Reuse: %s within a warp, %s between warps, %s between blocks.",
         wm_text_percent(known->reuse[WM_REUSE_WARP]).text,
         wm_text_percent(known->reuse[WM_REUSE_BLOCK]).text,
         wm_text_percent(known->reuse[WM_REUSE_LAUNCH]).text);
    return WM_OK;
}

static wm_status print_row(const wm_locality_row *row, wm_error *error) {
    wm_print_heading(stdout, WM_STYLE_PLAIN, "%s%s%s, %s, on %s", row->job->workload->name,
                     row->job->params.count > 0 ? " " : "",
                     wm_params_format(&row->job->params).text, row->variant, row->device);
    if (row->status != WM_OK) {
        NOTE("No profile: %s", row->reason);
    }
    for (size_t i = 0; i < row->kernel_count; i++) {
        WM_TRY(print_kernel(&row->kernels[i], error));
    }
    for (uint32_t bit = 0; wm_rough_note(bit) != NULL; bit++) {
        if ((row->rough >> bit) & 1) {
            NOTE("%s", wm_rough_note(bit));
        }
    }
    return WM_OK;
}

typedef struct {
    wm_invocation *call;
    wm_config config;
    uint64_t budget;
    wm_input_log input;
    bool as_json;
    json_t *rows;
} survey;

static wm_status profile_job(survey *own, const wm_job *job, const wm_device_info *device,
                             wm_error *error) {
    wm_locality_case profile;
    wm_status status = wm_locality_profile(job, device, own->config.seed, own->budget, &own->input,
                                           &profile, error);
    for (size_t i = 0; status == WM_OK && i < profile.count; i++) {
        const wm_locality_row *row = &profile.rows[i];
        if (row->status != WM_OK && row->status != WM_SKIPPED) {
            own->call->exit_code = WM_EXIT_BROKEN;
        }
        if (own->as_json) {
            wm_json_add(&own->rows, wm_locality_row_to_json(row));
        } else {
            status = print_row(row, error);
        }
    }
    wm_locality_free(&profile);
    return status;
}

static wm_status profile_all(survey *own, wm_error *error) {
    wm_device_list devices;
    wm_jobs *jobs = NULL;
    WM_TRY(wm_cli_load_config(own->call, &own->config, error));
    WM_TRY(wm_option_whole(own->call, "budget", 1, UINT64_C(1) << 40, &own->budget, error));
    WM_TRY(wm_cli_select_devices(own->call, "emu:h100", &devices, error));
    WM_NEW(&own->call->arena, jobs, devices.count, error);
    for (size_t i = 0; i < devices.count; i++) {
        if (!wm_device_can(&devices.items[i], WM_CAN_LAUNCH)) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "--device: host runs no kernels; name a card, such as emu:h100");
        }
        WM_TRY(wm_config_jobs(&own->config, &devices.items[i], &jobs[i], error));
    }
    for (size_t i = 0; i < devices.count; i++) {
        for (size_t job = 0; job < jobs[i].count; job++) {
            WM_TRY(profile_job(own, &jobs[i].items[job], &devices.items[i], error));
        }
    }
    if (!own->as_json) {
        return WM_OK;
    }
    json_t *document = json_object();
    wm_json_put(&document, "results", json_incref(own->rows));
    return wm_cli_print_json(document, error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_input_log input;
    WM_TRY(wm_input_log_open(NULL, &input, error));
    survey own = {.call = call,
                  .input = input,
                  .budget = WM_LOCALITY_BUDGET,
                  .as_json = wm_option_text(call, "json") != NULL,
                  .rows = json_array()};
    const wm_status status = profile_all(&own, error);
    wm_input_log_close(&input);
    json_decref(own.rows);
    wm_config_free(&own.config);
    return status;
}

const wm_command wm_locality_command = {
    .name = "locality",
    .operands = "[CONFIG | FILE.cu... [-- ARGS]]",
    .takes_programs = true,
    .most_operands = 1,
    .summary = "profile coalescing and reuse by reading the PTX",
    .options =
        (const wm_option[]){WM_SELECTION_OPTIONS,
                            {"budget", "N", "steps to spend on a row before blocks are sampled"},
                            {"json", NULL, "print JSON"},
                            {0}},
    .run = run,
};
