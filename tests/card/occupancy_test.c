#include "card/occupancy.h"
#include "tests/support/suite.h"

#include <math.h>

static const char ptxas_log[] =
    "ptxas info    : Compiling entry function 'many' for 'sm_90'\n"
    "    8 bytes stack frame, 4 bytes spill stores, 12 bytes spill loads\n"
    "ptxas info    : Used 16 registers, used 16 barriers\n"
    "ptxas info    : Compiling entry function 'man' for 'sm_90'\n"
    "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
    "ptxas info    : Used 64 registers, used 1 barriers\n";

static wm_resources placed(const char *kernel, double shared_bytes) {
    wm_error error;
    const wm_card *card = NULL;
    wm_resources resources = wm_resources_unknown();
    ASSERT_OK(wm_card_find("h100", &card, &error));
    resources.shared_bytes = shared_bytes;
    wm_resources_read_log(&resources, ptxas_log, kernel);
    wm_resources_place(&resources, card, 128);
    return resources;
}

START_TEST(registers_shared_memory_and_barriers_each_limit_the_blocks) {
    ck_assert(placed("man", 0).blocks_per_sm == 8 && placed("man", 0).occupancy == 0.5);
    /* Each block also takes the driver's 1 KiB of the SM's 228. */
    ck_assert(placed("man", 56 * 1024).blocks_per_sm == 4 &&
              placed("man", 57 * 1024).blocks_per_sm == 3);
    ck_assert(placed("many", 0).blocks_per_sm == 4 && placed("many", 0).spill_bytes == 4);
    ck_assert(isnan(placed("absent", 0).blocks_per_sm));
}
END_TEST

TEST_SUITE(TEST(registers_shared_memory_and_barriers_each_limit_the_blocks));
