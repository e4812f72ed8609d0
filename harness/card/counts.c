#include "card/counts.h"

#include <stddef.h>

const char *wm_counter_name(wm_counter counter) {
#define NAME(name, text) text,
    static const char *const names[] = {WM_COUNTERS(NAME)};
    return names[counter];
}

void wm_counts_add(wm_counts *total, const wm_counts *more) {
    for (size_t i = 0; i < WM_COUNTER_COUNT; i++) {
        total->of[i] += more->of[i];
    }
}

const char *wm_counter_ncu_metric(wm_counter counter) {
    static const char *const metrics[WM_COUNTER_COUNT] = {
        [WM_COUNT_GLOBAL_LOAD_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
        [WM_COUNT_GLOBAL_STORE_REQUESTS] = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
        [WM_COUNT_GLOBAL_LOAD_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
        [WM_COUNT_GLOBAL_STORE_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
        [WM_COUNT_SHARED_LOAD_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
        [WM_COUNT_SHARED_STORE_WAVEFRONTS] = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
        [WM_COUNT_L1_HIT_SECTORS] = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
        [WM_COUNT_L2_HIT_SECTORS] = "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"};
    return metrics[counter];
}
