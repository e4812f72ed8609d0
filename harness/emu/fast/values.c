/* Arithmetic, as C. */
#include "emu/fast/writer.h"

#include <inttypes.h>

enum {
    LONGEST_LOOP = 24 /* operations: the CPU can then overlap its turns */
};

static const char *type_of(const wm_variable *variable) {
    return variable->slot.bits == 64 ? "uint64_t" : "uint32_t";
}

static const char *slot_of(wm_writer *out, const wm_variable *variable) {
    return wm_arena_format(&out->arena, "((%s *)(f + %u))", type_of(variable),
                           variable->slot.offset);
}

const char *wm_write_scalar(wm_writer *out, uint32_t variable, bool negated) {
    const wm_variable *own = &out->made->variables[variable];
    const wm_term *fixed =
        own->form.fixed == WM_NO_TERM ? NULL : &out->made->terms[own->form.fixed];
    const char *sign = negated ? "~" : "";
    if (!own->form.varying && fixed != NULL && fixed->kind == WM_TERM_LITERAL) {
        return wm_arena_format(&out->arena, "%s(%s)%#" PRIx64, sign, type_of(own),
                               own->slot.bits == 1 ? 0 - (fixed->value & 1)
                                                   : fixed->value & wm_low_bits(fixed->bits));
    }
    if (own->preset && own->form.lanes != 0) {
        return "0";
    }
    return own->preset || own->form.varying
               ? wm_arena_format(&out->arena, "%s*%s", sign, slot_of(out, own))
               : wm_arena_format(&out->arena, "%s(%s)n->scalars[%u]", sign, type_of(own),
                                 own->scalar);
}

const char *wm_write_formula(wm_writer *out, uint32_t pc, uint32_t result,
                             const char *const sources[3]) {
#define NAME(name, ...) #name,
    static const char *const names[WM_FORMULA_COUNT] = {NULL, WM_VECTOR_OPS(NAME)};
    const wm_op *op = &out->made->kernel->ops[pc];
    if (op->formula == WM_NO_FORMULA) {
        return wm_arena_format(&out->arena, "((%s + %#" PRIx64 "ULL) & %#" PRIx64 "ULL)",
                               sources[0], op->displacement, wm_low_bits(op->out[0].bits));
    }
    return wm_arena_format(&out->arena, "wm_formula_%s(%s, %s, %s, %u, %d)", names[op->formula],
                           sources[0], sources[1], sources[2],
                           op->out_count > 1 ? result : op->detail,
                           out->made->variables[out->made->steps[pc].out[result]].exact);
}

static bool is_in_loop(const wm_writer *out, uint32_t variable) {
    return out->copies[variable].loop == out->loop;
}

/* A scalar may change before the loop runs, so the loop gets a copy. */
static const char *capture(wm_writer *out, uint32_t variable) {
    WM_WRITE(out, "const %s c%u = %s;\n", type_of(&out->made->variables[variable]), ++out->captures,
             wm_write_scalar(out, variable, false));
    return wm_arena_format(&out->arena, "c%u", out->captures);
}

static const char *lane_of(wm_writer *out, uint32_t variable) {
    const wm_variable *own = &out->made->variables[variable];
    if (variable == 0) {
        return "0";
    }
    if (!own->form.varying) {
        const char *scalar = capture(out, variable);
        return own->form.lanes == 0 ? scalar
                                    : wm_arena_format(&out->arena, "(%s + t[%u].%s[i])", scalar,
                                                      wm_place_of(out->made, own->form.lanes),
                                                      own->slot.bits == 64 ? "wides" : "words");
    }
    if (is_in_loop(out, variable)) {
        return wm_arena_format(&out->arena, "v%u", variable);
    }
    return own->slot.bits == 1
               ? wm_arena_format(&out->arena, "wm_lane_mask(%s, i)", capture(out, variable))
               : wm_arena_format(&out->arena, "%s[i]", slot_of(out, own));
}

static void assign(wm_writer *out, uint32_t variable, const char *value, bool overlaps) {
    wm_loop_copy *copy = &out->copies[variable];
    const bool fresh = !is_in_loop(out, variable);
    g_string_append_printf(out->body, "%s v%u = %s;\n",
                           fresh ? type_of(&out->made->variables[variable]) : "", variable, value);
    if (fresh) {
        g_array_append_val(out->written, variable);
    }
    *copy = (wm_loop_copy){out->loop, overlaps || (!fresh && copy->overlaps)};
}

/* Logic on predicates that the loop does not hold takes one word. */
static bool write_logic(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const wm_step *step = &out->made->steps[pc];
    if (op->in[0].bits != 1 || is_in_loop(out, step->in[0]) || is_in_loop(out, step->in[1]) ||
        is_in_loop(out, step->out[0]) || step->out[0] == 0) {
        return false;
    }
    const char *const sources[] = {wm_write_scalar(out, step->in[0], op->in[0].negated),
                                   wm_write_scalar(out, step->in[1], op->in[1].negated), "0"};
    const char *word = wm_write_scalar(out, step->out[0], false);
    WM_WRITE(out, "%s = WM_KEEP(%s, %s, %s);\n", word, word, wm_write_formula(out, pc, 0, sources),
             step->overlaps ? "m" : "~0U");
    return true;
}

void wm_write_lanes(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const wm_step *step = &out->made->steps[pc];
    const char *sources[3];
    if (write_logic(out, pc)) {
        return;
    }
    for (size_t i = 0; i < 3; i++) {
        sources[i] = wm_arena_format(&out->arena, "%s%s", op->in[i].negated ? "~" : "",
                                     lane_of(out, step->in[i]));
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        if (step->out[i] != 0) {
            assign(out, step->out[i], wm_write_formula(out, pc, i, sources), step->overlaps);
        }
    }
    if (++out->length == LONGEST_LOOP) {
        wm_write_loop(out, pc + 1);
    }
}

void wm_write_expansion(wm_writer *out, uint32_t variable) {
    const wm_variable *own = &out->made->variables[variable];
    if (!own->form.varying && !own->preset) {
        const char *value = lane_of(out, variable);
        g_string_append_printf(out->body, "%s[i] = %s;\n", slot_of(out, own), value);
    }
}

void wm_write_loop(wm_writer *out, uint32_t pc) {
    g_autoptr(GString) after = g_string_new("");
    if (out->body->len == 0) {
        return;
    }
    for (guint k = 0; k < out->written->len; k++) {
        const uint32_t variable = g_array_index(out->written, uint32_t, k);
        const wm_variable *own = &out->made->variables[variable];
        const bool overlaps = out->copies[variable].overlaps;
        const char *slot = slot_of(out, own);
        if (own->slot.temporary && own->last < pc) {
            continue;
        }
        if (own->slot.bits == 1) {
            WM_WRITE(out, "uint32_t p%u = 0;\n", ++out->captures);
            g_string_append_printf(out->body, "p%u |= v%u & wm_lane_bits[i];\n", out->captures,
                                   variable);
            g_string_append_printf(after, "*%s = WM_KEEP(*%s, p%u, %s);\n", slot, slot,
                                   out->captures, overlaps ? "m" : "~0U");
        } else if (overlaps) {
            g_string_append_printf(
                out->body, "%s[i] = WM_KEEP(%s[i], v%u, (%s)(int32_t)wm_lane_mask(m, i));\n", slot,
                slot, variable, type_of(own));
        } else {
            g_string_append_printf(out->body, "%s[i] = v%u;\n", slot, variable);
        }
    }
    WM_WRITE(out, "WM_LANES {\n%s}\n%s", out->body->str, after->str);
    g_string_truncate(out->body, 0);
    g_array_set_size(out->written, 0);
    out->loop++;
    out->length = 0;
}
