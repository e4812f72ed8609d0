/* Random race-free kernels give the same output before and after the pass. */
#include "base/random.h"
#include "emu/emu.h"
#include "scratchpad/rewrite.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 64,
    ROW_BYTES = THREADS * 4,
    ARRAYS = 8,
    WINDOW = 3, /* arrays that one phase chooses from */
    DEEPEST = 3,
    BATCHES = 4,
    KERNELS = 100, /* in a batch */
    BOTH_WARPS = 3
};

/* Sets of arrays, on every path to the place in hand. A thread writes only its own cells. */
typedef struct {
    uint32_t defined[2]; /* by warp */
    uint32_t written;    /* since the last barrier */
    uint32_t peeked;     /* read from other threads' cells, since the last barrier */
} knowledge;

typedef struct {
    FILE *text;
    wm_random random;
    knowledge known;
    uint32_t rows[ARRAYS];
    uint32_t phase;
    uint32_t copying; /* the targets of copies in flight */
    uint32_t labels;
} author;

/* Who runs a statement: a bit for each warp, and whether only some of their lanes. */
typedef struct {
    uint32_t warps;
    bool sparse;
    uint32_t depth;
} place;

static void statement(author *self, place at);

static uint32_t pick(author *self, uint32_t bound) {
    return (uint32_t)wm_random_below(&self->random, bound);
}

static bool is_whole_block(place at) {
    return at.warps == BOTH_WARPS && !at.sparse;
}

static void barrier(author *self) {
    fputs("bar.sync 0;\n", self->text);
    self->known.written = self->known.peeked = 0;
}

static uint32_t last_row(const author *self, uint32_t array) {
    return (self->rows[array] - 1) * ROW_BYTES;
}

static void store(author *self, place at, uint32_t array) {
    const uint32_t bit = 1U << array;
    if ((self->known.peeked & bit) && is_whole_block(at)) {
        barrier(self);
    }
    if ((self->known.peeked | self->copying) & bit) {
        return;
    }
    fprintf(self->text,
            "mad.lo.u32 %%sum, %%sum, 33, %u; mov.u32 %%at, s%u; add.u32 %%at, %%at, %%own;\n"
            "st.shared.u32 [%%at], %%sum; st.shared.u32 [%%at+%u], %%sum;\n",
            pick(self, 1000), array, last_row(self, array));
    self->known.written |= bit;
    for (uint32_t warp = 0; warp < 2; warp++) {
        self->known.defined[warp] |= ((at.warps >> warp) & 1) && !at.sparse ? bit : 0;
    }
}

static void emit_load(author *self, uint32_t array, uint32_t partner) {
    fprintf(self->text,
            "xor.b32 %%v, %%own, %u; mov.u32 %%at, s%u; add.u32 %%at, %%at, %%v;\n"
            "ld.shared.u32 %%v, [%%at+%u]; mad.lo.u32 %%sum, %%sum, 31, %%v;\n",
            4 * partner, array, pick(self, 2) * last_row(self, array));
    self->known.peeked |= partner != 0 ? 1U << array : 0;
}

static void load(author *self, place at, uint32_t array) {
    const uint32_t defined =
        ((self->known.defined[0] >> array) & 1) | ((self->known.defined[1] >> array) & 1) << 1;
    if ((at.warps & ~defined) != 0 || ((self->copying >> array) & 1)) {
        store(self, at, array);
        return;
    }
    if (((self->known.written >> array) & 1) && is_whole_block(at)) {
        barrier(self);
    }
    const bool own_only = (self->known.written >> array) & 1;
    emit_load(self, array,
              own_only ? 0 : pick(self, defined == BOTH_WARPS ? THREADS : THREADS / 2));
}

static void statements(author *self, place at) {
    at.depth++;
    for (uint32_t left = 1 + pick(self, 3); left > 0; left--) {
        statement(self, at);
    }
}

/* The condition is in %p. Where threads part, both sides happen; otherwise either may. */
static void branch(author *self, place yes, place no) {
    const uint32_t label = self->labels++;
    const knowledge before = self->known;
    const bool uniform = is_whole_block(yes);
    fprintf(self->text, "@!%%p bra NO%u;\n", label);
    statements(self, yes);
    const knowledge first = self->known;
    self->known = uniform ? before : first;
    fprintf(self->text, "bra END%u;\nNO%u:\n", label, label);
    statements(self, no);
    fprintf(self->text, "END%u:\n", label);
    self->known.written |= first.written;
    self->known.peeked |= first.peeked;
    self->known.defined[0] &= first.defined[0];
    self->known.defined[1] &= first.defined[1];
}

/* From the second turn on, it reads what the end of the turn before wrote. */
static void loop(author *self, place at, uint32_t carried) {
    const uint32_t label = self->labels++;
    barrier(self);
    fprintf(self->text,
            "mov.u32 %%turn%u, 0;\nTOP%u:\nsetp.eq.u32 %%p, %%turn%u, 0; @%%p bra FIRST%u;\n",
            at.depth, label, at.depth, label);
    emit_load(self, carried, pick(self, THREADS));
    fprintf(self->text, "FIRST%u:\n", label);
    statements(self, at);
    barrier(self);
    statements(self, at);
    store(self, at, carried);
    barrier(self);
    fprintf(self->text,
            "add.u32 %%turn%u, %%turn%u, 1; setp.lt.u32 %%p, %%turn%u, 3; @%%p bra TOP%u;\n",
            at.depth, at.depth, at.depth, label);
}

static void copy(author *self, place at, uint32_t array) {
    barrier(self);
    fprintf(self->text, "mov.u32 %%at, s%u; add.u32 %%at, %%at, %%own;\n", array);
    for (uint32_t row = 0; row < self->rows[array]; row++) {
        fprintf(self->text, "cp.async.ca.shared.global [%%at+%u], [%%cell], 4;\n", row * ROW_BYTES);
    }
    fputs("cp.async.commit_group;\n", self->text);
    self->copying = 1U << array;
    barrier(self);
    statements(self, at);
    fputs("cp.async.wait_group 0;\n", self->text);
    self->known.written |= self->copying;
    self->known.defined[0] |= self->copying;
    self->known.defined[1] |= self->copying;
    self->copying = 0;
}

static void statement(author *self, place at) {
    const uint32_t array = self->phase + pick(self, WINDOW);
    const uint32_t kind = at.depth >= DEEPEST ? 0 : pick(self, 12);
    const bool may_wait = is_whole_block(at) && self->copying == 0;
    if (kind == 1 && is_whole_block(at)) {
        fprintf(self->text, "and.b32 %%v, %%flags, %u; setp.ne.u32 %%p, %%v, 0;\n",
                1U << pick(self, 8));
        branch(self, at, at);
    } else if (kind == 2 && is_whole_block(at)) {
        fputs("setp.lt.u32 %p, %own, 128;\n", self->text);
        branch(self, (place){1, false, at.depth}, (place){2, false, at.depth});
    } else if (kind == 3) {
        fputs("and.b32 %v, %sum, 4; setp.ne.u32 %p, %v, 0;\n", self->text);
        at.sparse = true;
        branch(self, at, at);
    } else if (kind == 4 && may_wait) {
        loop(self, at, array);
    } else if (kind == 5 && may_wait) {
        copy(self, at, array);
    } else if (kind == 6 && is_whole_block(at)) {
        barrier(self);
    } else if (pick(self, 3) == 0) {
        store(self, at, array);
    } else {
        load(self, at, array);
    }
}

static const char *random_kernel(uint64_t seed) {
    char *text = NULL;
    size_t size = 0;
    author self = {.text = open_memstream(&text, &size), .random = wm_random_start(seed, 0)};
    ck_assert_ptr_nonnull(self.text);
    fputs(".version 8.0\n.target sm_80\n.address_size 64\n"
          ".entry k(.param .u64 out, .param .u32 flags) {\n"
          ".reg .b32 %sum, %own, %at, %v, %flags, %turn<4>; .reg .b64 %cell; .reg .pred %p;\n",
          self.text);
    for (uint32_t i = 0; i < ARRAYS; i++) {
        self.rows[i] = 1 + pick(&self, 3);
        fprintf(self.text, ".shared .align 4 .b8 s%u[%u];\n", i, self.rows[i] * ROW_BYTES);
    }
    fputs("ld.param.u64 %cell, [out]; ld.param.u32 %flags, [flags]; mov.u32 %sum, %tid.x;\n"
          "shl.b32 %own, %sum, 2; cvta.to.global.u64 %cell, %cell;\n"
          "mad.wide.u32 %cell, %sum, 4, %cell;\n",
          self.text);
    for (; self.phase + WINDOW <= ARRAYS; self.phase++) {
        statements(&self, (place){BOTH_WARPS, false, 0});
    }
    fputs("st.global.u32 [%cell], %sum;\nret;\n}\n", self.text);
    fclose(self.text);
    const char *kept = test_format("%s", text);
    free(text);
    return kept;
}

static void note_finding(void *context, const wm_emu_finding *finding) {
    wm_error_set(context, "%s", finding->message);
}

/* Runs the kernel down both sides of each uniform branch; the second run builds on the first. */
static wm_status emulate(const char *text, uint64_t seed, uint32_t *out, wm_error *error) {
    const wm_shape shape = {.grid = {1, 1, 1}, .block = {THREADS, 1, 1}};
    const wm_card *card = NULL;
    wm_arena arena = {0};
    wm_ptx_module ptx;
    wm_emu *emu = NULL;
    wm_emu_module *module = NULL;
    wm_emu_kernel *kernel = NULL;
    wm_counts counts = {0};
    uint64_t address = 0;
    uint32_t flags = (uint32_t)wm_mix(seed);
    wm_error found = {""};
    wm_random_permutation(&(wm_random){seed}, out, THREADS);
    ck_assert_msg(
        wm_ptx_parse(&arena, "random.ptx", text, &ptx, error) == WM_OK &&
            wm_card_find("rtx3090", &card, error) == WM_OK &&
            wm_emu_create(
                card, &(wm_emu_options){.seed = seed, .context = &found, .report = note_finding},
                &emu, error) == WM_OK &&
            wm_emu_load(emu, &ptx, &module, error) == WM_OK &&
            wm_emu_prepare(module, &ptx.functions[0], &kernel, error) == WM_OK &&
            wm_emu_map(emu, "out", out, ROW_BYTES, &address, error) == WM_OK,
        "%s", error->text);
    wm_status status = WM_OK;
    for (int run = 0; run < 2 && status == WM_OK; run++, flags = ~flags) {
        status = wm_emu_launch(kernel, &shape, (const void *[]){&address, &flags}, &counts, error);
        status = found.text[0] == '\0' ? status : WM_FAIL(error, WM_FAULT, "%s", found.text);
    }
    wm_emu_destroy(emu);
    wm_arena_free(&arena);
    return status;
}

/* Ends each array's life just before its last load. */
static void cut_short(wm_flow *flow) {
    uint64_t uncut = UINT64_MAX;
    for (uint32_t i = flow->kernel->instruction_count; i-- > 0;) {
        const uint64_t reads = flow->uses[i].reads;
        flow->uses[i].reads &= ~uncut;
        uncut &= ~reads;
    }
    ck_assert_int_eq(wm_flow_find_live(flow), WM_OK);
}

/* Whether the pass keeps a kernel's output and leaves it free of races. */
static bool property_holds(uint64_t seed, bool sabotage, int *gains) {
    const char *text = random_kernel(seed);
    const char *rewritten = NULL;
    uint32_t before[THREADS];
    uint32_t after[THREADS];
    wm_arena arena = {0};
    wm_ptx_module module;
    wm_kernel_plan plan;
    wm_error error;
    ASSERT_OK(emulate(text, seed, before, &error));
    ASSERT_OK(wm_ptx_parse(&arena, "random.ptx", text, &module, &error));
    ASSERT_OK(wm_kernel_plan_analyse(&arena, &module, module.functions, &plan, &error));
    if (sabotage) {
        cut_short(&plan.flow);
    }
    ASSERT_OK(wm_kernel_plan_solve(&plan, (wm_planner)(seed % 2), WM_PLAN_KERNEL_STEPS, &error));
    ASSERT_OK(wm_rewrite_module(&arena, &module, &(wm_kernel_plans){&plan, 1}, &rewritten, &error));
    *gains += wm_kernel_plan_gains(&plan);
    const bool holds = emulate(rewritten, seed, after, &error) == WM_OK &&
                       memcmp(before, after, sizeof before) == 0;
    wm_arena_free(&arena);
    return holds;
}

START_TEST(the_pass_keeps_the_output) {
    int gains = 0;
    for (int seed = _i * KERNELS; seed < (_i + 1) * KERNELS; seed++) {
        ck_assert_msg(property_holds((uint64_t)seed, false, &gains), "seed %d", seed);
    }
    ck_assert_int_gt(gains, KERNELS * 3 / 4);
}
END_TEST

START_TEST(a_live_range_cut_short_is_caught) {
    int gains = 0;
    int caught = 0;
    for (int seed = 0; seed < KERNELS; seed++) {
        caught += !property_holds((uint64_t)seed, true, &gains);
    }
    ck_assert_int_gt(caught, KERNELS / 5);
}
END_TEST

TEST_SUITE(TEST_LOOP(the_pass_keeps_the_output, BATCHES), TEST(a_live_range_cut_short_is_caught));
