/* Pictures of a solved plan. */
#ifndef WM_REPORT_PAGE_PLAN_CHART_H
#define WM_REPORT_PAGE_PLAN_CHART_H

#include "scratchpad/plan.h"

#include <stdio.h>

enum {
    WM_CHART_LETTERS = 52 /* before they repeat */
};

char wm_chart_letter(uint32_t buffer);

/* Draws lifetimes across and offsets upwards, in text. `axis_name` is the unit of time. */
void wm_chart_print(FILE *stream, const wm_plan *plan, const char *axis_name);

/* The interference graph, for Graphviz. Nodes at one offset have one colour. */
void wm_chart_print_dot(FILE *stream, const wm_plan *plan);

#endif
