#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wm_error_set(wm_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

void wm_error_prefix(wm_error *error, const char *format, ...) {
    const wm_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    wm_error_append(error, ": %s", cause.text);
}

void wm_error_append(wm_error *error, const char *format, ...) {
    const size_t used = strlen(error->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);
}
