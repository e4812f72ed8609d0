#include "input/rle.h"

#include "base/file.h"
#include "base/limits.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    END = -1,
    QUOTED_BYTES = 40
};

typedef struct {
    const char *name;
    const char *start;
    const char *next;
    const char *end;
    wm_error *error;
} reader;

/* In lower case. */
static int peek(const reader *text) {
    return text->next < text->end ? tolower((unsigned char)*text->next) : END;
}

static bool ends_line(int character) {
    return character == '\n' || character == '\r' || character == END;
}

static const char *line_end(reader text) {
    while (!ends_line(peek(&text))) {
        text.next++;
    }
    return text.next;
}

static void skip_blanks(reader *text) {
    while (peek(text) == ' ' || peek(text) == '\t') {
        text->next++;
    }
}

static void skip_space(reader *text) {
    while (isspace(peek(text))) {
        text->next++;
    }
}

/* Passes blanks, and then `word` in either case if it is there. */
static bool take(reader *text, const char *word) {
    skip_blanks(text);
    const size_t length = strlen(word);
    const bool found =
        (size_t)(text->end - text->next) >= length && strncasecmp(text->next, word, length) == 0;
    text->next += found ? length : 0;
    return found;
}

/* Puts the reader's place before the message. */
static wm_status locate(const reader *text) {
    uint64_t line = 1;
    const char *first = text->start;
    for (const char *at = text->start; at < text->next; at++) {
        if (*at == '\n' || (*at == '\r' && (at + 1 == text->end || at[1] != '\n'))) {
            line++;
            first = at + 1;
        }
    }
    wm_error_prefix(text->error, "%s:%" PRIu64 ":%td", text->name, line, text->next - first + 1);
    return WM_BAD_INPUT;
}

#define REFUSE(text, ...) (wm_error_set((text)->error, __VA_ARGS__), locate(text))

static wm_status take_digit(reader *text, uint32_t *number) {
    *number = *number * 10 + (uint32_t)(peek(text) - '0');
    if (*number > WM_RLE_LARGEST_SIDE) {
        return REFUSE(text, "a number may be at most %d", WM_RLE_LARGEST_SIDE);
    }
    text->next++;
    return WM_OK;
}

static uint16_t take_counts(reader *text) {
    uint16_t counts = 0;
    for (; peek(text) >= '0' && peek(text) <= '8'; text->next++) {
        counts |= (uint16_t)(1U << (peek(text) - '0'));
    }
    return counts;
}

/* B3/S23, B3S23, S23/B3, or the older 23/3, which has survival first. */
static bool take_rule(reader *text, wm_life_rule *rule) {
    if (take(text, "life") || take(text, "conway's life")) {
        *rule = WM_RULE_CONWAY;
        return true;
    }
    if (take(text, "b")) {
        rule->birth = take_counts(text);
        (void)take(text, "/");
        const bool has_survival = take(text, "s");
        rule->survival = take_counts(text);
        return has_survival;
    }
    const bool lettered = take(text, "s");
    rule->survival = take_counts(text);
    const bool divided = take(text, "/");
    const bool has_birth = lettered ? take(text, "b") : divided;
    rule->birth = take_counts(text);
    return has_birth;
}

/* Golly's mark of a bounded grid: ":T64,32", or ":T64" for a square. */
static wm_status read_torus(reader *text, wm_rle_pattern *pattern) {
    uint32_t sides[2] = {0, 0};
    const bool torus = take(text, "t");
    size_t count = 0;
    do {
        for (skip_blanks(text); isdigit(peek(text));) {
            WM_TRY(take_digit(text, &sides[count]));
        }
    } while (++count < 2 && take(text, ","));
    pattern->torus_width = sides[0];
    pattern->torus_height = sides[count - 1];
    skip_blanks(text);
    if (!torus || sides[0] == 0 || sides[count - 1] == 0 || !ends_line(peek(text))) {
        return REFUSE(text, "the rule names a grid that is no plain torus, but the board is a "
                            "torus of the case's width "
                            "and height; remove the part from the colon on");
    }
    return WM_OK;
}

/* The rule is the rest of the line. */
static wm_status read_rule(reader *text, wm_rle_pattern *pattern) {
    skip_blanks(text);
    const reader first = *text;
    const bool known = take_rule(text, &pattern->rule);
    (void)take(text, ",");
    if (known && take(text, ":")) {
        return read_torus(text, pattern);
    }
    skip_blanks(text);
    if (!known || !ends_line(peek(text))) {
        return REFUSE(&first, "\"%.*s\" is not a Life-like rule, such as B3/S23 or 23/3",
                      (int)wm_min((uint64_t)(line_end(first) - first.next), QUOTED_BYTES),
                      first.next);
    }
    return WM_OK;
}

/* XLife gives the rule in a comment, "#r 23/3"; "#R" is a position. */
static wm_status read_comments(reader *text, wm_rle_pattern *pattern) {
    for (skip_space(text); take(text, "#"); skip_space(text)) {
        if (text->end - text->next > 1 && memcmp(text->next, "r ", 2) == 0) {
            text->next++;
            const size_t length = (size_t)(line_end(*text) - text->next);
            if (memchr(text->next, '/', length) != NULL) {
                WM_TRY(read_rule(text, pattern));
            }
        }
        text->next = line_end(*text);
    }
    return WM_OK;
}

static wm_status read_side(reader *text, const char *name, uint32_t *side) {
    const bool named = take(text, name) && take(text, "=");
    skip_blanks(text);
    if (!named || !isdigit(peek(text))) {
        return REFUSE(text, "expected \"%s = NUMBER\", as in \"x = 3, y = 3, rule = B3/S23\"",
                      name);
    }
    while (isdigit(peek(text))) {
        WM_TRY(take_digit(text, side));
    }
    (void)take(text, ",");
    return WM_OK;
}

static wm_status read_header(reader *text, wm_rle_pattern *pattern) {
    WM_TRY(read_side(text, "x", &pattern->width));
    WM_TRY(read_side(text, "y", &pattern->height));
    if (take(text, "rule") && take(text, "=")) {
        return read_rule(text, pattern);
    }
    return ends_line(peek(text))
               ? WM_OK
               : REFUSE(text, "expected \"rule = RULE\" or the end of the header's line");
}

typedef struct {
    uint64_t x;
    uint64_t y;
    uint32_t length; /* 0 once the pattern has ended */
} run;

static wm_status refuse_tag(const reader *text) {
    if (peek(text) == END) {
        return REFUSE(text, "the pattern has no closing \"!\"; is the file cut short?");
    }
    return isprint(peek(text))
               ? REFUSE(text, "unexpected \"%c\"; a pattern has counts, b, o, $ and !", *text->next)
               : REFUSE(text, "unexpected byte 0x%02x; a pattern has counts, b, o, $ and !",
                        (unsigned char)*text->next);
}

/* Stops at the tag. A line may be wrapped anywhere, even inside a count. */
static wm_status read_count(reader *text, uint32_t *count) {
    bool given = false;
    *count = 0;
    for (skip_space(text); peek(text) == '#' || isdigit(peek(text)); skip_space(text)) {
        if (peek(text) == '#') {
            text->next = line_end(*text);
        } else {
            given = true;
            WM_TRY(take_digit(text, count));
        }
    }
    *count = given ? *count : 1;
    return *count > 0 ? WM_OK : REFUSE(text, "a run has the length 0");
}

/* Moves `live`, which starts as {0}, on to the next run of live cells. */
static wm_status next_run(reader *text, run *live) {
    live->x += live->length;
    for (;;) {
        WM_TRY(read_count(text, &live->length));
        switch (peek(text)) {
        case 'o':
        case 'a':
            text->next++;
            return WM_OK;
        case 'b':
        case '.':
            live->x += live->length;
            break;
        case '$':
            live->x = 0;
            live->y += live->length;
            break;
        case '!':
            live->length = 0;
            return WM_OK;
        default:
            return refuse_tag(text);
        }
        text->next++;
    }
}

static wm_status check_runs(reader *text, wm_rle_pattern *pattern) {
    const uint32_t most_width = pattern->width > 0 ? pattern->width : WM_RLE_LARGEST_SIDE;
    const uint32_t most_height = pattern->height > 0 ? pattern->height : WM_RLE_LARGEST_SIDE;
    run live = {0};
    WM_TRY(next_run(text, &live));
    while (live.length > 0) {
        if (live.x + live.length > most_width || live.y >= most_height) {
            text->next--;
            return REFUSE(text,
                          "a live cell in column %" PRIu64 " of row %" PRIu64
                          " lies outside x = %u, y = %u",
                          live.x + live.length, live.y + 1, most_width, most_height);
        }
        pattern->width = (uint32_t)wm_max(pattern->width, live.x + live.length);
        pattern->height = (uint32_t)wm_max(pattern->height, live.y + 1);
        pattern->population += live.length;
        WM_TRY(next_run(text, &live));
    }
    return WM_OK;
}

wm_status wm_rle_parse(const char *name, const char *text, size_t size, wm_rle_pattern *pattern,
                       wm_error *error) {
    reader input = {.name = name, .start = text, .next = text, .end = text + size, .error = error};
    *pattern = (wm_rle_pattern){.rule = WM_RULE_CONWAY, .end = input.end};
    WM_TRY(read_comments(&input, pattern));
    if (peek(&input) == END) {
        return REFUSE(&input, "the file holds no pattern");
    }
    if (peek(&input) == 'x') {
        WM_TRY(read_header(&input, pattern));
    }
    WM_TRY(read_comments(&input, pattern));
    pattern->runs = input.next;
    return check_runs(&input, pattern);
}

wm_status wm_rle_read(wm_arena *arena, const char *path, wm_rle_pattern *pattern, wm_error *error) {
    wm_bytes text;
    WM_TRY(wm_file_read_text(arena, path, WM_LIMIT_TEXT_BYTES, &text, error));
    return wm_rle_parse(path, text.data, text.size, pattern, error);
}

void wm_rle_draw(const wm_rle_pattern *pattern, uint8_t *corner, uint64_t pitch) {
    wm_error unused;
    reader text = {"", pattern->runs, pattern->runs, pattern->end, &unused};
    run live = {0};
    while (next_run(&text, &live) == WM_OK && live.length > 0) {
        memset(corner + live.y * pitch + live.x, 1, live.length);
    }
}
