#include "tests/validation/experiment.h"

#include "base/bits.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/random.h"
#include "compile/assemble.h"
#include "compile/nvcc.h"
#include "device/device.h"

#include <string.h>

enum {
    MOST_BUFFERS = 4,
    OLDEST_ARCH = 75,
    PERIOD = 1000003 /* of random words, which is longer than any block's share */
};

typedef struct {
    wm_device *device;
    const experiment *wanted;
    wm_image image;
    void *content; /* of the first buffer; NULL for zeros */
} launch;

static void *make_content(wm_arena *arena, const experiment *wanted) {
    if (wanted->first == ZEROS) {
        return NULL;
    }
    wm_random random = wm_random_start(1, 0);
    uint32_t *words = wm_arena_claim(arena, wanted->buffer_bytes, 1);
    for (uint64_t i = 0; i < wanted->buffer_bytes / sizeof *words; i++) {

        words[i] =
            i >= PERIOD ? words[i - PERIOD]
            : wanted->first == NORMAL_FLOATS
                ? wm_bits_of_f32((float)wm_random_normal(&random))
                : (uint32_t)wm_random_below(&random, wanted->first == DISTANCES ? 200 : UINT32_MAX);
    }
    return words;
}

static wm_status launch_once(void *context, wm_error *error) {
    const launch *work = context;
    const experiment *wanted = work->wanted;
    wm_address addresses[MOST_BUFFERS];
    wm_arg arguments[MOST_BUFFERS + 1];
    wm_kernel *kernel = NULL;
    for (size_t i = 0; i < wanted->buffers; i++) {
        WM_TRY(i == 0 && work->content != NULL
                   ? wm_device_borrow(work->device, "data", work->content, wanted->buffer_bytes,
                                      addresses, error)
                   : wm_device_allocate(work->device, "data", wanted->buffer_bytes, &addresses[i],
                                        error));
        arguments[i] = (wm_arg){&addresses[i], sizeof *addresses};
    }
    arguments[wanted->buffers] = (wm_arg){&wanted->number, sizeof wanted->number};
    WM_TRY(wm_device_find_kernel(work->device, &work->image, wanted->kernel, &kernel, error));
    return wm_device_launch(work->device, kernel, &wanted->shape, arguments,
                            kernel->function->param_count, error);
}

static wm_status profile(launch work, outcome *made, wm_error *error) {
    wm_recorder *recorder = NULL;
    wm_locality_row row = {0};
    WM_TRY(wm_recorder_open(&work.device->info, &recorder, error));
    work.device = &recorder->device;
    wm_status status = wm_device_begin_case(work.device, &(wm_case_settings){0}, error);
    status = status == WM_OK ? launch_once(&work, error) : status;
    status = status == WM_OK ? wm_locality_of_launches(recorder, WM_LOCALITY_BUDGET, &row, error)
                             : status;
    if (status == WM_OK) {
        made->locality = wm_locality_summarise(row.kernels, row.kernel_count).all;
        made->loaded_sectors = row.kernels->reuse.sectors;
    }
    wm_device_close(work.device);
    return status;
}

static wm_status sample(wm_arena *arena, wm_device *device, const experiment *wanted, outcome *made,
                        wm_error *error) {
    /* An experiment's PTX is the same for every card, so a run compiles each only once. */
    static wm_arena kept;
    static const char *ptx;
    static uint64_t compiled;
    const uint64_t key = wm_hash_text(wm_hash_text(0, wanted->source), wanted->macros);
    if (key != compiled) {
        wm_arena_free(&kept);
        WM_TRY(wm_compile(&kept,
                          &(wm_compilation){.path = wanted->source,
                                            .before = wanted->macros,
                                            .arch = OLDEST_ARCH},
                          &ptx, error));
        compiled = key;
    }
    const uint32_t arch = device->info.card.arch;
    wm_assembly assembly;
    WM_TRY(wm_assemble(arena, ptx, arch, NULL, &assembly, error));
    if (assembly.refusal != NULL) {
        return WM_OK;
    }
    const wm_image_text texts[] = {{OLDEST_ARCH, ptx}, {0}, {arch, assembly.log}, {0}};
    launch work = {device,
                   wanted,
                   {wanted->source, &texts[0], &texts[2], assembly.binary},
                   make_content(arena, wanted)};
    wm_sample unused;
    WM_TRY(wm_device_begin_case(
        device,
        &(wm_case_settings){.emulation = work.content == NULL ? WM_SAMPLE_BLANK : WM_SAMPLE_FILLED,
                            .seed = 1},
        error));
    const wm_status status = wm_device_measure(
        device, &(wm_work){.run = launch_once, .context = &work, .repeats = 1}, &unused, error);
    *made = (outcome){status == WM_OK, device->notes.demand, device->trace.resources};
    WM_TRY(status == WM_OK && wanted->profiled ? profile(work, made, error) : WM_OK);
    /* A launch that was refused is not traced. */
    return status == WM_SKIPPED && device->trace.launches == 0 ? WM_OK : status;
}

static wm_status recall_or_run(wm_arena *arena, const char *path, const experiment *wanted,
                               const wm_card *card, outcome *made, wm_error *error) {
    wm_bytes kept;
    WM_NEED(path, error);
    if (wm_file_read(arena, path, WM_LIMIT_TEXT_BYTES, &kept, error) == WM_OK &&
        kept.size == sizeof *made) {
        memcpy(made, kept.data, sizeof *made);
        return WM_OK;
    }
    const wm_device_info info = wm_emu_device_info(card);
    wm_device *device = NULL;
    *made = (outcome){0};
    WM_TRY(wm_device_open(&info, &device, error));
    const wm_status status = sample(arena, device, wanted, made, error);
    wm_device_close(device);
    WM_TRY_AT(status, error, "%s on %s, with\n%s", wanted->kernel, card->name, wanted->macros);
    return wm_file_replace(path, made, sizeof *made, error);
}

wm_status experiment_run(const char *folder, const experiment *wanted, const wm_card *card,
                         outcome *made, wm_error *error) {
    const uint64_t numbers[] = {wanted->shape.grid.x, wanted->shape.block.x,
                                wanted->shape.shared_bytes, (uint64_t)wanted->number};
    wm_arena arena = {0};
    const char *path = wm_arena_format(
        &arena, "%s/%s-%s-%s", folder, card->name, wanted->kernel,
        wm_hash_format(wm_hash_bytes(wm_hash_text(0, wanted->macros), numbers, sizeof numbers))
            .text);
    const wm_status status = recall_or_run(&arena, path, wanted, card, made, error);
    wm_arena_free(&arena);
    return status;
}
