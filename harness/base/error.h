/* Statuses, and the message that travels with a failure. */
#ifndef WM_BASE_ERROR_H
#define WM_BASE_ERROR_H

typedef enum {
    WM_OK,
    WM_BAD_INPUT,  /* usage, a config or an input file */
    WM_WRONG,      /* a kernel ran, and its output differs from the expected one */
    WM_FAULT,      /* a kernel broke a rule, crashed or hung */
    WM_SKIPPED,    /* the device cannot run this: too large, or a missing feature */
    WM_ENVIRONMENT /* the machine failed: driver, disk, memory */
} wm_status;

/* Owned by the caller. The text is set only when a function returns another status than WM_OK. */
typedef struct {
    char text[2048];
} wm_error;

#define WM_PRINTF(text, first) __attribute__((format(printf, text, first)))

void wm_error_set(wm_error *error, const char *format, ...) WM_PRINTF(2, 3);

/* Puts "PLACE: " before the message. */
void wm_error_prefix(wm_error *error, const char *format, ...) WM_PRINTF(2, 3);

void wm_error_append(wm_error *error, const char *format, ...) WM_PRINTF(2, 3);

/* Sets the message and evaluates to the status. */
#define WM_FAIL(error, status, ...) (wm_error_set((error), __VA_ARGS__), (wm_status)(status))

#define WM_NO_MEMORY(error) WM_FAIL(error, WM_ENVIRONMENT, "out of memory")

/* Returns from the calling function unless the call succeeds. */
#define WM_TRY(call)                                                                               \
    do {                                                                                           \
        const wm_status tried_ = (call);                                                           \
        if (tried_ != WM_OK) {                                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* As WM_TRY, and names the place of a failure. */
#define WM_TRY_AT(call, error, ...)                                                                \
    do {                                                                                           \
        const wm_status tried_ = (call);                                                           \
        if (tried_ != WM_OK) {                                                                     \
            wm_error_prefix((error), __VA_ARGS__);                                                 \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

#endif
