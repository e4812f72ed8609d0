#include "compile/image.h"

#include <string.h>

/* The linker defines these names around the section. */
extern const wm_image *const wm_images_begin[] __asm__("__start_wm_images");
extern const wm_image *const wm_images_end[] __asm__("__stop_wm_images");

size_t wm_image_count(void) {
    return ((uintptr_t)wm_images_end - (uintptr_t)wm_images_begin) / sizeof(void *);
}

const wm_image *wm_image_at(size_t index) {
    return wm_images_begin[index];
}

const wm_image *wm_image_find(const char *name) {
    for (size_t i = 0; i < wm_image_count(); i++) {
        if (strcmp(wm_image_at(i)->name, name) == 0) {
            return wm_image_at(i);
        }
    }
    return NULL;
}

const char *wm_image_ptx(const wm_image *image, uint32_t arch) {
    const char *best = NULL;
    for (const wm_image_text *level = image->ptx; level->arch != 0 && level->arch <= arch;
         level++) {
        best = level->text;
    }
    return best;
}

const char *wm_image_log(const wm_image *image, uint32_t arch) {
    for (const wm_image_text *log = image->logs; log->arch != 0; log++) {
        if (log->arch == arch) {
            return log->text;
        }
    }
    return NULL;
}
