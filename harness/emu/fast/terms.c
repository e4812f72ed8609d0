/* Terms: the values that are the same in every block of a launch. */
#include "base/hash.h"
#include "emu/fast/translation.h"
#include "ptx/semantics/semantics.h"
#include "ptx/semantics/warp.h"

uint32_t wm_translation_term(wm_translation *made, wm_term term) {
    const uint64_t words[] = {
        term.kind, term.bits, term.value,
        term.instruction == NULL ? 0 : wm_hash_text(0, term.instruction->mnemonic)};
    const uint64_t key =
        wm_hash_bytes(wm_hash_bytes(0, words, sizeof words), term.sources, sizeof term.sources);
    uint64_t *place = wm_map_insert_number(&made->term_at, &made->arena, key);
    if (*place == 0) {
        term.uniform = term.kind != WM_TERM_SPECIAL ||
                       wm_special_scope_of((wm_ptx_special)term.value) != WM_SPECIAL_OF_THREAD;
        for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
            term.uniform &= term.sources[i] == 0 || made->terms[term.sources[i]].uniform;
        }
        WM_PUSH(&made->arena, made->terms, made->term_count, term);
        *place = made->term_count;
    }
    return (uint32_t)*place - 1;
}

void wm_translation_place_terms(wm_translation *made) {
    made->terms[0].place = 1;
    for (const wm_variable *own = made->variables; own < made->variables + made->variable_count;
         own++) {
        made->terms[own->form.lanes].place = 1;
    }
    for (uint32_t pc = 0; pc < made->kernel->op_count; pc++) {
        for (uint32_t i = 0;
             made->steps[pc].means == WM_BY_TERM && i < made->kernel->ops[pc].out_count; i++) {
            made->terms[made->steps[pc].results[i]].place = 1;
        }
    }
    for (uint32_t index = made->term_count; index-- > 0;) {
        for (size_t i = 0; made->terms[index].place != 0 && i < WM_PTX_MOST_SOURCES; i++) {
            made->terms[made->terms[index].sources[i]].place = 1;
        }
    }
    for (wm_term *term = made->terms; term < made->terms + made->term_count; term++) {
        term->place = term->place == 0 ? 0 : ++made->placed_terms;
    }
}

static uint64_t value_in(const wm_term *term, const wm_launch_state *launch,
                         const uint64_t *sources, uint32_t thread) {
    uint64_t value = 0;
    switch (term->kind) {
    case WM_TERM_LITERAL:
        return term->value;
    case WM_TERM_SPECIAL:
        return wm_special_value((wm_ptx_special)term->value, &launch->shape, (wm_dim3){0}, thread);
    case WM_TERM_PARAMETER:
        memcpy(&value, launch->params + term->value, wm_ptx_bits(term->instruction->types[0]) / 8);
        return wm_ptx_extend(value, term->instruction->types[0]);
    case WM_TERM_RESULT:
        return wm_ptx_evaluate(term->instruction, sources, &(bool){false});
    default:
        return sources[0] * sources[1] + sources[2];
    }
}

/* A lane that has no thread repeats the one before it. */
static void evaluate(const wm_translation *made, const wm_term *term, const wm_launch_state *launch,
                     uint32_t warp, wm_term_lanes *all) {
    wm_term_lanes *own = &all[term->place - 1];
    int64_t value = 0;
    int64_t greatest = INT64_MIN;
    own->least = INT64_MAX;
    for (uint32_t lane = 0, thread = warp * WM_WARP_SIZE; lane < WM_WARP_SIZE; lane++, thread++) {
        if (lane == 0 || (!term->uniform && thread < launch->threads)) {
            uint64_t sources[WM_PTX_MOST_SOURCES];
            for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
                sources[i] = all[wm_place_of(made, term->sources[i])].wides[lane];
            }
            const uint64_t bits = value_in(term, launch, sources, thread) & wm_low_bits(term->bits);
            value = term->bits == 32 ? (int32_t)bits : (int64_t)bits;
        }
        own->words[lane] = (uint32_t)value;
        own->wides[lane] = (uint64_t)value;
        own->least = value < own->least ? value : own->least;
        greatest = value > greatest ? value : greatest;
    }
    own->range = (uint64_t)greatest - (uint64_t)own->least;
}

const wm_term_lanes *wm_translation_evaluate(const wm_translation *made, wm_launch_state *launch) {
    wm_term_lanes *all = wm_arena_claim(
        &launch->arena, (uint64_t)launch->warp_count * made->placed_terms, sizeof *all);
    for (uint32_t warp = 0; warp < launch->warp_count; warp++) {
        for (const wm_term *term = made->terms; term < made->terms + made->term_count; term++) {
            if (term->place != 0) {
                evaluate(made, term, launch, warp, all + (size_t)warp * made->placed_terms);
            }
        }
    }
    return all;
}
