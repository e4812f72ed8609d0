#include "input/npy.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#define HEADER(type, order, shape)                                                                 \
    "{'descr': " type ", 'fortran_order': " order ", 'shape': " shape ", }"
#define DATA(text) text, sizeof(text) - 1

typedef struct {
    uint8_t version;
    const char *header;
    const char *data;
    size_t size;
} sample;

static wm_status read_as(sample given, wm_element type, void *into, wm_error *error) {
    const size_t length = strlen(given.header);
    const size_t start = given.version == 1 ? 10 : 12;
    uint8_t file[256] = {0x93, 'N', 'U', 'M', 'P', 'Y', given.version, 0, (uint8_t)length};
    memcpy(file + start, given.header, length);
    memcpy(file + start + length, given.data, given.size);
    wm_npy array;
    WM_TRY(wm_npy_read(test_arena(), test_write_bytes("a.npy", file, start + length + given.size),
                       &array, error));
    ck_assert_uint_le(array.count, 6);
    return wm_npy_convert(&array, type, into, error);
}

/* Each holds 1 to 6. */
static const struct {
    sample file;
    wm_element type;
} alike[] = {
    {{1, HEADER("'|u1'", "False", "(6,)"), DATA("\1\2\3\4\5\6")}, WM_U8},
    {{2, HEADER("'|i1'", "False", "(2, 3)"), DATA("\1\2\3\4\5\6")}, WM_F64},
    {{3, HEADER("'|i1'", "True", "(2, 3)"), DATA("\1\4\2\5\3\6")}, WM_I32},
    {{1, HEADER("'>i2'", "False", "(6L,)"), DATA("\0\1\0\2\0\3\0\4\0\5\0\6")}, WM_F16},
    {{1, HEADER("'<f2'", "False", "(1,6)"), DATA("\0\x3c\0\x40\0\x42\0\x44\0\x45\0\x46")}, WM_BF16},
    {{1, HEADER("'<V2'", "False", "(6,)"), DATA("\x80\x3f\0\x40\x40\x40\x80\x40\xa0\x40\xc0\x40")},
     WM_BF16},
    {{1, HEADER("'|u1'", "False", "(6,)"), DATA("\x38\x40\x44\x48\x4a\x4c")}, WM_E4M3},
    {{1, "{\"shape\":(6,),\"descr\":\"|u1\",\"fortran_order\":False}", DATA("\1\2\3\4\5\6")},
     WM_U64}};

START_TEST(any_version_order_and_type_gives_the_same_values) {
    wm_error error;
    uint64_t values[6];
    ASSERT_OK(read_as(alike[_i].file, alike[_i].type, values, &error));
    for (size_t i = 0; i < 6; i++) {
        ck_assert(wm_element_get(alike[_i].type, values, i) == i + 1);
    }
}
END_TEST

static const struct {
    sample file;
    wm_element type;
    const char *cause;
} refused[] = {
    {{4, HEADER("'|u1'", "False", "(1,)"), DATA("\1")}, WM_U8, "version 4"},
    {{1, HEADER("'|u1'", "False", "(3,)"), DATA("\1\2")}, WM_U8, "2 bytes for 3 elements"},
    {{1, HEADER("'|u1'", "False", "(4294967296, 4294967296)"), DATA("")}, WM_U8, "truncated"},
    {{1, HEADER("'|u1'", "False", "(-1,)"), DATA("\1")}, WM_U8, "no shape"},
    {{1, HEADER("'<c8'", "False", "(0,)"), DATA("")}, WM_F32, "its elements are '<c8'"},
    {{1, HEADER("'|O'", "False", "(0,)"), DATA("")}, WM_F32, "its elements are '|O'"},
    {{1, HEADER("[('a', '<f4')]", "False", "(0,)"), DATA("")}, WM_F32, "records"},
    {{1, HEADER("'<V2'", "False", "(1,)"), DATA("\1\1")}, WM_F32, "of no known type"},
    {{1, HEADER("'|i1'", "False", "(2,)"), DATA("\1\xff")}, WM_U32, "[1] is -1, which u32"},
    {{1, HEADER("'<f2'", "False", "(1,)"), DATA("\0\x3e")}, WM_I32, "[0] is 1.5, which i32"},
    {{1, HEADER("'<f2'", "False", "(1,)"), DATA("\0\x60")}, WM_E4M3, "[0] is 512, which e4m3"}};

START_TEST(a_refusal_names_the_file_and_the_cause) {
    wm_error error;
    uint64_t values[6];
    ASSERT_FAILS(read_as(refused[_i].file, refused[_i].type, values, &error), WM_BAD_INPUT,
                 refused[_i].cause);
    ASSERT_CONTAINS(error.text, "a.npy");
}
END_TEST

START_TEST(other_files_are_told_apart) {
    wm_error error;
    wm_npy array;
    ASSERT_FAILS(wm_npy_read(test_arena(), test_write("a.npy", "PK\3\4 and more"), &array, &error),
                 WM_BAD_INPUT, "it is an archive");
    ASSERT_FAILS(wm_npy_read(test_arena(), test_write("a.npy", ""), &array, &error), WM_BAD_INPUT,
                 "write it with numpy.save");
}
END_TEST

START_TEST(what_is_written_reads_back) {
    const wm_element type = (wm_element)_i;
    wm_error error;
    wm_npy array;
    uint64_t values[3] = {0};
    uint64_t again[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        wm_element_set(type, values, i, 3 * i);
    }
    ASSERT_OK(wm_npy_write(test_path("a.npy"), type, values, 3, &error));
    ASSERT_OK(wm_npy_read(test_arena(), test_path("a.npy"), &array, &error));
    ASSERT_OK(wm_npy_convert(&array, type, again, &error));
    ck_assert_mem_eq(values, again, sizeof values);
}
END_TEST

TEST_SUITE(TEST_LOOP(any_version_order_and_type_gives_the_same_values, WM_COUNT(alike)),
           TEST_LOOP(a_refusal_names_the_file_and_the_cause, WM_COUNT(refused)),
           TEST_LOOP(what_is_written_reads_back, WM_ELEMENT_COUNT),
           TEST(other_files_are_told_apart));
