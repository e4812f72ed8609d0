/* No kernel of the suites uses local memory, on any architecture that the build has. */
#include "compile/image.h"
#include "tests/support/suite.h"

static size_t check_frames(const wm_image *image, const wm_image_text *log) {
    static const char frame[] = " bytes stack frame";
    size_t count = 0;
    for (const char *at = strstr(log->text, frame); at != NULL; at = strstr(at + 1, frame)) {
        ck_assert_msg(strncmp(at - 2, " 0", 2) == 0, "a kernel of %s has a stack frame on sm_%u",
                      image->name, log->arch);
        count++;
    }
    return count;
}

/* Spills are part of the frame. */
START_TEST(no_kernel_has_a_stack_frame) {
    size_t frames = 0;
    for (size_t i = 0; i < wm_image_count(); i++) {
        const wm_image *image = wm_image_at(i);
        for (const wm_image_text *log = image->logs;
             log->arch != 0 && strncmp(image->name, "tests/", strlen("tests/")) != 0; log++) {
            frames += check_frames(image, log);
        }
    }
    ck_assert_uint_gt(frames, 100);
}
END_TEST

TEST_SUITE(TEST(no_kernel_has_a_stack_frame));
