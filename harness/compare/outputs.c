/* Where there is no reference, the base's outputs are the expected ones. */
#include "compare/judge.h"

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
    for (size_t i = 0; i < row->output_count; i++) {
        if (output_named(other, row->outputs[i].output.name) == NULL) {
            found = &row->outputs[i];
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

static bool is_left_over(const wm_digest *output, uint64_t bytes, const wm_row *other) {
    return bytes_of(output) == bytes && output_named(other, output->output.name) == NULL;
}

/* A program's output is named by its type too, which is lost when no kernel is given it any more.
 * Those of one size that are left over pair up in order. */
static const wm_digest *retyped(const wm_digest *output, const wm_row *own, const wm_row *other) {
    const uint64_t bytes = bytes_of(output);
    size_t place = 0;
    for (const wm_digest *next = own->outputs; next < output; next++) {
        place += is_left_over(next, bytes, other);
    }
    for (size_t i = 0; i < other->output_count; i++) {
        if (is_left_over(&other->outputs[i], bytes, own) && place-- == 0) {
            return &other->outputs[i];
        }
    }
    return NULL;
}

/* The output of the same name; or the one that must have been renamed. */
static const wm_digest *partner_of(const wm_digest *output, const wm_row *own,
                                   const wm_row *other) {
    const wm_digest *named = output_named(other, output->output.name);
    const wm_digest *lone = lone_output(own, other) == output ? lone_output(other, own) : NULL;
    if (named == NULL && output->kernel != NULL) {
        named = retyped(output, own, other);
    }
    if (named != NULL || lone == NULL) {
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

static wm_status load(wm_arena *arena, const char *folder, const wm_digest *digest, wm_bytes *data,
                      wm_error *error) {
    const char *path = wm_path_join(arena, folder, digest->hash);
    const uint64_t bytes = bytes_of(digest);
    if (wm_file_read(arena, path, bytes, data, error) != WM_OK || data->size != bytes) {
        return WM_FAIL(error, WM_ENVIRONMENT, "%s: the kept output \"%s\" cannot be read back",
                       path, digest->output.name);
    }
    return WM_OK;
}

/* Sets `change` if they differ. */
static wm_status compare_elements(const char *folder, const wm_digest *base, const wm_digest *now,
                                  wm_error *change, wm_error *error) {
    wm_arena arena = {0};
    wm_bytes expected;
    wm_bytes actual;
    wm_output output = now->output;
    /* The base's values are the expected ones, and zeros have no scale of their own. */
    if (now->norm == 0) {
        output.tolerance = base->output.tolerance;
    } else if (base->output.tolerance.floor > 0) {
        output.tolerance.floor = fmin(output.tolerance.floor, base->output.tolerance.floor);
    }
    wm_status status = load(&arena, folder, base, &expected, error);
    if (status == WM_OK) {
        status = load(&arena, folder, now, &actual, error);
    }
    const wm_mismatch found =
        status == WM_OK ? wm_output_compare(&output, actual.data, expected.data) : (wm_mismatch){0};
    if (found.count > 0) {
        wm_error_set(change,
                     "%" PRIu64 " of %" PRIu64 " elements differ; the first, [%" PRIu64 "], ",
                     found.count, output.count, found.first);
        wm_output_explain(&output, actual.data, expected.data, found.first, "was", change);
    }
    wm_arena_free(&arena);
    return status;
}

/* Bytes of no known type are read as the other side's. No digest of that reading exists. */
static wm_status compare_untyped(const char *folder, const wm_digest *base, const wm_digest *now,
                                 wm_output_check *check, wm_error *change, wm_error *error) {
    wm_digest sides[2] = {*base, *now};
    sides[0].output = sides[1].output = base->output.type == WM_U8 ? now->output : base->output;
    if (folder != NULL) {
        return compare_elements(folder, &sides[0], &sides[1], change, error);
    }
    if (wm_element_is_real(sides[0].output.type)) {
        *check = WM_OUTPUTS_NOT_COMPARED;
    } else {
        wm_error_set(change, "by digest");
    }
    return WM_OK;
}

static wm_status compare_pair(const char *folder, const wm_digest *base, const wm_digest *now,
                              wm_output_check *check, wm_error *change, wm_error *error) {
    *check = folder == NULL ? WM_OUTPUTS_BY_DIGEST : WM_OUTPUTS_BY_ELEMENT;
    if (strcmp(base->hash, now->hash) == 0) {
        return WM_OK;
    }
    if (now->kernel != NULL && bytes_of(base) == bytes_of(now) &&
        (base->output.type == WM_U8) != (now->output.type == WM_U8)) {
        return compare_untyped(folder, base, now, check, change, error);
    }
    if (base->output.count > 0 && now->output.count > 0 &&
        !have_same_elements(&base->output, &now->output)) {
        /* A program's partial sums may be grouped anew, as by another block size. */
        if (now->kernel != NULL &&
            fabs(now->sum - base->sum) <= base->tolerance * sqrt((double)base->output.count)) {
            *check = WM_OUTPUTS_NOT_COMPARED;
            return WM_OK;
        }
        wm_error_set(change, "it was %" PRIu64 " of %s, and is %" PRIu64 " of %s",
                     base->output.count, wm_element_names[base->output.type], now->output.count,
                     wm_element_names[now->output.type]);
        return WM_OK;
    }
    if (folder != NULL && base->output.count > 0) {
        return compare_elements(folder, base, now, change, error);
    }
    const wm_digest_answer answer = wm_digests_compare(base, now);
    *check = answer == WM_DIGESTS_CANNOT_TELL ? WM_OUTPUTS_NOT_COMPARED : WM_OUTPUTS_BY_DIGEST;
    wm_error_set(change, "%s", answer == WM_DIGESTS_DIFFER ? "by digest" : "");
    return WM_OK;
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
    for (const wm_digest *output = now->outputs; output < now->outputs + now->output_count;
         output++) {
        const wm_digest *earlier = partner_of(output, now, base);
        wm_output_check check = WM_OUTPUTS_NOT_COMPARED;
        wm_error change = {""};
        if (earlier != NULL) {
            WM_TRY(compare_pair(options->outputs_folder, earlier, output, &check, &change, error));
        }
        judgement->outputs = check < judgement->outputs ? check : judgement->outputs;
        if (change.text[0] != '\0') {
            judgement->verdict = WM_BROKEN;
            wm_reasons_add(why,
                           "the output \"%s\" changed on the same input (%s), and there is no "
                           "reference to say which is right",
                           output->output.name, change.text);
            if (output->kernel != NULL) {
                wm_reasons_add(why, "it is copied back after %s", output->kernel);
            }
            return WM_OK;
        }
        if (check == WM_OUTPUTS_NOT_COMPARED) {
            wm_reasons_add(unchecked, "the output \"%s\" was not compared: %s", output->output.name,
                           earlier == NULL ? "the base has none of that name"
                           : earlier->output.count > 0 &&
                                   earlier->output.count != output->output.count
                               ? "its size or type has changed"
                               : "its digests differ, and cannot tell rounding from an error");
        }
    }
    for (const wm_digest *output = base->outputs; output < base->outputs + base->output_count;
         output++) {
        if (partner_of(output, base, now) == NULL) {
            judgement->outputs = WM_OUTPUTS_NOT_COMPARED;
            wm_reasons_add(unchecked, "the output \"%s\" was not compared: only the base has it",
                           output->output.name);
        }
    }
    return WM_OK;
}
