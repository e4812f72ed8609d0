/* A config's reference: a host function, called on copies of the buffers. */
#include "runtime/hooks.h"
#include "runtime/state.h"

#include <stdio.h>
#include <unistd.h>

enum {
    BUFFER_ALIGNMENT = 256
};

static char *hear_buffer(uint64_t *bytes) {
    wm_rt_hear(bytes, sizeof *bytes);
    char *memory = wm_rt_new(*bytes + BUFFER_ALIGNMENT);
    memory += -(uintptr_t)memory % BUFFER_ALIGNMENT;
    wm_rt_hear(memory, *bytes);
    return memory;
}

int wm_rt_serve_call(void (*call)(void *const *pointers, const long double *numbers)) {
    wm_wire_call sizes;
    wm_rt_tell((wm_wire_request){WM_WIRE_CALL}, NULL);
    wm_rt_hear(&sizes, sizeof sizes);
    char **buffers = wm_rt_new(sizes.buffer_count * sizeof *buffers);
    uint64_t *bytes = wm_rt_new(sizes.buffer_count * sizeof *bytes);
    void **pointers = wm_rt_new(sizes.argument_count * sizeof *pointers);
    long double *numbers = wm_rt_new(sizes.argument_count * sizeof *numbers);
    for (uint64_t i = 0; i < sizes.buffer_count; i++) {
        buffers[i] = hear_buffer(&bytes[i]);
    }
    for (uint64_t i = 0; i < sizes.argument_count; i++) {
        wm_wire_argument argument;
        wm_rt_hear(&argument, sizeof argument);
        pointers[i] = argument.buffer == 0 ? NULL : buffers[argument.buffer - 1] + argument.offset;
        numbers[i] = argument.number;
    }
    call(pointers, numbers);
    fflush(NULL);
    for (uint64_t i = 0; i < sizes.buffer_count; i++) {
        wm_rt_tell((wm_wire_request){WM_WIRE_CALL, .payload = bytes[i]}, buffers[i]);
    }
    wm_rt_flush();
    _exit(EXIT_SUCCESS);
}
