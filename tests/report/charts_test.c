/* What the page's charts plot. Each is read as a person would: a mark against the axes' labels. */
#include "tests/support/runs.h"

#include <math.h>
#include <stdlib.h>

/* In pixels, as coordinates are rounded. */
#define ASSERT_AT(found, expected) ck_assert_double_eq_tol(found, expected, 0.6)

#define EMULATED "{'id': 'd', 'kind': 'emu', 'name': 'card'}"
/* Its peak is 128 lanes x 2 flops x 100 SMs x 1 GHz, or 25.6 TFLOP/s. */
#define REAL                                                                                       \
    "{'id': 'd', 'kind': 'cuda', 'name': 'card', 'compute_capability': '9.0', 'sms': 100, "        \
    "'sm_clock': 1e9}"

typedef struct {
    double x;
    double y;
} point;

static const char *row(const char *params, const char *variant, const char *figures) {
    return test_format("{'workload': 'a/b', 'params': {%s}, 'variant': '%s', 'control': 'plain', "
                       "'device': 'd', 'status': 'ok', 'checked_against': 'reference', %s}",
                       params, variant, figures);
}

static const char *timed(double low, double median, double high) {
    return test_format("'time': {'mode': 'cold', 'rounds': [[%g], [%g], [%g], [%g], [%g], [%g]]}",
                       low, median, median, median, median, high);
}

static const char *estimated(double seconds, const char *params, const char *limits) {
    return test_format("'counts': {}, 'estimate': {'seconds': %g, 'bound': 'dram', 'params': {%s}, "
                       "'limits': {%s}}",
                       seconds, params, limits);
}

static void write_run(char commit, const char *device, const char *rows) {
    wm_error error;
    ASSERT_OK(wm_folder_make(test_path("runs"), &error));
    test_write(test_format("runs/%c.json", commit),
               test_quoted(test_format("{'format': 'warpmark-results', 'version': 1, 'run': "
                                       "{'subject': {'commit': '%c', 'depth': %d}}, 'devices': "
                                       "[%s], 'results': [%s]}",
                                       commit, commit, device, rows)));
}

static const char *page(void) {
    ASSERT_EXITS(TEST_WARPMARK("report", test_path("runs"), "--out", test_path("page.html")), 0);
    return test_read(test_path("page.html")).data;
}

static const char *find(const char *text, const char *part) {
    ASSERT_CONTAINS(text, part);
    return strstr(text, part);
}

/* The first whose caption starts so. */
static const char *chart(const char *text, const char *caption) {
    const char *start = find(text, test_format("<figcaption>%s", caption));
    return test_format("%.*s", (int)(find(start, "</figure>") - start), start);
}

static double attribute(const char *element, const char *name) {
    return strtod(find(element, test_format(" %s=\"", name)) + strlen(name) + 3, NULL);
}

/* A label's baseline is 4 below what it marks. */
static point label(const char *svg, const char *text) {
    const char *start = find(svg, test_format(">%s</text>", text));
    while (*start != '<') {
        start--;
    }
    return (point){attribute(start, "x"), attribute(start, "y") - 4};
}

static point circle(const char *svg, const char *class) {
    const char *start = find(svg, test_format("<circle class=\"%s\"", class));
    return (point){attribute(start, "cx"), attribute(start, "cy")};
}

static const char *path_of(const char *svg, const char *class) {
    return find(find(svg, test_format("<path class=\"%s\"", class)), " d=\"") + 4;
}

/* The path must have exactly `count` corners. */
static void read_path(const char *svg, const char *class, point *corners, size_t count) {
    const char *next = path_of(svg, class);
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        ck_assert_msg(*next == (i == 0 ? 'M' : 'L'), "corner %zu is at \"%.40s\"", i, next);
        corners[i].x = strtod(next + 1, &end);
        corners[i].y = strtod(end, &end);
        next = end;
    }
    ck_assert_msg(*next != 'L' && *next != 'M', "more corners: %.40s", next);
}

static double between(double start, double end, double share) {
    return start + (end - start) * share;
}

static void assert_on_roofline(const char *svg, point found, double balance, double share) {
    ASSERT_AT(found.x, between(label(svg, "1").x, label(svg, "10").x, log10(balance)));
    ASSERT_AT(found.y, between(label(svg, "100%").y, label(svg, "10%").y, -log10(share)));
}

START_TEST(a_roofline_plots_the_busiest_unit_against_dram) {
    write_run('a', EMULATED,
              test_format(
                  "%s, %s",
                  row("", "plain", estimated(10, "", "'dram': 8, 'issue': 2, 'fp32': 1, 'l2': 9")),
                  row("", "fast",
                      estimated(5, "", "'dram': 1, 'issue': 2, 'tensor': 4, 'atomics': 4.9"))));
    const char *svg = chart(page(), "card, estimated");
    point ends[2];
    ck_assert_double_lt(label(svg, "0.01").x, label(svg, "100").x);
    ck_assert_double_lt(label(svg, "100%").y, label(svg, "1.0%").y);
    ASSERT_AT(label(svg, "bound by DRAM").x, label(svg, "0.01").x);
    ASSERT_AT(label(svg, "by arithmetic").x, label(svg, "100").x);
    assert_on_roofline(svg, circle(svg, "hollow s0"), 2.0 / 8, 2.0 / 10);
    assert_on_roofline(svg, circle(svg, "c0"), 4.0 / 1, 4.0 / 5);
    ASSERT_CONTAINS(find(svg, "<circle class=\"c0\""), ", fast</title>");
    read_path(svg, "link s0", ends, 2);
    assert_on_roofline(svg, ends[0], 2.0 / 8, 2.0 / 10);
    assert_on_roofline(svg, ends[1], 4.0 / 1, 4.0 / 5);
    /* The roof. */
    read_path(svg, "whisker", ends, 2);
    assert_on_roofline(svg, ends[0], 0.01, 0.01);
    assert_on_roofline(svg, ends[1], 1, 1);
}
END_TEST

START_TEST(a_measured_roofline_is_of_the_fp32_peak_and_keeps_points_inside) {
    static const char figures[] = "%s, 'metrics': {'flops_per_s': %g, 'peak_bandwidth_share': %g}";
    write_run('a', REAL,
              test_format("%s, %s",
                          row("", "plain", test_format(figures, timed(2, 2, 2), 2.56e10, 0.5)),
                          row("", "fast", test_format(figures, timed(1, 1, 1), 6.4e12, 0.8))));
    const char *svg = chart(page(), "card, measured");
    assert_on_roofline(svg, circle(svg, "c0"), 0.25 / 0.8, 0.25);
    assert_on_roofline(svg, circle(svg, "hollow s0"), 0.01, 0.01);
}
END_TEST

/* The files' order is not the sizes', one case lists its variants backwards, and one has only its
 * control. */
START_TEST(a_sweep_plots_each_variant_in_the_order_of_the_parameter) {
    static const char *const sizes[] = {"16", "64", "256"};
    static const double seconds[2][3] = {{2, 3, 8}, {1, 5}};
    write_run('a', REAL,
              test_format("%s, %s, %s, %s, %s", row("'size': 256", "plain", timed(8, 8, 8)),
                          row("'size': 16", "plain", timed(1, 2, 3)),
                          row("'size': 16", "fast", timed(1, 1, 1)),
                          row("'size': 64", "fast", timed(5, 5, 5)),
                          row("'size': 64", "plain", timed(3, 3, 3))));
    const char *svg = chart(page(), "Median time against size");
    const double zero = label(svg, "0 ns").y;
    const double top = label(svg, "8.00 s").y;
    ck_assert_double_lt(top, zero);
    ASSERT_AT(label(svg, "4.00 s").y, between(zero, top, 0.5));
    ck_assert(label(svg, "16").x < label(svg, "64").x && label(svg, "64").x < label(svg, "256").x);
    for (size_t curve = 0; curve < 2; curve++) {
        point corners[3];
        read_path(svg, test_format("curve s%zu", curve), corners, 3 - curve);
        for (size_t i = 0; i < 3 - curve; i++) {
            ASSERT_AT(corners[i].x, label(svg, sizes[i]).x);
            ASSERT_AT(corners[i].y, between(zero, top, seconds[curve][i] / 8));
        }
        ASSERT_AT(circle(svg, test_format("c%zu", curve)).y, corners[0].y);
    }
    ASSERT_CONTAINS(svg, "\"k0\"></i>plain</span> <span><i class=\"k1\"></i>fast");
}
END_TEST

START_TEST(a_sweep_leaves_out_an_estimate_for_another_size) {
    point corners[2];
    write_run('a', EMULATED,
              test_format("%s, %s, %s", row("'size': 1", "plain", estimated(1, "'size': 1", "")),
                          row("'size': 2", "plain", estimated(4, "'size': 2", "")),
                          row("'size': 3", "plain", estimated(9, "'size': 999", ""))));
    const char *svg = chart(page(), "Estimated time against size");
    read_path(svg, "curve s0", corners, 2);
    ASSERT_AT(corners[0].y, between(label(svg, "~0 ns").y, label(svg, "~4.00 s").y, 0.25));
}
END_TEST

/* Commit c has no such row, and keeps its place on the axis. */
START_TEST(a_course_plots_each_commit_and_marks_its_changes) {
    static const double seconds[] = {2, 2, NAN, 4, 3, 3.09, 3.18};
    static const struct {
        const char *class;
        double since;
        double until;
    } bands[] = {{"band c7", 1, 3}, {"band c2", 3, 4}, {"band c1", 4, 6}};
    for (size_t i = 0; i < WM_COUNT(seconds); i++) {
        write_run((char)('a' + i), EMULATED,
                  isnan(seconds[i]) ? row("", "other", estimated(1, "", ""))
                                    : row("", "plain", estimated(seconds[i], "", "")));
    }
    const char *svg = chart(find(page(), "<h2 id=\"history\">"), "a/b");
    const double first = label(svg, "a").x;
    const double last = label(svg, "g").x;
    const double low = label(svg, "~2.00 s").y;
    const double high = label(svg, "~4.00 s").y;
    point corners[6];
    ck_assert(first < last && high < low);
    read_path(svg, "curve s0", corners, WM_COUNT(corners));
    for (size_t i = 0; i < WM_COUNT(corners); i++) {
        const size_t commit = i + (i >= 2);
        ASSERT_AT(corners[i].x, between(first, last, (double)commit / 6));
        ASSERT_AT(corners[i].y, between(low, high, (seconds[commit] - 2) / 2));
    }
    for (size_t i = 0; i < WM_COUNT(bands); i++) {
        const char *band = find(svg, test_format("<rect class=\"%s\"", bands[i].class));
        ASSERT_AT(attribute(band, "x"), between(first, last, bands[i].since / 6));
        ASSERT_AT(attribute(band, "x") + attribute(band, "width"),
                  between(first, last, bands[i].until / 6));
    }
}
END_TEST

START_TEST(a_steady_course_looks_steady) {
    point corners[2];
    write_run('a', REAL, row("", "plain", timed(4, 4, 4)));
    write_run('b', REAL, row("", "plain", timed(4.04, 4.04, 4.04)));
    const char *svg = chart(find(page(), "<h2 id=\"history\">"), "a/b");
    read_path(svg, "curve s0", corners, 2);
    ASSERT_AT(corners[0].y, between(label(svg, "3.82 s").y, label(svg, "4.22 s").y, 0.45));
    ASSERT_AT(corners[1].y, between(label(svg, "3.82 s").y, label(svg, "4.22 s").y, 0.55));
}
END_TEST

static const char *ladder_page(void) {
    write_run('a', REAL,
              test_format("%s, %s", row("", "plain", timed(6, 8, 16)),
                          row("", "fast", timed(1.5, 2, 2.2))));
    return page();
}

START_TEST(bars_are_as_long_as_their_times_and_show_the_gain) {
    const char *text = ladder_page();
    const char *svg = chart(text, "Median time, with");
    const char *slow = find(svg, "<rect class=\"quiet\"");
    const char *best = find(svg, "<rect class=\"c0\"");
    const double zero = attribute(slow, "x");
    const double second = attribute(slow, "width") / 8;
    const char *whisker = path_of(slow, "whisker");
    ASSERT_CONTAINS(text, "fast is 4.00x as fast as plain");
    ASSERT_AT(attribute(best, "x"), zero);
    ASSERT_AT(attribute(best, "width"), 2 * second);
    ASSERT_AT(attribute(best, "y") + attribute(best, "height") / 2, label(svg, "fast").y);
    ASSERT_AT(label(svg, "2.00 s").y, label(svg, "fast").y);
    ASSERT_AT(label(svg, "8.00 s").y, label(svg, "plain").y);
    ASSERT_AT(strtod(whisker + 1, NULL), zero + 6 * second);
    ASSERT_AT(strtod(find(whisker, "H") + 1, NULL), zero + 16 * second);
    ck_assert_double_lt(zero + 16 * second, strtod(find(svg, "viewBox=\"0 0 ") + 13, NULL));
}
END_TEST

START_TEST(samples_lie_at_their_ratios_to_the_median) {
    static const double ratios[] = {6.0 / 8, 1, 1, 1, 1, 16.0 / 8};
    const char *svg = chart(ladder_page(), "Each sample");
    const char *mark = path_of(svg, "marks");
    ck_assert_double_lt(label(svg, "0.50x").x, label(svg, "2.00x").x);
    for (size_t i = 0; i < WM_COUNT(ratios); i++) {
        mark = find(mark, "M") + 1;
        ASSERT_AT(strtod(mark, NULL),
                  between(label(svg, "median").x, label(svg, "2.00x").x, log2(ratios[i])));
    }
}
END_TEST

TEST_SUITE(TEST(a_roofline_plots_the_busiest_unit_against_dram),
           TEST(a_measured_roofline_is_of_the_fp32_peak_and_keeps_points_inside),
           TEST(a_sweep_plots_each_variant_in_the_order_of_the_parameter),
           TEST(a_sweep_leaves_out_an_estimate_for_another_size),
           TEST(a_course_plots_each_commit_and_marks_its_changes),
           TEST(a_steady_course_looks_steady),
           TEST(bars_are_as_long_as_their_times_and_show_the_gain),
           TEST(samples_lie_at_their_ratios_to_the_median));
