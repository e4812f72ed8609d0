/* The shortcuts of observe/conflicts.c, held to its general path and to a search of all pairs.
 *
 * A pattern is a few random steps, each one access by some threads of two blocks. It is laid out in
 * several ways that keep its races and take different paths through the check. */
#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum {
    LANES = 32,
    BLOCK = 2 * LANES,
    THREADS = 2 * BLOCK,
    WARPS = THREADS / LANES,
    MOST_STEPS = 5,
    PAGE = 4096, /* patterns lie round the end of the first */
    WORDS = 4096,
    IDLE = -1,
    PATTERNS = 300
};

typedef enum {
    LOAD,
    STORE,
    REDUCE
} access;
typedef enum {
    NO_SYNC,
    WARP_SYNC,
    BLOCK_SYNC
} sync_kind;

/* Only in REPEATED are two warps' or steps' stores alike. It has no loads: is_witnessed may excuse
 * one if the second store of a value left a mark, and is_rewriting leaves none. */
typedef enum {
    PLAIN,
    REPEATED,
    CONTENDED,
    FAMILIES
} family;

typedef struct {
    access kind;
    int width;
    sync_kind after;
    int offsets[THREADS];
    uint8_t values[THREADS]; /* of every byte that it stores */
} step;

typedef struct {
    step steps[MOST_STEPS];
    int count;
} pattern;

typedef struct {
    const char *name;
    bool permuted;  /* lanes trade places, so that no request is a run */
    int shift;      /* of every address, so that no run is an aligned row */
    int first_byte; /* each thread first stores a byte of its own, from here or two pages on; or
                       IDLE */
    bool disguised; /* no address seems to come from a parameter, so the buffer seems only read */
    bool straddles; /* a load's idle lanes read the other buffer, which has no marks */
} layout;

/* A page that holds a byte's mark has granules of a byte, which no wider access can take whole. */
static const layout layouts[] = {{"general", true, 0, 0},
                                 {"rows", false, 0, IDLE},
                                 {"runs", false, 16, IDLE},
                                 {"scattered", true, 0, IDLE},
                                 {"written after all", false, 0, 2 * PAGE, .disguised = true},
                                 {"two buffers", false, 0, IDLE, .straddles = true}};

static int below(wm_random *random, int bound) {
    return (int)wm_random_below(random, (uint64_t)bound);
}

/* Mostly a whole row, so that a race, if there is one, hangs on few accesses. */
static void place_warp(wm_random *random, const step *made, int start, int *offsets) {
    const int form = below(random, 24);
    const int chosen = below(random, LANES);
    for (int lane = 0; lane < LANES; lane++) {
        const int element = form == 0                             ? (lane + 1) % LANES
                            : form == 1 && made->kind != STORE    ? chosen
                            : form == 2 && lane / 2 == chosen / 2 ? lane ^ 1
                                                                  : lane;
        const bool idle = (form == 3 && lane != chosen) || (form == 4 && lane < chosen) ||
                          (form == 5 && lane % 2 == 0) || form > 19;
        offsets[lane] = idle ? IDLE : start + element * made->width;
    }
}

static access choose_kind(wm_random *random, family kind, int index) {
    if (kind == CONTENDED && below(random, 6) >= (index == 0 ? 5 : 1)) {
        return REDUCE;
    }
    return kind == REPEATED || below(random, 2) == 0 ? STORE : LOAD;
}

static pattern make_pattern(wm_random *random, family kind) {
    const bool repeats = kind == REPEATED;
    const bool contended = kind == CONTENDED;
    const int width = contended ? 4 << below(random, 2) : 1 << below(random, 5);
    pattern made = {.count = 2 + contended + below(random, MOST_STEPS - 1 - contended)};
    for (int i = 0; i < made.count; i++) {
        step *next = &made.steps[i];
        next->kind = choose_kind(random, kind, i);
        next->width = contended || below(random, 6) > 0 ? width : 1 << below(random, 5);
        next->after = contended && i == 0 ? BLOCK_SYNC : (sync_kind)(below(random, 4) % 3);
        for (int warp = 0; warp < WARPS; warp++) {
            const bool strays = below(random, repeats ? 4 : 10) == 0;
            const int row = strays ? below(random, WARPS) : warp;
            const int odd = below(random, 4 * LANES);
            place_warp(random, next, PAGE + (row - 2) * LANES * width,
                       next->offsets + (size_t)warp * LANES);
            for (int lane = 0; lane < LANES; lane++) {
                next->values[warp * LANES + lane] =
                    (uint8_t)(repeats && lane != odd ? 99 : 1 + i * WARPS + warp);
            }
        }
    }
    return made;
}

static bool are_ordered(const pattern *made, int early, int first, int late, int second) {
    bool ordered = first == second;
    for (int i = early; i < late; i++) {
        ordered |= made->steps[i].after == BLOCK_SYNC && first / BLOCK == second / BLOCK;
        ordered |= made->steps[i].after == WARP_SYNC && first / LANES == second / LANES;
    }
    return ordered;
}

/* By the definition, apart from stores of one value. */
static bool threads_race(const pattern *made, int first, int second) {
    for (int early = 0; early < made->count; early++) {
        for (int late = early; late < made->count; late++) {
            const step *a = &made->steps[early];
            const step *b = &made->steps[late];
            if (a->offsets[first] != IDLE && b->offsets[second] != IDLE &&
                a->offsets[first] < b->offsets[second] + b->width &&
                b->offsets[second] < a->offsets[first] + a->width &&
                (a->kind != b->kind || a->kind == STORE) &&
                !are_ordered(made, early, first, late, second)) {
                return true;
            }
        }
    }
    return false;
}

static bool has_race(const pattern *made) {
    bool found = false;
    for (int pair = 0; pair < THREADS * THREADS && !found; pair++) {
        found = threads_race(made, pair / THREADS, pair % THREADS);
    }
    return found;
}

/* A step's offset and value come from the table in `in`. What it loads is summed in %sum. */
static const char *step_text(const step *next, int index, const layout *way) {
    static const char *const types[] = {"u8", "u16", "u32", "v2.u32", "v4.u32"};
    const int size = __builtin_ctz((unsigned)next->width);
    const char *words = size < 3 ? "%a" : size == 3 ? "{%a, %b}" : "{%a, %b, %c, %d}";
    static const char *const syncs[] = {"", "bar.warp.sync -1;\n", "bar.sync 0;\n"};
    const char *access_text =
        next->kind == STORE ? test_format("@%%on st.global.%s [%%at], %s;", types[size], words)
        : next->kind == REDUCE
            ? test_format("@%%on red.global.or.b%d [%%at], 0;", 8 * next->width)
            : test_format("selp.u64 %%at, %%at, %%in, %%on;\n%s ld.global.%s %s, [%%at];",
                          way->straddles ? "" : "@%on", types[size], words);
    return test_format("ld.global.v2.u32 {%%offset, %%a}, [%%table+%d];\n"
                       "mov.u32 %%b, %%a; mov.u32 %%c, %%a; mov.u32 %%d, %%a;\n"
                       "setp.ge.s32 %%on, %%offset, 0;\n"
                       "cvt.u64.u32 %%at, %%offset; add.u64 %%at, %%out, %%at;\n%s\n"
                       "add.u32 %%sum, %%sum, %%a; add.u32 %%sum, %%sum, %%b;\n"
                       "add.u32 %%sum, %%sum, %%c; add.u32 %%sum, %%sum, %%d;\n%s",
                       index * THREADS * 8, access_text, syncs[next->after]);
}

static const char *kernel_text(const pattern *made, const layout *way) {
    const char *steps = step_text(&(step){STORE, 1}, 0, way);
    for (int i = 0; i < made->count; i++) {
        steps = test_format("%s%s", steps, step_text(&made->steps[i], i + 1, way));
    }
    return test_format(
        ".version 8.0\n.target sm_80\n.address_size 64\n"
        ".visible .entry k(.param .u64 out, .param .u64 in, .param .u32 n) {\n"
        ".reg .pred %%on;\n.reg .u32 %%a, %%b, %%c, %%d, %%offset, %%sum, %%thread;\n"
        ".reg .u64 %%given, %%out, %%in, %%table, %%at;\n"
        "ld.param.u64 %%given, [out]; ld.param.u64 %%in, [in]; %s;\n"
        "mov.u32 %%a, %%ctaid.x; mov.u32 %%b, %%tid.x; mad.lo.u32 %%thread, %%a, %d, %%b;\n"
        "mad.wide.u32 %%table, %%thread, 8, %%in; mov.u32 %%sum, 0;\n%s"
        "mad.wide.u32 %%at, %%thread, 4, %%out; st.global.u32 [%%at+%d], %%sum;\nret;\n}\n",
        way->disguised ? "mul.lo.u64 %out, %given, 1" : "add.u64 %out, %given, 0", BLOCK, steps,
        3 * PAGE + PAGE / 2);
}

/* The pattern's thread whose part a thread of the launch plays. */
static int part_of(const layout *way, int thread) {
    return way->permuted ? thread - thread % LANES + (13 * thread + 5) % LANES : thread;
}

static test_outcome run(const pattern *made, const layout *way, uint64_t seed) {
    uint32_t table[WORDS / THREADS / 2][THREADS][2] = {0};
    for (int thread = 0; thread < THREADS; thread++) {
        const int part = part_of(way, thread);
        const int own = way->first_byte + thread + thread % 2 * (2 * PAGE - THREADS);
        table[0][thread][0] = (uint32_t)(way->first_byte == IDLE ? IDLE : own);
        for (int i = 0; i < made->count; i++) {
            const int offset = made->steps[i].offsets[part];
            uint32_t *entry = table[i + 1][thread];
            entry[0] = (uint32_t)(offset == IDLE ? IDLE : offset + way->shift);
            entry[1] = made->steps[i].values[part] * 0x01010101U;
        }
    }
    return TEST_LAUNCH(NULL, "k", TEST_SHAPE(THREADS / BLOCK, BLOCK), .words = WORDS,
                       .in = (const uint32_t *)table, .ptx = kernel_text(made, way),
                       .options = {.seed = seed});
}

/* Reads the next thread that the findings name, and moves past it. */
static bool next_thread(const char **text, int *thread) {
    *text = strstr(*text, "block (");
    if (*text == NULL) {
        return false;
    }
    *text += strlen("block (");
    const long block = strtol(*text, NULL, 10);
    *thread = (int)(block * BLOCK + strtol(strchr(*text, '(') + 1, NULL, 10));
    return true;
}

/* Whether it finds a race. The two threads of each finding must have one. */
static bool finds_race(const pattern *made, const layout *way, uint64_t seed) {
    const test_outcome outcome = run(made, way, seed);
    const char *text = outcome.found;
    test_assert_found(outcome, outcome.checks == 0 ? 0 : 1U << WM_CHECK_GLOBAL_RACE);
    for (int a = 0, b = 0; next_thread(&text, &a) && next_thread(&text, &b);) {
        ck_assert_msg(threads_race(made, part_of(way, a), part_of(way, b)) ||
                          threads_race(made, part_of(way, b), part_of(way, a)),
                      "pattern %d as \"%s\": threads %d and %d do not race:\n%.1500s", (int)seed,
                      way->name, a, b, outcome.found);
    }
    return outcome.checks != 0;
}

START_TEST(every_layout_of_a_pattern_has_the_same_verdict) {
    int racy = 0;
    int hidden = 0;
    for (uint64_t number = 0; number < PATTERNS; number++) {
        wm_random random = wm_random_start((uint64_t)_i, number);
        const pattern made = make_pattern(&random, (family)_i);
        const bool expected = finds_race(&made, layouts, number);
        for (const layout *way = layouts + 1; way < layouts + WM_COUNT(layouts); way++) {
            ck_assert_msg(finds_race(&made, way, number) == expected, "pattern %d as \"%s\": %s",
                          (int)number, way->name,
                          expected ? "its race is missed" : "the general path misses its race");
        }
        racy += expected;
        hidden += _i != REPEATED && !expected && has_race(&made);
    }
    ck_assert_msg(racy > PATTERNS / 4 && racy < PATTERNS * 3 / 4, "%d patterns race", racy);
    /* Of three accesses of one kind to a granule, the middle one's mark is dropped. */
    ck_assert_int_le(hidden, _i == CONTENDED ? PATTERNS / 100 : 0);
}
END_TEST

TEST_SUITE(TEST_LOOP(every_layout_of_a_pattern_has_the_same_verdict, FAMILIES));
