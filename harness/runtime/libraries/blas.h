/* A call of a cuBLAS routine, as both the program's side and the worker read it. All its arguments
 * are integers and pointers, so neither needs the library's headers. */
#ifndef WM_RUNTIME_LIBRARIES_BLAS_H
#define WM_RUNTIME_LIBRARIES_BLAS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    WM_BLAS_WORDS = 22,
    WM_BLAS_OPERANDS = 3,
    WM_BLAS_TF32_MATH = 3
};

/* Numbered as cudaDataType is. */
typedef enum {
    WM_BLAS_F32 = 0,
    WM_BLAS_F64 = 1,
    WM_BLAS_F16 = 2,
    WM_BLAS_I8 = 3,
    WM_BLAS_C32 = 4,
    WM_BLAS_C64 = 5,
    WM_BLAS_I32 = 10,
    WM_BLAS_BF16 = 14,
    WM_BLAS_TYPES
} wm_blas_type;

typedef enum {
    WM_BLAS_PLAIN,   /* the reference BLAS has it, with these arguments */
    WM_BLAS_ON_COPY, /* the same, but in place of the last operand but one */
    WM_BLAS_SUM,
    WM_BLAS_PRODUCT,
    WM_BLAS_LISTED_PRODUCTS /* each operand is a list of pointers */
} wm_blas_way;

typedef struct {
    const char *name;
    const char *reference;
    wm_blas_way way;
    wm_blas_type type;
    const char *work;
    const char *signature;
} wm_blas_routine;

typedef enum {
#define WM_BLAS(name, ...) WM_BLAS_##name,
#include "runtime/libraries/blas.def"
    WM_BLAS_ROUTINES
} wm_blas_number;

typedef struct {
    uint32_t routine;
    uint32_t math_mode;
    uint64_t on_device; /* the scalars are; otherwise they are here. A result always is. */
    uint64_t words[WM_BLAS_WORDS];
    double scalars[2][2];
} wm_blas_call;

/* A vector is one row. */
typedef struct {
    size_t word;
    wm_blas_type type;
    int64_t rows;
    int64_t columns;
    int64_t step; /* in elements, as is the stride */
    int64_t stride;
    bool reads;
    bool writes;
} wm_blas_operand;

typedef struct {
    const wm_blas_routine *routine;
    wm_blas_type type; /* of its scalars */
    bool reduced;      /* it may round 32-bit operands for the tensor cores */
    int32_t of[128];   /* by letter; the second transposition is 'T' */
    char letters[WM_BLAS_WORDS + 1];
    wm_blas_operand operands[WM_BLAS_OPERANDS];
    size_t operand_count;
    bool invalid;
    bool unsupported;
} wm_blas_reading;

/* 0 for a type that is not supported. */
static inline uint32_t wm_blas_bytes(uint32_t type) {
    static const uint8_t bytes[WM_BLAS_TYPES] = {
        [WM_BLAS_F32] = 4, [WM_BLAS_F64] = 8,  [WM_BLAS_F16] = 2, [WM_BLAS_I8] = 1,
        [WM_BLAS_C32] = 8, [WM_BLAS_C64] = 16, [WM_BLAS_I32] = 4, [WM_BLAS_BF16] = 2};
    return type < WM_BLAS_TYPES ? bytes[type] : 0;
}

static inline int64_t wm_blas_size(const wm_blas_reading *call, char letter) {
    const bool swapped = call->of['t'] != 0;
    return letter == '1'                    ? 1
           : letter == 'S'                  ? call->of[call->of['s'] == 0 ? 'm' : 'n']
           : letter == 'M' || letter == 'N' ? call->of[(letter == 'M') != swapped ? 'm' : 'n']
                                            : call->of[(int)letter];
}

/* cublasComputeType_t; older programs give a cudaDataType. */
static inline void wm_blas_read_compute_type(wm_blas_reading *call, int32_t given) {
    static const wm_blas_type types[] = {WM_BLAS_F16, WM_BLAS_TYPES, WM_BLAS_F32, WM_BLAS_F64,
                                         WM_BLAS_I32, WM_BLAS_F32,   WM_BLAS_F32};
    const uint32_t place = (uint32_t)(given - 64) / 2;
    const bool complex =
        call->operands[0].type == WM_BLAS_C32 || call->operands[0].type == WM_BLAS_C64;
    call->type = complex ? call->operands[0].type : place < 7 ? types[place] : (wm_blas_type)given;
    call->reduced |= place == 5 || place == 6;
}

static inline void wm_blas_read_word(wm_blas_reading *call, const char *text, size_t index,
                                     uint64_t word) {
    wm_blas_operand *latest = &call->operands[call->operand_count - (call->operand_count > 0)];
    const int32_t number = (int32_t)word;
    if (strchr("<>=", text[0]) != NULL) {
        const bool swaps =
            (text[3] == '1' && call->of['t'] != 0) || (text[3] == '2' && call->of['T'] != 0);
        call->operands[call->operand_count++] =
            (wm_blas_operand){index,
                              call->type,
                              wm_blas_size(call, text[1 + swaps]),
                              wm_blas_size(call, text[2 - swaps]),
                              .reads = text[0] != '>',
                              .writes = text[0] != '<'};
        call->of['v'] = text[1] == '1';
    } else if (text[0] == 'l') {
        latest->step = llabs(number);
        call->invalid |= call->of['v'] == 0 && (number < 1 || number < latest->rows);
    } else if (text[0] == 'y') {
        latest->type = (wm_blas_type)number;
        call->unsupported |= wm_blas_bytes(latest->type) == 0;
    } else if (text[0] == 'z') {
        latest->stride = (int64_t)word;
    } else if (text[0] == 'c') {
        wm_blas_read_compute_type(call, number);
        call->unsupported |= wm_blas_bytes(call->type) == 0;
    } else if (strchr("tusdmnkb", text[0]) != NULL) {
        call->of[text[0] == 't' && strchr(call->letters, 't') != NULL ? 'T' : text[0]] = number;
        call->invalid |=
            number < 0 || (strchr("tusd", text[0]) != NULL && number > 1 + (text[0] == 't'));
    }
}

static inline wm_blas_reading wm_blas_read(const wm_blas_call *given) {
    static const wm_blas_routine routines[] = {
#define WM_BLAS(name, reference, way, type, work, signature)                                       \
    {#name, reference, WM_BLAS_##way, WM_BLAS_##type, work, signature},
#include "runtime/libraries/blas.def"
    };
    const wm_blas_routine *routine = &routines[given->routine];
    wm_blas_reading call = {routine, routine->type, given->math_mode == WM_BLAS_TF32_MATH,
                            .of['b'] = 1};
    size_t index = 0;
    for (const char *text = routine->signature; text != NULL; text = strchr(text, ' '), index++) {
        text += *text == ' ';
        wm_blas_read_word(&call, text, index, given->words[index]);
        call.letters[index] = *text;
    }
    return call;
}

#endif
