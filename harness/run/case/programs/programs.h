/* A case of whole programs. Each variant runs once, or on a GPU once for each round, and gives a
 * row for each of its processes that uses CUDA. */
#ifndef WM_RUN_CASE_PROGRAMS_PROGRAMS_H
#define WM_RUN_CASE_PROGRAMS_PROGRAMS_H

#include "program/connection.h"
#include "program/program.h"
#include "run/case/session.h"

#define WM_NO_KERNEL_TEXT "the program launched no kernel"

/* What one run of a variant is for. */
typedef struct {
    wm_session *session;
    size_t variant;
    const wm_program *program;
    uint64_t schedule; /* the emulator's seed */
    bool first;        /* later runs print and dump nothing */
    bool keeps;        /* the outputs' bytes */
    bool only_timed;
} wm_run_order;

/* How a process has ended. It holds no pointers. */
typedef struct {
    wm_status status; /* so far */
    bool served;      /* to its end, whatever it made of that */
    bool succeeded;   /* it exited with 0 */
    bool idle;        /* it launched nothing, and nothing was found */
    uint64_t most_bytes;
    wm_error reason;
} wm_process_ending;

typedef struct {
    const char *name; /* empty for the program's own first process */
    wm_row row;       /* not yet settled */
    wm_process_ending ending;
    const void **contents; /* by output, if they are kept */
    double (*times)[WM_LEAST_ROUNDS];
} wm_served;

typedef struct {
    wm_served **items; /* by name */
    size_t count;
} wm_served_list;

/* process.c: serves one on the session's device, and fills in all but its name and its row's. */
void wm_serve_process(const wm_run_order *order, wm_connection *connection, wm_served *served);

/* runs.c: there is at least one. Fails if the program cannot start, or the device is lost. */
wm_status wm_run_program(const wm_run_order *order, wm_served_list *list);

const wm_served *wm_served_named(const wm_served_list *list, const char *name);

/* case.c: the first of that name that is ok, or NULL; and its variant, which may be NULL. */
const wm_served *wm_baseline_among(const wm_served_list *lists, size_t count, const char *name,
                                   size_t *variant);

/* times.c: gives each sound row its time, from the variant's run and further ones. */
wm_status wm_time_programs(const wm_run_order *orders, const wm_served_list *lists, size_t count);

#endif
