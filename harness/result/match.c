#include "result/match.h"

#include "base/file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Words that would be reals outside this range are taken for integers. */
#define LEAST_REAL 1e-20
#define MOST_REAL 1e20

/* A program's output that is not its allocation's last read has more to its name than a size. */
typedef enum {
    LAST_READ,
    AFTER_A_KERNEL,
    OVERWRITTEN
} read_kind;

static read_kind read_of(const wm_digest *output) {
    const char *rest = output->kernel == NULL ? NULL : strchr(output->output.name, ' ');
    return rest == NULL                             ? LAST_READ
           : strstr(rest, WM_EARLIER_READS) != NULL ? OVERWRITTEN
                                                    : AFTER_A_KERNEL;
}

static const wm_digest *output_named(const wm_row *row, const char *name) {
    for (size_t i = 0; i < row->output_count; i++) {
        if (strcmp(row->outputs[i].output.name, name) == 0) {
            return &row->outputs[i];
        }
    }
    return NULL;
}

/* The one output of `row` that `other` lacks; NULL if there is none, or several. */
static const wm_digest *lone_output(const wm_row *row, const wm_row *other) {
    const wm_digest *found = NULL;
    size_t count = 0;
    for (const wm_digest *own = row->outputs; own < row->outputs + row->output_count; own++) {
        if (read_of(own) == LAST_READ && output_named(other, own->output.name) == NULL) {
            found = own;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static bool have_same_elements(const wm_output *base, const wm_output *now) {
    return base->count == now->count && base->type == now->type;
}

static uint64_t bytes_of(const wm_digest *digest) {
    return wm_size_product(digest->output.count, wm_element_bytes(digest->output.type));
}

static bool is_left_over(const wm_digest *output, const wm_digest *like, const wm_row *other) {
    return bytes_of(output) == bytes_of(like) && read_of(output) == read_of(like) &&
           output_named(other, output->output.name) == NULL;
}

/* A program's output is named by its type too, which is lost when no kernel is given it any more.
 * Those of one size that are left over pair up in order. */
static const wm_digest *retyped(const wm_digest *output, const wm_row *own, const wm_row *other) {
    size_t place = 0;
    for (const wm_digest *next = own->outputs; next < output; next++) {
        place += is_left_over(next, output, other);
    }
    for (size_t i = 0; i < other->output_count; i++) {
        if (is_left_over(&other->outputs[i], output, own) && place-- == 0) {
            return &other->outputs[i];
        }
    }
    return NULL;
}

/* The output of the same name; or the one that must have been renamed. */
static const wm_digest *partner_of(const wm_digest *output, const wm_row *own,
                                   const wm_row *other) {
    const wm_digest *named = output_named(other, output->output.name);
    if (named == NULL && output->kernel != NULL) {
        named = retyped(output, own, other);
    }
    const wm_digest *lone =
        named == NULL && lone_output(own, other) == output ? lone_output(other, own) : NULL;
    if (lone == NULL) {
        return named;
    }
    /* A program's outputs are named by their size. */
    if (output->kernel != NULL && lone->output.type == output->output.type) {
        return lone;
    }
    return strcmp(lone->hash, output->hash) == 0 ||
                   (output->output.count > 0 && have_same_elements(&lone->output, &output->output))
               ? lone
               : NULL;
}

wm_status wm_output_from_folder(const void *context, wm_arena *arena, const wm_digest *output,
                                const void **data, wm_error *error) {
    const char *path = wm_path_join(arena, context, output->hash);
    wm_bytes content;
    if (wm_file_read(arena, path, bytes_of(output), &content, error) != WM_OK ||
        content.size != bytes_of(output)) {
        return WM_FAIL(error, WM_ENVIRONMENT, "%s: the kept output \"%s\" cannot be read back",
                       path, output->output.name);
    }
    *data = content.data;
    return WM_OK;
}

/* How both sides' bytes are read. */
typedef struct {
    wm_output output;
    wm_element reals; /* the widest that bytes of no type may hold */
} reading;

/* Bytes of no known type are read as the other side's. The base's values are the expected ones,
 * and zeros have no scale of their own. */
static reading reading_of(const wm_digest *base, const wm_digest *now) {
    reading how = {now->output.type == WM_U8 ? base->output : now->output,
                   base->reals > now->reals ? base->reals : now->reals};
    if (now->norm == 0 && base->output.type == now->output.type) {
        how.output.tolerance = base->output.tolerance;
    } else if (base->output.tolerance.floor > 0) {
        how.output.tolerance.floor = fmin(how.output.tolerance.floor, base->output.tolerance.floor);
    }
    return how;
}

static bool is_close_as(wm_element type, const reading *how, const void *a, const void *b,
                        uint64_t byte) {
    const uint64_t index = byte / wm_element_bytes(type);
    if (type > how->reals || (index + 1) * wm_element_bytes(type) > how->output.count) {
        return false;
    }
    const double expected = (double)wm_element_get(type, b, index);
    return fabs(expected) > LEAST_REAL && fabs(expected) < MOST_REAL &&
           fabs((double)wm_element_get(type, a, index) - expected) <=
               wm_default_tolerance(type).rtol * fabs(expected);
}

/* A struct's members are not known, so a word may be any real that its kernels compute. An integer
 * would pass as the low half of a double, so one that is small does not count as that. */
static bool is_rounding(const reading *how, const void *a, const void *b, uint64_t byte) {
    const uint64_t low = byte / sizeof(double) * 2;
    return is_close_as(WM_F32, how, a, b, byte) ||
           (is_close_as(WM_F64, how, a, b, byte) &&
            fabsl(wm_element_get(WM_I32, a, low)) + fabsl(wm_element_get(WM_I32, b, low)) >
                (1 << 24));
}

static wm_mismatch mismatch_of(const reading *how, const void *actual, const void *expected) {
    wm_mismatch found = {0};
    if (how->output.type != WM_U8 || how->reals == WM_U8) {
        return wm_output_compare(&how->output, actual, expected);
    }
    for (uint64_t i = 0; i < how->output.count; i++) {
        if (((const uint8_t *)actual)[i] != ((const uint8_t *)expected)[i] &&
            !is_rounding(how, actual, expected, i) && found.count++ == 0) {
            found = (wm_mismatch){1, i, HUGE_VAL};
        }
    }
    return found;
}

/* Bytes of no known type are sorted by words. */
static const void *sorted(wm_arena *arena, const reading *how, const void *data) {
    const uint64_t bytes = how->output.count * wm_element_bytes(how->output.type);
    const wm_element type =
        how->output.type == WM_U8 && bytes % sizeof(uint32_t) == 0 ? WM_U32 : how->output.type;
    void *copy = memcpy(wm_arena_claim(arena, bytes, 1), data, bytes);
    wm_elements_sort(type, copy, bytes / wm_element_bytes(type));
    return copy;
}

typedef struct {
    const wm_match_sides *sides;
    const wm_digest *base;
    const wm_digest *again; /* only if it differs from the base's, and is of its size */
    wm_match *match;
    wm_error detail;
    wm_arena scratch;
} pairing;

static wm_status compare_elements(pairing *pair, wm_error *error) {
    const wm_match_sides *sides = pair->sides;
    const reading how = reading_of(pair->base, pair->match->output);
    wm_arena *arena = &pair->scratch;
    const void *expected = NULL;
    const void *actual = NULL;
    const void *again = NULL;
    WM_TRY(sides->load(sides->context, arena, pair->base, &expected, error));
    WM_TRY(sides->load(sides->context, arena, pair->match->output, &actual, error));
    wm_mismatch found = mismatch_of(&how, actual, expected);
    if (found.count > 0 && pair->again != NULL) {
        WM_TRY(sides->load(sides->context, arena, pair->again, &again, error));
    }
    if (again != NULL && mismatch_of(&how, again, expected).count > 0) {
        expected = sorted(arena, &how, expected);
        actual = sorted(arena, &how, actual);
        if (mismatch_of(&how, sorted(arena, &how, again), expected).count > 0) {
            pair->match->kind = WM_MATCH_UNSTABLE;
            return WM_OK;
        }
        found = mismatch_of(&how, actual, expected);
        pair->match->kind = WM_MATCH_IN_ANY_ORDER;
    }
    pair->match->worst = found.worst;
    if (found.count > 0) {
        wm_error_set(&pair->detail,
                     "%s%" PRIu64 " of %" PRIu64 " elements differ; the first, [%" PRIu64 "], ",
                     pair->match->kind == WM_MATCH_IN_ANY_ORDER ? "when sorted, " : "", found.count,
                     how.output.count, found.first);
        wm_output_explain(&how.output, actual, expected, found.first, sides->verb, &pair->detail);
        pair->match->kind = WM_MATCH_DIFFERENT;
    }
    return WM_OK;
}

static wm_match_kind compare_digests(pairing *pair) {
    const wm_digest *now = pair->match->output;
    const reading how = reading_of(pair->base, now);
    const bool one_reading = pair->base->output.type == now->output.type || now->kernel == NULL;
    const bool may_round = how.output.type == WM_U8
                               ? how.reals != WM_U8
                               : !one_reading && wm_element_is_real(how.output.type);
    const wm_digest_answer answer = may_round     ? WM_DIGESTS_CANNOT_TELL
                                    : one_reading ? wm_digests_compare(pair->base, now)
                                                  : WM_DIGESTS_DIFFER;
    if (answer == WM_DIGESTS_AGREE) {
        return WM_MATCH_BY_DIGEST;
    }
    if (pair->again != NULL && wm_digests_compare(pair->base, pair->again) != WM_DIGESTS_AGREE) {
        return WM_MATCH_UNSTABLE;
    }
    wm_error_set(&pair->detail, "%s",
                 answer == WM_DIGESTS_DIFFER
                     ? "by digest"
                     : "its digests differ, and cannot tell rounding from an error");
    return answer == WM_DIGESTS_DIFFER ? WM_MATCH_DIFFERENT : WM_MATCH_UNCERTAIN;
}

/* A program's partial sums may be grouped anew, as by another block size. */
static wm_match_kind compare_sizes(pairing *pair) {
    const wm_digest *base = pair->base;
    const wm_digest *now = pair->match->output;
    if (read_of(now) != LAST_READ) {
        return WM_MATCH_LEFT_OUT;
    }
    if (now->kernel != NULL &&
        fabs(now->sum - base->sum) <= base->tolerance * sqrt((double)base->output.count)) {
        wm_error_set(&pair->detail, "its size or type has changed");
        return WM_MATCH_UNCERTAIN;
    }
    wm_error_set(&pair->detail, "it was %" PRIu64 " of %s, and is %" PRIu64 " of %s",
                 base->output.count, wm_element_names[base->output.type], now->output.count,
                 wm_element_names[now->output.type]);
    return WM_MATCH_RESIZED;
}

static wm_status compare_pair(pairing *pair, wm_error *error) {
    const wm_digest *base = pair->base;
    const wm_digest *now = pair->match->output;
    const wm_digest *again = pair->sides->again == NULL || now->kernel == NULL
                                 ? NULL
                                 : output_named(pair->sides->again, base->output.name);
    const bool untyped = now->kernel != NULL && bytes_of(base) == bytes_of(now) &&
                         (base->output.type == WM_U8 || now->output.type == WM_U8);
    pair->again =
        again != NULL && strcmp(again->hash, base->hash) != 0 && bytes_of(again) == bytes_of(base)
            ? again
            : NULL;
    pair->match->kind = pair->sides->load == NULL ? WM_MATCH_BY_DIGEST : WM_MATCH_BY_ELEMENT;
    if (strcmp(base->hash, now->hash) == 0) {
        pair->match->worst = 0;
    } else if (!untyped && base->output.count > 0 && now->output.count > 0 &&
               !have_same_elements(&base->output, &now->output)) {
        pair->match->kind = compare_sizes(pair);
    } else if (pair->sides->load == NULL || base->output.count == 0) {
        pair->match->kind = compare_digests(pair);
    } else {
        return compare_elements(pair, error);
    }
    return WM_OK;
}

wm_status wm_match_outputs(wm_arena *arena, const wm_match_sides *sides, wm_matches *matches,
                           wm_error *error) {
    static const char *const details[WM_MATCH_BY_ELEMENT + 1] = {
        [WM_MATCH_NEW] = "the base has none of that name",
        [WM_MATCH_GONE] = "only the base has it",
        [WM_MATCH_UNSTABLE] = "the base's own differs from run to run",
        [WM_MATCH_LEFT_OUT] = "the sides read it a different number of times",
        [WM_MATCH_IN_ANY_ORDER] = "the base's own order differs from run to run"};
    const wm_row *base = sides->base;
    const wm_row *now = sides->now;
    *matches = (wm_matches){0};
    for (const wm_digest *output = now->outputs; output < now->outputs + now->output_count;
         output++) {
        wm_match match = {output, read_of(output) == LAST_READ ? WM_MATCH_NEW : WM_MATCH_LEFT_OUT,
                          NAN};
        pairing pair = {sides, partner_of(output, now, base), .match = &match};
        const wm_status status = pair.base == NULL ? WM_OK : compare_pair(&pair, error);
        wm_arena_free(&pair.scratch);
        WM_TRY(status);
        match.detail = pair.detail.text[0] == '\0' ? details[match.kind]
                                                   : wm_arena_format(arena, "%s", pair.detail.text);
        WM_PUSH(arena, matches->items, matches->count, match);
    }
    for (const wm_digest *output = base->outputs; output < base->outputs + base->output_count;
         output++) {
        const wm_match_kind kind = read_of(output) == LAST_READ ? WM_MATCH_GONE : WM_MATCH_LEFT_OUT;
        if (partner_of(output, base, now) == NULL) {
            WM_PUSH(arena, matches->items, matches->count,
                    (wm_match){output, kind, NAN, details[kind]});
        }
    }
    return WM_OK;
}

const wm_match *wm_gravest_match(const wm_matches *matches) {
    const wm_match *gravest = NULL;
    for (size_t i = 0; i < matches->count; i++) {
        gravest = gravest == NULL || matches->items[i].kind < gravest->kind ? &matches->items[i]
                                                                            : gravest;
    }
    return gravest;
}
