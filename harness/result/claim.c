#include "result/claim.h"

#include <fnmatch.h>
#include <stdio.h>

bool wm_claim_concerns(const wm_claim *claim, const wm_ladder *ladder) {
    return fnmatch(claim->workloads, ladder->rows[0]->workload, 0) == 0;
}

bool wm_claim_fits(const wm_claim *claim, const wm_params *params) {
    char own[sizeof(wm_params_text) + 2];
    char wanted[128];
    snprintf(own, sizeof own, " %s ", wm_params_format(params).text);
    for (const char *next = claim->params; next != NULL && *next != '\0';
         next += strspn(next, " ")) {
        const size_t length = strcspn(next, " ");
        snprintf(wanted, sizeof wanted, " %.*s ", (int)length, next);
        if (strstr(own, wanted) == NULL) {
            return false;
        }
        next += length;
    }
    return true;
}

static double time_saved(const wm_row *before, const wm_row *after) {
    const double saved = 1 - wm_row_seconds(after) / wm_row_seconds(before);
    const wm_estimate a = before->time.summary.median;
    const wm_estimate b = after->time.summary.median;
    return isnan(saved) || b.high < a.low || b.low > a.high ? saved : 0;
}

static double compared(const wm_claim *claim, const wm_row *before, const wm_row *after) {
    const double sectors =
        1 - wm_counts_global_sectors(after->counts) / wm_counts_global_sectors(before->counts);
    switch (claim->figure) {
    case WM_TIME_SAVED:
        return time_saved(before, after);
    case WM_TIME_ADDED:
        return -time_saved(before, after);
    case WM_SPEED_UP:
        return 1 / (1 - time_saved(before, after)) - 1;
    case WM_METRIC_SAVED:
        return 1 - wm_row_metric(after, claim->metric) / wm_row_metric(before, claim->metric);
    case WM_SECTORS_SAVED:
        return sectors;
    default:
        return fmin(sectors, 1 - wm_count(after->counts, WM_COUNT_WARP_INSTRUCTIONS) /
                                     wm_count(before->counts, WM_COUNT_WARP_INSTRUCTIONS));
    }
}

static double over_rows(const wm_claim *claim, const wm_ladder *ladder, const wm_row *after) {
    double least = NAN;
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_row *row = ladder->rows[i];
        if (claim->figure == WM_VENDOR_SHARE && row->standing == WM_VENDOR) {
            least = fmin(least, wm_row_seconds(row) / wm_row_seconds(after));
        } else if (claim->figure == WM_PART_SECONDS && wm_row_part(row, claim->metric) != NULL) {
            least = fmin(least, wm_row_part(row, claim->metric)->seconds.value);
        }
    }
    return least;
}

double wm_claim_measure(const wm_claim *claim, const wm_ladder *ladder) {
    const wm_row *before =
        claim->before == NULL ? ladder->baseline : wm_ladder_row(ladder, claim->before);
    const wm_row *after =
        claim->after == NULL ? wm_ladder_best(ladder) : wm_ladder_row(ladder, claim->after);
    if (after == NULL || !(claim->counted || wm_device_is_real_gpu(ladder->device))) {
        return NAN;
    }
    switch (claim->figure) {
    case WM_METRIC:
        return wm_row_metric(after, claim->metric) /
               (claim->per == NULL ? 1 : wm_row_metric(after, claim->per));
    case WM_COPY_SHARE:
        return wm_row_copy_share(after);
    case WM_VENDOR_SHARE:
    case WM_PART_SECONDS:
        return over_rows(claim, ladder, after);
    default:
        return before == NULL ? (double)NAN : compared(claim, before, after);
    }
}
