/* The checks, what they find, and what a user has waived. */
#ifndef WM_RESULT_CHECKS_H
#define WM_RESULT_CHECKS_H

#include "base/arena.h"

#include <stdbool.h>

typedef enum {
#define WM_CHECK(id, name, emulated) WM_CHECK_##id,
#include "result/checks.def"

    WM_CHECK_COUNT
} wm_check;

/* By wm_check; ends with NULL. */
extern const char *const wm_check_names[WM_CHECK_COUNT + 1];

bool wm_check_is_emulated(wm_check check);

/* How a finding of "input-written" ends. It takes the buffer's name. */
#define WM_WRITTEN_INPUT                                                                           \
    "the input \"%s\"; if that is meant, give it the role \"inout\" or \"scratch\""

/* Absent text is NULL, and an absent line 0. */
typedef struct {
    const char *check; /* a later release may have written one that this does not know */
    const char *kernel;
    const char *file;
    uint32_t line;
    const char *message;
    /* What tells it from its check's others in the kernel, wherever its line moves: that line's
     * code, or with no line, its subject. */
    const char *text;
    const char **rivals; /* the same of each other line that it races with */
    size_t rival_count;
} wm_finding;

/* Starts as {0}. */
typedef struct {
    wm_finding *items;
    size_t count;
} wm_findings;

/* Lists a finding once. It borrows the texts. `rival` may be NULL. */
void wm_findings_add(wm_findings *list, wm_arena *arena, wm_finding finding, const char *rival);

/* Whether it has one of this check, in this kernel, and with this line and text. */
bool wm_findings_have(const wm_findings *list, const wm_finding *finding);

/* Whether the list has this one of `own`, as often as `own` has had it by then. A race may be seen
 * from either side, so it is enough that each of its lines races there. */
bool wm_findings_cover(const wm_findings *list, const wm_findings *own, const wm_finding *finding);

/* CHECK, CHECK@KERNEL or CHECK@FILE:LINE. */
typedef struct {
    const char *text; /* as it was given */
    const char *check;
    const char *place; /* the kernel, or with a line the file; NULL for anywhere */
    uint32_t line;
} wm_waiver;

/* Starts as {0}. */
typedef struct {
    wm_waiver *items;
    size_t count;
} wm_waivers;

/* Adds it once, in the arena. WM_BAD_INPUT says what is wrong with the text. */
wm_status wm_waivers_add(wm_waivers *list, wm_arena *arena, const char *text, wm_error *error);

/* `kernel` and `path` may be NULL. A file may be named by any end of its path, and a kernel with or
 * without its namespace and its template's arguments. */
bool wm_waivers_cover(const wm_waivers *list, const char *check, const char *kernel,
                      const char *path, uint32_t line);

#endif
