#include "base/skim.h"

#include <string.h>

/* `next` is at a string's first quote. */
static const char *past_string(const char *next) {
    for (next++; *next != '"' && *next != '\0'; next++) {
        next += *next == '\\' && next[1] != '\0';
    }
    return next + (*next == '"');
}

static bool has_odd_quotes(const char *next, const char *end) {
    typedef signed char bytes __attribute__((vector_size(16)));
    bytes odd = {0};
    for (bytes some; end - next >= (ptrdiff_t)sizeof some; next += sizeof some) {
        memcpy(&some, next, sizeof some);
        odd ^= some == '"';
    }
    uint64_t halves[2];
    memcpy(halves, &odd, sizeof halves);
    int count = __builtin_parityll((halves[0] ^ halves[1]) & UINT64_C(0x0101010101010101));
    for (; next < end; next++) {
        count += *next == '"';
    }
    return count % 2 != 0;
}

/* `next` is at an opening bracket. Most of a file passes through here, so it stops only at brackets
 * of that kind and at escapes, and tells from the quotes between whether they are in a string. */
static const char *past_brackets(const char *next) {
    const char *stops = *next == '[' ? "[]\\" : "{}\\";
    bool quoted = false;
    next++;
    for (size_t open = 1; open > 0 && *next != '\0';) {
        const char *stop = next + strcspn(next, stops);
        quoted ^= has_odd_quotes(next, stop);
        open += !quoted && *stop == stops[0];
        open -= !quoted && *stop == stops[1];
        next = stop + (*stop != '\0') + (*stop == '\\' && stop[1] != '\0');
    }
    return next;
}

/* Where the value starts, if the string is such a key; otherwise NULL. */
static const char *unwanted_value(const char *start, const char *end, int64_t deeper,
                                  const char *const *left_out) {
    const char *colon = end + strspn(end, " \t\r\n");
    for (; *colon == ':' && *left_out != NULL; left_out++) {
        const char *key = *left_out + (**left_out == '.');
        const size_t length = (size_t)(end - start) - 2;
        if (key[0] == start[1] && key - *left_out == deeper &&
            strncmp(key, start + 1, length) == 0 && key[length] == '\0') {
            const char *value = colon + 1 + strspn(colon + 1, " \t\r\n");
            return *value == '[' || *value == '{' ? value : NULL;
        }
    }
    return NULL;
}

/* In place. */
static void shorten(wm_bytes *text, int depth, const char *const *left_out) {
    static const char null[] = {'n', 'u', 'l', 'l'};
    char *written = text->data;
    const char *kept = text->data; /* the start of what is still to be moved */
    const char *next = text->data;
    for (int64_t open = 0; *next != '\0';) {
        const char *start = next;
        next = *start == '"' ? past_string(start) : start + 1;
        open += (*start == '[' || *start == '{') - (*start == ']' || *start == '}');
        const char *value = *start == '"' && open >= depth
                                ? unwanted_value(start, next, open - depth, left_out)
                                : NULL;
        next = value == NULL ? next : past_brackets(value);
        if (value != NULL && (size_t)(next - value) >= sizeof null) {
            memmove(written, kept, (size_t)(value - kept));
            written = mempcpy(written + (value - kept), null, sizeof null);
            kept = next;
        }
    }
    memmove(written, kept, (size_t)(next - kept) + 1);
    text->size = (size_t)(written - text->data) + (size_t)(next - kept);
}

wm_status wm_json_skim(const char *path, uint64_t limit, int depth, const char *const *left_out,
                       json_t **document, wm_error *error) {
    wm_arena arena = {0};
    wm_bytes text;
    wm_status status = wm_file_read_text(&arena, path, limit, &text, error);
    if (status == WM_OK) {
        shorten(&text, depth, left_out);
        status = wm_json_parse(path, text, document, error);
    }
    wm_arena_free(&arena);
    /* Only the whole text has the right place for a message. */
    return status == WM_BAD_INPUT ? wm_json_load(path, limit, document, error) : status;
}
