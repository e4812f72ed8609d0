#include "base/random.h"
#include "scratchpad/csv.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

enum {
    MOST = 7,
    INSTANCES = 400,
    CAPACITY = 1048576
};

static void assert_valid(const wm_plan *plan) {
    uint64_t end = 0;
    bool valid = true;
    for (uint32_t a = 0; a < plan->count; a++) {
        const wm_plan_buffer *one = &plan->buffers[a];
        end = wm_max(end, one->offset + one->size);
        valid &= one->offset % one->alignment == 0;
        for (uint32_t b = 0; b < a; b++) {
            const wm_plan_buffer *other = &plan->buffers[b];
            valid &= !wm_plan_conflict(plan, a, b) || one->offset >= other->offset + other->size ||
                     other->offset >= one->offset + one->size;
        }
    }
    ck_assert(valid);
    ck_assert_uint_eq(end, plan->bytes_after);
    ck_assert_uint_le(plan->lower_bound, end);
    ck_assert_uint_le(end, plan->bytes_before);
}

/* Stacks the buffers in every order. */
static uint64_t brute_force(const wm_plan *plan, uint64_t *tops, uint64_t height) {
    uint64_t best = UINT64_MAX;
    for (uint32_t next = 0; next < plan->count; next++) {
        if (tops[next] != 0) {
            continue;
        }
        uint64_t offset = 0;
        for (uint32_t other = 0; other < plan->count; other++) {
            offset = wm_max(offset, wm_plan_conflict(plan, next, other) ? tops[other] : 0);
        }
        tops[next] = wm_round_up(offset, plan->buffers[next].alignment) + plan->buffers[next].size;
        best = wm_min(best, brute_force(plan, tops, wm_max(height, tops[next])));
        tops[next] = 0;
    }
    return best == UINT64_MAX ? height : best;
}

static uint32_t draw(wm_random *random, bool aligned, wm_plan_buffer *buffers, uint64_t *graph) {
    const uint32_t count = MOST - (uint32_t)wm_random_below(random, 3);
    for (uint32_t i = 0; i < count; i++) {
        buffers[i] = (wm_plan_buffer){.size = 1 + wm_random_below(random, 12)};
        buffers[i].alignment = aligned ? UINT64_C(1) << wm_random_below(random, 4) : 1;
        buffers[i].lower = (int64_t)wm_random_below(random, 6);
        buffers[i].upper = buffers[i].lower + 1 + (int64_t)wm_random_below(random, 3);
        for (uint32_t other = 0; other < i; other++) {
            const uint64_t edge = wm_random_below(random, 2);
            graph[i] |= edge << other;
            graph[other] |= edge << i;
        }
    }
    return count;
}

START_TEST(packed_equals_brute_force) {
    wm_random random = wm_random_start(1, (uint64_t)_i);
    wm_error error;
    int beats_colouring = 0;
    for (int instance = 0; instance < INSTANCES; instance++) {
        wm_plan_buffer buffers[MOST];
        uint64_t graph[MOST] = {0};
        uint64_t tops[MOST] = {0};
        wm_plan plan = {.buffers = buffers,
                        .count = draw(&random, _i & 1, buffers, graph),
                        .graph = (_i & 2) ? graph : NULL};
        const uint64_t optimum = brute_force(&plan, tops, 0);
        ASSERT_OK(wm_plan_solve(&plan, WM_PLANNER_COLOURED, 0, &error));
        assert_valid(&plan);
        ck_assert(!plan.optimal || plan.bytes_after == optimum);
        beats_colouring += optimum < plan.bytes_after;
        ASSERT_OK(wm_plan_solve(&plan, WM_PLANNER_PACKED, WM_PLAN_KERNEL_STEPS, &error));
        assert_valid(&plan);
        ck_assert_uint_eq(plan.bytes_after, optimum);
        ck_assert(plan.optimal);
    }
    ck_assert_int_gt(beats_colouring, INSTANCES / 4);
}
END_TEST

/* Cuts a full rectangle of time by bytes into buffers, so the optimum is its height. */
static void cut(wm_random *random, wm_plan *plan, wm_plan_buffer piece, uint32_t depth) {
    wm_plan_buffer rest = piece;
    if (depth == 0 || piece.size < 2 || piece.upper - piece.lower < 2) {
        plan->buffers[plan->count++] = piece;
        return;
    }
    if (wm_random_below(random, 2) == 0) {
        piece.size = piece.size / 4 + 1 + wm_random_below(random, piece.size / 2);
        rest.size -= piece.size;
    } else {
        const uint64_t length = (uint64_t)(piece.upper - piece.lower);
        piece.upper = piece.lower + (int64_t)(length / 4 + 1 + wm_random_below(random, length / 2));
        rest.lower = piece.upper;
    }
    cut(random, plan, piece, depth - 1);
    cut(random, plan, rest, depth - 1);
}

START_TEST(the_budget_decides_the_plan) {
    wm_random random = wm_random_start(2, 0);
    wm_plan_buffer buffers[128];
    wm_plan plan = {.buffers = buffers};
    wm_error error;
    cut(&random, &plan, (wm_plan_buffer){.size = CAPACITY, .alignment = 1, .upper = CAPACITY}, 7);
    ASSERT_OK(wm_plan_solve(&plan, WM_PLANNER_PACKED, 0, &error));
    assert_valid(&plan);
    ck_assert(!plan.optimal && plan.bytes_after > CAPACITY);
    ASSERT_OK(wm_plan_solve(&plan, WM_PLANNER_PACKED, WM_PLAN_KERNEL_STEPS, &error));
    assert_valid(&plan);
    ck_assert(plan.optimal && plan.bytes_after == CAPACITY);
}
END_TEST

START_TEST(fits_the_public_instances) {
    const char *path = test_corpus(test_format("planning/%c.1048576.csv", "ACEGIK"[_i]));
    wm_plan plan;
    wm_error error;
    ASSERT_OK(wm_lifetimes_parse(test_arena(), path, test_read(path).data, &plan, &error));
    ASSERT_OK(wm_plan_solve(&plan, WM_PLANNER_PACKED, WM_PLAN_STEPS, &error));
    assert_valid(&plan);
    ck_assert_uint_le(plan.bytes_after, CAPACITY);
}
END_TEST

TEST_SUITE(TEST_LOOP(packed_equals_brute_force, 4), TEST(the_budget_decides_the_plan),
           TEST_CORPUS(fits_the_public_instances, 6));
