#include "compare/compare.h"

#include "base/map.h"
#include "compare/judge.h"
#include "result/keys.h"
#include "result/outcome.h"

#include <fnmatch.h>
#include <math.h>

const char *const wm_verdict_names[WM_VERDICT_COUNT] = {
    "broken", "regressed", "missing", "inconclusive", "skipped", "improved", "added", "unchanged"};

const char *const wm_basis_names[WM_BASIS_COUNT + 1] = {"both", "estimate", "counts", NULL};

static const char base_name[] = "the base";

static void add_in_order(wm_arena *arena, wm_observations *side, wm_observation added) {
    WM_PUSH(arena, side->items, side->count, added);
    for (size_t i = side->count - 1;
         i > 0 && added.results->started != NULL && side->items[i - 1].results->started != NULL &&
         strcmp(side->items[i - 1].results->started, added.results->started) > 0;
         i--) {
        side->items[i] = side->items[i - 1];
        side->items[i - 1] = added;
    }
}

static void match(wm_arena *arena, wm_map *places, wm_side side, bool is_base,
                  wm_comparison *comparison) {
    const char *filter = comparison->options.filter;
    for (const wm_results *results = side.files; results < side.files + side.count; results++) {
        for (const wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
            if (filter != NULL && fnmatch(filter, row->workload, 0) != 0) {
                continue;
            }
            const wm_observation seen = {row, results, wm_results_device(results, row)};
            uint64_t *place = wm_map_insert_number(places, arena, wm_row_key(results, row));

            if (*place == 0) {
                WM_PUSH(arena, comparison->judgements, comparison->count,
                        (wm_judgement){.subject = seen,
                                       .base_value = NAN,
                                       .new_value = NAN,
                                       .ratio = {NAN, NAN, NAN},
                                       .threshold = NAN});
                *place = comparison->count;
            }
            wm_judgement *judgement = &comparison->judgements[*place - 1];
            if (is_base && !wm_row_is_measured(row)) {
                judgement->failed_base = row;
                continue;
            }
            const bool spare = is_base && wm_row_has_flag(row, WM_FLAG_OTHER_SCHEDULE);
            if (spare || (is_base && judgement->base.count == 1)) {
                judgement->again = row;
            }
            if (!spare) {
                add_in_order(arena, is_base ? &judgement->base : &judgement->now, seen);
            }
        }
    }
}

static bool same_text(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static const char *reason_of(const wm_row *row) {
    return row->reason == NULL ? "no reason given" : row->reason;
}

/* The first new row that is not measured, and is skipped or is not; or NULL. */
static const wm_observation *unmeasured(const wm_judgement *judgement, bool skipped) {
    for (size_t i = 0; i < judgement->now.count; i++) {
        const wm_row *row = judgement->now.items[i].row;
        if (!wm_row_is_measured(row) && (row->status == WM_ROW_SKIPPED) == skipped) {
            return &judgement->now.items[i];
        }
    }
    return NULL;
}

static const wm_row *first_measured(const wm_judgement *judgement) {
    for (size_t i = 0; i < judgement->now.count; i++) {
        if (wm_row_is_measured(judgement->now.items[i].row)) {
            return judgement->now.items[i].row;
        }
    }
    return NULL;
}

static bool is_beyond_the_device(const wm_row *row) {
    return row != NULL && row->status == WM_ROW_SKIPPED &&
           !wm_row_has_flag(row, WM_FLAG_ENVIRONMENT);
}

/* A row that is measured, and that the base did not measure. It rests on no comparison, unless the
 * base would have had it but for its machine. */
static void judge_addition(const wm_comparison *comparison, wm_judgement *judgement,
                           wm_reasons *unchecked) {
    const wm_row *failed = judgement->failed_base;
    const bool checked = judgement->now.items[0].row->checked_against != NULL;
    judgement->verdict = WM_ADDED;
    judgement->outputs = checked ? WM_OUTPUTS_VERIFIED : WM_OUTPUTS_NOT_COMPARED;
    judgement->gap = (failed == NULL ? comparison->interrupted == base_name
                                     : wm_row_has_flag(failed, WM_FLAG_ENVIRONMENT))
                         ? WM_GAP_FAILS
                         : WM_GAP_NAMED;
    if (failed != NULL) {
        wm_reasons_add(unchecked, "not compared: its status in the base is %s (%s)",
                       wm_row_status_names[failed->status], reason_of(failed));
    } else if (comparison->interrupted == base_name) {
        wm_reasons_add(unchecked, "not compared: the base's run was interrupted");
    } else if (!checked) {
        wm_reasons_add(unchecked, "its outputs were not compared: it is new, and has no reference");
    }
}

/* Decides what needs no figures, and returns whether it did. */
static bool judge_presence(const wm_comparison *comparison, wm_judgement *judgement,
                           wm_reasons *why, wm_reasons *unchecked) {
    const wm_observation *wrong = unmeasured(judgement, false);
    const wm_observation *skipped = unmeasured(judgement, true);
    if (wrong != NULL) {
        judgement->verdict = WM_BROKEN;
        wm_reasons_add(why, "%s: %s", wm_row_status_names[wrong->row->status],
                       reason_of(wrong->row));
    } else if (skipped != NULL) {
        const bool for_both = judgement->base.count == 0 && is_beyond_the_device(skipped->row) &&
                              is_beyond_the_device(judgement->failed_base);
        judgement->verdict = judgement->base.count > 0 ? WM_MISSING : WM_NOT_RUN;
        judgement->gap = wm_case_never_ran(skipped->results, skipped->row) ? WM_GAP_FAILS
                         : for_both || skipped->row->standing == WM_VENDOR ? WM_GAP_NAMED
                                                                           : WM_GAP_FAILS_IF_STRICT;
        wm_reasons_add(unchecked, "skipped: %s", reason_of(skipped->row));
    } else if (judgement->now.count == 0) {
        /* A missing row fails by its verdict, unless that is allowed. */
        judgement->verdict = judgement->base.count > 0 ? WM_MISSING : WM_NOT_RUN;
        judgement->gap = WM_GAP_NAMED;
        wm_reasons_add(unchecked, "it is not in the new results");
    } else if (judgement->base.count == 0) {
        judge_addition(comparison, judgement, unchecked);
    } else {
        return false;
    }
    return true;
}

static bool have_real_outputs(const wm_row *base, const wm_row *now) {
    return base->real_size != NULL && now->real_size != NULL && base->verified_at != NULL &&
           now->verified_at != NULL &&
           wm_params_hash(base->verified_at) == wm_params_hash(now->verified_at);
}

static wm_status judge_every_output(const wm_comparison *comparison, wm_judgement *judgement,
                                    wm_reasons *why, wm_reasons *unchecked, wm_error *error) {
    const wm_row *base = judgement->base.items[0].row;
    wm_reasons gaps = {why->arena};
    judgement->outputs = WM_OUTPUTS_VERIFIED;
    for (size_t i = 0; i < judgement->now.count && judgement->verdict != WM_BROKEN; i++) {
        const wm_row *now = judgement->now.items[i].row;
        if (wm_row_is_measured(now)) {
            WM_TRY(wm_judge_outputs(&comparison->options, base, now, judgement, why,
                                    unchecked->count == 0 ? unchecked : &gaps, error));
        }
        if (judgement->verdict != WM_BROKEN && have_real_outputs(base, now)) {
            WM_TRY(wm_judge_outputs(&comparison->options, base->real_size, now->real_size,
                                    judgement, why, unchecked->count == 0 ? unchecked : &gaps,
                                    error));
            if (judgement->verdict == WM_BROKEN) {
                wm_reasons_add(why, "that is at the GPU's size, %s",
                               wm_params_format(now->verified_at).text);
            }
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

static void explain_code(const wm_judgement *judgement, wm_reasons *why) {
    const wm_observation *base = &judgement->base.items[0];
    const wm_observation *now = &judgement->now.items[0];
    if (base->row->code_hash != NULL && now->row->code_hash != NULL) {
        const bool same = strcmp(base->row->code_hash, now->row->code_hash) == 0;
        if (!same || judgement->verdict != WM_UNCHANGED) {
            wm_reasons_add(why, "%s",
                           same ? "the kernels' code is identical" : "the code hash changed");
        }
    }
    if (judgement->verdict != WM_UNCHANGED && judgement->outputs == WM_OUTPUTS_VERIFIED &&
        !same_text(base->row->input_hash, now->row->input_hash)) {
        wm_reasons_add(why, "the input differs");
    }
}

static bool share_compiler(const wm_results *base, const wm_results *now) {
    return same_text(base->compiler, now->compiler) &&
           (base->source_compiler == NULL || now->source_compiler == NULL ||
            same_text(base->source_compiler, now->source_compiler));
}

/* Runs of one build have the same counts. Where a side's differ, each new run is held to the
 * latest base, and the worst stands. */
static void judge_every_count(wm_arena *arena, wm_comparison *comparison, wm_judgement *judgement) {
    wm_judgement whole = *judgement;
    wm_observation *base = &whole.base.items[whole.base.count - 1];
    for (wm_observation *now = whole.now.items; now < whole.now.items + whole.now.count; now++) {
        wm_judgement pair = whole;
        pair.why = pair.asides = pair.unchecked = (wm_reasons){arena};
        pair.base = (wm_observations){base, 1};
        pair.now = (wm_observations){now, 1};
        if (base->row->counts != NULL && now->row->counts != NULL &&
            share_compiler(base->results, now->results)) {
            wm_judge_emulated(&comparison->options, &pair);
        } else {
            comparison->other_compiler = true;
            wm_reasons_add(&pair.why, "counts from another compiler version");
        }
        wm_reasons_add_all(&whole.unchecked, &pair.unchecked);
        if (now == whole.now.items || pair.verdict < judgement->verdict) {
            *judgement = pair;
        }
    }
    wm_reasons_add_all(&whole.why, &judgement->why);
    judgement->why = whole.why;
    judgement->unchecked = whole.unchecked;
}

static wm_status judge(wm_arena *arena, wm_comparison *comparison, double tail,
                       wm_judgement *judgement, wm_error *error) {
    wm_reasons *why = &judgement->why;
    wm_reasons *unchecked = &judgement->unchecked;
    const wm_row *measured = first_measured(judgement);
    judgement->verdict = WM_INCONCLUSIVE;
    judgement->gap = WM_GAP_FAILS;
    wm_judge_findings(comparison, judgement, why);
    if (judgement->base.count > 0 && measured != NULL) {
        WM_TRY(judge_every_output(comparison, judgement, why, unchecked, error));
        if (wm_row_has_flag(measured, WM_FLAG_WEAK_TOLERATED) || wm_only_inputs_differ(judgement)) {
            judgement->gap = WM_GAP_NAMED;
        }
    }
    if (judgement->verdict == WM_BROKEN) {
        return WM_OK;
    }
    if (judge_presence(comparison, judgement, why, unchecked)) {
        return WM_OK;
    }
    if (judgement->base.items[0].row->counts != NULL &&
        judgement->now.items[0].row->counts != NULL) {
        judge_every_count(arena, comparison, judgement);
    } else if (all_timed(&judgement->base) && all_timed(&judgement->now)) {
        WM_TRY(wm_judge_times(arena, comparison, tail, judgement, why, error));
    } else {
        wm_reasons_add(unchecked, "a side has neither times nor counts");
    }
    explain_code(judgement, why);
    return WM_OK;
}

/* `row` is the new one, or NULL. */
static void weigh_weakness(wm_judgement *judgement, const wm_row *row, wm_reasons *why,
                           wm_reasons *unchecked) {
    if (row == NULL) {
        return;
    }
    if (wm_row_has_flag(row, WM_FLAG_WEAK_CHECK)) {
        wm_reasons_add(unchecked, "weak check: %s",
                       row->weakness == NULL ? "no reason given" : row->weakness);
    }
    if (row->status == WM_ROW_OK && !wm_row_is_sound(row)) {
        judgement->gap = WM_GAP_FAILS;
    }
    if (judgement->verdict == WM_IMPROVED &&
        (row->status != WM_ROW_OK ||
         (unchecked->count > 0 && !wm_row_has_flag(row, WM_FLAG_WEAK_TOLERATED)))) {
        judgement->verdict = WM_UNCHANGED;
        wm_reasons_add(why, "not called improved, since it is not known to be right");
    }
}

/* The small size says nothing of a change, which only the real size may show. */
static void weigh_size(wm_comparison *comparison, wm_judgement *judgement, const wm_row *now) {
    if (now == NULL || now->forecast == NULL || judgement->basis == NULL ||
        comparison->options.basis == WM_BY_COUNTS) {
        return;
    }
    const wm_row *base = judgement->base.items[0].row;
    const wm_forecast *small = now->forecast->caveat != NULL ? now->forecast : base->forecast;
    if (small == NULL || small->caveat == NULL) {
        return;
    }
    const bool launches_changed =
        base->forecast != NULL && base->forecast->model == now->forecast->model &&
        !same_text(base->forecast->launch_hash, now->forecast->launch_hash);
    const bool changed = launches_changed || !same_text(base->code_hash, now->code_hash);
    wm_reasons_add(changed ? &judgement->unchecked : &judgement->why,
                   "%sestimated at the emulated size only, since %s",
                   !changed           ? ""
                   : launches_changed ? "its launches have changed, and it is "
                                      : "its code has changed, and it is ",
                   small->caveat);
    judgement->gap = changed ? WM_GAP_FAILS : judgement->gap;
    comparison->at_emulated_size++;
}

static wm_status add_judgement(wm_arena *arena, wm_comparison *comparison, double tail,
                               wm_judgement *judgement, wm_error *error) {
    wm_reasons *why = &judgement->why;
    wm_reasons *unchecked = &judgement->unchecked;
    *why = *unchecked = judgement->asides = (wm_reasons){arena};
    WM_TRY(judge(arena, comparison, tail, judgement, error));
    if (judgement->of_best) {
        wm_reasons_add(why, "the best point was %s, and is %s",
                       judgement->base.items[0].row->variant, judgement->now.items[0].row->variant);
    }
    if (judgement->verdict != WM_UNCHANGED && judgement->base.count > 0 &&
        judgement->now.count > 0) {
        wm_explain_kernels(judgement->base.items[0].row, judgement->now.items[0].row, why);
        wm_explain_transfers(judgement->base.items[0].row, judgement->now.items[0].row, why);
    }
    const wm_row *row = first_measured(judgement);
    weigh_size(comparison, judgement, row);
    weigh_weakness(judgement, row, why, unchecked);
    unchecked->count = judgement->verdict == WM_BROKEN ? 0 : unchecked->count;
    wm_reasons_add_all(why, unchecked);
    comparison->unchecked += unchecked->count > 0;
    comparison->verdicts[judgement->verdict]++;
    comparison->compared += judgement->metric != NULL;
    comparison->by_counts += judgement->basis == wm_basis_names[WM_BY_COUNTS] &&
                             comparison->options.basis != WM_BY_COUNTS;
    comparison->by_digest += judgement->outputs == WM_OUTPUTS_BY_DIGEST;
    return WM_OK;
}

static bool is_gap_too_wide(const wm_comparison *comparison, const wm_judgement *judgement) {
    return judgement->unchecked.count > 0 &&
           judgement->gap >= (comparison->options.strict ? WM_GAP_FAILS_IF_STRICT : WM_GAP_FAILS);
}

bool wm_judgement_fails(const wm_comparison *comparison, const wm_judgement *judgement) {
    return judgement->verdict <= WM_REGRESSED || is_gap_too_wide(comparison, judgement) ||
           (judgement->verdict == WM_MISSING && !comparison->options.allow_missing) ||
           (judgement->verdict == WM_INCONCLUSIVE && comparison->options.strict);
}

static const char *obstacle_in_rows(const wm_comparison *comparison) {
    for (const wm_judgement *judgement = comparison->judgements;
         judgement < comparison->judgements + comparison->count; judgement++) {
        if (judgement->verdict <= WM_REGRESSED || !wm_judgement_fails(comparison, judgement)) {
            continue;
        }
        if (!is_gap_too_wide(comparison, judgement)) {
            return "rows are inconclusive, and --strict is given";
        }
        return judgement->gap == WM_GAP_FAILS ? "rows were not checked"
                                              : "rows were skipped, and --strict is given";
    }
    return comparison->interrupted != NULL && comparison->options.strict
               ? "a run was interrupted, and --strict is given"
               : "";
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
    return obstacle_in_rows(comparison);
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
    match(arena, &places, base, true, comparison);
    match(arena, &places, now, false, comparison);
    wm_add_best_points(arena, comparison);
    size_t timed = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        timed +=
            all_timed(&comparison->judgements[i].base) && all_timed(&comparison->judgements[i].now);
    }
    for (wm_judgement *judgement = comparison->judgements;
         judgement < comparison->judgements + comparison->count; judgement++) {
        WM_TRY(add_judgement(arena, comparison, WM_FALSE_ALARM_CHANCE / (double)wm_max(timed, 1),
                             judgement, error));
    }
    wm_comparison_average(comparison);
    const char *obstacle = find_obstacle(arena, base, now, comparison);
    comparison->obstacle = obstacle[0] == '\0' ? NULL : obstacle;
    comparison->conclusion = comparison->verdicts[WM_BROKEN] > 0      ? WM_FOUND_BROKEN
                             : comparison->verdicts[WM_REGRESSED] > 0 ? WM_FOUND_REGRESSION
                             : options->machine_failed                ? WM_MACHINE_FAILED
                             : comparison->obstacle != NULL           ? WM_NOT_COMPARABLE
                                                                      : WM_PASSED;
    return WM_OK;
}
