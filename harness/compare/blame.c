#include "compare/blame.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/sizes.h"

#include <ctype.h>
#include <stdlib.h>

#define LEAST_RISE 0.01  /* of the base's expense */
#define LEAST_SHARE 0.05 /* of the rise */

enum {
    MOST_EDITED = 1000 /* lines that are tried against each other */
};

/* A line with the small helpers that it calls, which an edit may write out or bring in. */
typedef struct unit {
    const wm_line *line;
    const wm_line *caller;
    const wm_line *helper;      /* the costliest, or NULL */
    const wm_line *edited;      /* it, or else a helper, if the base has no line of that text */
    const wm_line *edited_call; /* the nearest of its callers whose text is new, or NULL */
    wm_counts counts;
    double seconds;
    uint64_t key;
    const struct unit *partner;
    double rise;
} unit;

typedef struct {
    unit *units;
    unit **unmatched;
    size_t count;
    size_t unmatched_count;
} side;

static uint64_t text_key(const wm_line *line) {
    uint64_t key = 0;
    for (const char *next = line == NULL ? "" : wm_line_text(line); *next != '\0'; next++) {
        key = isspace((unsigned char)*next) ? key : wm_hash_number(key, (unsigned char)*next);
    }
    return key;
}

static int by_number(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

typedef struct {
    uint64_t *keys; /* sorted; none if the row has no text */
    size_t count;
} known_texts;

static bool is_new_text(const known_texts *known, const wm_line *line) {
    const uint64_t key = text_key(line);
    return known->count > 0 && key != 0 &&
           bsearch(&key, known->keys, known->count, sizeof key, by_number) == NULL;
}

static const wm_line *edited_call_of(const wm_row *row, const known_texts *known,
                                     const wm_line *line) {
    do {
        line = wm_line_caller(row, line);
    } while (line != NULL && !is_new_text(known, line));
    return line;
}

static wm_status gather(wm_arena *arena, const wm_row *row, const known_texts *known, side *made,
                        wm_error *error) {
    wm_ranked_line *lines = NULL;
    *made = (side){.count = row->line_count};
    WM_TRY(wm_lines_rank(arena, row, &lines, error));
    WM_NEW(arena, made->units, row->line_count, error);
    WM_NEW(arena, made->unmatched, row->line_count, error);
    for (const wm_ranked_line *next = lines; next < lines + row->line_count; next++) {
        unit *own = &made->units[next->focus - row->lines];
        const bool focal = next->line == next->focus;
        if (own->line == NULL) {
            *own = (unit){next->focus, wm_line_caller(row, next->focus), focal ? NULL : next->line};
            own->edited_call = edited_call_of(row, known, next->focus);
            made->unmatched[made->unmatched_count++] = own;
        }
        own->edited = (focal || own->edited == NULL) && is_new_text(known, next->line)
                          ? next->line
                          : own->edited;
        wm_counts_add(&own->counts, &next->line->counts);
        own->seconds += next->line->seconds;
    }
    return WM_OK;
}

/* The ways to match, surest first. A key of 0 matches nothing. */
typedef enum {
    BY_TEXT_AND_PLACE,
    BY_TEXT_AND_NAME, /* files of the first format have no folders */
    BY_TEXT,
    BY_COUNTS,
    WAY_COUNT
} way;

static uint64_t key_of(const unit *own, way how) {
    const uint64_t text = text_key(own->line);
    switch (how) {
    case BY_TEXT_AND_PLACE:
        return text == 0
                   ? 0
                   : wm_hash_text(wm_hash_number(text, text_key(own->caller)), own->line->file);
    case BY_TEXT_AND_NAME:
        return text == 0 ? 0 : wm_hash_text(text, wm_path_name(own->line->file));
    case BY_TEXT:
        return text;
    default:
        return wm_hash_bytes(1, &own->counts, sizeof own->counts);
    }
}

static int by_key_then_line(const void *left, const void *right) {
    const unit *a = *(unit *const *)left;
    const unit *b = *(unit *const *)right;
    const uint64_t keys[2][3] = {{a->key, a->line->line, a->caller == NULL ? 0 : a->caller->line},
                                 {b->key, b->line->line, b->caller == NULL ? 0 : b->caller->line}};
    size_t i = 0;
    while (i < 2 && keys[0][i] == keys[1][i]) {
        i++;
    }
    return by_number(&keys[0][i], &keys[1][i]);
}

static void sort_unmatched(side *own, way how) {
    size_t left = 0;
    for (size_t i = 0; i < own->unmatched_count; i++) {
        own->unmatched[left] = own->unmatched[i];
        own->unmatched[left]->key = how == WAY_COUNT ? 0 : key_of(own->unmatched[left], how);
        left += own->unmatched[left]->partner == NULL;
    }
    own->unmatched_count = left;
    qsort(own->unmatched, left, sizeof(unit *), by_key_then_line);
}

static void pair(unit *base, unit *now) {
    base->partner = now;
    now->partner = base;
}

/* Lines of one key are paired in their order. */
static void match(side *base, side *now, way how) {
    sort_unmatched(base, how);
    sort_unmatched(now, how);
    for (size_t a = 0, b = 0; a < base->unmatched_count && b < now->unmatched_count;) {
        const int order = by_number(&base->unmatched[a]->key, &now->unmatched[b]->key);
        if (order == 0 && base->unmatched[a]->key != 0) {
            pair(base->unmatched[a], now->unmatched[b]);
        }
        a += order <= 0;
        b += order >= 0;
    }
}

static uint32_t kinds_of(const wm_counts *counts) {
    static const wm_counter telling[] = {WM_COUNT_GLOBAL_LOAD_REQUESTS,
                                         WM_COUNT_GLOBAL_STORE_REQUESTS,
                                         WM_COUNT_SHARED_LOAD_WAVEFRONTS,
                                         WM_COUNT_SHARED_STORE_WAVEFRONTS,
                                         WM_COUNT_ATOMICS,
                                         WM_COUNT_BARRIERS};
    uint32_t kinds = 0;
    for (size_t i = 0; i < WM_COUNT(telling); i++) {
        kinds |= (uint32_t)(counts->of[telling[i]] > 0) << i;
    }
    return kinds;
}

/* Above 0 if one may be the other after an edit: by what they access, how they start and end, and
 * how near they lie. */
static double likeness(const unit *base, const unit *now) {
    const char *a = wm_line_text(base->line);
    const char *b = wm_line_text(now->line);
    const size_t lengths[] = {strlen(a), strlen(b)};
    const size_t shorter = wm_min(lengths[0], lengths[1]);
    const uint32_t kinds[] = {kinds_of(&base->counts), kinds_of(&now->counts)};
    size_t head = 0;
    size_t tail = 0;
    while (head < shorter && a[head] == b[head]) {
        head++;
    }
    while (head + tail < shorter && a[lengths[0] - 1 - tail] == b[lengths[1] - 1 - tail]) {
        tail++;
    }
    const double text = (double)(head + tail) / (double)wm_max(shorter, 1);
    if (strcmp(wm_path_name(base->line->file), wm_path_name(now->line->file)) != 0 ||
        (kinds[0] != kinds[1] && (kinds[0] & kinds[1]) == 0 && text < 0.5)) {
        return 0;
    }
    return (kinds[0] == kinds[1]) + 2 * text +
           0.5 / (1 + fabs((double)base->line->line - now->line->line));
}

static void match_edited(side *base, side *now) {
    sort_unmatched(base, WAY_COUNT);
    sort_unmatched(now, WAY_COUNT);
    /* The bar falls, so that no line takes another's likelier partner. */
    for (int bar = 10; bar >= 0; bar--) {
        for (size_t b = 0; b < wm_min(now->unmatched_count, MOST_EDITED); b++) {
            unit *own = now->unmatched[b];
            unit *best = NULL;
            double most = bar / 4.0;
            for (size_t a = 0;
                 a < wm_min(base->unmatched_count, MOST_EDITED) && own->partner == NULL; a++) {
                const double score =
                    base->unmatched[a]->partner == NULL ? likeness(base->unmatched[a], own) : 0;
                best = score > most ? base->unmatched[a] : best;
                most = fmax(most, score);
            }
            if (best != NULL) {
                pair(best, own);
            }
        }
    }
}

static void copy_place(wm_arena *arena, const wm_line *line, wm_source_place *place) {
    if (line != NULL) {
        place->line = line->line;
        place->file = wm_arena_format(arena, "%s", line->file);
        place->text = wm_arena_format(arena, "%s", wm_line_text(line));
    }
}

static void add_line(wm_arena *arena, const unit *own, wm_expense expense, double rises,
                     wm_blame *blame) {
    wm_blamed_line *added = &blame->lines[blame->line_count++];
    const bool in_helper = own->edited != NULL && own->edited != own->line;
    *added = (wm_blamed_line){.now = own->counts, .share = own->rise / rises};
    if (own->partner != NULL) {
        added->base = own->partner->counts;
    }
    added->expense =
        expense == WM_SPENT_ON_ALL ? wm_expense_chief(&added->base, &added->now) : expense;
    /* A helper that is as it was can only have been given other arguments. */
    if (own->edited == NULL && own->edited_call != NULL) {
        copy_place(arena, own->edited_call, &added->place);
        copy_place(arena, own->line, &added->helper);
        return;
    }
    copy_place(arena, in_helper ? own->edited : own->line, &added->place);
    copy_place(arena, in_helper ? NULL : own->helper, &added->helper);
    copy_place(arena, in_helper ? own->line : own->caller, &added->caller);
}

static bool is_named(const wm_blame *blame, const wm_line *line) {
    bool named = false;
    for (size_t i = 0; i < blame->line_count + blame->edit_count; i++) {
        const wm_source_place *place =
            i < blame->line_count ? &blame->lines[i].place : &blame->edits[i - blame->line_count];
        named |= place->line == line->line && strcmp(place->file, line->file) == 0;
    }
    return named;
}

/* It asks for no more than it did, but another line has changed what the caches hold. */
static bool is_bystander(const unit *own) {
    return own->partner != NULL && own->edited == NULL && own->edited_call == NULL &&
           wm_expense_chief(&own->partner->counts, &own->counts) == WM_SPENT_ON_GLOBAL &&
           wm_counts_global_sectors(&own->counts) <=
               wm_counts_global_sectors(&own->partner->counts);
}

/* The greatest rise over `least`, or NULL. Bystanders come after all others. */
static unit *next_to_blame(const side *now, double least) {
    unit *most[2] = {NULL, NULL};
    for (unit *own = now->units; own < now->units + now->count; own++) {
        if (own->rise > least) {
            unit **rival = &most[is_bystander(own)];
            *rival = *rival == NULL || own->rise > (*rival)->rise ? own : *rival;
        }
    }
    return most[0] != NULL ? most[0] : most[1];
}

static double cost_of(const unit *own, wm_expense expense, bool estimated) {
    return own == NULL ? 0 : estimated ? own->seconds : wm_expense_of(&own->counts, expense);
}

static void choose(wm_arena *arena, const side *base, const side *now, wm_expense expense,
                   bool estimated, wm_blame *blame) {
    double before = 0;
    double after = 0;
    double rises = 0;
    for (size_t i = 0; i < base->count; i++) {
        before += cost_of(&base->units[i], expense, estimated);
    }
    for (unit *own = now->units; own < now->units + now->count; own++) {
        const double cost = cost_of(own, expense, estimated);
        own->rise = cost - cost_of(own->partner, expense, estimated);
        after += cost;
        rises += fmax(own->rise, 0);
    }
    while (blame->line_count < WM_MOST_BLAMED && after > before * (1 + LEAST_RISE)) {
        unit *most = next_to_blame(now, LEAST_SHARE * rises);
        most = most == NULL && blame->line_count == 0 ? next_to_blame(now, 0) : most;
        if (most == NULL) {
            break;
        }
        add_line(arena, most, expense, rises, blame);
        most->rise = 0;
    }
    for (const unit *own = now->units;
         own < now->units + now->count && blame->edit_count < WM_MOST_BLAMED; own++) {
        if (own->edited != NULL && !is_named(blame, own->edited)) {
            copy_place(arena, own->edited, &blame->edits[blame->edit_count++]);
        }
    }
}

static wm_status blame_in(wm_arena *arena, wm_arena *scratch, const wm_row *const rows[2],
                          wm_expense expense, wm_blame *blame, wm_error *error) {
    known_texts known = {0};
    side sides[2] = {{0}};
    WM_NEW(scratch, known.keys, rows[0]->line_count, error);
    for (size_t i = 0; i < rows[0]->line_count; i++) {
        known.keys[known.count] = text_key(&rows[0]->lines[i]);
        known.count += known.keys[known.count] != 0;
    }
    qsort(known.keys, known.count, sizeof *known.keys, by_number);
    for (size_t i = 0; i < 2; i++) {
        WM_TRY(gather(scratch, rows[i], &known, &sides[i], error));
    }
    for (way how = 0; how < WAY_COUNT; how++) {
        match(&sides[0], &sides[1], how);
    }
    match_edited(&sides[0], &sides[1]);
    choose(arena, &sides[0], &sides[1], expense,
           expense == WM_SPENT_ON_ALL && wm_lines_are_estimated(rows[0]) &&
               wm_lines_are_estimated(rows[1]),
           blame);
    return WM_OK;
}

wm_status wm_blame_lines(wm_arena *arena, const wm_row *base, const wm_row *now, wm_expense expense,
                         wm_blame *blame, wm_error *error) {
    wm_arena scratch = {0};
    *blame = (wm_blame){0};
    /* A row's lines are of the size of its estimate, if they have their parts of it. */
    const wm_params *const sizes[] = {
        wm_lines_are_estimated(base) ? base->forecast->params : &base->params,
        wm_lines_are_estimated(now) ? now->forecast->params : &now->params};
    const wm_status status =
        base->line_count == 0 || now->line_count == 0 ||
                wm_params_hash(sizes[0]) != wm_params_hash(sizes[1])
            ? WM_OK
            : blame_in(arena, &scratch, (const wm_row *const[]){base, now}, expense, blame, error);
    wm_arena_free(&scratch);
    return status;
}
