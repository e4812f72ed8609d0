#include "base/params.h"

#include "base/file.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const wm_param *wm_params_find(const wm_params *params, const char *name) {
    for (size_t i = 0; i < params->count; i++) {
        if (strcmp(params->items[i].name, name) == 0) {
            return &params->items[i];
        }
    }
    return NULL;
}

wm_params_text wm_param_format(const wm_param *param) {
    wm_params_text value;
    if (param->type == WM_PARAM_INTEGER) {
        snprintf(value.text, sizeof value.text, "%" PRId64, param->integer);
    } else if (param->type == WM_PARAM_REAL) {
        snprintf(value.text, sizeof value.text, "%.15g", param->real);
    } else {
        snprintf(value.text, sizeof value.text, "%s",
                 param->type == WM_PARAM_FILE ? wm_path_name(param->text) : param->text);
    }
    return value;
}

wm_params_text wm_params_format(const wm_params *params) {
    wm_params_text list = {""};
    for (size_t i = 0; i < params->count; i++) {
        const size_t used = strlen(list.text);
        snprintf(list.text + used, sizeof list.text - used, "%s%s=%.200s", i == 0 ? "" : " ",
                 params->items[i].name, wm_param_format(&params->items[i]).text);
    }
    return list;
}

uint64_t wm_params_hash(const wm_params *params) {
    uint64_t sum = 0;
    for (size_t i = 0; i < params->count; i++) {
        const wm_param *param = &params->items[i];
        const uint64_t name = wm_hash_text(0, param->name);
        sum += param->hash != NULL ? wm_hash_text(name, param->hash)
                                   : wm_hash_text(name, wm_param_format(param).text);
    }
    return sum;
}
