#include "compare/compare.h"

#include "base/map.h"
#include "compare/judge.h"
#include "result/keys.h"

#include <fnmatch.h>
#include <math.h>

const char *const wm_verdict_names[WM_VERDICT_COUNT] = {
    "broken", "regressed", "missing", "inconclusive", "skipped", "improved", "added", "unchanged"};

const char *const wm_basis_names[WM_BASIS_COUNT + 1] = {"both", "estimate", "counts", NULL};

static const char base_name[] = "the base";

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
    const char *filter = comparison->options.filter;
    for (const wm_results *results = side.files; results < side.files + side.count; results++) {
        for (const wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
            if (filter != NULL && fnmatch(filter, row->workload, 0) != 0) {
                continue;
            }
            const wm_observation seen = {row, results, wm_results_device(results, row)};
            uint64_t *place = wm_map_insert_number(places, arena, wm_row_key(results, row));
            WM_NEED(place, error);

            if (*place == 0) {
                WM_PUSH(arena, comparison->findings, comparison->count, error,
                        (wm_finding){.subject = seen,
                                     .asides = "",
                                     .base_value = NAN,
                                     .new_value = NAN,
                                     .ratio = {NAN, NAN, NAN},
                                     .threshold = NAN});
                *place = comparison->count;
            }
            wm_finding *finding = &comparison->findings[*place - 1];
            if (is_base && row->status != WM_ROW_OK) {
                finding->failed_base = row;
                continue;
            }
            WM_TRY(add_in_order(arena, is_base ? &finding->base : &finding->now, seen, error));
        }
    }
    return WM_OK;
}

static bool same_text(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static const char *reason_of(const wm_row *row) {
    return row->reason == NULL ? "no reason given" : row->reason;
}

/* The first new row of this status, or NULL. */
static const wm_row *new_row(const wm_finding *finding, wm_row_status status) {
    for (size_t i = 0; i < finding->now.count; i++) {
        if (finding->now.items[i].row->status == status) {
            return finding->now.items[i].row;
        }
    }
    return NULL;
}

static bool is_beyond_the_device(const wm_row *row) {
    return row != NULL && row->status == WM_ROW_SKIPPED &&
           !wm_row_has_flag(row, WM_FLAG_ENVIRONMENT);
}

/* A row that is ok, and that the base did not measure. */
static void judge_addition(const wm_comparison *comparison, wm_finding *finding,
                           wm_error *unchecked) {
    const wm_row *failed = finding->failed_base;
    const bool checked = finding->now.items[0].row->checked_against != NULL;
    finding->verdict = WM_ADDED;
    finding->outputs = checked ? WM_OUTPUTS_VERIFIED : WM_OUTPUTS_NOT_COMPARED;
    if (failed != NULL) {
        WM_EXPLAIN(unchecked, "not compared: its status in the base is %s (%s)",
                   wm_row_status_names[failed->status], reason_of(failed));
    } else if (comparison->interrupted == base_name) {
        WM_EXPLAIN(unchecked, "not compared: the base's run was interrupted");
    } else if (!checked) {
        WM_EXPLAIN(unchecked, "its outputs were not compared: it is new, and has no reference");
    }
}

/* Decides what needs no figures, and returns whether it did. */
static bool judge_presence(const wm_comparison *comparison, wm_finding *finding, wm_error *why,
                           wm_error *unchecked) {
    const wm_row *wrong = new_row(finding, WM_ROW_WRONG) != NULL ? new_row(finding, WM_ROW_WRONG)
                                                                 : new_row(finding, WM_ROW_FAULT);
    const wm_row *skipped = new_row(finding, WM_ROW_SKIPPED);
    if (wrong != NULL) {
        finding->verdict = WM_BROKEN;
        WM_EXPLAIN(why, "%s: %s", wm_row_status_names[wrong->status], reason_of(wrong));
    } else if (skipped != NULL) {
        finding->verdict = finding->base.count > 0 ? WM_MISSING : WM_NOT_RUN;
        finding->excused = finding->base.count == 0 && is_beyond_the_device(skipped) &&
                           is_beyond_the_device(finding->failed_base);
        WM_EXPLAIN(unchecked, "skipped: %s", reason_of(skipped));
    } else if (finding->now.count == 0) {
        /* A missing row fails by its verdict, unless that is allowed. */
        finding->verdict = finding->base.count > 0 ? WM_MISSING : WM_NOT_RUN;
        finding->excused = true;
        WM_EXPLAIN(unchecked, "it is not in the new results");
    } else if (finding->base.count == 0) {
        judge_addition(comparison, finding, unchecked);
    } else {
        return false;
    }
    return true;
}

static wm_status judge_every_output(const wm_comparison *comparison, wm_finding *finding,
                                    wm_error *why, wm_error *unchecked, wm_error *error) {
    const wm_row *base = finding->base.items[0].row;
    wm_error gaps = {""};
    finding->verdict = WM_INCONCLUSIVE;
    finding->outputs = WM_OUTPUTS_VERIFIED;
    for (size_t i = 0; i < finding->now.count && finding->verdict != WM_BROKEN; i++) {
        const wm_row *now = finding->now.items[i].row;
        if (now->status == WM_ROW_OK) {
            WM_TRY(wm_judge_outputs(&comparison->options, base, now, finding, why,
                                    unchecked->text[0] == '\0' ? unchecked : &gaps, error));
        }
    }
    return WM_OK;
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
    if (finding->verdict != WM_UNCHANGED && finding->outputs == WM_OUTPUTS_VERIFIED &&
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
static wm_status judge_every_count(wm_arena *arena, wm_comparison *comparison, wm_finding *finding,
                                   wm_error *why, wm_error *unchecked, wm_error *error) {
    const wm_finding whole = *finding;
    wm_observation *base = &whole.base.items[whole.base.count - 1];
    for (wm_observation *now = whole.now.items; now < whole.now.items + whole.now.count; now++) {
        wm_finding pair = whole;
        wm_error reasons;
        wm_error asides;
        reasons.text[0] = asides.text[0] = '\0';
        pair.base = (wm_observations){base, 1};
        pair.now = (wm_observations){now, 1};
        if (base->row->counts != NULL && now->row->counts != NULL &&
            share_compiler(base->results, now->results)) {
            wm_judge_emulated(&comparison->options, &pair, &reasons, &asides, unchecked);
        } else {
            comparison->other_compiler = true;
            WM_EXPLAIN(&reasons, "counts from another compiler version");
        }
        if (now == whole.now.items || pair.verdict < finding->verdict) {
            *finding = pair;
            wm_error_set(why, "%s", reasons.text);
            WM_NEED(finding->asides = wm_arena_format(arena, "%s", asides.text), error);
        }
    }
    return WM_OK;
}

/* A warning of a check that both sides made, and that the base passed; or NULL. */
static const char *new_warning(const wm_finding *finding) {
    for (size_t i = 0; finding->base.count > 0 && i < finding->now.count; i++) {
        const wm_row *base = finding->base.items[finding->base.count - 1].row;
        const wm_row *now = finding->now.items[i].row;
        for (size_t j = 0; now->status == WM_ROW_OK && j < now->check_count; j++) {
            const char *check = now->checks[j];
            const char *warning = wm_warning_of(now->warnings, now->warning_count, check);
            if (warning != NULL && wm_row_has_check(base, check) &&
                wm_warning_of(base->warnings, base->warning_count, check) == NULL) {
                return warning;
            }
        }
    }
    return NULL;
}

static wm_status judge(wm_arena *arena, wm_comparison *comparison, double tail, wm_finding *finding,
                       wm_error *why, wm_error *unchecked, wm_error *error) {
    if (finding->base.count > 0 && new_row(finding, WM_ROW_OK) != NULL) {
        WM_TRY(judge_every_output(comparison, finding, why, unchecked, error));
        if (finding->verdict == WM_BROKEN) {
            return WM_OK;
        }
    }
    if (new_warning(finding) != NULL) {
        finding->verdict = WM_BROKEN;
        WM_EXPLAIN(why, "a new warning, %s", new_warning(finding));
        return WM_OK;
    }
    if (judge_presence(comparison, finding, why, unchecked)) {
        return WM_OK;
    }
    if (finding->base.items[0].row->counts != NULL && finding->now.items[0].row->counts != NULL) {
        WM_TRY(judge_every_count(arena, comparison, finding, why, unchecked, error));
    } else if (all_timed(&finding->base) && all_timed(&finding->now)) {
        WM_TRY(wm_judge_times(arena, comparison, tail, finding, why, error));
    } else {
        WM_EXPLAIN(unchecked, "a side has neither times nor counts");
    }
    explain_code(finding, why);
    return WM_OK;
}

static wm_status add_finding(wm_arena *arena, wm_comparison *comparison, double tail,
                             wm_finding *finding, wm_error *error) {
    wm_error why;
    wm_error unchecked;
    why.text[0] = unchecked.text[0] = '\0';
    WM_TRY(judge(arena, comparison, tail, finding, &why, &unchecked, error));
    if (finding->of_best) {
        WM_EXPLAIN(&why, "the best point was %s, and is %s", finding->base.items[0].row->variant,
                   finding->now.items[0].row->variant);
    }
    if (finding->verdict != WM_UNCHANGED && finding->base.count > 0 && finding->now.count > 0) {
        wm_explain_kernels(finding->base.items[0].row, finding->now.items[0].row, &why);
    }
    const wm_row *row = new_row(finding, WM_ROW_OK);
    if (row != NULL && row->forecast != NULL && row->forecast->caveat != NULL &&
        finding->basis != NULL && finding->basis != wm_basis_names[WM_BY_COUNTS]) {
        WM_EXPLAIN(&why, "estimated at the emulated size, since %s", row->forecast->caveat);
        comparison->at_emulated_size++;
    }
    if (row != NULL && wm_row_has_flag(row, WM_FLAG_WEAK_CHECK)) {
        WM_EXPLAIN(&unchecked, "weak check: %s",
                   row->weakness == NULL ? "no reason given" : row->weakness);
    }
    if (finding->verdict != WM_BROKEN && unchecked.text[0] != '\0') {
        WM_NEED(finding->unchecked = wm_arena_format(arena, "%s", unchecked.text), error);
        WM_EXPLAIN(&why, "%s", unchecked.text);
        comparison->unchecked++;
    }
    WM_NEED(finding->why = wm_arena_format(arena, "%s", why.text), error);
    comparison->verdicts[finding->verdict]++;
    comparison->compared += finding->metric != NULL;
    comparison->by_counts +=
        finding->basis == wm_basis_names[WM_BY_COUNTS] && comparison->options.basis != WM_BY_COUNTS;
    comparison->by_digest += finding->outputs == WM_OUTPUTS_BY_DIGEST;
    return WM_OK;
}

bool wm_finding_fails(const wm_comparison *comparison, const wm_finding *finding) {
    const bool doubtful =
        finding->verdict == WM_INCONCLUSIVE || (finding->unchecked != NULL && !finding->excused);
    return finding->verdict <= WM_REGRESSED ||
           (finding->verdict == WM_MISSING && !comparison->options.allow_missing) ||
           (doubtful && comparison->options.strict);
}

static const char *strict_obstacle(const wm_comparison *comparison) {
    for (const wm_finding *finding = comparison->findings;
         finding < comparison->findings + comparison->count; finding++) {
        if (finding->verdict > WM_REGRESSED && wm_finding_fails(comparison, finding)) {
            return finding->unchecked != NULL ? "rows were not checked, and --strict is given"
                                              : "rows are inconclusive, and --strict is given";
        }
    }
    return comparison->interrupted != NULL ? "a run was interrupted, and --strict is given" : "";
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
    if (verdicts[WM_MISSING] > 0 && !comparison->options.allow_missing) {
        return "rows of the base are missing; --allow-missing accepts that";
    }
    return comparison->options.strict ? strict_obstacle(comparison) : "";
}

static bool is_complete(wm_side side) {
    bool complete = true;
    for (size_t i = 0; i < side.count; i++) {
        complete &= side.files[i].complete;
    }
    return complete;
}

wm_status wm_compare(wm_arena *arena, wm_side base, wm_side now, const wm_compare_options *options,
                     wm_comparison *comparison, wm_error *error) {
    *comparison = (wm_comparison){.options = *options,
                                  .interrupted = !is_complete(base)  ? base_name
                                                 : !is_complete(now) ? "the new side"
                                                                     : NULL};
    wm_map places = {0};
    WM_TRY(match(arena, &places, base, true, comparison, error));
    WM_TRY(match(arena, &places, now, false, comparison, error));
    WM_TRY(wm_add_best_points(arena, comparison, error));
    size_t timed = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        timed +=
            all_timed(&comparison->findings[i].base) && all_timed(&comparison->findings[i].now);
    }
    for (wm_finding *finding = comparison->findings;
         finding < comparison->findings + comparison->count; finding++) {
        WM_TRY(add_finding(arena, comparison, WM_FALSE_ALARM_CHANCE / (double)wm_max(timed, 1),
                           finding, error));
    }
    wm_comparison_average(comparison);
    const char *obstacle = find_obstacle(arena, base, now, comparison);
    WM_NEED(obstacle, error);
    comparison->obstacle = obstacle[0] == '\0' ? NULL : obstacle;
    comparison->conclusion = comparison->verdicts[WM_BROKEN] > 0      ? WM_FOUND_BROKEN
                             : comparison->verdicts[WM_REGRESSED] > 0 ? WM_FOUND_REGRESSION
                             : options->machine_failed                ? WM_MACHINE_FAILED
                             : comparison->obstacle != NULL           ? WM_NOT_COMPARABLE
                                                                      : WM_PASSED;
    return WM_OK;
}
