#include "input/npy.h"

#include "base/limits.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = 6,
    LENGTH_OFFSET = 8,
    WRITTEN_HEADER_BYTES = 128
};

/* By wm_element. */
static const char *const codes[] = {"u1", "i1", "u2", "i2", "u4", "i4",
                                    "u8", "i8", "f4", "f8", "f2"};

static bool has_code(wm_element type) {
    return type < WM_COUNT(codes);
}

/* The header is a Python dictionary. Returns the start of a key's value, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    const char *colon = found == NULL ? NULL : strchr(found, ':');
    return colon == NULL ? "" : colon + 1 + strspn(colon + 1, " ");
}

static wm_status read_type(const char *text, wm_npy *array, bool *swapped, wm_error *error) {
    char order = 0;
    char code[16] = "";
    if (sscanf(text, "%*1['\"]%c%15[^'\"]", &order, code) != 2 || strchr("<>|=", order) == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s",
                       *text == '[' ? "its elements are records; save one field"
                                    : "its header names no type");
    }
    *swapped = order == '>';
    array->opaque = strcmp(code, "V1") == 0 || strcmp(code, "f1") == 0 || strcmp(code, "V2") == 0;
    if (array->opaque || strcmp(code, "b1") == 0) {
        code[0] = 'u';
    }
    for (array->type = 0; has_code(array->type); array->type++) {
        if (strcmp(code, codes[array->type]) == 0) {
            return WM_OK;
        }
    }
    return WM_FAIL(error, WM_BAD_INPUT,
                   "its elements are '%c%s'; only booleans, integers and reals of up to 64 bits "
                   "are read",
                   order, code);
}

static wm_status read_shape(const char *text, wm_npy *array, wm_error *error) {
    array->count = 1;
    const char *next = *text == '(' ? text + 1 : "";
    for (next += strspn(next, " "); *next != ')'; next += strspn(next, "L, ")) {
        char *end = NULL;
        if (*next < '0' || *next > '9' || array->rank == WM_NPY_MOST_AXES) {
            return WM_FAIL(error, WM_BAD_INPUT, "its header has no shape of up to %d axes",
                           WM_NPY_MOST_AXES);
        }
        array->shape[array->rank] = strtoull(next, &end, 10);
        array->count = wm_size_product(array->count, array->shape[array->rank++]);
        next = end;
    }
    return WM_OK;
}

static void swap_bytes(const wm_npy *array) {
    const uint32_t size = wm_element_bytes(array->type);
    uint8_t *element = array->data;
    for (uint64_t i = 0; i < array->count; i++, element += size) {
        uint64_t bits = 0;
        memcpy(&bits, element, size);
        bits = __builtin_bswap64(bits) >> (64 - 8 * size);
        memcpy(element, &bits, size);
    }
}

/* In Fortran's order the first axis runs fastest. */
static wm_status reverse_axes(wm_arena *arena, wm_npy *array, wm_error *error) {
    const uint32_t size = wm_element_bytes(array->type);
    uint8_t *ordered = NULL;
    WM_NEW(arena, ordered, array->count * size, error);
    for (uint64_t from = 0; from < array->count; from++) {
        uint64_t to = 0;
        uint64_t rest = from;
        for (uint32_t axis = 0; axis < array->rank; axis++) {
            to = to * array->shape[axis] + rest % array->shape[axis];
            rest /= array->shape[axis];
        }
        memcpy(ordered + to * size, (const uint8_t *)array->data + from * size, size);
    }
    array->data = ordered;
    return WM_OK;
}

static wm_status split(wm_arena *arena, wm_bytes file, const char **header, wm_bytes *data,
                       wm_error *error) {
    if (file.size < LENGTH_OFFSET + sizeof(uint32_t) ||
        memcmp(file.data, MAGIC, MAGIC_BYTES) != 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "is not a NumPy array; %s",
                       strncmp(file.data, "PK", 2) == 0
                           ? "it is an archive, as .npz files are, so take one array out of it and "
                             "write that with numpy.save"
                           : "write it with numpy.save");
    }
    const uint8_t version = (uint8_t)file.data[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return WM_FAIL(error, WM_BAD_INPUT, "has version %u of the format; 1 to 3 are read",
                       version);
    }
    const size_t start = LENGTH_OFFSET + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    uint32_t length = 0;
    memcpy(&length, file.data + LENGTH_OFFSET, start - LENGTH_OFFSET);
    if (length > file.size - start) {
        return WM_FAIL(error, WM_BAD_INPUT, "is truncated: it ends inside its header");
    }
    *header = wm_arena_copy(arena, file.data + start, length);
    *data = (wm_bytes){file.data + start + length, file.size - start - length};
    return WM_OK;
}

static wm_status parse(wm_arena *arena, wm_bytes file, wm_npy *array, wm_error *error) {
    const char *header = NULL;
    wm_bytes data;
    bool swapped = false;
    WM_TRY(split(arena, file, &header, &data, error));
    WM_TRY(read_type(value_of(header, "descr"), array, &swapped, error));
    WM_TRY(read_shape(value_of(header, "shape"), array, error));
    if (wm_size_product(array->count, wm_element_bytes(array->type)) != data.size) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "is truncated or damaged: it has %zu bytes for %" PRIu64 " elements of %s",
                       data.size, array->count, wm_element_names[array->type]);
    }
    array->data = data.data;
    if (swapped) {
        swap_bytes(array);
    }
    const bool fortran = strncmp(value_of(header, "fortran_order"), "True", 4) == 0;
    return fortran && array->count > 0 ? reverse_axes(arena, array, error) : WM_OK;
}

wm_status wm_npy_parse(wm_arena *arena, const char *name, wm_bytes file, wm_npy *array,
                       wm_error *error) {
    *array = (wm_npy){.name = name};
    WM_TRY_AT(parse(arena, file, array, error), error, "%s", name);
    return WM_OK;
}

wm_status wm_npy_read(wm_arena *arena, const char *path, wm_npy *array, wm_error *error) {
    wm_bytes file;
    WM_TRY(wm_file_read(arena, path, WM_LIMIT_DATA_BYTES, &file, error));
    return wm_npy_parse(arena, path, file, array, error);
}

wm_status wm_npy_convert(const wm_npy *array, wm_element type, void *into, wm_error *error) {
    const bool patterns = !has_code(type) && !wm_element_is_real(array->type) &&
                          wm_element_bytes(array->type) == wm_element_bytes(type);
    if (patterns || array->type == type) {
        memcpy(into, array->data, array->count * wm_element_bytes(type));
        return WM_OK;
    }
    if (array->opaque) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%s: its elements are %u bytes of no known type, so they cannot become %s",
                       array->name, wm_element_bytes(array->type), wm_element_names[type]);
    }
    for (uint64_t i = 0; i < array->count; i++) {
        const long double value = wm_element_get(array->type, array->data, i);
        bool held = wm_element_is_real(type) || wm_element_holds(type, value);
        if (held) {
            wm_element_set(type, into, i, value);
            const long double stored = wm_element_get(type, into, i);
            held = isfinite(stored) || stored == value || isnan(value);
        }
        if (!held) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "%s: element [%" PRIu64 "] is %.17Lg, which %s does not hold",
                           array->name, i, value, wm_element_names[type]);
        }
    }
    return WM_OK;
}

wm_status wm_npy_write(const char *path, wm_element type, const void *data, uint64_t count,
                       wm_error *error) {
    const wm_element stored = has_code(type) ? type : WM_F32;
    const uint64_t bytes = count * wm_element_bytes(stored);
    char *file = malloc(WRITTEN_HEADER_BYTES + bytes);
    WM_NEED(file, error);
    const size_t start = LENGTH_OFFSET + sizeof(uint16_t);
    const int used = snprintf(
        file, WRITTEN_HEADER_BYTES,
        MAGIC "%c%c%c%c{'descr': '%c%s', 'fortran_order': False, 'shape': (%" PRIu64 ",), }", 1, 0,
        (int)(WRITTEN_HEADER_BYTES - start), 0, wm_element_bytes(stored) == 1 ? '|' : '<',
        codes[stored], count);
    memset(file + used, ' ', (size_t)(WRITTEN_HEADER_BYTES - used));
    file[WRITTEN_HEADER_BYTES - 1] = '\n';
    if (stored == type) {
        memcpy(file + WRITTEN_HEADER_BYTES, data, bytes);
    }
    for (uint64_t i = 0; stored != type && i < count; i++) {
        wm_element_set(stored, file + WRITTEN_HEADER_BYTES, i, wm_element_get(type, data, i));
    }
    const wm_status status = wm_file_replace(path, file, WRITTEN_HEADER_BYTES + bytes, error);
    free(file);
    return status;
}
