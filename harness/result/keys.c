#include "result/keys.h"

#include "base/hash.h"
#include "result/ladders.h"

uint64_t wm_card_key(const wm_result_device *device) {
    return wm_hash_text(wm_hash_text(wm_hash_text(0, device->kind), device->name),
                        device->mig_profile == NULL ? "" : device->mig_profile);
}

uint64_t wm_case_key(const wm_row *row) {
    return wm_hash_text(wm_params_hash(&row->params), row->workload);
}

wm_params_text wm_case_name_with(const wm_row *row, const wm_params *params) {
    wm_params_text name;
    snprintf(name.text, sizeof name.text, "%.300s%s%.700s", row->workload,
             params->count > 0 ? " " : "", wm_params_format(params).text);
    return name;
}

wm_params_text wm_case_name(const wm_row *row) {
    return wm_case_name_with(row, &row->params);
}

const char *wm_row_mode(const wm_results *results, const wm_row *row) {
    if (wm_device_is_emulated(wm_results_device(results, row))) {
        return NULL;
    }
    return row->time.mode != NULL ? row->time.mode : results->mode != NULL ? results->mode : "cold";
}

uint64_t wm_ladder_key(const wm_results *results, const wm_row *row) {
    const char *mode = wm_row_mode(results, row);
    return wm_hash_number(wm_hash_text(wm_case_key(row), mode == NULL ? "" : mode),
                          wm_card_key(wm_results_device(results, row)));
}

uint64_t wm_row_key(const wm_results *results, const wm_row *row) {
    return wm_hash_text(wm_ladder_key(results, row), row->variant);
}
