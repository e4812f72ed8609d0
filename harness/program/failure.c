#include "program/failure.h"

#include <regex.h>
#include <string.h>

#define FAIL_WORD "\\<FAIL(ED)?\\>"
/* A whole count of 0, which is no part of 10, 0.5 or 0x1f. */
#define ZERO_BEFORE "(^|[^[:alnum:]_.])0+[ \t]+$"
#define ZERO_AFTER "^[ \t]*[:=]?[ \t]*0+($|[^[:alnum:]_.]|\\.($|[^0-9]))"
/* A count that is bound to the word outweighs one that only stands before it. */
#define COUNT_AFTER "^[ \t]*[:=][ \t]*[0-9]"

typedef enum {
    PATTERN,
    BEFORE,
    AFTER,
    BOUND,
    EXPRESSIONS
} expression;

static wm_status compile(regex_t *made, const char *pattern, wm_error *error) {
    const int code = regcomp(made, pattern, REG_EXTENDED);
    char cause[128];
    if (code == 0) {
        return WM_OK;
    }
    regerror(code, made, cause, sizeof cause);
    return WM_FAIL(error, WM_BAD_INPUT, "\"%.200s\" is no regular expression: %s", pattern, cause);
}

wm_status wm_fail_pattern_check(const char *pattern, wm_error *error) {
    regex_t made;
    WM_TRY(compile(&made, pattern, error));
    regfree(&made);
    return WM_OK;
}

/* In place. Drops a terminal's escape sequences, and ends each line with a NUL. */
static size_t split_plainly(wm_bytes text) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\033' && text.data[i + 1] == '[') {
            i += 2 + strspn(text.data + i + 2, "0123456789;?");
        } else {
            text.data[size++] = (char)(strchr("\r\n", text.data[i]) != NULL ? '\0' : text.data[i]);
        }
    }
    text.data[size] = '\0';
    return size;
}

static bool matches(const regex_t *wanted, const char *text) {
    return regexec(wanted, text, 0, NULL, 0) == 0;
}

static bool has_failure_by_default(const regex_t *compiled, char *line) {
    regmatch_t word;
    for (char *rest = line; regexec(&compiled[PATTERN], rest, 1, &word, 0) == 0;
         rest += word.rm_eo) {
        const char *after = rest + word.rm_eo;
        rest[word.rm_so] = '\0';
        const bool none = matches(&compiled[AFTER], after) ||
                          (matches(&compiled[BEFORE], rest) && !matches(&compiled[BOUND], after));
        rest[word.rm_so] = 'F';
        if (!none) {
            return true;
        }
    }
    return false;
}

static wm_status search(const regex_t *compiled, bool by_default, wm_bytes printed,
                        wm_error *error) {
    const char *end = printed.data + split_plainly(printed);
    for (char *line = printed.data; line < end; line += strlen(line) + 1) {
        if (by_default ? strstr(line, "FAIL") != NULL && has_failure_by_default(compiled, line)
                       : matches(&compiled[PATTERN], line)) {
            return WM_FAIL(error, WM_WRONG,
                           "the program printed \"%.200s\"; if that is no failure, set "
                           "--fail-pattern",
                           line);
        }
    }
    return WM_OK;
}

wm_status wm_fail_pattern_search(const char *pattern, wm_bytes printed, wm_error *error) {
    const char *const texts[EXPRESSIONS] = {pattern == NULL ? FAIL_WORD : pattern, ZERO_BEFORE,
                                            ZERO_AFTER, COUNT_AFTER};
    regex_t compiled[EXPRESSIONS];
    size_t count = 0;
    wm_status status = WM_OK;
    if (texts[PATTERN][0] == '\0') {
        return WM_OK;
    }
    while (count < EXPRESSIONS &&
           (status = compile(&compiled[count], texts[count], error)) == WM_OK) {
        count++;
    }
    status = status == WM_OK ? search(compiled, pattern == NULL, printed, error) : status;
    while (count > 0) {
        regfree(&compiled[--count]);
    }
    return status;
}
