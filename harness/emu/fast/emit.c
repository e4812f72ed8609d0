/* A kernel as one C function: its control flow and its accesses. */
#include "compile/runtime.h"
#include "emu/fast/writer.h"
#include "ptx/semantics/warp.h"

#include <inttypes.h>

extern const wm_embedded_file wm_translation_files[];

static void write_help(wm_writer *out, uint32_t pc, const char *mask) {
    WM_WRITE(out, "if (n->native.help(&n->native, %u, m, %s)) return false;\n", pc, mask);
}

/* The lanes that execute. */
static const char *mask_of(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    return !wm_is_guarded(op) ? "m"
                              : wm_arena_format(&out->arena, "(m & %s)",
                                                wm_write_scalar(out, out->made->steps[pc].guard,
                                                                op->guard_flip != 0));
}

/* `from` is the operation that would have run next. */
static const char *jump(wm_writer *out, uint32_t from, uint32_t to) {
    return wm_arena_format(&out->arena, "{ n->native.skipped += %" PRId64 "; goto at%u; }",
                           (int64_t)from - to, to);
}

/* With no lane left, the code goes on where some may wait. */
static void write_skip(wm_writer *out, uint32_t from, uint32_t earliest) {
    uint32_t next = earliest;
    while (next < out->made->kernel->op_count && out->made->steps[next].queue == 0) {
        next++;
    }
    if (next < out->made->kernel->op_count) {
        WM_WRITE(out, "if (m == 0) %s\n", jump(out, from, next));
    }
}

static void write_branch(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const char *mask = mask_of(out, pc);
    if (op->latch) {
        WM_WRITE(out,
                 "if (%u + n->native.skipped >= n->native.limit) { n->native.skipped += %u; "
                 "n->native.pc = %u; n->native.mask = m; return true; }\n",
                 pc + 1, pc + 1 - op->detail, op->detail);
    }
    if (!out->made->steps[pc].waits) {
        WM_WRITE(out, "if (%s) %s\n", wm_is_guarded(op) ? mask : "true",
                 jump(out, pc + 1, op->detail));
        return;
    }
    WM_WRITE(out, "n->queues[%u] |= %s; m ^= %s;\n", out->made->steps[op->detail].queue - 1, mask,
             mask);
    write_skip(out, pc + 1, pc + 1);
}

static void write_scalars(wm_writer *out, uint32_t pc) {
    const wm_translation *made = out->made;
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    const uint32_t scaled = wm_scaled_source(made, step);
    const uint32_t lanes = made->variables[step->in[scaled]].form.lanes;
    const char *sources[3];
    for (size_t i = 0; i < 3; i++) {
        sources[i] = wm_write_scalar(out, step->in[i], op->in[i].negated);
    }
    if (wm_widening_of(op->formula) != WM_KEEPS_WIDTH && lanes != 0) {
        const char *unit[] = {sources[0], sources[1], "0"};
        unit[scaled] = "1";
        wm_write_loop(out, pc);
        WM_WRITE(
            out,
            "if (WM_USUALLY(wm_widen(%s, t + %u, %d, &x))) n->scalars[%u] = x * %s + %s; else ",
            sources[scaled], wm_place_of(made, lanes),
            wm_widening_of(op->formula) == WM_WIDENS_SIGNED, made->variables[step->out[0]].scalar,
            wm_write_formula(out, pc, 0, unit), sources[2]);
        write_help(out, pc, "m");
        return;
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        if (step->out[i] != 0) {
            WM_WRITE(out, "n->scalars[%u] = %s;\n", made->variables[step->out[i]].scalar,
                     wm_write_formula(out, pc, i, sources));
        }
    }
}

static void write_terms(wm_writer *out, uint32_t pc) {
    const wm_translation *made = out->made;
    const wm_step *step = &made->steps[pc];
    for (uint32_t i = 0; i < made->kernel->ops[pc].out_count; i++) {
        const wm_variable *result = &made->variables[step->out[i]];
        if (step->out[i] != 0) {
            WM_WRITE(out, "n->scalars[%u] = %s;\n", result->scalar,
                     result->form.lanes != 0
                         ? "0"
                         : wm_arena_format(&out->arena, "t[%u].wides[0]",
                                           wm_place_of(made, step->results[i])));
        }
    }
}

static void write_element(wm_writer *out, uint32_t pc, uint32_t part) {
    const wm_translation *made = out->made;
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    const bool loads = op->source->writes;
    const wm_variable *own = &made->variables[loads ? step->out[part] : step->in[1 + part]];
    const uint32_t size = op->detail / op->source->vector;
    const char *memory =
        wm_arena_format(&out->arena, "n->aims[%u].memory + x + %u", step->aim, part * size);
    if (loads && own->slot.unread) {
        return;
    }
    if (loads && !own->form.varying) {
        WM_WRITE(out, "n->scalars[%u] = *(const uint%u_t *)(%s);\n", own->scalar, 8 * size, memory);
        return;
    }
    WM_WRITE(out, "n->aims[%u].move(f + %u, %s, t[%u].words, %s);\n", step->aim, own->slot.offset,
             memory, wm_place_of(made, made->variables[step->in[0]].form.lanes),
             loads && !step->overlaps && !wm_is_guarded(op) ? "~0U" : mask_of(out, pc));
}

static void write_access(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const wm_step *step = &out->made->steps[pc];
    for (uint32_t part = 0; part < op->source->vector && !op->source->writes; part++) {
        wm_write_expansion(out, step->in[1 + part]);
    }
    wm_write_loop(out, pc);
    WM_WRITE(out, "x = (uint%d_t)(%s + %#" PRIx64 "ULL - n->aims[%u].low);\n",
             op->source->spaces[0] == WM_PTX_SHARED ? 32 : 64,
             wm_write_scalar(out, step->in[0], false), op->displacement, step->aim);
    WM_WRITE(out, "if (WM_USUALLY(wm_aim_holds(n->aims + %u, x, %d))) {\n", step->aim,
             __builtin_ctz(op->detail));
    for (uint32_t part = 0; part < op->source->vector; part++) {
        write_element(out, pc, part);
    }
    WM_WRITE(out, "} else if (%s) ", wm_is_guarded(op) ? mask_of(out, pc) : "true");
    write_help(out, pc, mask_of(out, pc));
}

static bool is_literal(const wm_translation *made, uint32_t variable) {
    const wm_form *form = &made->variables[variable].form;
    return !form->varying && form->fixed != WM_NO_TERM &&
           made->terms[form->fixed].kind == WM_TERM_LITERAL;
}

/* Ends in an `else`, for the helper. */
static void write_shuffle(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const uint32_t *in = out->made->steps[pc].in;
    const wm_shuffle_way way = wm_shuffle_way_of(op->source);
    if (op->source->opcode != WM_PTX_SHFL || op->in_count != 4 || op->in[0].bits != 32 ||
        op->out[0].bits != 32 || op->out[1].bits > 1 || !out->made->variables[in[0]].form.varying ||
        !is_literal(out->made, in[1]) || !is_literal(out->made, in[2]) ||
        !wm_is_uniform(&out->made->variables[in[3]])) {
        return;
    }
    WM_WRITE(out,
             "if (WM_USUALLY((%s & %s) == ~0U)) %s = wm_shuffle_warp(f + %u, f + %u, "
             "(wm_shuffle_way){%d, %d, %d, %d}, %s, %s); else ",
             mask_of(out, pc), wm_write_scalar(out, in[3], false),
             op->out[1].bits == 0 ? "x" : wm_write_scalar(out, out->made->steps[pc].out[1], false),
             op->out[0].offset, op->in[0].offset, way.up, way.down, way.across, way.indexed,
             wm_write_scalar(out, in[1], false), wm_write_scalar(out, in[2], false));
}

static void write_step(wm_writer *out, uint32_t pc) {
    const wm_op *op = &out->made->kernel->ops[pc];
    const wm_step *step = &out->made->steps[pc];
    if (step->entry) {
        wm_write_loop(out, pc);
        WM_WRITE(out, "at%u:;\n", pc);
    }
    if (step->queue != 0) {
        WM_WRITE(out, "m |= n->queues[%u]; n->queues[%u] = 0;\n", step->queue - 1, step->queue - 1);
        write_skip(out, pc, pc + 1);
    }
    switch (step->means) {
    case WM_BY_LANES:
        wm_write_lanes(out, pc);
        break;
    case WM_BY_SCALARS:
        write_scalars(out, pc);
        break;
    case WM_BY_TERM:
        write_terms(out, pc);
        break;
    case WM_BY_AIM:
        write_access(out, pc);
        break;
    case WM_BY_BRANCH:
        wm_write_loop(out, pc);
        write_branch(out, pc);
        break;
    default:
        wm_write_loop(out, pc);
        write_shuffle(out, pc);
        WM_WRITE(out, "if (%s) ", wm_is_guarded(op) ? mask_of(out, pc) : "true");
        write_help(out, pc, mask_of(out, pc));
        break;
    }
}

/* The headers come as one text, so their includes of each other go. */
static void write_prelude(wm_writer *out) {
    const wm_translation *made = out->made;
    for (const wm_embedded_file *file = wm_translation_files; file->path != NULL; file++) {
        g_string_append(out->text, file->text);
    }
    g_string_replace(out->text, "#include \"", "// \"", 0);
    WM_WRITE(out,
             "typedef struct { wm_native native; wm_aim aims[%u]; uint64_t scalars[%u]; uint32_t "
             "queues[%u]; } warp;\n",
             made->aim_count, made->scalar_count, made->queue_count);
    WM_WRITE(out, "bool " WM_NATIVE_ENTRY "(warp *n) {\nuint8_t *const f = n->native.file;\n"
                  "const wm_term_lanes *const t = n->native.terms;\nuint32_t m = "
                  "n->native.mask;\nuint64_t x;\nswitch (n->native.pc) {\n");
    for (uint32_t pc = 0; pc < made->kernel->op_count; pc++) {
        if (made->steps[pc].entry) {
            WM_WRITE(out, "case %u: goto at%u;\n", pc, pc);
        }
    }
    WM_WRITE(out, "}\n");
}

const char *wm_translation_emit(wm_translation *made) {
    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GString) body = g_string_new("");
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    wm_writer out = {made, .text = text, .body = body, .loop = 1, .written = written};
    out.copies = wm_arena_claim(&out.arena, made->variable_count, sizeof *out.copies);
    write_prelude(&out);
    for (uint32_t pc = 0; pc < made->kernel->op_count; pc++) {
        write_step(&out, pc);
    }
    WM_WRITE(&out, "return false;\n}\n");
    wm_arena_free(&out.arena);
    return wm_arena_copy(&made->arena, text->str, text->len);
}
