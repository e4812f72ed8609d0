#include "locality/figures.h"

#include "result/write.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static double mean(const wm_request_sums *sums, double total, double count) {
    return sums->unknown_requests > 0 || count == 0 ? (double)NAN : total / count;
}

double wm_sums_degree(const wm_request_sums *sums) {
    return 100 * mean(sums, sums->window_shares, sums->lane_requests);
}

double wm_sums_sectors(const wm_request_sums *sums) {
    return mean(sums, sums->sectors, sums->requests);
}

double wm_sums_graph(const wm_request_sums *sums, size_t word) {
    return mean(sums, sums->graph[word], sums->lane_requests);
}

static void add_sums(wm_request_sums *total, const wm_request_sums *more) {
    total->requests += more->requests;
    total->sectors += more->sectors;
    total->lane_requests += more->lane_requests;
    total->window_shares += more->window_shares;
    total->unknown_requests += more->unknown_requests;
}

static wm_locality_figures figures_of(const wm_request_sums *both, const wm_request_sums *loads,
                                      const wm_reuse_sums *reuse) {
    wm_locality_figures figures = {.degree = wm_sums_degree(both),
                                   .load_degree = wm_sums_degree(loads),
                                   .sectors_per_request = wm_sums_sectors(both),
                                   .l1_hit_rate = mean(loads, reuse->l1_hits, reuse->sectors)};
    for (size_t level = 0; level < WM_REUSE_LEVELS; level++) {
        figures.reuse[level] = mean(loads, reuse->reused[level], reuse->sectors);
    }
    return figures;
}

wm_locality_summary wm_locality_summarise(const wm_locality_kernel *kernels, size_t count) {
    wm_locality_summary summary = {0};
    wm_request_sums by_kind[WM_ACCESS_ATOMIC + 1] = {0};
    wm_reuse_sums reuse = {0};
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < kernels[k].access_count; i++) {
            const wm_locality_access *access = kernels[k].accesses[i];
            add_sums(&by_kind[access->kind], &access->sums);
            summary.unknown_accesses +=
                access->kind != WM_ACCESS_ATOMIC && access->sums.unknown_requests > 0;
            summary.conditional_accesses += access->kind != WM_ACCESS_ATOMIC && access->conditional;
        }
        reuse.sectors += kernels[k].reuse.sectors;
        reuse.l1_hits += kernels[k].reuse.l1_hits;
        for (size_t level = 0; level < WM_REUSE_LEVELS; level++) {
            reuse.reused[level] += kernels[k].reuse.reused[level];
        }
    }
    wm_request_sums *loads = &by_kind[WM_ACCESS_LOAD];
    wm_request_sums both = by_kind[WM_ACCESS_STORE];
    add_sums(&both, loads);
    summary.all = figures_of(&both, loads, &reuse);
    both.unknown_requests = loads->unknown_requests = 0;
    summary.known = figures_of(&both, loads, &reuse);
    return summary;
}

wm_pattern_text wm_access_pattern(const wm_locality_access *access) {
    static const char *const names[] = {[WM_PATTERN_ONE_LANE] = "one lane",
                                        [WM_PATTERN_MISALIGNED] = "misaligned",
                                        [WM_PATTERN_IRREGULAR] = "irregular",
                                        [WM_PATTERN_BULK] = "bulk"};
    if (wm_ptx_opcodes[access->instruction->form].class == WM_PTX_CLASS_OPAQUE) {
        return (wm_pattern_text){"texture or surface"};
    }
    if (access->sums.unknown_requests > 0) {
        return access->instruction->opcode == WM_PTX_UNKNOWN
                   ? (wm_pattern_text){"unknown instruction"}
                   : (wm_pattern_text){"data-dependent"};
    }
    if (access->sums.requests == 0) {
        return (wm_pattern_text){"not reached"};
    }
    const wm_pattern *best = access->patterns;
    for (size_t i = 1; i < access->pattern_count; i++) {
        best = access->patterns[i].votes > best->votes ? &access->patterns[i] : best;
    }
    const char *pieces = best->in_pieces ? ", in pieces" : "";
    wm_pattern_text words;
    if (best->kind != WM_PATTERN_STRIDED) {
        snprintf(words.text, sizeof words.text, "%s", names[best->kind]);
    } else if (best->stride == 0 || best->stride == 1) {
        snprintf(words.text, sizeof words.text, "%s%s",
                 best->stride == 0 ? "broadcast" : "contiguous", pieces);
    } else {
        snprintf(words.text, sizeof words.text, "stride %" PRId64 "%s", best->stride, pieces);
    }
    return words;
}

static const struct {
    const char *flag;
    const char *note;
} roughness[] = {
    {"sampled_blocks", "Estimated from a sample of the blocks."},
    {"extrapolated_loops", "Long loops are extrapolated from some of their passes."},
    {"merged_launches", "Later launches are counted as repeats of an earlier one."},
    {"cut_short", "A warp ran too long, and was not followed to its end."},
    {"calls_not_followed", "Recursive and indirect calls are not followed."},
    {"read_back", "The variant reads data back; only its launches before that are profiled."},
};

const char *wm_rough_note(uint32_t bit) {
    return bit < WM_COUNT(roughness) ? roughness[bit].note : NULL;
}

static void put_figures(json_t **object, const wm_locality_figures *figures) {
    static const char *const levels[] = {"within_warp", "between_warps", "between_blocks"};
    json_t *reuse = json_object();
    for (size_t level = 0; level < WM_REUSE_LEVELS; level++) {
        wm_json_put(&reuse, levels[level], wm_json_number(figures->reuse[level]));
    }
    wm_json_put(object, "degree_of_coalescing", wm_json_number(figures->degree));
    wm_json_put(object, "load_degree_of_coalescing", wm_json_number(figures->load_degree));
    wm_json_put(object, "sectors_per_request", wm_json_number(figures->sectors_per_request));
    wm_json_put(object, "l1_hit_rate", wm_json_number(figures->l1_hit_rate));
    wm_json_put(object, "reuse", reuse);
}

static void put_summary(json_t **object, const wm_locality_kernel *kernels, size_t count,
                        uint32_t rough) {
    const wm_locality_summary summary = wm_locality_summarise(kernels, count);
    json_t *flags = json_array();
    for (uint32_t bit = 0; bit < WM_COUNT(roughness); bit++) {
        if ((rough >> bit) & 1) {
            wm_json_add(&flags, json_string(roughness[bit].flag));
        }
    }
    wm_json_put(object, "flags", flags);
    put_figures(object, &summary.all);
    wm_json_put(object, "conditional_accesses",
                wm_json_number((double)summary.conditional_accesses));
    wm_json_put(object, "unknown_accesses", wm_json_number((double)summary.unknown_accesses));
    if (summary.unknown_accesses > 0) {
        json_t *known = json_object();
        put_figures(&known, &summary.known);
        wm_json_put(object, "known", known);
    }
}

static json_t *access_to_json(const wm_locality_kernel *kernel, const wm_locality_access *access) {
    static const char *const kinds[] = {
        [WM_ACCESS_LOAD] = "load", [WM_ACCESS_STORE] = "store", [WM_ACCESS_ATOMIC] = "atomic"};
    const wm_request_sums *sums = &access->sums;
    json_t *graph = isnan(wm_sums_degree(sums)) ? json_null() : json_array();
    for (size_t word = 0; word < WM_WARP_SIZE && json_is_array(graph); word++) {
        wm_json_add(&graph, wm_json_number(wm_sums_graph(sums, word)));
    }
    json_t *object = json_object();
    wm_json_put(&object, "kernel", wm_json_text(kernel->name));
    wm_json_put(&object, "file", wm_json_text(access->instruction->location.file));
    wm_json_put(&object, "line", json_integer(access->instruction->location.line));
    wm_json_put(&object, "kind", json_string(kinds[access->kind]));
    wm_json_put(&object, "instruction", wm_json_text(access->instruction->mnemonic));
    wm_json_put(&object, "address", wm_json_text(access->address));
    wm_json_put(&object, "pattern", json_string(wm_access_pattern(access).text));
    wm_json_put(&object, "conditional", json_boolean(access->conditional));
    wm_json_put(&object, "requests", wm_json_number(sums->requests + sums->unknown_requests));
    wm_json_put(&object, "sectors_per_request", wm_json_number(wm_sums_sectors(sums)));
    wm_json_put(&object, "degree_of_coalescing", wm_json_number(wm_sums_degree(sums)));
    wm_json_put(&object, "coalescing_graph", graph);
    return object;
}

static json_t *size_to_json(wm_dim3 size) {
    return json_pack("[III]", (json_int_t)size.x, (json_int_t)size.y, (json_int_t)size.z);
}

static json_t *kernel_to_json(const wm_locality_kernel *kernel) {
    json_t *object = json_object();
    wm_json_put(&object, "name", wm_json_text(kernel->name));
    wm_json_put(&object, "grid", size_to_json(kernel->shape.grid));
    wm_json_put(&object, "block", size_to_json(kernel->shape.block));
    wm_json_put(&object, "launches", wm_json_number((double)kernel->launches));
    put_summary(&object, kernel, 1, kernel->rough);
    return object;
}

json_t *wm_locality_row_to_json(const wm_locality_row *row) {
    json_t *kernels = json_array();
    json_t *accesses = json_array();
    for (size_t k = 0; k < row->kernel_count; k++) {
        wm_json_add(&kernels, kernel_to_json(&row->kernels[k]));
        for (size_t i = 0; i < row->kernels[k].access_count; i++) {
            wm_json_add(&accesses, access_to_json(&row->kernels[k], row->kernels[k].accesses[i]));
        }
    }
    json_t *object = json_object();
    wm_json_put(&object, "workload", wm_json_text(row->job->workload->name));
    wm_json_put(&object, "params", wm_params_to_json(&row->job->params));
    wm_json_put(&object, "variant", wm_json_text(row->variant));
    wm_json_put(&object, "device", wm_json_text(row->device));
    wm_json_put(&object, "status",
                json_string(row->status == WM_OK        ? "ok"
                            : row->status == WM_SKIPPED ? "skipped"
                                                        : "fault"));
    wm_json_put(&object, "reason", wm_json_text(row->reason));
    put_summary(&object, row->kernels, row->kernel_count, row->rough);
    wm_json_put(&object, "kernels", kernels);
    wm_json_put(&object, "accesses", accesses);
    return object;
}
