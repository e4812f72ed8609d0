#include "report/page/plan_chart.h"

#include "base/sizes.h"
#include "report/text/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    COLUMNS = 72,
    WIDEST_MOMENT = 6, /* in columns */
    BANDS = 24,
    DOT_COLOURS = 12
};

typedef struct {
    int64_t start;
    uint64_t length;
    uint32_t columns;
} time_axis;

char wm_chart_letter(uint32_t buffer) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[buffer % WM_CHART_LETTERS];
}

static time_axis axis_of(const wm_plan *plan) {
    int64_t start = INT64_MAX;
    int64_t end = INT64_MIN;
    for (uint32_t i = 0; i < plan->count; i++) {
        start = plan->buffers[i].lower < start ? plan->buffers[i].lower : start;
        end = plan->buffers[i].upper > end ? plan->buffers[i].upper : end;
    }
    const uint64_t length = wm_max((uint64_t)end - (uint64_t)start, 1);
    const uint64_t columns =
        length > COLUMNS ? COLUMNS : length * wm_min(COLUMNS / length, WIDEST_MOMENT);
    return (time_axis){start, length, (uint32_t)columns};
}

static int64_t moment_at(time_axis axis, uint32_t column) {
    return (int64_t)((uint64_t)axis.start +
                     (uint64_t)((__uint128_t)axis.length * column / axis.columns));
}

/* Buffers on exclusive branches may share a cell. */
static char cell_at(const wm_plan *plan, int64_t moment, uint64_t offset) {
    char cell = '.';
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        if (buffer->lower <= moment && moment < buffer->upper && buffer->offset <= offset &&
            offset - buffer->offset < buffer->size) {
            if (cell != '.') {
                return '+';
            }
            cell = wm_chart_letter(i);
        }
    }
    return cell;
}

/* The next band down starts at a buffer's edge while there are few, so that none is too thin to
 * see; otherwise the bands are even. */
static uint64_t band_below(const wm_plan *plan, uint64_t above) {
    if (plan->count > BANDS) {
        const uint64_t band = wm_divide_up(plan->bytes_after, BANDS);
        return (above - 1) / band * band;
    }
    uint64_t edge = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        const uint64_t top = buffer->offset + buffer->size;
        edge = wm_max(edge, top < above ? top : buffer->offset < above ? buffer->offset : 0);
    }
    return edge;
}

void wm_chart_print(FILE *stream, const wm_plan *plan, const char *axis_name) {
    const time_axis axis = axis_of(plan);
    const int margin =
        2 + (int)wm_max((uint64_t)snprintf(NULL, 0, "%" PRIu64, plan->bytes_after), 6);
    fprintf(stream, "%*s\n", margin, "offset");
    for (uint64_t offset = plan->bytes_after; offset > 0;) {
        offset = band_below(plan, offset);
        fprintf(stream, "%*" PRIu64 " |", margin, offset);
        for (uint32_t column = 0; column < axis.columns; column++) {
            fputc(cell_at(plan, moment_at(axis, column), offset), stream);
        }
        fputc('\n', stream);
    }
    fprintf(stream, "%*s ", margin, axis_name);
    const uint32_t moment_width = (uint32_t)wm_max(axis.columns / axis.length, 1);
    for (uint32_t column = 0; column < axis.columns;) {
        const int written = fprintf(stream, " %" PRId64, moment_at(axis, column));
        const uint32_t width = (uint32_t)wm_round_up((uint64_t)(written > 0 ? written : 1) + 1,
                                                     axis.length > COLUMNS ? 12 : moment_width);
        column += width;
        fprintf(stream, "%*s", column < axis.columns ? (int)width - written : 0, "");
    }
    fputc('\n', stream);
}

static void print_escaped(FILE *stream, const char *text) {
    while (*text != '\0') {
        char piece[1024];
        const size_t length = wm_min(strcspn(text, "\"\\"), sizeof piece - 1);
        snprintf(piece, sizeof piece, "%.*s", (int)length, text);
        wm_write_plain(stream, piece);
        text += length;
        if (*text == '"' || *text == '\\') {
            fprintf(stream, "\\%c", *text++);
        }
    }
}

static uint32_t first_at_offset(const wm_plan *plan, uint64_t offset) {
    uint32_t first = 0;
    while (plan->buffers[first].offset != offset) {
        first++;
    }
    return first;
}

void wm_chart_print_dot(FILE *stream, const wm_plan *plan) {
    fputs("graph \"", stream);
    print_escaped(stream, plan->name);
    fputs("\" {\n  node [shape=box, style=filled, colorscheme=set312];\n", stream);
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        fprintf(stream, "  n%u [label=\"", i);
        print_escaped(stream, buffer->name);
        fprintf(stream, "\\n%" PRIu64 " bytes at %" PRIu64 "\", fillcolor=%u];\n", buffer->size,
                buffer->offset, first_at_offset(plan, buffer->offset) % DOT_COLOURS + 1);
    }
    for (uint32_t a = 0; a < plan->count; a++) {
        for (uint32_t b = a + 1; b < plan->count; b++) {
            if (wm_plan_conflict(plan, a, b)) {
                fprintf(stream, "  n%u -- n%u;\n", a, b);
            }
        }
    }
    fputs("}\n", stream);
}
