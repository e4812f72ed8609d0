/* Where there is no reference, the base's outputs are the expected ones. */
#include "base/map.h"
#include "compare/judge.h"
#include "result/keys.h"
#include "result/match.h"

#include <inttypes.h>

static const wm_input *input_named(const wm_row *row, const char *name) {
    for (size_t i = 0; i < row->input_count; i++) {
        if (strcmp(row->inputs[i].name, name) == 0) {
            return &row->inputs[i];
        }
    }
    return NULL;
}

/* By name where the names match, which leaves out scratch buffers; otherwise, and for a program,
 * all in order. */
static bool have_same_inputs(const wm_row *base, const wm_row *now) {
    const bool listed = base->outputs[0].output.count > 0 && now->outputs[0].output.count > 0;
    bool named_alike = listed && now->checked == NULL && base->input_count == now->input_count;
    bool equal = true;
    for (size_t i = 0; i < now->input_count && named_alike; i++) {
        const wm_input *earlier = input_named(base, now->inputs[i].name);
        named_alike = earlier != NULL;
        equal &= named_alike && strcmp(earlier->hash, now->inputs[i].hash) == 0;
    }
    return named_alike ? equal
                       : base->input_hash != NULL && now->input_hash != NULL &&
                             strcmp(base->input_hash, now->input_hash) == 0;
}

static wm_status match_with_base(wm_arena *arena, const char *folder, const wm_row *base,
                                 const wm_row *again, const wm_row *now, wm_matches *matches,
                                 wm_error *error) {
    const bool comparable =
        again != NULL && again->output_count > 0 && have_same_inputs(base, again);
    const wm_match_sides sides = {
        base,  comparable ? again : NULL, now, "was", folder == NULL ? NULL : wm_output_from_folder,
        folder};
    return wm_match_outputs(arena, &sides, matches, error);
}

wm_status wm_needs_base_again(wm_arena *arena, const wm_results *base, const wm_results *now,
                              const char *folder, bool *needed, wm_error *error) {
    wm_map places = {0};
    for (size_t i = 0; i < base->row_count; i++) {
        *wm_map_insert_number(&places, arena, wm_row_key(base, &base->rows[i])) = i;
    }
    *needed = false;
    for (const wm_row *row = now->rows; row < now->rows + now->row_count && !*needed; row++) {
        const uint64_t *place = wm_map_find_number(&places, wm_row_key(now, row));
        wm_matches matches;
        if (place == NULL || row->checked == NULL || row->output_count == 0 ||
            base->rows[*place].output_count == 0) {
            continue;
        }
        *needed = !have_same_inputs(&base->rows[*place], row);
        if (!*needed) {
            WM_TRY(match_with_base(arena, folder, &base->rows[*place], NULL, row, &matches, error));
            *needed = wm_gravest_match(&matches)->kind == WM_MATCH_DIFFERENT;
        }
    }
    return WM_OK;
}

static void weigh_match(const wm_match *match, const wm_row *base, const wm_row *now,
                        wm_judgement *judgement, wm_reasons *why, wm_reasons *unchecked) {
    const char *name = match->output->output.name;
    const wm_output_check check = match->kind <= WM_MATCH_RESIZED     ? WM_OUTPUTS_VERIFIED
                                  : match->kind <= WM_MATCH_UNSTABLE  ? WM_OUTPUTS_NOT_COMPARED
                                  : match->kind == WM_MATCH_BY_DIGEST ? WM_OUTPUTS_BY_DIGEST
                                                                      : WM_OUTPUTS_BY_ELEMENT;
    const bool excused =
        match->kind == WM_MATCH_LEFT_OUT ||
        (match->kind == WM_MATCH_UNSTABLE && wm_launches_are_alike(why->arena, base, now));
    judgement->outputs = check < judgement->outputs ? check : judgement->outputs;
    judgement->remarkable |= excused || match->kind == WM_MATCH_IN_ANY_ORDER;
    if (match->kind <= WM_MATCH_RESIZED) {
        judgement->verdict = WM_BROKEN;
        wm_reasons_add(why,
                       "the output \"%s\" changed on the same input (%s), and there is no "
                       "reference to say which is right",
                       name, match->detail);
        if (match->output->kernel != NULL) {
            wm_reasons_add(why, "it is copied back after %s", match->output->kernel);
        }
    } else if (match->kind <= WM_MATCH_LEFT_OUT) {
        wm_reasons_add(excused ? why : unchecked, "the output \"%s\" was not compared: %s", name,
                       match->detail);
    } else if (match->kind == WM_MATCH_IN_ANY_ORDER) {
        wm_reasons_add(why, "the output \"%s\" was compared in any order: %s", name, match->detail);
    }
}

wm_status wm_judge_outputs(const wm_compare_options *options, const wm_row *base, const wm_row *now,
                           wm_judgement *judgement, wm_reasons *why, wm_reasons *unchecked,
                           wm_error *error) {
    if (!wm_row_lacks_reference(now)) {
        return WM_OK;
    }
    if (base->output_count == 0 || now->output_count == 0 || !have_same_inputs(base, now)) {
        judgement->outputs = WM_OUTPUTS_NOT_COMPARED;
        wm_reasons_add(unchecked, "its outputs were not compared: %s",
                       base->output_count == 0 || now->output_count == 0
                           ? "a side has none"
                           : "the inputs differ, as with another seed or fill");
        return WM_OK;
    }
    wm_matches matches;
    WM_TRY(match_with_base(why->arena, options->outputs_folder, base, judgement->again, now,
                           &matches, error));
    for (size_t i = 0; i < matches.count && judgement->verdict != WM_BROKEN; i++) {
        weigh_match(&matches.items[i], base, now, judgement, why, unchecked);
    }
    return WM_OK;
}
