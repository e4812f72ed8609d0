/* The order of runs by their commits. */
#ifndef WM_HISTORY_ORDER_H
#define WM_HISTORY_ORDER_H

#include "history/history.h"

/* The seconds since 1970 of an ISO 8601 date, whose time and zone are optional; 0 if it is none. */
double wm_date_seconds(const char *date);

/* Sorts the runs and gives each its position. The clean runs of one commit share theirs. */
void wm_history_order(wm_history *history);

#endif
