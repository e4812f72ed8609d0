#include "device/describe.h"
#include "card/file.h"

#include <sys/utsname.h>

static json_t *known(double value) {
    return value > 0 ? wm_json_number(value) : json_null();
}

static json_t *answer(wm_answer value) {
    return value == WM_UNKNOWN ? json_null() : json_boolean(value == WM_YES);
}

json_t *wm_host_to_json(void) {
    const wm_device_info host = wm_host_device_info();
    struct utsname system = {0};
    uname(&system);
    return json_pack("{sosisosososos{sososo}}", "cpu", wm_json_text(host.card.name), "threads",
                     (int)host.threads, "cpus", wm_json_text(host.cpus), "numa_nodes",
                     wm_json_text(host.numa_nodes), "last_cache_bytes",
                     known((double)host.card.l2_bytes), "memory_bytes",
                     known((double)host.card.memory_bytes), "system", "name",
                     wm_json_text(system.sysname), "release", wm_json_text(system.release),
                     "machine", wm_json_text(system.machine));
}

static void put_gpu(json_t **object, const wm_device_info *gpu) {
    wm_json_put(object, "uuid", wm_json_text(gpu->uuid));
    wm_json_put(object, "pci", wm_json_text(gpu->pci));
    wm_json_put(object, "driver", wm_json_text(gpu->driver));
    wm_json_put(object, "driver_cuda",
                json_sprintf("%u.%u", gpu->cuda_version / 1000, gpu->cuda_version % 1000 / 10));
    wm_json_put(object, "sm_clock", known(gpu->sm_clock));
    wm_json_put(object, "memory_clock", known(gpu->memory_clock));
    wm_json_put(object, "power_limit", known(gpu->power_limit));
    wm_json_put(object, "ecc", answer(gpu->ecc));
    wm_json_put(object, "mig", answer(gpu->mig));
    wm_json_put(object, "mig_profile", wm_json_text(gpu->mig_profile));
    wm_json_put(object, "display_active", answer(gpu->display));
    wm_json_put(object, "watchdog", answer(gpu->watchdog));
    wm_json_put(object, "other_processes", json_integer(gpu->other_processes));
    wm_json_put(object, "bound_to_local_cpus", answer(gpu->bound));
    wm_json_put(object, "copy_bandwidth", known(gpu->copy_bandwidth));
    wm_json_put(object, "empty_kernel_seconds", known(gpu->empty_kernel_seconds));
    wm_json_put(object, "stand_in", json_boolean(gpu->stand_in));
}

static json_t *describe_device(const wm_device_info *device) {
    static const char *const kinds[] = {
        [WM_DEVICE_CUDA] = "cuda", [WM_DEVICE_EMU] = "emu", [WM_DEVICE_HOST] = "host"};
    const wm_card *card = &device->card;
    json_t *object =
        json_pack("{sssssoso}", "id", device->id, "kind", kinds[device->kind], "name",
                  wm_json_text(card->name), "memory_bytes", known((double)card->memory_bytes));
    if (device->kind == WM_DEVICE_HOST) {
        wm_json_put(&object, "threads", json_integer(device->threads));
    } else if (device->kind == WM_DEVICE_EMU) {
        wm_card_put(&object, card);
    } else {
        wm_json_put(&object, "compute_capability",
                    json_sprintf("%u.%u", card->arch / 10, card->arch % 10));
        wm_json_put(&object, "sms", json_integer(card->sms));
        wm_json_put(&object, "l2_bytes", known((double)card->l2_bytes));
        wm_json_put(&object, "shared_bytes_per_sm", json_integer(card->shared_bytes));
        wm_json_put(&object, "peak_bandwidth", known(card->peak_bandwidth));
    }
    if (device->kind != WM_DEVICE_EMU) {
        wm_json_put(&object, "cpus", wm_json_text(device->cpus));
        wm_json_put(&object, "numa_nodes", wm_json_text(device->numa_nodes));
    }
    if (device->kind == WM_DEVICE_CUDA) {
        put_gpu(&object, device);
    }
    return object;
}

json_t *wm_devices_to_json(const wm_device_info *devices, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        wm_json_add(&list, describe_device(&devices[i]));
    }
    return list;
}
