#include "tests/instructions/runner.h"

#include "base/sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    INPUT_WORDS = 4,
    SCRATCH_BYTES = 16 * 256
};

/* Cases that run in one kernel. */
typedef struct {
    const instruction_case *lists[6];
    const char *heading;
    const char *bounds;
    const char *meeting; /* of all its threads */
    wm_shape shape;
    uint32_t chosen; /* the thread, in the grid */
} batch;

static const char prologue[] =
    ".address_size 64\n"
    ".extern .func (.param .b64 block) malloc(.param .b64 bytes);\n"
    ".extern .func free(.param .b64 block);\n"
    ".func (.reg .b32 rest) subtract(.reg .b32 a, .reg .b32 b) { sub.u32 rest, a, b; ret; }\n"
    ".visible .entry cases(.param .u64 out, .param .u64 in, .param .u64 scratch)";

static const char opening[] =
    ".reg .pred p, q, p<3>, chosen; .reg .b16 h, h<3>; .reg .b32 r, t, u, lane, thread, near, "
    "r<3>;\n"
    ".reg .b64 l, l<3>, results, inputs, far, part; .shared .align 32 .b8 cells[3072];\n"
    ".shared .align 1024 .b8 tile[16384];\n"
    "ld.param.u64 results, [out]; ld.param.u64 inputs, [in]; ld.param.u64 far, [scratch];\n"
    "mov.u32 lane, %laneid; mov.u32 thread, %tid.x; mov.u32 near, cells; mad.lo.u32 near, thread, "
    "16, near;\n"
    "mov.u32 t, %ctaid.x; mad.lo.u32 t, t, 128, thread; mad.wide.u32 far, t, 16, far;\n";

static void print_case(FILE *stream, const batch *kind, const instruction_case *tested,
                       size_t index) {
    fputs("mov.u64 l, 0; mov.u32 r, 0; mov.u16 h, 0; setp.ne.u32 p, r, 0; st.v2.u64 [far], {l, l}; "
          "st.shared.v2.u64 [near], {l, l};\n",
          stream);
    for (size_t i = 0; i < 3; i++) {
        fprintf(stream,
                "ld.u64 l%zu, [inputs+%zu]; cvt.u32.u64 r%zu, l%zu; cvt.u16.u64 h%zu, l%zu; "
                "setp.ne.u64 p%zu, l%zu, 0;\n",
                i, 8 * (index * INPUT_WORDS + i), i, i, i, i, i, i);
    }
    fprintf(stream,
            "%s%s\ncvt.u64.u32 part, r; or.b64 l, l, part; cvt.u64.u16 part, h; or.b64 l, l, part; "
            "@p or.b64 l, l, 1;\n@chosen st.u64 [results+%zu], l; %s\n",
            tested->code, tested->code[0] == '{' ? "" : ";", 8 * index, kind->meeting);
}

/* The oldest PTX that has all the cases which a card can run. */
static const char *heading_for(uint32_t arch) {
    static const struct {
        uint32_t arch;
        const char *text;
    } headings[] = {{100, ".version 8.8\n.target sm_100\n"}, {90, ".version 8.4\n.target sm_90\n"},
                    {89, ".version 8.4\n.target sm_89\n"},   {86, ".version 8.1\n.target sm_86\n"},
                    {80, ".version 8.1\n.target sm_80\n"},   {0, ".version 8.0\n.target sm_75\n"}};
    size_t i = 0;
    while (arch < headings[i].arch) {
        i++;
    }
    return headings[i].text;
}

/* Adds its cases to the run's. */
static wm_status write_kernel(wm_arena *arena, uint32_t arch, const batch *kind,
                              instruction_run *run, const char **ptx, wm_error *error) {
    const size_t first = run->count;
    for (const instruction_case *const *list = kind->lists; *list != NULL; list++) {
        for (const instruction_case *next = *list; next->code != NULL; next++) {
            if (next->least_arch <= arch) {
                WM_PUSH(arena, run->cases, run->count, next);
            }
        }
    }
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    WM_NEED(stream, error);
    fprintf(stream, "%s%s %s {\n%ssetp.eq.u32 chosen, t, %u;\n", kind->heading, prologue,
            kind->bounds, opening, kind->chosen);
    for (size_t i = first; i < run->count; i++) {
        print_case(stream, kind, run->cases[i], i);
    }
    fputs("ret; }\n", stream);
    *ptx = fclose(stream) == 0 ? wm_arena_copy(arena, text, size) : NULL;
    free(text);
    WM_NEED(*ptx, error);
    return WM_OK;
}

static wm_status run_batch(wm_arena *arena, wm_device *device, const batch *kind,
                           instruction_run *run, wm_error *error) {
    const size_t first = run->count;
    wm_image_text *texts = wm_arena_claim(arena, 2, sizeof *texts);
    wm_image *image = wm_arena_claim(arena, 1, sizeof *image);
    texts->arch = 1;
    WM_TRY(write_kernel(arena, device->info.card.arch, kind, run, &texts->text, error));
    run->ptx[first > 0] = texts->text;
    *image = (wm_image){"instructions", texts, texts + 1, texts->text};
    const uint64_t bytes[] = {8 * run->count, sizeof(uint64_t) * INPUT_WORDS * run->count,
                              SCRATCH_BYTES};
    wm_address addresses[3];
    wm_arg arguments[3];
    uint64_t *inputs = NULL;
    wm_kernel *kernel = NULL;
    WM_NEW(arena, inputs, INPUT_WORDS * run->count, error);
    for (size_t count = first; count < run->count;) {
        WM_PUSH(arena, run->results, count, 0);
    }
    for (size_t i = 0; i < run->count; i++) {
        memcpy(&inputs[i * INPUT_WORDS], run->cases[i]->in, sizeof run->cases[i]->in);
    }
    for (size_t i = 0; i < 3; i++) {
        WM_TRY(wm_device_allocate(device, "cases", bytes[i], &addresses[i], error));
        arguments[i] = (wm_arg){&addresses[i], sizeof addresses[i]};
    }
    WM_TRY(wm_device_write(device, addresses[1], inputs, bytes[1], error));
    WM_TRY(wm_device_find_kernel(device, image, "cases", &kernel, error));
    WM_TRY(wm_device_launch(device, kernel, &kind->shape, arguments, 3, error));
    return wm_device_read(device, run->results + first, addresses[0] + 8 * first,
                          bytes[0] - 8 * first, error);
}

wm_status instructions_run(wm_arena *arena, const wm_device_info *info,
                           const wm_case_settings *settings, instruction_run *run,
                           wm_error *error) {
    wm_device_info untimed = *info;
    wm_device *device = NULL;
    untimed.untimed = true;
    *run = (instruction_run){0};
    const batch batches[] = {{{integer_cases, real_cases, warp_cases, narrow_cases, matrix_cases},
                              heading_for(info->card.arch),
                              "",
                              "bar.warp.sync -1;",
                              {{1, 1, 1}, {WM_WARP_SIZE, 1, 1}},
                              5},
                             {{hopper_cases},
                              ".version 8.4\n.target sm_90a\n",
                              ".maxnreg 168",
                              "barrier.cluster.arrive; barrier.cluster.wait;",
                              {{2, 1, 1}, {128, 1, 1}, .cluster = {2, 1, 1}},
                              128 + 39}};
    WM_TRY(wm_device_open(&untimed, &device, error));
    wm_status status = wm_device_begin_case(device, settings, error);
    for (size_t i = 0; i < (info->card.arch == 90 ? 2 : 1) && status == WM_OK; i++) {
        status = run_batch(arena, device, &batches[i], run, error);
    }
    wm_device_close(device);
    return status;
}

bool instruction_result_is_near(const instruction_case *tested, uint64_t result, uint64_t other) {
    return wm_max(result, other) - wm_min(result, other) <= tested->slack;
}
