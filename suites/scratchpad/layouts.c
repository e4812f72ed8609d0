#include "suites/scratchpad/layouts.h"

#include "compile/image.h"
#include "kernels/scratchpad/layout.h"

#include <stdlib.h>
#include <string.h>

/* Adds the placement that follows a layout's mark and kernel, and raises *bytes to its end. */
static wm_status add_placement(wm_trial *trial, const char *fields, uint64_t *bytes) {
    const size_t length = strcspn(fields, " ");
    wm_placement placement = {.name = wm_arena_copy(trial->arena, fields, length)};
    char *next = NULL;
    WM_NEED(placement.name, trial->error);
    placement.offset = strtoull(fields + length, &next, 10);
    placement.bytes = strtoull(next, &next, 10);
    placement.first = (uint32_t)strtoul(next, &next, 10);
    placement.last = (uint32_t)strtoul(next, &next, 10);
    *bytes = wm_max(*bytes, placement.offset + placement.bytes);
    return wm_trial_placement(trial, placement);
}

wm_status wm_layout_read(wm_trial *trial, const char *kernel, uint64_t *bytes) {
    const char *mark = wm_arena_format(trial->arena, SCRATCHPAD_LAYOUT_MARK "%s ", kernel);
    const wm_image *image = wm_image_find(trial->variant->image);
    const char *next = image == NULL ? NULL : wm_image_ptx(image, trial->card->arch);
    *bytes = 0;
    while (next != NULL && (next = strstr(next, mark)) != NULL) {
        next += strlen(mark);
        WM_TRY(add_placement(trial, next, bytes));
    }
    return WM_OK;
}
