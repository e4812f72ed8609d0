/* The device runtime's printf, assert, malloc and free. */
#include "base/sizes.h"
#include "emu/exec/call.h"
#include "emu/handlers.h"
#include "emu/memory/heap.h"
#include "emu/memory/resolve.h"

#include <stdio.h>

enum {
    TEXT_BYTES = 1024,
    SHAPE_LETTERS = 7,
    STAR_LETTERS = 5
};

typedef struct {
    char text[TEXT_BYTES];
} string;

static bool fetch(wm_culprit culprit, uint64_t address, uint32_t bytes, uint64_t *value) {
    uint8_t *memory = NULL;
    *value = 0;
    if (!wm_resolve(culprit, (wm_range){address, bytes, 1, false}, &memory)) {
        return false;
    }
    memcpy(value, memory, bytes);
    return true;
}

static bool fetch_string(wm_culprit culprit, uint64_t address, string *result) {
    *result = (string){{0}};
    uint64_t letter = 1;
    for (size_t i = 0; i + 1 < sizeof result->text && letter != 0; i++) {
        if (!fetch(culprit, address + i, 1, &letter)) {
            return false;
        }
        result->text[i] = (char)letter;
    }
    return true;
}

/* printf's arguments lie in one buffer, each aligned to its size. */
static bool take_value(wm_culprit culprit, uint64_t *next, uint32_t bytes, uint64_t *value) {
    *next = wm_round_up(*next, bytes) + bytes;
    return fetch(culprit, *next - bytes, bytes, value);
}

/* Copies the flags, width and precision, with its argument in place of each star. */
static bool read_shape(wm_culprit culprit, const char **format, uint64_t *next, char *shape) {
    size_t used = 0;
    for (; **format != '\0' && strchr("-+ #0123456789.*", **format) != NULL && used < SHAPE_LETTERS;
         (*format)++) {
        uint64_t star = 0;
        if (**format != '*') {
            shape[used++] = **format;
        } else if (!take_value(culprit, next, 4, &star)) {
            return false;
        } else if ((int32_t)star < 0 && used > 0 && shape[used - 1] == '.') {
            used--;
        } else {
            used +=
                (size_t)snprintf(shape + used, STAR_LETTERS + 1, "%d", (int32_t)star % TEXT_BYTES);
        }
    }
    shape[used] = '\0';
    return true;
}

/* The specification is rebuilt from checked pieces, so it always matches its one argument. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static bool convert(wm_culprit culprit, const char **format, uint64_t *next, string *piece) {
    const char *start = *format;
    const char *size = start + 1;
    char shape[SHAPE_LETTERS + STAR_LETTERS];
    if (!read_shape(culprit, &size, next, shape)) {
        return false;
    }
    const size_t sizes = strspn(size, "hlzjt");
    const char kind = size[sizes];
    *format = size + sizes + (kind != '\0');
    if (kind == '\0' || strchr("diuoxXcspfFeEgGaA", kind) == NULL) {
        snprintf(piece->text, sizeof piece->text, "%.*s", kind == '%' ? 1 : (int)(*format - start),
                 start);
        return true;
    }
    const bool integer = strchr("diuoxX", kind) != NULL;
    const uint32_t bytes = kind == 'c' || (integer && (sizes == 0 || size[0] == 'h')) ? 4 : 8;
    const uint32_t bits = size[0] != 'h' ? 8 * bytes : size[1] == 'h' ? 8 : 16;
    char specification[sizeof shape + 4];
    snprintf(specification, sizeof specification, "%%%s%s%c", shape, integer ? "ll" : "", kind);
    uint64_t value = 0;
    string text;
    if (!take_value(culprit, next, bytes, &value) ||
        (kind == 's' && !fetch_string(culprit, value, &text))) {
        return false;
    }
    if (integer) {
        snprintf(piece->text, sizeof piece->text, specification,
                 kind == 'd' || kind == 'i' ? (long long)wm_sign_extend(value, bits)
                                            : (long long)(value & wm_low_bits(bits)));
    } else if (kind == 's') {
        snprintf(piece->text, sizeof piece->text, specification, text.text);
    } else if (kind == 'c') {
        snprintf(piece->text, sizeof piece->text, specification, (int)value);
    } else if (kind == 'p') {
        snprintf(piece->text, sizeof piece->text, "%#llx", (unsigned long long)value);
    } else {
        snprintf(piece->text, sizeof piece->text, specification, wm_f64_of(value));
    }
    return true;
}
#pragma GCC diagnostic pop

static bool print_lane(wm_culprit culprit) {
    wm_launch_state *launch = culprit.warp->launch;
    uint64_t address = 0;
    uint64_t next = 0;
    string format;
    if (!wm_call_argument(culprit, 0, &address) || !wm_call_argument(culprit, 1, &next) ||
        !fetch_string(culprit, address, &format)) {
        return false;
    }
    for (const char *rest = format.text;
         *rest != '\0' && launch->totals.printed_bytes < WM_MOST_PRINTED_BYTES;) {
        string piece;
        const size_t plain = strcspn(rest, "%");
        snprintf(piece.text, sizeof piece.text, "%.*s", (int)plain, rest);
        rest += plain;
        if (plain == 0 && !convert(culprit, &rest, &next, &piece)) {
            return false;
        }
        wm_pass_on(launch, (wm_note){culprit.warp->block->number, .finding.message = piece.text});
    }
    return true;
}

static wm_control run_printf(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        if (!print_lane((wm_culprit){warp, op, lane})) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}

static wm_control run_assert(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_culprit culprit = {warp, op, wm_first_lane(mask)};
    uint64_t address = 0;
    string condition;
    if (!wm_call_argument(culprit, 0, &address) || !fetch_string(culprit, address, &condition)) {
        return WM_CONTROL_FAULT;
    }
    return wm_fault(culprit, "fails the assertion `%s`", condition.text);
}

static wm_control run_malloc(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        uint64_t bytes = 0;
        uint64_t address = 0;
        if (!wm_call_argument(culprit, 0, &bytes) || !wm_heap_allocate(culprit, bytes, &address) ||
            !wm_call_give_result(culprit, address)) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}

static wm_control run_free(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        uint64_t address = 0;
        if (!wm_call_argument(culprit, 0, &address) || !wm_heap_free(culprit, address)) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}

wm_handler wm_runtime_handler(const char *function) {
    static const struct {
        const char *name;
        wm_handler run;
    } functions[] = {{"vprintf", run_printf},
                     {"__assertfail", run_assert},
                     {"malloc", run_malloc},
                     {"free", run_free}};
    for (size_t i = 0; i < WM_COUNT(functions); i++) {
        if (strcmp(function, functions[i].name) == 0) {
            return functions[i].run;
        }
    }
    return NULL;
}
