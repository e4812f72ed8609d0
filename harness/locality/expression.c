/* Sums and constant multiples are worked out, and anything else becomes the text of a term. The
 * result is for people: it ignores overflow, and no figure depends on it. */
#include "locality/expression.h"

#include "locality/walk.h"
#include "ptx/semantics.h"

#include <inttypes.h>
#include <string.h>

#define DATA "<data>"

enum {
    MOST_TERMS = 16,
    MOST_DEPTH = 64,
    MOST_VISITS = 600,
    LONGEST_TERM = 160
};

typedef struct {
    const char *text;
    uint64_t factor;
    bool is_buffer;
} term;

typedef struct {
    uint64_t constant;
    term terms[MOST_TERMS];
    size_t count;
} sum;

typedef struct {
    const wm_recorder *recorder;
    const wm_recorded_launch *launch;
    const wm_routine *routine;
    wm_arena arena;
    uint32_t open[MOST_DEPTH]; /* the registers that are being traced */
    uint32_t depth;
    uint32_t visits;
    bool out_of_memory;
} tracer;

static const char *checked(tracer *trace, const char *text) {
    trace->out_of_memory |= text == NULL;
    return text != NULL ? text : "?";
}

#define FORMAT(trace, ...) checked(trace, wm_arena_format(&(trace)->arena, __VA_ARGS__))

/* Whatever is made from loaded data is data. */
static sum named(const char *text) {
    const char *shown = strstr(text, DATA) != NULL    ? DATA
                        : strlen(text) > LONGEST_TERM ? "?"
                                                      : text;
    return (sum){.terms = {{shown, 1, false}}, .count = 1};
}

/* a + factor * b. Terms that are not known in full may differ, and so never cancel: all data make
 * one term, and all that is not understood another. */
static sum add(sum a, const sum *b, uint64_t factor) {
    a.constant += factor * b->constant;
    for (const term *next = b->terms; next < b->terms + b->count && factor != 0; next++) {
        const bool vague = strchr(next->text, '?') != NULL || strcmp(next->text, DATA) == 0;
        size_t i = 0;
        while (i < a.count && strcmp(a.terms[i].text, next->text) != 0) {
            i++;
        }
        if (i == MOST_TERMS) {
            return named("?");
        }
        if (i == a.count) {
            a.terms[a.count++] = (term){next->text, 0, next->is_buffer};
        } else if (vague) {
            continue;
        }
        a.terms[i].factor += factor * next->factor;
        if (a.terms[i].factor == 0) {
            memmove(&a.terms[i], &a.terms[i + 1], (--a.count - i) * sizeof(term));
        }
    }
    return a;
}

static const char *append(tracer *trace, const char *text, uint64_t factor, const char *name) {
    const bool negative = (int64_t)factor < 0;
    const char *sign = text[0] == '\0' ? (negative ? "-" : "") : (negative ? " - " : " + ");
    const uint64_t size = negative ? -factor : factor;
    return size == 1 && name[0] != '\0' ? FORMAT(trace, "%s%s%s", text, sign, name)
                                        : FORMAT(trace, "%s%s%" PRIu64 "%s%s", text, sign, size,
                                                 name[0] != '\0' ? "*" : "", name);
}

static const char *text_of(tracer *trace, const sum *value) {
    const char *text = "";
    for (size_t i = 0; i < 2 * value->count; i++) {
        const term *next = &value->terms[i % value->count];
        if (next->is_buffer == (i < value->count)) {
            text = append(trace, text, next->factor, next->text);
        }
    }
    return value->constant != 0 || value->count == 0 ? append(trace, text, value->constant, "")
                                                     : text;
}

static const char *bracketed(tracer *trace, const sum *value) {
    const bool simple = value->count == 0 ||
                        (value->count == 1 && value->constant == 0 && value->terms[0].factor == 1);
    return FORMAT(trace, simple ? "%s" : "(%s)", text_of(trace, value));
}

static sum join(tracer *trace, const sum *a, const char *symbol, const sum *b) {
    return named(FORMAT(trace, "(%s %s %s)", bracketed(trace, a), symbol, bracketed(trace, b)));
}

static sum multiply(tracer *trace, const sum *a, const sum *b) {
    if (a->count == 0 || b->count == 0) {
        return add((sum){0}, a->count == 0 ? b : a, a->count == 0 ? a->constant : b->constant);
    }
    return join(trace, a, "*", b);
}

static sum either(tracer *trace, const sum *a, const sum *b) {
    const sum difference = add(*b, a, UINT64_MAX);
    if (difference.count == 0 && difference.constant == 0) {
        return *a;
    }
    const sum choice = named(FORMAT(trace, "(0 or %s)", text_of(trace, &difference)));
    return add(*a, &choice, 1);
}

static sum of_value(const tracer *trace, uint64_t value) {
    const char *buffer = wm_recorder_name(trace->recorder, value);
    if (buffer == NULL) {
        return (sum){.constant = value};
    }
    return (sum){value & wm_low_bits(WM_RECORDER_SHIFT), {{buffer, 1, true}}, 1};
}

static sum of_register(tracer *trace, uint32_t index);

static sum of_operand(tracer *trace, const wm_ptx_operand *operand) {
    sum value = {0};
    switch (operand->kind) {
    case WM_PTX_OPERAND_REGISTER:
        value = of_register(trace, operand->index);
        break;
    case WM_PTX_OPERAND_SPECIAL:
        if (!wm_launch_special(&trace->launch->shape, (wm_ptx_special)operand->index,
                               &value.constant)) {
            value = named(wm_ptx_specials[operand->index] + 1);
        }
        break;
    case WM_PTX_OPERAND_VARIABLE:
        value = named(trace->launch->kernel->module->ptx.variables[operand->index].name);
        value.terms[0].is_buffer = true;
        break;
    case WM_PTX_OPERAND_INTEGER:
        break;
    default:
        return named("?");
    }
    value.constant += operand->value;
    return value;
}

static sum of_param(tracer *trace, const wm_ptx_instruction *load, uint32_t index) {
    const wm_ptx_operand *from = &load->operands[1];
    const wm_ptx_function *function = trace->routine->function;
    const uint64_t bytes = wm_ptx_bits(load->types[0]) / 8;
    uint64_t offset = from->value;
    uint64_t value = 0;
    for (uint32_t i = 0; i < load->operands[0].count; i++) {
        const wm_ptx_operand *item = &load->operands[0].items[i];
        offset += item->kind == WM_PTX_OPERAND_REGISTER && item->index == index ? i * bytes : 0;
    }
    if (from->kind != WM_PTX_OPERAND_VARIABLE) {
        return named("?");
    }
    if (wm_recorded_argument(trace->launch, from->index, offset, &value, bytes)) {
        return of_value(trace, bytes == 4 ? wm_ptx_extend(value, WM_PTX_S32) : value);
    }
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (function->params[i] == from->index) {
            return named(FORMAT(trace, "argument%u", i + 1));
        }
    }
    return named("?");
}

static sum of_other(tracer *trace, const wm_ptx_instruction *instruction, const sum *in,
                    uint32_t count) {
    static const char *const symbols[WM_PTX_OPCODE_COUNT] = {
        [WM_PTX_DIV] = "/", [WM_PTX_REM] = "%", [WM_PTX_SHL] = "<<", [WM_PTX_SHR] = ">>",
        [WM_PTX_AND] = "&", [WM_PTX_OR] = "|",  [WM_PTX_XOR] = "^"};
    if (symbols[instruction->opcode] != NULL) {
        return join(trace, &in[0], symbols[instruction->opcode], &in[1]);
    }
    const char *list = text_of(trace, &in[0]);
    for (uint32_t i = 1; i < count; i++) {
        list = FORMAT(trace, "%s, %s", list, text_of(trace, &in[i]));
    }
    return named(FORMAT(trace, "%s%s(%s)", wm_ptx_opcodes[instruction->opcode].text,
                        WM_PTX_HAS(instruction, HI) ? "hi" : "", list));
}

/* A compiler writes x | c for x + c where it knows that the low bits of x are zero. */
static bool shares_no_bit(const sum *value, const sum *constant) {
    uint64_t bits = value->constant;
    for (size_t i = 0; i < value->count; i++) {
        bits |= value->terms[i].factor | -value->terms[i].factor;
    }
    return constant->count == 0 && (bits & constant->constant) == 0;
}

static sum of_arithmetic(tracer *trace, const wm_ptx_instruction *instruction) {
    const wm_ptx_opcode opcode = instruction->opcode;
    const uint32_t count =
        opcode == WM_PTX_SELP || opcode == WM_PTX_SHFL ? 2 : instruction->operand_count - 1;
    sum in[WM_PTX_MOST_SOURCES] = {0};
    uint64_t constants[WM_PTX_MOST_SOURCES] = {0};
    bool constant = opcode != WM_PTX_SELP && wm_ptx_can_evaluate(instruction);
    bool carry = false;
    for (uint32_t i = 0; i < count; i++) {
        in[i] = of_operand(trace, &instruction->operands[i + 1]);
        constants[i] = in[i].constant;
        constant &= in[i].count == 0;
    }
    if (constant) {
        const uint64_t value = wm_ptx_evaluate(instruction, constants, &carry);
        return (sum){.constant = (uint64_t)wm_sign_extend(
                         value, wm_ptx_bits(wm_ptx_result_type(instruction)))};
    }
    if (opcode == WM_PTX_MOV || opcode == WM_PTX_CVT || opcode == WM_PTX_CVTA) {
        return in[0];
    }
    if (opcode == WM_PTX_ADD || opcode == WM_PTX_SUB ||
        (opcode == WM_PTX_OR && shares_no_bit(&in[0], &in[1]))) {
        return add(in[0], &in[1], opcode == WM_PTX_SUB ? UINT64_MAX : 1);
    }
    if (opcode == WM_PTX_NEG || opcode == WM_PTX_NOT) {
        return add((sum){.constant = opcode == WM_PTX_NOT ? UINT64_MAX : 0}, &in[0], UINT64_MAX);
    }
    if ((opcode == WM_PTX_MUL || opcode == WM_PTX_MAD) && !WM_PTX_HAS(instruction, HI)) {
        return add(multiply(trace, &in[0], &in[1]), &in[2], 1);
    }
    if (opcode == WM_PTX_SHL && in[1].count == 0 && in[1].constant < 64) {
        return add((sum){0}, &in[0], UINT64_C(1) << in[1].constant);
    }
    return opcode == WM_PTX_SELP ? either(trace, &in[0], &in[1])
                                 : of_other(trace, instruction, in, count);
}

static sum of_writer(tracer *trace, uint32_t writer, uint32_t index) {
    const wm_ptx_instruction *instruction = &trace->routine->function->instructions[writer];
    const wm_ptx_opcode opcode = instruction->opcode;
    if (opcode == WM_PTX_LD && instruction->spaces[0] == WM_PTX_PARAM) {
        return of_param(trace, instruction, index);
    }
    if (opcode == WM_PTX_CVTA || opcode == WM_PTX_SHFL ||
        (wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC &&
         instruction->operands[0].kind == WM_PTX_OPERAND_REGISTER)) {
        return of_arithmetic(trace, instruction);
    }
    return named(wm_ptx_class_of(instruction) == WM_PTX_CLASS_MEMORY ? DATA : "?");
}

/* The passes so far of the innermost loop round an instruction: i1 for the function's first
 * loop.
 */
static sum counter_at(tracer *trace, uint32_t instruction) {
    const uint32_t position = wm_routine_position(trace->routine, instruction);
    uint32_t innermost = 0;
    for (uint32_t i = 0, loops = 0; i <= position && position != WM_PTX_NO_INDEX; i++) {
        const uint32_t end = wm_routine_block(trace->routine, i)->loop_end;
        loops += end != 0;
        innermost = end > position ? loops : innermost;
    }
    return named(innermost == 0 ? "?" : FORMAT(trace, "i%u", innermost));
}

/* A writer that adds to the register's own value gives a loop's step. Any other gives a start.
 */
static sum of_writers(tracer *trace, uint32_t index, const char *own) {
    const wm_slot *slot = &trace->routine->slots[trace->routine->slot_of[index]];
    const sum itself = named(own);
    sum start = named("?");
    sum steps = {0};
    bool started = false;
    for (size_t i = 0; i < slot->writer_count && trace->visits < MOST_VISITS; i++) {
        const sum value = of_writer(trace, slot->writers[i], index);
        if (slot->writer_count == 1 || strstr(text_of(trace, &value), own) == NULL) {
            start = started ? either(trace, &start, &value) : value;
            started = true;
            continue;
        }
        const sum step = add(value, &itself, UINT64_MAX);
        const sum counter = counter_at(trace, slot->writers[i]);
        if (strstr(text_of(trace, &step), own) != NULL) {
            return named("?");
        }
        const sum moved = multiply(trace, &step, &counter);
        steps = add(steps, &moved, 1);
    }
    return trace->visits < MOST_VISITS ? add(start, &steps, 1) : named("?");
}

static sum of_register(tracer *trace, uint32_t index) {
    const char *own = FORMAT(trace, "{%u}", index);
    for (uint32_t i = 0; i < trace->depth; i++) {
        if (trace->open[i] == index) {
            return named(own);
        }
    }
    if (trace->depth == MOST_DEPTH || ++trace->visits >= MOST_VISITS) {
        return named("?");
    }
    trace->open[trace->depth++] = index;
    const sum value = of_writers(trace, index, own);
    trace->depth--;
    return value;
}

static const char *describe(tracer *trace, const wm_ptx_instruction *instruction) {
    const wm_ptx_operand *operand = wm_global_operand(instruction);
    if (operand == NULL) {
        return "?";
    }
    if (instruction->opcode != WM_PTX_CP_TENSOR) {
        const sum address = of_operand(trace, operand);
        return text_of(trace, &address);
    }
    const char *text = "tensor";
    for (uint32_t i = operand->count; i-- > 0;) {
        const sum coordinate = of_operand(trace, &operand->items[i]);
        text = FORMAT(trace, "%s[%s]", text, text_of(trace, &coordinate));
    }
    return text;
}

const char *wm_address_expression(wm_recorder *recorder, const wm_recorded_launch *launch,
                                  const wm_routine *routine,
                                  const wm_ptx_instruction *instruction) {
    tracer trace = {.recorder = recorder, .launch = launch, .routine = routine};
    const char *text = describe(&trace, instruction);
    text = trace.out_of_memory ? NULL : wm_arena_format(&recorder->device.arena, "%s", text);
    wm_arena_free(&trace.arena);
    return text;
}
