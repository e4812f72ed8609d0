#include "report/text/text.h"

#include "base/sizes.h"

#include <glib.h>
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

wm_text wm_text_gain(bool estimated, double gain) {
    wm_text text;
    snprintf(text.text, sizeof text.text, "%s%.90s", estimated && !isnan(gain) ? "~" : "",
             wm_text_ratio(gain).text);
    return text;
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

size_t wm_text_fitting(const char *text, size_t columns) {
    const char *end = text;
    for (size_t used = 0; *end != '\0'; end = g_utf8_find_next_char(end, NULL)) {
        used += g_unichar_iswide(g_utf8_get_char_validated(end, -1)) ? 2 : 1;
        if (used > columns) {
            break;
        }
    }
    return (size_t)(end - text);
}

const char *wm_text_clip(const char *text, size_t columns, wm_error *clipped) {
    static const char dots[] = "...";
    const bool whole = text[wm_text_fitting(text, columns)] == '\0';
    wm_error_set(
        clipped, "%.*s%s",
        (int)wm_text_fitting(text, whole ? columns : columns - wm_min(columns, strlen(dots))), text,
        whole ? "" : dots);
    return clipped->text;
}

static wm_text interval_in(wm_interval estimate, unit chosen) {
    wm_text result = {"-"};
    if (isfinite(estimate.low) && isfinite(estimate.high)) {
        snprintf(result.text, sizeof result.text, "%.40s to %.40s",
                 in_unit(estimate.low, (unit){chosen.size, ""}).text,
                 in_unit(estimate.high, chosen).text);
    }
    return result;
}

wm_text wm_text_seconds_interval(wm_interval seconds) {
    return interval_in(seconds, unit_for(seconds.value, time_units, WM_COUNT(time_units)));
}

wm_text wm_text_ratio_interval(wm_interval ratio) {
    return interval_in(ratio, (unit){1, ""});
}

/* A copy that is safe to show, for g_free. A control code that is not `kept` becomes a space, and
 * what is not UTF-8, or would reorder the text or break XML, a question mark. */
static char *tamed(const char *text, const char *kept) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *made = g_string_sized_new(strlen(valid));
    for (const char *next = valid; *next != '\0'; next = g_utf8_next_char(next)) {
        const gunichar code = g_utf8_get_char(next);
        const bool harmful = (code >= 0x80 && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
                             (code >= 0x2066 && code <= 0x2069) ||
                             (code >= 0xfffd && code <= 0xffff);
        g_string_append_unichar(made, harmful ? '?'
                                      : g_ascii_iscntrl(*next) && strchr(kept, *next) == NULL
                                          ? ' '
                                          : code);
    }
    return g_string_free(made, FALSE);
}

void wm_write_plain(FILE *stream, const char *text) {
    g_autofree char *safe = tamed(text, "");
    fputs(safe, stream);
}

void wm_write_lines(FILE *stream, const char *text) {
    g_autofree char *safe = tamed(text, "\n\t");
    fputs(safe, stream);
}

void wm_write_markdown(FILE *stream, const char *text) {
    g_autofree char *safe = tamed(text, "");
    for (const char *next = safe; *next != '\0'; next++) {
        /* Inside a word, an underscore means nothing to Markdown. */
        const bool inner =
            *next == '_' && next > safe && g_ascii_isalnum(next[-1]) && g_ascii_isalnum(next[1]);
        g_autofree char *entity =
            strchr("&<>", *next) != NULL ? g_markup_escape_text(next, 1) : NULL;
        fputs(!inner && strchr("\\`*_[]|~$#!@", *next) != NULL ? "\\" : "", stream);
        fputs(entity != NULL ? entity : (const char[]){*next, '\0'}, stream);
    }
}

void wm_write_markup(FILE *stream, const char *text) {
    g_autofree char *safe = tamed(text, "");
    g_autofree char *escaped = g_markup_escape_text(safe, -1);
    fputs(escaped, stream);
}

void wm_write_csv(FILE *stream, const char *text) {
    const char first = text[strspn(text, " \t\r\n")];
    const bool formula =
        (first != '\0' && strchr("=+-@", first) != NULL) || text[0] == '\t' || text[0] == '\r';
    const char *quote = strpbrk(text, ",;\"\r\n\t") != NULL ? "\"" : "";
    g_autofree char *safe = tamed(text, "\r\n\t");
    g_autoptr(GString) field = g_string_new(safe);
    g_string_replace(field, "\"", "\"\"", 0);
    fprintf(stream, "%s%s%s%s", quote, formula ? "'" : "", field->str, quote);
}
