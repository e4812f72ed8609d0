// A device's memory, through the functions that every kind shares.
#include "device/device.h"
#include "tests/support/suite.h"

START_TEST(released_memory_is_free_again_and_out_of_reach) {
    wm_error error;
    const wm_device_info info = wm_emu_device_info(wm_card_at(0));
    wm_device *device = NULL;
    wm_address address = 0;
    uint64_t available[2];
    ASSERT_OK(wm_device_open(&info, &device, &error));
    ASSERT_OK(wm_device_begin_case(device, &(wm_case_settings){0}, &error));
    ASSERT_OK(wm_device_allocate(device, "a", 4096, &address, &error));
    ASSERT_OK(wm_device_free_bytes(device, &available[0], &error));
    ASSERT_FAILS(wm_device_release(device, address + 4, &error), WM_BAD_INPUT, "no allocation");
    ASSERT_OK(wm_device_release(device, address, &error));
    ASSERT_OK(wm_device_free_bytes(device, &available[1], &error));
    ck_assert_uint_eq(available[1] - available[0], 4096);
    ASSERT_FAILS(wm_device_fill(device, address, 0, 4, &error), WM_FAULT, "not inside one buffer");
    wm_device_close(device);
}
END_TEST

TEST_SUITE(TEST(released_memory_is_free_again_and_out_of_reach));
