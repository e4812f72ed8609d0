/* The figures of a row that follow from a trace, a time or counts. */
#include "base/hash.h"
#include "emu/emu.h"
#include "run/case/session.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static wm_status record_checks(wm_session *session, wm_row *row) {
    WM_NEW(session->arena, row->checks, WM_CHECK_COUNT, session->error);
    row->check_count = 0;
    for (wm_check check = 0; check < WM_CHECK_COUNT; check++) {
        if (wm_check_is_emulated(check) &&
            !wm_waivers_cover(&session->job->tolerated, wm_check_names[check], NULL, NULL, 0)) {
            row->checks[row->check_count++] = wm_check_names[check];
        }
    }
    return WM_OK;
}

wm_status wm_session_record_trace(wm_session *session, wm_attempt *attempt,
                                  const wm_sample *sample) {
    wm_row *row = attempt->trial.row;
    const wm_trace *trace = &session->device->trace;
    row->resources = trace->resources;
    row->input_hash = session->input_hash;
    row->inputs = session->input_hashes;
    row->input_count = session->input_count;
    if (trace->launches > 0) {
        if (trace->has_older_products) {
            wm_row_add_flag(row, session->arena, WM_FLAG_OLDER_PRODUCTS);
        }
        row->code_hash =
            wm_arena_format(session->arena, "%s", wm_hash_format(trace->code_hash).text);
    }
    if (!wm_session_can(session, WM_CAN_COUNT)) {
        if (trace->transfers > 0) {
            wm_row_add_flag(row, session->arena, "unblocked");
        }
        return WM_OK;
    }
    wm_counts *counts = wm_arena_claim(session->arena, 1, sizeof *counts);
    *counts = sample->total.counts;
    row->counts = counts;
    row->watched = sample->total.steps > 0 ? sample->total.watched_steps / sample->total.steps : 1;
    WM_TRY(wm_session_record_estimate(session, attempt, &sample->total));
    WM_TRY(wm_session_record_lines(session, row));
    return record_checks(session, row);
}

static wm_status add(wm_session *session, wm_row *row, const char *name, double value) {
    wm_row_add_metric(row, session->arena, name, value);
    return WM_OK;
}

static wm_status add_work(wm_session *session, wm_row *row, const char *after, double value) {
    char name[128];
    snprintf(name, sizeof name, "%s%s",
             session->problem.work_name == NULL ? "" : session->problem.work_name, after);
    return session->problem.work_name == NULL ? WM_OK : add(session, row, name, value);
}

static wm_status derive_from_counts(wm_session *session, wm_row *row) {
    const uint64_t *of = row->counts->of;
    const double sectors = wm_counts_global_sectors(row->counts);
    const double loaded = (double)of[WM_COUNT_GLOBAL_LOAD_SECTORS];
    WM_TRY(add(session, row, "sectors_per_request",
               sectors / (double)(of[WM_COUNT_GLOBAL_LOAD_REQUESTS] +
                                  of[WM_COUNT_GLOBAL_STORE_REQUESTS])));
    WM_TRY(add(session, row, "bytes_used_share",
               (double)(of[WM_COUNT_GLOBAL_LOAD_BYTES] + of[WM_COUNT_GLOBAL_STORE_BYTES]) /
                   (sectors * WM_SECTOR_BYTES)));
    WM_TRY(add(session, row, "l1_hit_rate", (double)of[WM_COUNT_L1_HIT_SECTORS] / loaded));
    WM_TRY(add(session, row, "traffic_over_least",
               sectors * WM_SECTOR_BYTES / session->problem.bytes));
    return add_work(session, row, "_per_instruction",
                    session->problem.work / (double)of[WM_COUNT_THREAD_INSTRUCTIONS]);
}

static wm_status derive_from_time(wm_session *session, wm_row *row) {
    const wm_device_info *device = &session->device->info;
    const double seconds = row->time.summary.median.value;
    const double bandwidth = session->problem.bytes / seconds;
    WM_TRY(add_work(session, row, "_per_s", session->problem.work / seconds));
    if (bandwidth > 0) {
        WM_TRY(add(session, row, "bytes_per_s", bandwidth));
    }
    if (!wm_device_can(device, WM_IS_GPU)) {
        return WM_OK;
    }
    if (bandwidth > 0) {
        WM_TRY(add(session, row, "bandwidth_share", bandwidth / device->copy_bandwidth));
    }
    if (bandwidth > 0) {
        WM_TRY(add(session, row, "peak_bandwidth_share", bandwidth / device->card.peak_bandwidth));
    }
    if (session->copy_bandwidth > 0) {
        WM_TRY(add(session, row, "copy_share", bandwidth / session->copy_bandwidth));
    }
    /* Each variant has a share of the reserved memory to itself. */
    const uint64_t working_set =
        wm_case_bytes(&session->problem) + session->problem.reserved_bytes / session->rows->count;
    const struct {
        bool applies;
        const char *flag;
    } flags[] = {
        {wm_max(working_set, (uint64_t)session->problem.bytes) <= device->card.l2_bytes,
         "fits_in_l2"},
        {device->card.peak_bandwidth > 0 && bandwidth > device->card.peak_bandwidth, "above_peak"},
        {seconds < 2 * device->empty_kernel_seconds, "near_launch_floor"},
        {device->display == WM_YES, "display_active"},
        {device->other_processes > 0, "other_processes"},
        {device->stand_in, "stand_in"},
    };
    for (size_t i = 0; i < WM_COUNT(flags); i++) {
        if (flags[i].applies) {
            wm_row_add_flag(row, session->arena, flags[i].flag);
        }
    }
    return WM_OK;
}

wm_status wm_session_derive_metrics(wm_session *session, wm_row *row) {
    if (row->counts != NULL) {
        return derive_from_counts(session, row);
    }
    return row->time.round_count > 0 ? derive_from_time(session, row) : WM_OK;
}
