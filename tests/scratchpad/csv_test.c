#include "scratchpad/csv.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#define HEADING "id,lower,upper,size\n"

static const char clean[] = HEADING "a,0,2,100\nb,1,3,50\nc,2,4,100\n";

static const char *const saved[] = {
    "sep=;\nLayers, by time\nid;lower;upper;size\na;0.0;2.0;100.00\nb;1;3;50\nc;2;4;100\n",
    "\xEF\xBB\xBF"
    "id,lower,upper,size\r\na,0,2,100\r\nb,1,3,50\r\nc,2,4,100",
    "Size;ID;Upper;LOWER\n100;a;2;0\n;;;\n\n50;b;3;1\n100;c;4;2\n",
    "\n,,\n\"id\",\"lower\",\"upper\",\"size\"\n\"a\",\"0\",2,100\n b , 1 ,3, \"50\" "
    "\nc,2,4,100,\n",
    "id\tlower\tnote\tupper\tsize\ra\t0\t\"x\ty\"\t2\t100\rb\t1\t\t3\t50\rc\t2\t1,5\t4\t100\r",
};

static const char *planned(const char *text) {
    const char *out = test_path("out.csv");
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", test_write("in.csv", text), "--out", out), 0);
    return test_read(out).data;
}

START_TEST(a_spreadsheets_file_gives_the_same_plan) {
    ck_assert_str_eq(planned(saved[_i]), planned(clean));
}
END_TEST

START_TEST(a_buffers_name_may_hold_the_word_total) {
    ASSERT_CONTAINS(planned(HEADING "a,0,2,100\nrow_total,2,4,8\n"), "row_total,2,4,8,");
}
END_TEST

START_TEST(its_own_output_reads_back) {
    const char *first = planned("id,lower,upper,size,alignment\n\"x,\"\"y\",-5,2,3,\nz,1,3,2,4\n");
    ck_assert_str_eq(first, "id,lower,upper,size,alignment,offset\n"
                            "\"x,\"\"y\",-5,2,3,1,2\nz,1,3,2,4,0\n");
    ck_assert_str_eq(planned(first), first);
}
END_TEST

static const char *const bad[][2] = {
    {"", "no buffers"},
    {HEADING, "no buffers"},
    {"id,lower,size\n", "line 1: the heading has no column \"upper\""},
    {"id,lower,upper,size,SIZE\n", "line 1: two columns"},
    {HEADING "a,0,1,4\n\nb,0,1\n", "line 4: the row has no size"},
    {HEADING "a,0,1,1,024\n", "line 2: the row has more fields"},
    {HEADING "a,0,1.5,4\n", "line 2: upper is \"1.5\""},
    {HEADING "a,0,99999999999999999999,4\n", "line 2: upper is"},
    {HEADING "a,0,1,1.000\n", "line 2: size is \"1.000\""},
    {HEADING "a,0,1,-4\n", "line 2: size is -4"},
    {HEADING "a,3,3,4\n", "line 2: upper (3) must be above lower (3)"},
    {HEADING "a,0,1,4\r\na,1,2,4\n", "line 3: the id \"a\" is also on line 2"},
    {HEADING "\"a,0,1,4\n", "line 2: a quotation mark is never closed"},
    {HEADING "\"a\"b,0,1,4\n", "line 2: text follows"},
    {HEADING "Total,0,4,150\na,0,2,100\nb,1,3,50\n",
     "line 2: \"Total\" looks like a spreadsheet's sum"},
    {HEADING "a,0,2,100\nGRAND TOTAL:,,,100\n", "line 3: \"GRAND TOTAL:\" looks like"},
};

START_TEST(a_bad_file_is_refused_with_its_line) {
    const wm_process_result result = TEST_WARPMARK("scratchpad", test_write("bad.csv", bad[_i][0]));
    ASSERT_EXITS(result, 2);
    ASSERT_CONTAINS(result.errors.data, test_format("bad.csv: %s", bad[_i][1]));
}
END_TEST

START_TEST(too_many_buffers_are_refused) {
    char *text = wm_arena_take(test_arena(), WM_PLAN_MOST_BUFFERS + 2, 32);
    char *next = stpcpy(text, HEADING);
    wm_plan plan;
    wm_error error;
    for (int i = 0; i <= WM_PLAN_MOST_BUFFERS; i++) {
        next += sprintf(next, "%d,0,1,1\n", i);
    }
    ASSERT_FAILS(wm_lifetimes_parse(test_arena(), "big.csv", text, &plan, &error), WM_BAD_INPUT,
                 "limit of 10000 buffers");
}
END_TEST

TEST_SUITE(TEST(a_buffers_name_may_hold_the_word_total),
           TEST_LOOP(a_spreadsheets_file_gives_the_same_plan, WM_COUNT(saved)),
           TEST(its_own_output_reads_back),
           TEST_LOOP(a_bad_file_is_refused_with_its_line, WM_COUNT(bad)),
           TEST(too_many_buffers_are_refused));
