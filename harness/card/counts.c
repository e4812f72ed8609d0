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
