#include "ptx/parse/lexer.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char *skip_blanks(const char *next, uint32_t *line) {
    for (bool comment = false; *next != '\0'; next++) {
        *line += *next == '\n';
        if (comment) {
            comment = next[0] != '*' || next[1] != '/';
            next += !comment;
        } else if (next[0] == '/' && next[1] == '*') {
            comment = true;
            next++;
        } else if (next[0] == '/' && next[1] == '/') {
            next += strcspn(next, "\n") - 1;
        } else if (!isspace((unsigned char)*next)) {
            break;
        }
    }
    return next;
}

static bool is_name_letter(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$';
}

static const char *end_of_word(const char *next, bool dots) {
    for (;;) {
        if (is_name_letter(*next) || (dots && *next == '.')) {
            next++;
        } else if (next[0] == ':' && next[1] == ':') {
            next += 2;
        } else {
            return next;
        }
    }
}

static const char *end_of_number(const char *start) {
    const char *end = end_of_word(start, true);
    const bool decimal = strspn(start, "0123456789.") + 1 == (size_t)(end - start);
    const bool exponent =
        decimal && tolower((unsigned char)end[-1]) == 'e' && (*end == '+' || *end == '-');
    return exponent ? end_of_word(end + 1, false) : end;
}

wm_token wm_token_after(wm_token previous) {
    wm_token token = {.kind = WM_TOKEN_MARK, .line = previous.line};
    const char *start = skip_blanks(previous.text + previous.length, &token.line);
    const char *end = start + 1;
    if (*start == '\0') {
        token.kind = WM_TOKEN_END;
        end = start;
    } else if (isdigit((unsigned char)*start)) {
        token.kind = WM_TOKEN_NUMBER;
        end = end_of_number(start);
    } else if (is_name_letter(*start) || *start == '%') {
        token.kind = WM_TOKEN_WORD;
        end = end_of_word(end, true);
    } else if (*start == '.' && is_name_letter(*end)) {
        token.kind = WM_TOKEN_DIRECTIVE;
        end = end_of_word(end, false);
    } else if (*start == '"' && end[strcspn(end, "\"\n")] == '"') {
        token.kind = WM_TOKEN_STRING;
        end += strcspn(end, "\"") + 1;
    }
    token.text = start;
    token.length = (uint32_t)(end - start);
    return token;
}
