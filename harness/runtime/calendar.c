/* Programs seed their inputs with time(), and could then not be compared from run to run. So its
 * seconds start from one date, at the first call. */
#include "runtime/state.h"

#include <time.h>

enum {
    FIRST_SECOND = 1000000000
};

/* Weak, since a program may use the name for something else. */
__attribute__((weak)) time_t time(time_t *place) {
    static struct timespec start;
    struct timespec now;
    WM_RT_ENTER;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (start.tv_sec == 0 && start.tv_nsec == 0) {
        start = now;
    }
    const time_t seconds = FIRST_SECOND + now.tv_sec - start.tv_sec - (now.tv_nsec < start.tv_nsec);
    if (place != NULL) {
        *place = seconds;
    }
    return seconds;
}
