#include "report/text.h"

#include "base/sizes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    double size;
    const char *name;
} unit;

static const unit time_units[] = {{1, " s"}, {1e-3, " ms"}, {1e-6, " us"}, {1e-9, " ns"}};

static unit unit_for(double value, const unit *units, size_t count) {
    size_t i = 0;
    while (i + 1 < count && fabs(value) < 0.9995 * units[i].size) {
        i++;
    }
    return units[i];
}

/* Three significant digits, without an exponent. */
static wm_text in_unit(double value, unit chosen) {
    wm_text result = {"-"};
    const double scaled = value / chosen.size;
    const int decimals =
        scaled == 0 ? 0 : (int)fmax(0, fmin(9, 2 - floor(log10(fabs(scaled) * 1.0005))));
    if (isfinite(value)) {
        snprintf(result.text, sizeof result.text, fabs(scaled) < 1e12 ? "%.*f%s" : "%.*g%s",
                 fabs(scaled) < 1e12 ? decimals : 3, scaled, chosen.name);
    }
    return result;
}

static wm_text whole_or_scaled(double value, unit chosen) {
    if (isfinite(value) && value / chosen.size == floor(value / chosen.size) &&
        fabs(value) < 1e15) {
        wm_text result;
        snprintf(result.text, sizeof result.text, "%.0f%s", value / chosen.size, chosen.name);
        return result;
    }
    return in_unit(value, chosen);
}

wm_text wm_text_seconds(double seconds) {
    return in_unit(seconds, unit_for(seconds, time_units, WM_COUNT(time_units)));
}

wm_text wm_text_estimate(double seconds) {
    wm_text result;
    snprintf(result.text, sizeof result.text, "%s%.90s", isfinite(seconds) ? "~" : "",
             wm_text_seconds(seconds).text);
    return result;
}

wm_text wm_text_count(double count) {
    static const unit units[] = {{1e12, " T"}, {1e9, " G"}, {1e6, " M"}, {1e3, " k"}};
    return fabs(count) < 1e5 ? whole_or_scaled(count, (unit){1, ""})
                             : in_unit(count, unit_for(count, units, WM_COUNT(units)));
}

wm_text wm_text_bytes(double bytes) {
    static const unit units[] = {{0x1p30, " GiB"}, {0x1p20, " MiB"}, {0x1p10, " KiB"}, {1, " B"}};
    return whole_or_scaled(bytes, unit_for(bytes, units, WM_COUNT(units)));
}

wm_text wm_text_ratio(double ratio) {
    wm_text result = in_unit(ratio, (unit){1, "x"});
    if (ratio >= 0.1 && ratio < 1) {
        snprintf(result.text, sizeof result.text, "%.2fx", ratio);
    } else if (ratio > 0 && ratio < 0.1) {
        snprintf(result.text, sizeof result.text, "%.*fx", (int)fmin(9, 1 - floor(log10(ratio))),
                 ratio);
    }
    return result;
}

wm_text wm_text_percent(double share) {
    wm_text result = {"-"};
    if (isfinite(share)) {
        snprintf(result.text, sizeof result.text, "%.*f%%",
                 (fabs(share) < 0.0995 && share != 0) || (share > 0.99 && share < 1),
                 fmin(100 * share, 1e15));
    }
    return result;
}

wm_text wm_text_amount(size_t count, const char *noun) {
    wm_text result;
    snprintf(result.text, sizeof result.text, "%zu %.60s%s", count, noun, count == 1 ? "" : "s");
    return result;
}

/* The bytes that fit. A character of three or more bytes may be a wide one. */
static size_t fitting(const char *text, size_t columns) {
    size_t length = 0;
    for (size_t used = 0; text[length] != '\0'; length++) {
        const unsigned char byte = (unsigned char)text[length];
        used += byte >= 0xe0 ? 2 : (byte & 0xc0) != 0x80;
        if (used > columns) {
            break;
        }
    }
    return length;
}

const char *wm_text_clip(const char *text, size_t columns, wm_error *clipped) {
    static const char dots[] = "...";
    const bool whole = text[fitting(text, columns)] == '\0';
    wm_error_set(clipped, "%.*s%s",
                 (int)fitting(text, whole ? columns : columns - wm_min(columns, strlen(dots))),
                 text, whole ? "" : dots);
    return clipped->text;
}

static wm_text interval_in(wm_estimate estimate, unit chosen) {
    wm_text result = {"-"};
    if (isfinite(estimate.low) && isfinite(estimate.high)) {
        snprintf(result.text, sizeof result.text, "%.40s to %.40s",
                 in_unit(estimate.low, (unit){chosen.size, ""}).text,
                 in_unit(estimate.high, chosen).text);
    }
    return result;
}

wm_text wm_text_seconds_interval(wm_estimate seconds) {
    return interval_in(seconds, unit_for(seconds.value, time_units, WM_COUNT(time_units)));
}

wm_text wm_text_ratio_interval(wm_estimate ratio) {
    return interval_in(ratio, (unit){1, ""});
}

/* Writes the character at `text`, and returns the next. A control code becomes a space, and what
 * is not UTF-8, or would reorder the text or break XML, a question mark. */
static const char *put_character(FILE *stream, const char *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    const int length = __builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length == 0) {
        fputc(iscntrl(bytes[0]) ? ' ' : bytes[0], stream);
        return text + 1;
    }
    uint32_t code = bytes[0] & (0x7fU >> length);
    int read = 1;
    for (; read < length && (bytes[read] & 0xc0) == 0x80; read++) {
        code = code << 6 | (bytes[read] & 0x3fU);
    }
    const bool valid = read == length && length >= 2 && length <= 4 && code >= least[length] &&
                       code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    const bool harmful = code < 0xa0 || (code >= 0x202a && code <= 0x202e) ||
                         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
    fprintf(stream, "%.*s", read, valid && !harmful ? text : "?");
    return text + read;
}

void wm_write_plain(FILE *stream, const char *text) {
    while (*text != '\0') {
        text = put_character(stream, text);
    }
}

void wm_write_lines(FILE *stream, const char *text) {
    while (*text != '\0') {
        if (*text == '\n' || *text == '\t') {
            fputc(*text++, stream);
        } else {
            text = put_character(stream, text);
        }
    }
}

static const char *entity_for(char letter) {
    switch (letter) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

void wm_write_markdown(FILE *stream, const char *text) {
    for (const char *next = text; *next != '\0';) {
        /* Inside a word, an underscore means nothing to Markdown. */
        const bool inner = *next == '_' && next > text && isalnum((unsigned char)next[-1]) &&
                           isalnum((unsigned char)next[1]);
        const char *entity = *next == '"' || *next == '\'' ? NULL : entity_for(*next);
        if (entity != NULL) {
            fputs(entity, stream);
            next++;
        } else {
            fputs(!inner && strchr("\\`*_[]|~$#!@", *next) != NULL ? "\\" : "", stream);
            next = put_character(stream, next);
        }
    }
}

void wm_write_markup(FILE *stream, const char *text) {
    while (*text != '\0') {
        const char *entity = entity_for(*text);
        if (entity != NULL) {
            fputs(entity, stream);
            text++;
        } else {
            text = put_character(stream, text);
        }
    }
}

void wm_write_csv(FILE *stream, const char *text) {
    const char first = text[strspn(text, " \t\r\n")];
    const bool formula =
        (first != '\0' && strchr("=+-@", first) != NULL) || text[0] == '\t' || text[0] == '\r';
    const bool quoted = strpbrk(text, ",;\"\r\n\t") != NULL;
    fprintf(stream, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    while (*text != '\0') {
        if (strchr("\"\r\n\t", *text) != NULL) {
            fprintf(stream, "%s%c", *text == '"' ? "\"" : "", *text);
            text++;
        } else {
            text = put_character(stream, text);
        }
    }
    fputs(quoted ? "\"" : "", stream);
}
