/* One routine on the host, by OpenBLAS. cuBLAS takes the reference BLAS's arguments, in its order.
 */
#include "program/blas/blas.h"

#include <dlfcn.h>
#include <stdio.h>

/* One thread, so that a sum's order is the same on any number of cores. */
static wm_status find_function(const wm_blas_job *job, const char *name, void **function,
                               wm_error *error) {
    wm_blas *blas = job->server->blas;
    char symbol[32];
    if (blas->library == NULL) {
        setenv("OPENBLAS_NUM_THREADS", "1", 1);
        blas->library = dlopen("libopenblas.so.0", RTLD_LAZY);
    }
    snprintf(symbol, sizeof symbol, "%s_", name);
    *function = blas->library == NULL ? NULL : dlsym(blas->library, symbol);
    return *function != NULL ? WM_OK
                             : WM_FAIL(error, WM_ENVIRONMENT,
                                       "the emulator needs OpenBLAS for it; install libopenblas0");
}

static wm_status call_reference(const wm_blas_job *job, void *const *memory, void *const *scalars,
                                void *result, wm_error *error) {
    static const char *const options[128] = {
        ['t'] = "NTC", ['u'] = "LU", ['s'] = "LR", ['d'] = "NU"};
    const wm_blas_reading *call = &job->read;
    const size_t left_out =
        call->routine->way == WM_BLAS_ON_COPY ? call->operands[1].word : SIZE_MAX - 1;
    uint64_t words[WM_CALLED_WORDS] = {0};
    int32_t numbers[WM_BLAS_WORDS];
    void *function = NULL;
    WM_TRY(find_function(job, call->routine->reference, &function, error));
    for (size_t i = 0, count = 0, operand = 0, scalar = 0; call->letters[i] != '\0'; i++) {
        const int letter = (unsigned char)call->letters[i];
        numbers[i] = (int32_t)job->given.words[i];
        words[count] =
            (uintptr_t)(options[letter] != NULL         ? (const void *)&options[letter][numbers[i]]
                        : letter == 'a'                 ? scalars[scalar++]
                        : strchr("<>=", letter) != NULL ? memory[operand++]
                                                        : &numbers[i]);
        count += i != left_out && i != left_out + 1;
    }
    if (result == NULL) {
        WM_CALL_WITH_WORDS(void, function, words);
    } else if (strchr(call->letters, 'i') != NULL) {
        wm_element_set(WM_I32, result, 0, WM_CALL_WITH_WORDS(int32_t, function, words));
    } else {
        wm_element_set(wm_blas_element(call->type), result, 0,
                       call->type == WM_BLAS_F32
                           ? (double)WM_CALL_WITH_WORDS(float, function, words)
                           : WM_CALL_WITH_WORDS(double, function, words));
    }
    return WM_OK;
}

/* Each column of `from` into `to`, which may have another type and leading dimension. */
static void convert(const wm_blas_operand *to, void *target, const wm_blas_operand *from,
                    const void *source) {
    const wm_element types[] = {wm_blas_element(to->type), wm_blas_element(from->type)};
    for (int64_t column = 0; column < from->columns; column++) {
        for (int64_t row = 0; row < from->rows; row++) {
            wm_element_set(types[0], target, (uint64_t)(column * to->step + row),
                           wm_element_get(types[1], source, (uint64_t)(column * from->step + row)));
        }
    }
}

static wm_status multiply(const wm_blas_job *job, const wm_blas_operand *operands,
                          void *const *memory, void *const *scalars, wm_error *error) {
    static const char *const names[WM_BLAS_TYPES] = {[WM_BLAS_F32] = "sgemm",
                                                     [WM_BLAS_F64] = "dgemm",
                                                     [WM_BLAS_C32] = "cgemm",
                                                     [WM_BLAS_C64] = "zgemm"};
    const int32_t *of = job->read.of;
    const int32_t steps[] = {(int32_t)operands[0].step, (int32_t)operands[1].step,
                             (int32_t)operands[2].step};
    const void *const arguments[] = {
        &"NTC"[of['t']], &"NTC"[of['T']], &of['m'],  &of['n'],   &of['k'],  scalars[0], memory[0],
        &steps[0],       memory[1],       &steps[1], scalars[1], memory[2], &steps[2]};
    uint64_t words[WM_CALLED_WORDS] = {0};
    void *function = NULL;
    WM_TRY(find_function(job, names[operands[0].type], &function, error));
    memcpy(words, arguments, sizeof arguments);
    WM_CALL_WITH_WORDS(void, function, words);
    return WM_OK;
}

/* Narrow reals are multiplied as floats, and integers as doubles, which hold their sums exactly. */
static wm_status multiply_widened(const wm_blas_job *job, void *const *memory, void *const *scalars,
                                  wm_error *error) {
    const wm_blas_reading *call = &job->read;
    const wm_blas_type wide = call->type == WM_BLAS_I32   ? WM_BLAS_F64
                              : call->type == WM_BLAS_F16 ? WM_BLAS_F32
                                                          : call->type;
    wm_blas_operand operands[WM_BLAS_OPERANDS];
    void *copies[WM_BLAS_OPERANDS];
    double factors[2][2];
    wm_arena arena = {0};
    wm_status status = WM_OK;
    for (size_t i = 0; i < WM_BLAS_OPERANDS && status == WM_OK; i++) {
        operands[i] = call->operands[i];
        operands[i].type = wide;
        copies[i] = wide == call->operands[i].type
                        ? memory[i]
                        : wm_arena_take(&arena, wm_blas_extent(&operands[i]) + 1, 1);
        status = copies[i] == NULL ? WM_NO_MEMORY(error) : WM_OK;
        if (status == WM_OK && copies[i] != memory[i]) {
            convert(&operands[i], copies[i], &call->operands[i], memory[i]);
        }
    }
    for (size_t i = 0; i < 2; i++) {
        memcpy(factors[i], scalars[i], wm_blas_bytes(call->type));
        wm_element_set(wm_blas_element(wide), factors[i], 0,
                       wm_element_get(wm_blas_element(call->type), scalars[i], 0));
    }
    status = status == WM_OK
                 ? multiply(job, operands, copies, (void *const[]){factors[0], factors[1]}, error)
                 : status;
    if (status == WM_OK && copies[2] != memory[2]) {
        convert(&call->operands[2], memory[2], &operands[2], copies[2]);
    }
    wm_arena_free(&arena);
    return status;
}

static void add_matrices(const wm_blas_reading *call, void *const *memory, void *const *scalars) {
    const wm_element type = wm_blas_element(call->type);
    for (int64_t column = 0; column < call->of['n']; column++) {
        for (int64_t row = 0; row < call->of['m']; row++) {
            long double sum = 0;
            for (size_t i = 0; i < 2; i++) {
                const long double factor = wm_element_get(type, scalars[i], 0);
                const int64_t step = call->operands[i].step;
                const int64_t index =
                    call->of[i == 0 ? 't' : 'T'] != 0 ? row * step + column : column * step + row;
                sum += factor == 0 || memory[i] == NULL
                           ? 0
                           : factor * wm_element_get(type, memory[i], (uint64_t)index);
            }
            wm_element_set(type, memory[2], (uint64_t)(column * call->operands[2].step + row), sum);
        }
    }
}

wm_status wm_blas_work_out(const wm_blas_job *job, void *const *memory, void *const *scalars,
                           void *result, wm_error *error) {
    const wm_blas_reading *call = &job->read;
    if (call->routine->way >= WM_BLAS_PRODUCT) {
        return multiply_widened(job, memory, scalars, error);
    }
    if (call->routine->way == WM_BLAS_SUM) {
        add_matrices(call, memory, scalars);
        return WM_OK;
    }
    if (call->routine->way == WM_BLAS_ON_COPY) {
        convert(&call->operands[2], memory[2], &call->operands[1], memory[1]);
    }
    return call_reference(job, memory, scalars, result, error);
}
