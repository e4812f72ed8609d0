/* Sums and constant multiples are worked out, and anything else becomes the text of a term. The
 * result is for people: it ignores overflow, and no figure depends on it. */
#include "locality/expression.h"

#include "locality/walk.h"
#include "ptx/semantics/semantics.h"
#include "ptx/semantics/warp.h"

#include <inttypes.h>
#include <string.h>

#define DATA "<data>"

enum {
    MOST_TERMS = 16,
    MOST_DEPTH = 96,
    MOST_VISITS = 600,
    LONGEST_TERM = 240,
    LEAST_RECIPROCAL_SHIFT = 16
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

/* A register that is being traced, and what its own writers read from it. */
typedef struct opening {
    const struct opening *outer;
    uint32_t index;
    sum value;
} opening;

typedef struct {
    const wm_recorder *recorder;
    const wm_recorded_launch *launch;
    const wm_routine *routine;
    wm_arena arena;
    const opening *open;
    const sum **traced; /* by slot; NULL until it is */
    uint32_t depth;
    uint32_t visits;
} tracer;

#define FORMAT(trace, ...) wm_arena_format(&(trace)->arena, __VA_ARGS__)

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
    for (size_t other = 0; other < b->count && factor != 0; other++) {
        const term *next = &b->terms[other];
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

static uint64_t size_of(uint64_t factor) {
    return (int64_t)factor < 0 ? -factor : factor;
}

static const char *append(tracer *trace, const char *text, uint64_t factor, const char *name) {
    const bool negative = (int64_t)factor < 0;
    const char *sign = text[0] == '\0' ? (negative ? "-" : "") : (negative ? " - " : " + ");
    const uint64_t size = size_of(factor);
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
    if (strlen(text_of(trace, &difference)) > strlen(text_of(trace, b))) {
        return named(FORMAT(trace, "(%s or %s)", text_of(trace, a), text_of(trace, b)));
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

static sum of_register(tracer *trace, uint32_t index, uint32_t reader);

static sum of_operand(tracer *trace, const wm_ptx_instruction *reader,
                      const wm_ptx_operand *operand) {
    sum value = {0};
    switch (operand->kind) {
    case WM_PTX_OPERAND_REGISTER:
        value = of_register(trace, operand->index,
                            (uint32_t)(reader - trace->routine->function->instructions));
        break;
    case WM_PTX_OPERAND_SPECIAL:
        if (wm_special_scope_of(operand->index) == WM_SPECIAL_OF_LAUNCH) {
            value.constant =
                wm_special_value(operand->index, &trace->launch->shape, (wm_dim3){0}, 0);
        } else {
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

/* A compiler writes x / d as (m * x) >> s, where m is 2^s / d, rounded up. */
static bool undo_reciprocal(const sum *product, uint64_t shift, sum *dividend, uint64_t *divisor) {
    uint64_t common = size_of(product->constant);
    for (size_t i = 0; i < product->count; i++) {
        for (uint64_t rest = size_of(product->terms[i].factor); rest != 0;) {
            const uint64_t next = common % rest;
            common = rest;
            rest = next;
        }
    }
    if (shift < LEAST_RECIPROCAL_SHIFT || shift > 62 || (int64_t)common < 2 ||
        (common & (common - 1)) == 0) {
        return false;
    }
    *divisor = wm_divide_up(UINT64_C(1) << shift, common);
    *dividend = *product;
    dividend->constant = (uint64_t)((int64_t)product->constant / (int64_t)common);
    for (size_t i = 0; i < product->count; i++) {
        dividend->terms[i].factor = (uint64_t)((int64_t)product->terms[i].factor / (int64_t)common);
    }
    return wm_divide_up(UINT64_C(1) << shift, *divisor) == common;
}

static sum of_other(tracer *trace, const wm_ptx_instruction *instruction, const sum *in,
                    uint32_t count) {
    static const char *const symbols[WM_PTX_OPCODE_COUNT] = {
        [WM_PTX_DIV] = "/", [WM_PTX_REM] = "%", [WM_PTX_SHL] = "<<", [WM_PTX_SHR] = ">>",
        [WM_PTX_AND] = "&", [WM_PTX_OR] = "|",  [WM_PTX_XOR] = "^"};
    sum dividend;
    sum divisor = {0};
    if (instruction->opcode == WM_PTX_SHR && in[1].count == 0 &&
        undo_reciprocal(&in[0], in[1].constant, &dividend, &divisor.constant)) {
        return join(trace, &dividend, "/", &divisor);
    }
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
        in[i] = of_operand(trace, instruction, &instruction->operands[i + 1]);
        /* A large unsigned constant is held as a negative one, which only widening tells apart. */
        if (WM_PTX_HAS(instruction, WIDE) && i < 2 && in[i].count == 0) {
            in[i].constant = wm_ptx_extend(in[i].constant, instruction->types[0]);
        }
        constants[i] = in[i].constant;
        constant &= in[i].count == 0;
    }
    if (constant) {
        const uint64_t value = wm_ptx_evaluate(instruction, constants, &carry);
        return (sum){.constant =
                         (uint64_t)wm_sign_extend(value, wm_ptx_bits(instruction->result_type))};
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

/* The innermost loop round an instruction: its number, from 1 for the function's first, and its
 * header's position. 0 if there is none. */
static uint32_t loop_round(const wm_routine *routine, uint32_t instruction, uint32_t *header) {
    const uint32_t position = wm_routine_position(routine, instruction);
    uint32_t innermost = 0;
    for (uint32_t i = 0, loops = 0; i <= position && position != WM_PTX_NO_INDEX; i++) {
        const uint32_t end = wm_routine_block(routine, i)->loop_end;
        loops += end != 0;
        if (end > position) {
            innermost = loops;
            *header = i;
        }
    }
    return innermost;
}

/* The last writer in an instruction's block that comes before `end` and always runs. */
static uint32_t nearest_writer(const wm_routine *routine, const wm_tracked *slot,
                               uint32_t instruction, uint32_t end) {
    uint32_t found = WM_PTX_NO_INDEX;
    for (size_t i = 0; i < slot->writer_count && slot->writers[i] < end; i++) {
        const uint32_t writer = slot->writers[i];
        if (routine->graph.block_of[writer] == routine->graph.block_of[instruction]) {
            found = routine->function->instructions[writer].guard == WM_PTX_NO_INDEX
                        ? writer
                        : WM_PTX_NO_INDEX;
        }
    }
    return found;
}

/* A writer that carries the register's own value round a loop gives that loop's step. Any other
 * gives one more value that it may start with. */
static sum of_writers(tracer *trace, opening *own) {
    const wm_routine *routine = trace->routine;
    const uint32_t slot = routine->slot_of[own->index];
    const wm_tracked *written = &routine->slots[slot];
    const char *mark = FORMAT(trace, "{%u}", own->index);
    const sum itself = named(mark);
    sum start = named("?");
    sum steps = {0};
    bool started = false;
    for (size_t i = 0; i < written->writer_count && trace->visits < MOST_VISITS; i++) {
        const uint32_t writer = written->writers[i];
        const uint32_t last = nearest_writer(routine, written, writer, UINT32_MAX);
        if (last != WM_PTX_NO_INDEX && last != writer) {
            continue;
        }
        uint32_t header = 0;
        const uint32_t loop = loop_round(routine, writer, &header);
        own->value =
            loop != 0 && wm_routine_is_live(routine, header, slot) ? itself : add(start, &steps, 1);
        const sum value = of_writer(trace, writer, own->index);
        if (strstr(text_of(trace, &value), mark) == NULL) {
            start = started ? either(trace, &start, &value) : value;
            started = true;
            continue;
        }
        const sum step = add(value, &itself, UINT64_MAX);
        const sum passes = named(FORMAT(trace, "i%u", loop));
        const bool even = strstr(text_of(trace, &step), mark) == NULL;
        const sum moved = even ? multiply(trace, &step, &passes) : named("?");
        steps = add(steps, &moved, 1);
    }
    return trace->visits < MOST_VISITS ? add(start, &steps, 1) : named("?");
}

/* As the instruction `reader` sees it. Every cycle passes through a register with several writers,
 * and is cut there. */
static sum of_register(tracer *trace, uint32_t index, uint32_t reader) {
    const wm_routine *routine = trace->routine;
    const uint32_t slot = routine->slot_of[index];
    const wm_tracked *written = &routine->slots[slot];
    const uint32_t nearest = written->writer_count == 1
                                 ? written->writers[0]
                                 : nearest_writer(routine, written, reader, reader);
    const bool keeps = written->writer_count == 1 || nearest == WM_PTX_NO_INDEX;
    if (keeps && trace->traced[slot] != NULL) {
        return *trace->traced[slot];
    }
    for (const opening *open = trace->open; open != NULL && nearest == WM_PTX_NO_INDEX;
         open = open->outer) {
        if (open->index == index) {
            return open->value;
        }
    }
    if (trace->depth == MOST_DEPTH || ++trace->visits >= MOST_VISITS) {
        return named("?");
    }
    opening own = {.outer = trace->open,
                   .index = nearest == WM_PTX_NO_INDEX ? index : WM_PTX_NO_INDEX};
    trace->open = &own;
    trace->depth++;
    const sum value =
        nearest == WM_PTX_NO_INDEX ? of_writers(trace, &own) : of_writer(trace, nearest, index);
    trace->depth--;
    trace->open = own.outer;
    if (keeps && strchr(text_of(trace, &value), '{') == NULL) {
        trace->traced[slot] =
            memcpy(wm_arena_claim(&trace->arena, 1, sizeof value), &value, sizeof value);
    }
    return value;
}

static const char *describe(tracer *trace, const wm_ptx_instruction *instruction) {
    const wm_ptx_operand *operand = wm_global_operand(instruction);
    if (operand == NULL) {
        return "?";
    }
    if (instruction->opcode != WM_PTX_CP_TENSOR) {
        const sum address = of_operand(trace, instruction, operand);
        return text_of(trace, &address);
    }
    const char *text = "tensor";
    for (uint32_t i = operand->count; i-- > 0;) {
        const sum coordinate = of_operand(trace, instruction, &operand->items[i]);
        text = FORMAT(trace, "%s[%s]", text, text_of(trace, &coordinate));
    }
    return text;
}

const char *wm_address_expression(wm_recorder *recorder, const wm_recorded_launch *launch,
                                  const wm_routine *routine,
                                  const wm_ptx_instruction *instruction) {
    tracer trace = {.recorder = recorder, .launch = launch, .routine = routine};
    trace.traced = wm_arena_claim(&trace.arena, routine->slot_count, sizeof *trace.traced);
    const char *text =
        wm_arena_format(&recorder->device.arena, "%s", describe(&trace, instruction));
    wm_arena_free(&trace.arena);
    return text;
}
