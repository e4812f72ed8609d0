/* What earlier releases stored opens whole, and the schema says what this one stores. */
#include "result/format.h"
#include "tests/support/runs.h"

#include <unistd.h>

static const struct {
    const char *results;
    const char *config;
} releases[] = {
    {"tests/samples/results-1.json", "tests/samples/config-1.json"},
    {"tests/samples/results-1-d6eb45c.json", "tests/samples/config-1-d6eb45c.json"},
};

static void assert_kept(json_t *stored, const json_t *again, const char *place) {
    const char *key = NULL;
    size_t index = 0;
    json_t *inner = NULL;
    json_object_foreach (stored, key, inner) {
        assert_kept(inner, json_object_get(again, key), test_format("%s.%s", place, key));
    }
    json_array_foreach (stored, index, inner) {
        assert_kept(inner, json_array_get(again, index), place);
    }
    /* Statistics are worked out anew, from samples that the file has rounded. */
    const double number = json_number_value(stored);
    ck_assert_msg(json_is_object(stored) || json_is_array(stored) || json_equal(stored, again) ||
                      (json_is_number(stored) && json_is_number(again) &&
                       fabs(json_number_value(again) - number) <= 1e-6 * fabs(number)),
                  "%s is lost or changed", place);
}

START_TEST(every_member_of_a_stored_row_is_read) {
    const wm_results *results = test_load_results(releases[_i].results);
    const json_t *stored =
        json_object_get(test_json(test_read(releases[_i].results).data), "results");
    ck_assert_uint_eq(results->row_count, json_array_size(stored));
    ck_assert_uint_gt(results->row_count, 5);
    for (size_t i = 0; i < results->row_count; i++) {
        json_t *again = wm_row_to_json(&results->rows[i]);
        assert_kept(json_array_get(stored, i), again, test_format("results[%zu]", i));
        json_decref(again);
    }
}
END_TEST

START_TEST(each_command_takes_the_stored_files) {
    const char *path = releases[_i].results;
    ASSERT_EXITS(TEST_WARPMARK("show", path), 0);
    ASSERT_EXITS(TEST_WARPMARK("history", path), 0);
    ASSERT_EXITS(TEST_WARPMARK("report", path, "--out", test_path("page.html")), 0);
    ASSERT_EXITS(TEST_WARPMARK("compare", path, path), 0);
    ASSERT_EXITS(TEST_RUN_CONFIG(releases[_i].config, "--device", "emu:t4"), 0);
    ck_assert_int_eq(chdir("tests/samples"), 0);
    ASSERT_EXITS(TEST_RUN_CONFIG(wm_path_name(path), "--device", "emu:t4"), 0);
}
END_TEST

START_TEST(a_stored_card_is_the_card_that_it_was) {
    json_t *stored = test_json(test_read("tests/samples/card-1.json").data);
    ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "coalescing/copy", "--variants", "scalar",
                               "--small", "--device", "emu:tests/samples/card-1.json", "--out",
                               test_path("out.json")),
                 0);
    json_object_del(stored, "id");
    assert_kept(stored, json_array_get(json_object_get(TEST_RESULTS()->document, "devices"), 0),
                "card");
}
END_TEST

/* A member that has no key of its own writes others, which the samples show. */
START_TEST(the_schema_lists_the_members_of_a_row) {
    const json_t *schema = test_json(test_read("docs/results.schema.json").data);
    json_t *listed = json_object_get(json_object_get(json_object_get(schema, "definitions"), "row"),
                                     "properties");
    const wm_results *sample = test_load_results(releases[1].results);
    /* Only a row with a file as a parameter, or with no reference, has these. */
    json_t *written = test_json(test_quoted("{'inputs': 1, 'input_buffers': 1}"));
    const char *key = NULL;
    json_t *unused = NULL;
    for (size_t i = 0; i < sample->row_count; i++) {
        json_t *row = wm_row_to_json(&sample->rows[i]);
        json_object_update(written, row);
        json_decref(row);
    }
    for (const wm_member *member = wm_row_members; member->kind != WM_MEMBER_END; member++) {
        if (member->key != NULL) {
            json_object_set_new(written, member->key, json_true());
        }
    }
    json_object_foreach (written, key, unused) {
        ck_assert_msg(json_object_get(listed, key) != NULL, "the schema lacks %s", key);
    }
    json_object_foreach (listed, key, unused) {
        ck_assert_msg(json_object_get(written, key) != NULL, "no row has %s", key);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(every_member_of_a_stored_row_is_read, WM_COUNT(releases)),
           TEST_LOOP(each_command_takes_the_stored_files, WM_COUNT(releases)),
           TEST(a_stored_card_is_the_card_that_it_was),
           TEST(the_schema_lists_the_members_of_a_row));
