/* A config's reference: a host function, called on copies of the buffers. */
#include "runtime/hooks.h"
#include "runtime/state.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 1 << 21
};

static char *hear_buffer(uint64_t *wanted) {
    wm_wire_buffer told;
    wm_rt_hear(&told, sizeof told);
    char *memory = wm_rt_new(told.bytes + HUGE_PAGE_BYTES);
    memory += -(uintptr_t)memory % HUGE_PAGE_BYTES;
    madvise(memory, told.bytes, MADV_HUGEPAGE);
    wm_rt_hear(memory, told.given);
    *wanted = told.wanted;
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
