/* Has the dynamic loader take our library for each of NVIDIA's that it stands in for, whatever a
 * program's run path says. It is built alone, with no C library. */
#include "runtime/wire.h"

#include <link.h>
#include <stddef.h>

static char *replacement;

/* What follows the start; NULL if the text has another. */
static const char *after(const char *text, const char *start) {
    for (; *start != '\0' && *text == *start; start++) {
        text++;
    }
    return *start == '\0' ? text : NULL;
}

__attribute__((constructor)) static void find_replacement(int count, char **arguments,
                                                          char **environment) {
    (void)count, (void)arguments;
    for (; *environment != NULL; environment++) {
        const char *path = after(*environment, WM_WIRE_LIBRARY "=");
        replacement = path != NULL ? (char *)(uintptr_t)path : replacement;
    }
}

unsigned la_version(unsigned version) {
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* A bare name stays, since its versions are looked up by it; the first place where it is sought is
 * ours. The library itself reaches one of NVIDIA's by a path with "/././". */
char *la_objsearch(const char *path, uintptr_t *cookie,
                   unsigned stage) { // NOLINT(readability-non-const-parameter)
    (void)cookie, (void)stage;
    bool replaced = false;
    for (const char *rest = path; *rest != '\0' && after(rest, "/././") == NULL; rest++) {
        replaced |= after(rest, "/libcudart.so") || after(rest, "/libcuda.so") ||
                    after(rest, "/libcublas.so") || after(rest, "/libcublasLt.so") ||
                    after(rest, "/libcurand.so");
    }
    return replaced && replacement != NULL ? replacement : (char *)(uintptr_t)path;
}
