/* Programs on a GPU. Each launch is timed where the program makes it, and each round is a run. */
#include "run/case/programs/programs.h"
#include "stats/ratio.h"

#include <string.h>

/* Of one row: each kernel's seconds, and after them their sum. */
typedef double rounds[WM_LEAST_ROUNDS];

static bool is_timed(const wm_served *served) {
    return wm_row_is_measured(&served->row);
}

static void note_round(wm_session *session, wm_served *served, const wm_served *run, size_t round) {
    wm_row *row = &served->row;
    rounds *times = served->times;
    wm_telemetry telemetry = {.sm_clock = NAN};
    wm_device_telemetry(session->device, &telemetry);
    for (size_t i = 0; i < row->part_count; i++) {
        const wm_part *part =
            row->parts[i].launches == NULL ? NULL : wm_row_part(&run->row, row->parts[i].name);
        times[i][round] = part == NULL ? 0 : part->seconds.value;
        times[row->part_count][round] += times[i][round];
    }
    row->time.rounds[round] = (wm_round){&times[row->part_count][round], 1, telemetry.sm_clock};
    if (telemetry.throttle[0] != '\0') {
        wm_row_add_flag(row, session->arena, "throttled");
    }
}

static wm_status take_round(wm_run_order order, const wm_served_list *list, size_t round) {
    wm_served_list later = *list;
    bool wanted = false;
    for (size_t i = 0; i < list->count; i++) {
        wanted |= is_timed(list->items[i]);
    }
    order.first = order.keeps = false;
    order.only_timed = true;
    WM_TRY(round > 0 && wanted ? wm_run_program(&order, &later) : WM_OK);
    for (size_t i = 0; i < list->count; i++) {
        wm_served *served = list->items[i];
        const wm_served *run = wm_served_named(&later, served->name);
        if (!is_timed(served)) {
            continue;
        }
        if (round == 0) {
            served->times =
                wm_arena_claim(order.session->arena, served->row.part_count + 1, sizeof(rounds));
            served->row.time.rounds =
                wm_arena_claim(order.session->arena, WM_LEAST_ROUNDS, sizeof(wm_round));
        }
        if (run != NULL && run->ending.status == WM_OK) {
            note_round(order.session, served, run, round);
        } else {
            wm_row_fail(
                &served->row, order.session->arena, run == NULL ? WM_WRONG : run->ending.status,
                wm_arena_format(
                    order.session->arena, "in run %zu of %d, %s", round + 1, WM_LEAST_ROUNDS,
                    run == NULL ? "this process did not come" : run->ending.reason.text));
        }
    }
    return WM_OK;
}

static wm_status record_time(wm_session *session, wm_served *served, const wm_served *baseline) {
    wm_row *row = &served->row;
    wm_time *time = &row->time;
    double whole = 0;
    *time = (wm_time){wm_timing_mode_name(session->options->timing.mode), "rounds", time->rounds,
                      WM_LEAST_ROUNDS, 1};
    WM_TRY(wm_summarise(time->rounds, time->round_count, &time->summary, session->error));
    if (row->status == WM_ROW_OK) {
        row->speedup = wm_ratio_paired(baseline->times[baseline->row.part_count],
                                       served->times[row->part_count], WM_LEAST_ROUNDS, 0.025);
    }
    for (size_t i = 0; i < row->part_count && row->parts[i].launches != NULL; i++) {
        row->parts[i].seconds = wm_median_interval(served->times[i], WM_LEAST_ROUNDS);
        whole += row->parts[i].seconds.value;
    }
    for (size_t i = 0; i < row->part_count && row->parts[i].launches != NULL; i++) {
        row->parts[i].launches->share = row->parts[i].seconds.value / whole;
    }
    wm_row_add_flag(row, session->arena, "by_launch");
    return WM_OK;
}

wm_status wm_time_programs(const wm_run_order *orders, const wm_served_list *lists, size_t count) {
    for (size_t round = 0; round < WM_LEAST_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            const size_t variant = (i + round) % count;
            WM_TRY(take_round(orders[variant], &lists[variant], round));
        }
    }
    for (size_t variant = 0; variant < count; variant++) {
        for (size_t i = 0; i < lists[variant].count; i++) {
            wm_served *served = lists[variant].items[i];
            if (is_timed(served)) {
                WM_TRY(record_time(orders->session, served,
                                   wm_baseline_among(lists, count, served->name, NULL)));
            }
        }
    }
    return WM_OK;
}
