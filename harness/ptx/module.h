/* A parsed PTX file: variables, functions and typed instructions. */
#ifndef WM_PTX_MODULE_H
#define WM_PTX_MODULE_H

#include "base/arena.h"
#include "ptx/vocabulary.h"

#define WM_PTX_NO_INDEX UINT32_MAX

/* A stretch of the module's text, for tools that rewrite it. */
typedef struct {
    uint32_t offset;
    uint32_t length;
} wm_ptx_span;

typedef enum {
    WM_PTX_OPERAND_SINK,     /* _ */
    WM_PTX_OPERAND_REGISTER, /* index: of the function's registers */
    WM_PTX_OPERAND_SPECIAL,  /* index: a wm_ptx_special */
    WM_PTX_OPERAND_INTEGER,  /* value */
    WM_PTX_OPERAND_F32,      /* value: the bits */
    WM_PTX_OPERAND_F64,      /* value: the bits */
    WM_PTX_OPERAND_VARIABLE, /* index: of the module's variables */
    WM_PTX_OPERAND_FUNCTION, /* index: of the module's functions */
    WM_PTX_OPERAND_LABEL,    /* index: of the function's instructions */
    WM_PTX_OPERAND_LIST,     /* items: {a, b}, (a, b) or the labels of a .branchtargets */
    WM_PTX_OPERAND_PAIR,     /* items: value|predicate */
    WM_PTX_OPERAND_UNKNOWN   /* a name that is not declared; its instruction is WM_PTX_UNKNOWN */
} wm_ptx_operand_kind;

typedef struct wm_ptx_operand {
    wm_ptx_operand_kind kind;
    bool address; /* in square brackets; `items` then holds a tensor's coordinates, if any */
    bool negated; /* !predicate */
    bool generic; /* generic(variable), in an initialiser */
    uint32_t index;
    uint64_t value; /* a literal, or the offset added to a register or variable */
    struct wm_ptx_operand *items;
    uint32_t count;
    wm_ptx_span span; /* of the name alone */
} wm_ptx_operand;

/* A line of the CUDA source; or of the PTX itself where that has no line information. */
typedef struct wm_ptx_location {
    const char *file; /* without its folder */
    uint32_t line;
    const char *path;
    const struct wm_ptx_location *caller; /* the user's line that it was inlined at, or NULL */
    bool of_library;                      /* and inlined at no line of the user's */
} wm_ptx_location;

typedef enum {
    WM_ACCESS_NONE,
    WM_ACCESS_LOAD,
    WM_ACCESS_STORE,
    WM_ACCESS_ATOMIC
} wm_access_kind;

typedef struct {
    wm_access_kind kind;
    wm_ptx_space space;
    uint32_t operand; /* that holds the address, or a tensor's map */
} wm_ptx_access;

enum {
    WM_PTX_MOST_SOURCES = 4 /* of an arithmetic instruction */
};

/* Of a product of matrices: M by K times K by N. Zeros where the mnemonic names none. */
typedef struct {
    uint16_t m;
    uint16_t n;
    uint16_t k;
} wm_ptx_shape;

/* A call always has three operands: the list of results, the callee and the list of arguments. */
typedef struct {
    wm_ptx_opcode opcode;   /* WM_PTX_UNKNOWN unless all of it is understood */
    wm_ptx_opcode form;     /* the row of isa.def that it starts like, even then */
    const char *mnemonic;   /* as written: "ld.global.v4.f32" */
    wm_ptx_type types[4];   /* in the order written */
    wm_ptx_space spaces[2]; /* in the order written */
    uint32_t vector;        /* 1, 2 or 4 */
    wm_ptx_shape shape;
    bool by_column[2]; /* .col, not .row, in the order written */
    uint64_t modifiers[(WM_PTX_MODIFIER_COUNT + 63) / 64];
    uint32_t guard; /* a predicate register, or WM_PTX_NO_INDEX */
    bool guard_negated;
    wm_ptx_operand *operands;
    uint32_t operand_count;
    wm_ptx_span span; /* from the guard to the semicolon */
    uint32_t ptx_line;
    uint32_t origin; /* the parser's own index of the .loc */
    wm_ptx_location location;

    /* From resolve.c. */
    wm_ptx_unit unit; /* WM_PTX_UNIT_NONE if it has no meaning with these types */
    bool writes;      /* its first operand is a result */
    wm_ptx_type result_type;
    wm_ptx_type source_types[WM_PTX_MOST_SOURCES]; /* from the operand after the result */
    wm_ptx_access accesses[2];                     /* only a copy has a second: its source */
    bool strong;    /* atomic, volatile or ordered: threads may communicate through it */
    bool passes_l1; /* what it loads is not kept there */
} wm_ptx_instruction;

/* An address that an initialiser stores. */
typedef struct {
    uint64_t offset;
    uint32_t bytes;
    uint32_t shift; /* of the address, to the right, where it is stored a byte at a time */
    wm_ptx_operand target;
} wm_ptx_relocation;

typedef struct {
    const char *name;
    wm_ptx_space space;
    wm_ptx_type type; /* of an element; WM_PTX_NONE for one that this parser does not know */
    uint64_t bytes;
    uint32_t alignment;
    bool array;
    bool external;    /* with WM_PTX_SHARED: dynamic shared memory */
    bool in_register; /* a function's .reg parameter, which is then its register `held_in` */
    uint32_t held_in;
    uint32_t owner;   /* the function that declares it, or WM_PTX_NO_INDEX */
    uint8_t *initial; /* the first initial_bytes; the rest is zero */
    size_t initial_bytes;
    wm_ptx_relocation *relocations;
    size_t relocation_count;
    wm_ptx_span span; /* the whole declaration */
} wm_ptx_variable;

typedef struct {
    const char *name;
    wm_ptx_type type;
} wm_ptx_register;

typedef struct {
    const char *name;
    bool kernel;
    bool defined;
    bool needs_cluster; /* .explicitcluster */
    uint32_t *params;   /* variables */
    uint32_t param_count;
    uint32_t *results; /* variables */
    uint32_t result_count;
    wm_ptx_register *registers;
    uint32_t register_count;
    wm_ptx_instruction *instructions; /* a defined function always ends with a ret */
    uint32_t instruction_count;
    uint64_t most_threads;        /* .maxntid, or 0 */
    uint32_t required_block[3];   /* .reqntid, or zeros */
    uint32_t required_cluster[3]; /* .reqnctapercluster, or zeros */
    wm_ptx_span span;             /* from the first directive to the closing brace */
    uint32_t body_offset;         /* just after the opening brace */
} wm_ptx_function;

typedef struct {
    const char *name;
    const char *text;
    uint32_t arch;  /* of .target: 90 for sm_90 */
    bool only_arch; /* no later one runs it, as for sm_90a */
    wm_ptx_variable *variables;
    uint32_t variable_count;
    wm_ptx_function *functions;
    uint32_t function_count;
} wm_ptx_module;

/* The module lives in the arena, and borrows `name` and `text`. WM_BAD_INPUT names the line. */
wm_status wm_ptx_parse(wm_arena *arena, const char *name, const char *text, wm_ptx_module *module,
                       wm_error *error);

/* The defined kernel of this symbol, or NULL. */
const wm_ptx_function *wm_ptx_find_kernel(const wm_ptx_module *module, const char *name);

static inline bool wm_ptx_has(const wm_ptx_instruction *instruction, wm_ptx_modifier modifier) {
    return (instruction->modifiers[modifier / 64] >> (modifier % 64)) & 1;
}

#define WM_PTX_HAS(instruction, name) wm_ptx_has(instruction, WM_PTX_MOD_##name)

static inline wm_ptx_class wm_ptx_class_of(const wm_ptx_instruction *instruction) {
    return wm_ptx_opcodes[instruction->opcode].class;
}

/* Its access that may reach global memory, or NULL. */
const wm_ptx_access *wm_ptx_global_access(const wm_ptx_instruction *instruction);

/* The bytes that one lane of a load, store or atomic moves. */
static inline uint32_t wm_ptx_access_bytes(const wm_ptx_instruction *instruction) {
    return wm_ptx_bits(instruction->types[0]) / 8 * instruction->vector;
}

/* The bits of a literal operand, as a value of `type`. */
uint64_t wm_ptx_literal(const wm_ptx_operand *operand, wm_ptx_type type);

/* Calls `visit` for each operand that is no list or pair, those inside lists included. */
typedef void (*wm_ptx_visitor)(void *context, const wm_ptx_operand *operand, bool written);
void wm_ptx_visit(const wm_ptx_instruction *instruction, wm_ptx_visitor visit, void *context);

#endif
