#include "compare/compare.h"

#include "base/map.h"
#include "compare/judge.h"
#include "result/keys.h"

#include <math.h>

/* A random projection of an error spreads as the error's norm does. */
#define PROJECTION_SLACK 5

const char *const wm_verdict_names[WM_VERDICT_COUNT] = {
    "broken", "regressed", "missing", "inconclusive", "improved", "added", "unchanged"};

static wm_status add_in_order(wm_arena *arena, wm_observations *side, wm_observation added,
                              wm_error *error) {
    WM_PUSH(arena, side->items, side->count, error, added);
    for (size_t i = side->count - 1;
         i > 0 && added.results->started != NULL && side->items[i - 1].results->started != NULL &&
         strcmp(side->items[i - 1].results->started, added.results->started) > 0;
         i--) {
        side->items[i] = side->items[i - 1];
        side->items[i - 1] = added;
    }
    return WM_OK;
}

static wm_status match(wm_arena *arena, wm_map *places, wm_side side, bool is_base,
                       wm_comparison *comparison, wm_error *error) {
    for (const wm_results *results = side.files; results < side.files + side.count; results++) {
        for (const wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
            const wm_observation seen = {row, results, wm_results_device(results, row)};
            uint64_t *place = wm_map_insert_number(places, arena, wm_row_key(results, row));
            WM_NEED(place, error);
            /* A skipped row matters only where the base had it. */
            if (is_base ? row->status != WM_ROW_OK : row->status == WM_ROW_SKIPPED && *place == 0) {
                continue;
            }
            if (*place == 0) {
                WM_PUSH(arena, comparison->findings, comparison->count, error,
                        (wm_finding){.subject = seen,
                                     .base_value = NAN,
                                     .new_value = NAN,
                                     .ratio = {NAN, NAN, NAN},
                                     .threshold = NAN});
                *place = comparison->count;
            }
            wm_finding *finding = &comparison->findings[*place - 1];
            WM_TRY(add_in_order(arena, is_base ? &finding->base : &finding->now, seen, error));
        }
    }
    return WM_OK;
}

static bool same_text(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Floats may round differently, within the buffer's own tolerance. */
static bool digests_agree(const wm_digest *base, const wm_digest *now) {
    if (strcmp(base->hash, now->hash) == 0) {
        return true;
    }
    const double slack = PROJECTION_SLACK * now->tolerance;
    return slack > 0 && fabs(now->norm - base->norm) <= now->tolerance &&
           fabs(now->projection - base->projection) <= slack &&
           fabs(now->sum - base->sum) <= slack * (1 + fabs(base->sum) / fmax(base->norm, slack));
}

static const char *changed_output(const wm_row *base, const wm_row *now) {
    if ((now->checked_against != NULL && strcmp(now->checked_against, "baseline") != 0) ||
        !same_text(base->input_hash, now->input_hash)) {
        return NULL;
    }
    for (const wm_digest *output = now->outputs; output < now->outputs + now->output_count;
         output++) {
        for (const wm_digest *earlier = base->outputs; earlier < base->outputs + base->output_count;
             earlier++) {
            if (strcmp(earlier->name, output->name) == 0 && !digests_agree(earlier, output)) {
                return output->name;
            }
        }
    }
    return NULL;
}

/* Decides what needs no figures, and returns whether it did. */
static bool judge_presence(wm_finding *finding, wm_error *why) {
    const wm_row *skipped = NULL;
    for (const wm_observation *seen = finding->now.items;
         seen < finding->now.items + finding->now.count; seen++) {
        const wm_row *row = seen->row;
        const char *output = row->status == WM_ROW_OK && finding->base.count > 0
                                 ? changed_output(finding->base.items[0].row, row)
                                 : NULL;
        skipped = row->status == WM_ROW_SKIPPED ? row : skipped;
        if (row->status == WM_ROW_WRONG || row->status == WM_ROW_FAULT || output != NULL) {
            finding->verdict = WM_BROKEN;
            if (output != NULL) {
                WM_EXPLAIN(why,
                           "the output \"%s\" changed on the same input, and there is no reference "
                           "to say which is right",
                           output);
            } else {
                WM_EXPLAIN(why, "%s: %s", wm_row_status_names[row->status],
                           row->reason == NULL ? "no reason given" : row->reason);
            }
            return true;
        }
    }
    if (skipped != NULL) {
        WM_EXPLAIN(why, "skipped: %s",
                   skipped->reason == NULL ? "no reason given" : skipped->reason);
    }
    finding->verdict = finding->base.count > 0 ? WM_MISSING : WM_ADDED;
    return finding->base.count == 0 || finding->now.count == 0 || skipped != NULL;
}

static bool all_timed(const wm_observations *side) {
    bool timed = side->count > 0;
    for (size_t i = 0; i < side->count; i++) {
        timed &= side->items[i].row->time.round_count > 0;
    }
    return timed;
}

static void explain_code(const wm_finding *finding, wm_error *why) {
    const wm_observation *base = &finding->base.items[0];
    const wm_observation *now = &finding->now.items[0];
    if (base->row->code_hash != NULL && now->row->code_hash != NULL) {
        const bool same = strcmp(base->row->code_hash, now->row->code_hash) == 0;
        if (!same || finding->verdict != WM_UNCHANGED) {
            WM_EXPLAIN(why, "%s",
                       same ? "the kernels' code is identical" : "the code hash changed");
        }
    }
    if (finding->verdict != WM_UNCHANGED &&
        !same_text(base->row->input_hash, now->row->input_hash)) {
        WM_EXPLAIN(why, "the input differs");
    }
}

static bool share_compiler(const wm_results *base, const wm_results *now) {
    return same_text(base->compiler, now->compiler) &&
           (base->source_compiler == NULL || now->source_compiler == NULL ||
            same_text(base->source_compiler, now->source_compiler));
}

/* Runs of one build have the same counts. Where a side's differ, each new run is held to the
 * latest base, and the worst stands. */
static void judge_every_count(wm_comparison *comparison, wm_finding *finding, wm_error *why) {
    const wm_finding whole = *finding;
    wm_observation *base = &whole.base.items[whole.base.count - 1];
    for (wm_observation *now = whole.now.items; now < whole.now.items + whole.now.count; now++) {
        wm_finding pair = whole;
        wm_error reasons;
        reasons.text[0] = '\0';
        pair.base = (wm_observations){base, 1};
        pair.now = (wm_observations){now, 1};
        if (base->row->counts != NULL && now->row->counts != NULL &&
            share_compiler(base->results, now->results)) {
            wm_judge_counts(&comparison->options.thresholds, &pair, &reasons);
        } else {
            comparison->other_compiler = true;
            WM_EXPLAIN(&reasons, "counts from another compiler version");
        }
        if (now == whole.now.items || pair.verdict < finding->verdict) {
            *finding = pair;
            wm_error_set(why, "%s", reasons.text);
        }
    }
}

static wm_status judge(wm_arena *arena, wm_comparison *comparison, double tail, wm_finding *finding,
                       wm_error *why, wm_error *error) {
    if (judge_presence(finding, why)) {
        return WM_OK;
    }
    const wm_observation *base = &finding->base.items[0];
    const wm_observation *now = &finding->now.items[0];
    const bool counted = base->row->counts != NULL && now->row->counts != NULL;
    finding->verdict = WM_INCONCLUSIVE;
    if (counted) {
        judge_every_count(comparison, finding, why);
    } else if (all_timed(&finding->base) && all_timed(&finding->now)) {
        WM_TRY(wm_judge_times(arena, comparison, tail, finding, why, error));
    } else {
        WM_EXPLAIN(why, "a side has neither times nor counts");
    }
    explain_code(finding, why);
    return WM_OK;
}

bool wm_verdict_fails(const wm_comparison *comparison, wm_verdict verdict) {
    return verdict <= WM_REGRESSED ||
           (verdict == WM_MISSING && !comparison->options.allow_missing) ||
           (verdict == WM_INCONCLUSIVE && comparison->options.strict);
}

static const char *find_obstacle(wm_arena *arena, wm_side base, wm_side now,
                                 const wm_comparison *comparison) {
    const size_t *verdicts = comparison->verdicts;
    if (comparison->other_compiler) {
        const wm_results *old = &base.files[base.count - 1];
        const wm_results *fresh = now.files;
        while (fresh + 1 < now.files + now.count && share_compiler(old, fresh)) {
            fresh++;
        }
        const bool own = same_text(old->compiler, fresh->compiler);
        const char *const versions[] = {own ? old->source_compiler : old->compiler,
                                        own ? fresh->source_compiler : fresh->compiler};
        return wm_arena_format(arena,
                               "the counts come from different compiler versions (nvcc %s and %s); "
                               "run the base again with this compiler",
                               versions[0] == NULL ? "unknown" : versions[0],
                               versions[1] == NULL ? "unknown" : versions[1]);
    }
    if (comparison->compared == 0 && base.files[0].device_count > 0 &&
        now.files[0].device_count > 0 &&
        wm_card_key(base.files[0].devices) != wm_card_key(now.files[0].devices)) {
        return wm_arena_format(arena,
                               "nothing matched: the base is of another card model (%s, and now "
                               "%s); `warpmark show` sets cards side by side",
                               base.files[0].devices->name, now.files[0].devices->name);
    }
    if (comparison->compared == 0) {
        return "nothing matched: no row has figures on both sides";
    }
    if (verdicts[WM_MISSING] > 0 && wm_verdict_fails(comparison, WM_MISSING)) {
        return "rows of the base are missing; --allow-missing accepts that";
    }
    return verdicts[WM_INCONCLUSIVE] > 0 && wm_verdict_fails(comparison, WM_INCONCLUSIVE)
               ? "rows are inconclusive, and --strict is given"
               : "";
}

wm_status wm_compare(wm_arena *arena, wm_side base, wm_side now, const wm_compare_options *options,
                     wm_comparison *comparison, wm_error *error) {
    *comparison = (wm_comparison){.options = *options};
    wm_map places = {0};
    WM_TRY(match(arena, &places, base, true, comparison, error));
    WM_TRY(match(arena, &places, now, false, comparison, error));
    size_t timed = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        timed +=
            all_timed(&comparison->findings[i].base) && all_timed(&comparison->findings[i].now);
    }
    for (wm_finding *finding = comparison->findings;
         finding < comparison->findings + comparison->count; finding++) {
        wm_error why;
        why.text[0] = '\0';
        WM_TRY(judge(arena, comparison, WM_FALSE_ALARM_CHANCE / (double)wm_max(timed, 1), finding,
                     &why, error));
        WM_NEED(finding->why = wm_arena_copy(arena, why.text, strlen(why.text)), error);
        comparison->verdicts[finding->verdict]++;
        comparison->compared += finding->metric != NULL;
    }
    const char *obstacle = find_obstacle(arena, base, now, comparison);
    WM_NEED(obstacle, error);
    comparison->obstacle = obstacle[0] == '\0' ? NULL : obstacle;
    comparison->conclusion = comparison->verdicts[WM_BROKEN] > 0      ? WM_FOUND_BROKEN
                             : comparison->verdicts[WM_REGRESSED] > 0 ? WM_FOUND_REGRESSION
                             : comparison->obstacle != NULL           ? WM_NOT_COMPARABLE
                                                                      : WM_PASSED;
    return WM_OK;
}
