/* What is known of a kernel before it runs, for the files that analyse, translate and run it. */
#ifndef WM_EMU_FAST_TRANSLATION_H
#define WM_EMU_FAST_TRANSLATION_H

#include "compile/native.h"
#include "emu/fast/contract.h"
#include "emu/state.h"

/* A value that depends only on the launch and on a thread's place in its block. Each is worked out
 * once a launch. Term 0 is zero, and sources come before their users. */
typedef enum {
    WM_TERM_LITERAL,
    WM_TERM_SPECIAL,
    WM_TERM_PARAMETER, /* `value` is its offset */
    WM_TERM_RESULT,    /* of the instruction */
    WM_TERM_LINEAR     /* the first source times the second, plus the third */
} wm_term_kind;

typedef struct {
    wm_term_kind kind;
    uint32_t bits;
    uint64_t value;
    const wm_ptx_instruction *instruction;
    uint32_t sources[WM_PTX_MOST_SOURCES];
    bool uniform;
    uint32_t place; /* 1 + its index among a warp's wm_term_lanes; 0 if no code needs it */
} wm_term;

#define WM_NO_TERM UINT32_MAX

/* What a register holds. Unless it is `varying`, that is one scalar for the warp plus a term. With
 * the term 0 it is uniform; with another it is affine. */
typedef struct {
    bool known; /* false until some write to it has been looked at */
    bool varying;
    uint32_t lanes; /* that term */
    uint32_t fixed; /* the term that is its whole value, or WM_NO_TERM */
} wm_form;

/* A register, or a literal's or special register's slot. Variable 0 is the absent operand. */
typedef struct {
    wm_slot slot;
    wm_form form;
    bool preset;    /* its slot always holds it */
    bool exact;     /* something may tell one NaN from another in it */
    uint32_t first; /* the operations that use it */
    uint32_t last;
    uint32_t scalar; /* its index among a warp's, which the sharers of a slot share */
} wm_variable;

/* How translated code carries an operation out. */
typedef enum {
    WM_BY_HELPER,
    WM_BY_INTERPRETER, /* it may move or suspend its path */
    WM_BY_MEETING,     /* the helper if all live lanes are there, and otherwise the interpreter */
    WM_BY_BRANCH,
    WM_BY_TERM,
    WM_BY_SCALARS,
    WM_BY_LANES,
    WM_BY_AIM
} wm_means;

typedef struct {
    uint32_t *in; /* variables, as the operation's slots */
    uint32_t *out;
    uint32_t guard;
    wm_means means;
    bool overlaps;        /* lanes that wait elsewhere need what they have in a result's slot */
    bool in_slots;        /* all its operands are where the interpreter has them */
    bool entry;           /* the code can start here */
    bool waits;           /* of a branch: the lanes that take it may have to wait for others */
    uint32_t queue;       /* 1 + the index of the lanes that may wait here, or 0 */
    uint32_t waited_from; /* the first operation that may run while they do */
    uint32_t aim;
    uint32_t results[WM_VECTOR_ELEMENTS]; /* with WM_BY_TERM */
    uint64_t *live;                       /* of a branch's target: a bit for each variable */
} wm_step;

typedef struct wm_translation {
    struct wm_translation *next;
    wm_arena arena;
    const wm_emu_kernel *kernel;
    wm_step *steps; /* by operation */
    wm_variable *variables;
    uint32_t variable_count;
    wm_term *terms;
    uint32_t term_count;
    wm_map term_at;
    uint32_t placed_terms;
    uint32_t *queues; /* the operation of each */
    uint32_t queue_count;
    uint32_t scalar_count;
    uint32_t aim_count;
    const char *source;
    bool failed;
    wm_native_library library;
    wm_native_code *code;
} wm_translation;

static inline bool wm_is_uniform(const wm_variable *variable) {
    return !variable->form.varying && variable->form.lanes == 0;
}

static inline bool wm_is_guarded(const wm_op *op) {
    return op->guard != WM_FILE_TRUE;
}

static inline bool wm_is_in_kernel(const wm_emu_kernel *kernel, const wm_op *op) {
    return &kernel->module->ptx->functions[op->routine] == kernel->function;
}

/* A linear operation's source that may be affine, and is scaled: the first, unless only the second
 * of a product is. */
static inline uint32_t wm_scaled_source(const wm_translation *made, const wm_step *step) {
    return made->variables[step->in[0]].form.lanes == 0 &&
           made->variables[step->in[1]].form.lanes != 0;
}

/* variables.c: names each step's operands, and finds what is live at each branch's target. */
void wm_translation_find_variables(wm_translation *made);

/* forms.c: finds each variable's form, where lanes may wait, and each step's means. */
void wm_translation_find_forms(wm_translation *made);

/* linear.c: whether a result is affine, given sources that are not varying; and then its term. */
bool wm_translation_is_linear(wm_translation *made, uint32_t pc, uint32_t *lanes);

typedef enum {
    WM_KEEPS_WIDTH,
    WM_WIDENS_UNSIGNED,
    WM_WIDENS_SIGNED
} wm_widening;
wm_widening wm_widening_of(wm_formula formula);

/* terms.c: the index of a term, which is added if it is new. */
uint32_t wm_translation_term(wm_translation *made, wm_term term);
/* Gives a place to each term that the variables need. */
void wm_translation_place_terms(wm_translation *made);
/* For each warp of a block, in the launch's arena. */
const wm_term_lanes *wm_translation_evaluate(const wm_translation *made, wm_launch_state *launch);

static inline uint32_t wm_place_of(const wm_translation *made, uint32_t term) {
    return made->terms[term].place - 1;
}

/* emit.c: the C text, in the translation's arena. */
const char *wm_translation_emit(wm_translation *made);

/* aim.c: after an access has missed its aim, aims it where this uniform address lies, if it can. */
void wm_aim_again(wm_warp *warp, const wm_op *op, uint64_t uniform, const wm_term_lanes *lanes,
                  wm_aim *aim);

#endif
