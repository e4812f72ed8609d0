#include "input/rle.h"

#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static wm_status parse(const char *text, wm_rle_pattern *pattern, wm_error *error) {
    return wm_rle_parse("p.rle", text, strlen(text), pattern, error);
}

/* The rows, one after another, as digits. */
static const char *picture(const wm_rle_pattern *pattern) {
    const size_t count = (size_t)pattern->width * pattern->height;
    uint8_t *cells = wm_arena_take(test_arena(), count + 1, 1);
    wm_rle_draw(pattern, cells, pattern->width);
    for (size_t i = 0; i < count; i++) {
        cells[i] += '0';
    }
    return (const char *)cells;
}

static const char *const gliders[] = {
    "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n",
    "#N Glider\r\n#C x = 9, with a ! in it\r\n\r\nx = 3, y = 3\r\nbo$2b\r\no$3\r\no!\r\n",
    "#N old Mac\rx = 3, y = 3\rbo$2bo$3o!",
    "X=3,Y=3,RULE=b3/s23\nBO$2BO$3O!",
    "\xef\xbb\xbf  x = 3 ,\ty = 3 , rule = 23/3  \n b o b $ 2b o $ 3o $ ! any text 9z",
    "#R -1 -1\n#CXRLE Pos=-1,-1\nx = 0, y = 0, rule = Life\n#C between\nbo$\n#C rows\n2bo$3o!",
    "bo$2bo$3o!",
    "x = 3, y = 3, rule = S23/B3\n.A$2.A$3A!"};

START_TEST(reads_a_file_as_people_save_it) {
    wm_error error;
    wm_rle_pattern pattern;
    ASSERT_OK(wm_rle_read(test_arena(), test_write("glider.rle", gliders[_i]), &pattern, &error));
    ck_assert_uint_eq(pattern.width, 3);
    ck_assert_uint_eq(pattern.population, 5);
    ck_assert_str_eq(picture(&pattern), "010001111");
    ck_assert_uint_eq(pattern.rule.birth, 0x8);
    ck_assert_uint_eq(pattern.rule.survival, 0xc);
}
END_TEST

START_TEST(keeps_blank_rows_and_the_declared_box) {
    wm_error error;
    wm_rle_pattern pattern;
    ASSERT_OK(parse("x = 2, y = 5\no3$bo!", &pattern, &error));
    ck_assert_str_eq(picture(&pattern), "1000000100");
    ASSERT_OK(parse("1\n2o!", &pattern, &error));
    ck_assert_uint_eq(pattern.width, 12);
    ASSERT_OK(parse("x = 0, y = 0\n!", &pattern, &error));
    ck_assert_uint_eq(pattern.population, 0);
}
END_TEST

static const struct {
    const char *header;
    wm_life_rule rule;
} rules[] = {{"x=1,y=1,rule=B36/S23", {0x48, 0xc}},   {"x=1,y=1,rule=23/36", {0x48, 0xc}},
             {"x=1,y=1,rule=b36s23", {0x48, 0xc}},    {"#r 23/36\nx=1,y=1", {0x48, 0xc}},
             {"x=1,y=1,rule=B2/S", {0x4, 0}},         {"x=1,y=1,rule=/2", {0x4, 0}},
             {"x=1,y=1,rule=B08/S80", {0x101, 0x101}}};

START_TEST(reads_each_notation_for_a_rule) {
    wm_error error;
    wm_rle_pattern pattern;
    ASSERT_OK(parse(test_format("%s\no!", rules[_i].header), &pattern, &error));
    ck_assert_uint_eq(pattern.rule.birth, rules[_i].rule.birth);
    ck_assert_uint_eq(pattern.rule.survival, rules[_i].rule.survival);
}
END_TEST

static const char *const refusals[][2] = {
    {"", "p.rle:1:1: the file holds no pattern"},
    {"#C only\r\n", "p.rle:2:1: the file holds no pattern"},
    {"x = 3\no!", "p.rle:1:6: expected \"y = NUMBER\""},
    {"x = -3, y = 1\no!", "p.rle:1:5: expected \"x = NUMBER\""},
    {"x = 1, y = 1, z = 2\no!", "p.rle:1:15: expected \"rule = RULE\""},
    {"x = 1, y = 1, rule = B9/S23\no!", "p.rle:1:22: \"B9/S23\" is not a Life-like rule"},
    {"x = 1, y = 1, rule = 345/2/4\no!", "\"345/2/4\" is not a Life-like rule"},
    {"x = 1, y = 1, rule = B2/S34H\no!", "\"B2/S34H\" is not a Life-like rule"},
    {"x = 1, y = 1, rule = LifeHistory\no!", "\"LifeHistory\" is not a Life-like rule"},
    {"x = 1, y = 1, rule =\no!", "\"\" is not a Life-like rule"},
    {"x = 1, y = 1, rule = B3/S23:P9,9\no!", "p.rle:1:29: the rule names a grid"},
    {"x = 1, y = 1, rule = B3/S23:T9+1,9\no!", "no plain torus"},
    {"x = 2, y = 1\n3o!", "p.rle:2:2: a live cell in column 3 of row 1 lies outside x = 2, y = 1"},
    {"x = 2, y = 1\no$o!", "in column 1 of row 2"},
    {"16777216bo!", "lies outside x = 16777216"},
    {"99999999999999999999o!", "p.rle:1:8: a number may be at most 16777216"},
    {"0o!", "a run has the length 0"},
    {"bo$\n2bz!", "p.rle:2:3: unexpected \"z\""},
    {"bo\xff!", "unexpected byte 0xff"},
    {"bo$2bo$3", "no closing \"!\""}};

START_TEST(names_the_place_and_cause_of_a_mistake) {
    wm_error error;
    wm_rle_pattern pattern;
    ASSERT_FAILS(parse(refusals[_i][0], &pattern, &error), WM_BAD_INPUT, refusals[_i][1]);
}
END_TEST

static void check_damaged(const char *text, size_t size) {
    wm_error error;
    wm_rle_pattern pattern;
    if (wm_rle_parse("p.rle", text, size, &pattern, &error) != WM_OK) {
        ASSERT_CONTAINS(error.text, "p.rle:");
        return;
    }
    uint64_t drawn = 0;
    for (const char *cell = picture(&pattern); *cell != '\0'; cell++) {
        drawn += *cell == '1';
    }
    ck_assert_uint_eq(drawn, pattern.population);
}

/* Each text is a heap block of its exact size, so the sanitizer sees a read past its end. */
START_TEST(damaged_text_is_refused_or_drawn_inside_its_box) {
    const char alphabet[] = "0123bo$!#xy=,/\n\r \xff";
    wm_random random = wm_random_start(1, 0);
    for (size_t round = 0; round < 4000; round++) {
        const char *whole = gliders[round % WM_COUNT(gliders)];
        const size_t size = strlen(whole) - (round % 3 == 0 ? round % strlen(whole) : 0);
        char *text = malloc(size);
        if (text == NULL) {
            abort();
        }
        for (size_t i = 0; i < size; i++) {
            const uint64_t choice = wm_random_below(&random, 20 * sizeof alphabet);
            text[i] = *(choice < sizeof alphabet ? &alphabet[choice] : &whole[i]);
        }
        check_damaged(text, size);
        free(text);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(reads_a_file_as_people_save_it, WM_COUNT(gliders)),
           TEST(keeps_blank_rows_and_the_declared_box),
           TEST_LOOP(reads_each_notation_for_a_rule, WM_COUNT(rules)),
           TEST_LOOP(names_the_place_and_cause_of_a_mistake, WM_COUNT(refusals)),
           TEST(damaged_text_is_refused_or_drawn_inside_its_box));
