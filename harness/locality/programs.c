#include "locality/programs.h"

#include "base/hash.h"
#include "base/map.h"
#include "program/observed.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    wm_device *recorder;
    wm_server server;
    wm_map addresses; /* an allocation's serial, to its address on the recorder */
    wm_map images;    /* the address of an image of the run, to 1 + the index of its copy */
    wm_image **copies;
    size_t copy_count;
    uint8_t arguments[WM_WIRE_ARGUMENT_BYTES]; /* of a launch, as the recorder gets them */
} relay;

static uint64_t of_process(const relay *own, uint64_t key) {
    return wm_hash_number(key, (uint64_t)own->server.connection->pid);
}

/* The profile outlasts the run's device, and needs only the PTX. */
static wm_status copy_image(relay *own, const wm_module *module, const wm_image **image,
                            wm_error *error) {
    wm_arena *arena = &own->recorder->arena;
    uint64_t *place =
        wm_map_insert_number(&own->images, arena, of_process(own, (uintptr_t)module->image));
    if (*place == 0) {
        wm_image *copy = NULL;
        wm_image_text *texts = NULL;
        WM_NEW(arena, copy, 1, error);
        WM_NEW(arena, texts, 2, error);
        texts[0] = (wm_image_text){1, wm_arena_format(arena, "%s", module->ptx.text)};
        *copy = (wm_image){module->image->name, &texts[0], &texts[1]};
        WM_PUSH(arena, own->copies, own->copy_count, copy);
        *place = own->copy_count;
    }
    *image = own->copies[*place - 1];
    return WM_OK;
}

/* Each pointer among an argument's words becomes the recorder's. */
static wm_status translate(relay *own, uint8_t *argument, size_t bytes, wm_error *error) {
    for (size_t word = 0; word < bytes / sizeof(wm_address); word++) {
        const wm_address address = wm_wire_word(argument, word);
        char name[32];
        const wm_allocation *memory = wm_server_memory_at(&own->server, address);
        if (memory == NULL) {
            continue;
        }
        uint64_t *start = wm_map_insert_number(&own->addresses, &own->recorder->arena,
                                               of_process(own, memory->serial));
        if (*start == 0) {
            snprintf(name, sizeof name, "allocation%" PRIu64, memory->serial);
            WM_TRY(wm_device_allocate(own->recorder, name, memory->bytes, start, error));
        }
        const wm_address moved = *start + (address - memory->address);
        memcpy(argument + word * sizeof moved, &moved, sizeof moved);
    }
    return WM_OK;
}

static wm_status relay_launch(void *context, const wm_program_launch *launch, wm_error *error) {
    relay *own = context;
    const wm_image *image = NULL;
    wm_kernel *kernel = NULL;
    wm_arg arguments[WM_WIRE_MOST_PARAMS];
    uint8_t *bytes = own->arguments;
    size_t used = 0;
    WM_TRY(wm_program_launch_on(own->server.device, launch, error));
    WM_TRY(copy_image(own, launch->kernel->kernel->module, &image, error));
    WM_TRY(wm_device_find_kernel(own->recorder, image, launch->kernel->kernel->function->name,
                                 &kernel, error));
    for (size_t i = 0; i < launch->argument_count; used += arguments[i++].bytes) {
        arguments[i] = (wm_arg){bytes + used, launch->arguments[i].bytes};
        memcpy(bytes + used, launch->arguments[i].data, arguments[i].bytes);
        WM_TRY(translate(own, bytes + used, arguments[i].bytes, error));
    }
    return wm_device_launch(own->recorder, kernel, &launch->shape, arguments,
                            launch->argument_count, error);
}

wm_status wm_record_program(wm_recorder *recorder, const wm_program *program,
                            const wm_input_log *input, wm_error *error) {
    relay own = {&recorder->device, {program, .launch = relay_launch, .context = &own}};
    return wm_observe_program(&own.server, &recorder->device.info.card,
                              recorder->device.settings.seed, input, error);
}
