/* The operations that keep a value affine. Their formula, on the scalars alone, gives the result's
 * scalar; here is what they do to the terms. */
#include "emu/fast/translation.h"
#include "emu/handlers.h"

typedef enum {
    NOT_LINEAR,
    SUM, /* of its one or two sources */
    DIFFERENCE,
    SHIFT,
    PRODUCT /* plus the third source */
} rule;

static const struct {
    rule rule;
    wm_widening widening;
} rules[WM_FORMULA_COUNT] = {
    [WM_FORMULA_move] = {SUM},
    [WM_FORMULA_move_64] = {SUM},
    [WM_FORMULA_narrow] = {SUM},
    [WM_FORMULA_widen] = {SUM, WM_WIDENS_UNSIGNED},
    [WM_FORMULA_signed_widen] = {SUM, WM_WIDENS_SIGNED},
    [WM_FORMULA_add] = {SUM},
    [WM_FORMULA_add_64] = {SUM},
    [WM_FORMULA_subtract] = {DIFFERENCE},
    [WM_FORMULA_subtract_64] = {DIFFERENCE},
    [WM_FORMULA_left] = {SHIFT},
    [WM_FORMULA_left_64] = {SHIFT},
    [WM_FORMULA_multiply] = {PRODUCT},
    [WM_FORMULA_multiply_64] = {PRODUCT},
    [WM_FORMULA_multiply_add] = {PRODUCT},
    [WM_FORMULA_multiply_add_64] = {PRODUCT},
    [WM_FORMULA_wide_product] = {PRODUCT, WM_WIDENS_UNSIGNED},
    [WM_FORMULA_wide_multiply_add] = {PRODUCT, WM_WIDENS_UNSIGNED},
    [WM_FORMULA_signed_wide_product] = {PRODUCT, WM_WIDENS_SIGNED},
    [WM_FORMULA_signed_wide_multiply_add] = {PRODUCT, WM_WIDENS_SIGNED},
};

wm_widening wm_widening_of(wm_formula formula) {
    return rules[formula].widening;
}

static uint32_t literal(wm_translation *made, uint64_t value) {
    return wm_translation_term(made, (wm_term){WM_TERM_LITERAL, 64, value});
}

/* A term of 32 bits stands for itself in 64. */
static uint32_t combine(wm_translation *made, uint32_t bits, uint32_t scaled, uint32_t factor,
                        uint32_t added) {
    const uint32_t only = scaled == 0                                ? added
                          : added == 0 && factor == literal(made, 1) ? scaled
                                                                     : WM_NO_TERM;
    if (only == 0 || (only != WM_NO_TERM && made->terms[only].bits <= bits)) {
        return only;
    }
    return wm_translation_term(made,
                               (wm_term){WM_TERM_LINEAR, bits, .sources = {scaled, factor, added}});
}

bool wm_translation_is_linear(wm_translation *made, uint32_t pc, uint32_t *lanes) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    const uint32_t bits = op->out[0].bits;
    const wm_form in[] = {made->variables[step->in[0]].form, made->variables[step->in[1]].form,
                          made->variables[step->in[2]].form};
    const rule own =
        op->run == wm_run_offset && bits == op->in[0].bits ? SUM : rules[op->formula].rule;
    if (own == NOT_LINEAR) {
        return false;
    }
    if (own == SUM || own == DIFFERENCE) {
        *lanes = combine(made, bits, in[1].lanes, literal(made, own == SUM ? 1 : UINT64_MAX),
                         in[0].lanes);
        return true;
    }
    const uint32_t scaled = wm_scaled_source(made, step);
    const wm_form other = in[1 - scaled];
    uint32_t factor = 0;
    if (in[scaled].lanes != 0) {
        if (other.lanes != 0 || other.fixed == WM_NO_TERM || (own == SHIFT && scaled == 1)) {
            return false;
        }
        /* What the instruction makes of a 1. */
        factor = wm_translation_term(
            made, (wm_term){WM_TERM_RESULT, bits, 0, op->source, {literal(made, 1), other.fixed}});
    }
    *lanes = combine(made, bits, in[scaled].lanes, factor, in[2].lanes);
    return true;
}
