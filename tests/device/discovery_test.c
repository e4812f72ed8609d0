#include "tests/support/runs.h"

#include <stdlib.h>

static const json_t *listed_device(size_t index) {
    return json_array_get(
        json_object_get(test_json(TEST_WARPMARK("devices", "--json").output.data), "devices"),
        index);
}

static void assert_no_gpu(const char *why) {
    const wm_process_result listing = TEST_WARPMARK("devices");
    ASSERT_EXITS(listing, 0);
    ASSERT_CONTAINS(listing.output.data, why);
    ASSERT_CONTAINS(listing.output.data, "emu:rtx5090");
    const wm_process_result named =
        TEST_WARPMARK("run", "--device", "cuda:0", "--out", test_path("out.json"));
    ASSERT_EXITS(named, 5);
    ASSERT_CONTAINS(named.errors.data, why);
    const wm_process_result fallback = TEST_WARPMARK("run", "--filter", "*/copy", "--set",
                                                     "size=64", "--out", test_path("out.json"));
    ASSERT_EXITS(fallback, 0);
    ASSERT_CONTAINS(fallback.errors.data, why);
    ck_assert_str_eq(TEST_RESULTS()->devices[0].id, "emu:h100");
    ck_assert_str_eq(TEST_RESULTS()->devices[1].id, "host");
}

START_TEST(no_gpu_is_explained) {
    test_use_standin("version=11080");
    assert_no_gpu("the driver is too old: it supports CUDA 11.8");
    test_use_standin("");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_no_gpu("no GPU is visible with CUDA_VISIBLE_DEVICES=\"\"");
    setenv("LD_LIBRARY_PATH", test_built("tests/standin/stub"), 1);
    assert_no_gpu("stub library");
    test_write("libcuda.so.1", "not a library, so that a real driver further on is not found");
    setenv("LD_LIBRARY_PATH", test_path(""), 1);
    assert_no_gpu("no driver");
}
END_TEST

START_TEST(reordered_gpus_keep_their_own_facts) {
    test_use_standin("");
    setenv("CUDA_VISIBLE_DEVICES", "1,0", 1);
    const json_t *first = listed_device(0);
    ck_assert_str_eq(wm_json_text_at(first, "id"), "cuda:0");
    ck_assert_str_eq(wm_json_text_at(first, "compute_capability"), "9.0");
    ck_assert_str_eq(wm_json_text_at(first, "pci"), "0000:F1:00.0");
    ck_assert_double_eq(wm_json_number_at(first, "peak_bandwidth"), 3352e9);
#if __has_include(<nvml.h>)
    ck_assert_double_eq(wm_json_number_at(first, "power_limit"), 700);
#endif
    ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "*/copy", "--set", "size=64", "--once",
                               "--device", "cuda:GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa", "--out",
                               test_path("out.json")),
                 0);
    ck_assert_str_eq(TEST_RESULTS()->devices[0].id, "cuda:1");
    ASSERT_EXITS(TEST_WARPMARK("run", "--device", "cuda:2"), 5);
    ASSERT_EXITS(TEST_WARPMARK("run", "--device", "emu:h101"), 2);
}
END_TEST

START_TEST(a_mig_slice_is_another_card_model) {
    for (size_t sliced = 0; sliced < 2; sliced++) {
        test_use_standin(sliced ? "mig" : "");
        ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "*/copy", "--set", "size=64", "--device",
                                   "cuda:1", "--out",
                                   test_path(sliced ? "slice.json" : "whole.json")),
                     0);
    }
    ck_assert_str_eq(wm_json_text_at(listed_device(1), "mig_profile"), "1g.10gb");
    ASSERT_CONTAINS(wm_json_text_at(listed_device(1), "uuid"), "MIG-bbbbbbbb");
    const wm_process_result verdict =
        TEST_WARPMARK("compare", test_path("whole.json"), test_path("slice.json"));
    ASSERT_EXITS(verdict, 4);
    ASSERT_CONTAINS(verdict.output.data, "another card model");
}
END_TEST

static const char *const servers[][6] = {
    {"hwloc/coral-lassen.xml", "pci0=0004:04:00.0 pci1=0035:03:00.0", "8-87", "0", "96-175", "8"},
    {"hwloc/g4dnmetal.xml", "pci0=0000:18:00.0 pci1=0000:F5:00.0", "0-23,48-71", "0", "24-47,72-95",
     "1"},
};

START_TEST(gpus_of_real_servers_are_placed_on_their_nodes) {
    test_use_standin(servers[_i][1]);
    setenv("HWLOC_XMLFILE", test_corpus(servers[_i][0]), 1);
    for (size_t gpu = 0; gpu < 2; gpu++) {
        ck_assert_str_eq(wm_json_text_at(listed_device(gpu), "cpus"), servers[_i][2 + 2 * gpu]);
        ck_assert_str_eq(wm_json_text_at(listed_device(gpu), "numa_nodes"),
                         servers[_i][3 + 2 * gpu]);
    }
    /* Those CPUs are not this machine's, as under a batch system that allows none of them. */
    ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "*/copy", "--set", "size=64", "--once", "--out",
                               test_path("out.json")),
                 0);
}
END_TEST

TEST_SUITE(TEST(no_gpu_is_explained), TEST(reordered_gpus_keep_their_own_facts),
           TEST(a_mig_slice_is_another_card_model),
           TEST_CORPUS(gpus_of_real_servers_are_placed_on_their_nodes, WM_COUNT(servers)));
