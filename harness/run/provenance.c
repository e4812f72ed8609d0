#include "run/provenance.h"

#include "base/suggest.h"
#include "base/version.h"
#include "compile/toolkit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static json_t *known(double value) {
    return value > 0 ? wm_json_number(value) : json_null();
}

static json_t *answer(wm_answer value) {
    return value == WM_UNKNOWN ? json_null() : json_boolean(value == WM_YES);
}

static json_t *describe_host(void) {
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

/* A user's source is compiled by today's nvcc, which need not be the one that built warpmark. */
static void note_user_compiler(json_t *run) {
    wm_arena arena = {0};
    wm_error ignored;
    const char *version = NULL;
    if (wm_toolkit_version(&arena, &version, &ignored) == WM_OK && version != NULL) {
        json_object_set_new(json_object_get(run, "toolchain"), "source_nvcc", json_string(version));
    }
    wm_arena_free(&arena);
}

json_t *wm_provenance_run(const wm_config *config, const char *const *arguments) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct tm parts;
    char started[32];
    /* To the millisecond, because compare tells from it whether runs alternated. */
    const size_t length =
        strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(started + length, sizeof started - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
    json_t *command = json_array();
    for (size_t i = 0; arguments[i] != NULL; i++) {
        wm_json_add(&command, wm_json_text(i == 0 ? wm_path_name(arguments[i]) : arguments[i]));
    }
    json_t *run = json_pack("{sssbsIsssosososos{ssssssss}}", "started", started, "complete", 0,
                            "seed", (json_int_t)config->seed, "version", wm_build.version, "commit",
                            wm_json_text(wm_build.commit), "command", command, "config",
                            wm_config_resolved(config), "host", describe_host(), "toolchain",
                            "nvcc", wm_build.nvcc, "nvcc_flags", wm_build.nvcc_flags, "cc",
                            wm_build.cc, "cflags", wm_build.cflags);
    wm_json_put(&run, "once", json_boolean(config->once));
    if (wm_config_uses_files(config)) {
        char *folder = realpath(config->folder, NULL);
        wm_json_put(&run, "config_folder", wm_json_text(folder));
        free(folder);
        note_user_compiler(run);
    }
    return run;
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
    const wm_card *card = &device->card;
    json_t *object =
        json_pack("{sssssoso}", "id", device->id, "kind", wm_device_kind_name(device->kind), "name",
                  wm_json_text(card->name), "memory_bytes", known((double)card->memory_bytes));
    if (device->kind == WM_DEVICE_HOST) {
        wm_json_put(&object, "threads", json_integer(device->threads));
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

json_t *wm_provenance_devices(const wm_device_info *devices, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        wm_json_add(&list, describe_device(&devices[i]));
    }
    return list;
}

typedef void (*teller)(const char *fact, const char *before, const char *now);

static void tell_differences(const char *place, json_t *before, const json_t *now, teller tell) {
    static const char *const passing[] = {"started",
                                          "complete",
                                          "command",
                                          "config",
                                          "config_folder",
                                          "fingerprint",
                                          "id",
                                          "copy_bandwidth",
                                          "empty_kernel_seconds",
                                          "bound_to_local_cpus",
                                          NULL};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (before, key, value) {
        const json_t *other = json_object_get(now, key);
        wm_error fact;
        if (wm_suggest_choose(key, passing, "key", NULL, &fact) == WM_OK ||
            json_equal(value, other)) {
            continue;
        }
        wm_error_set(&fact, "%s%s%s", place, place[0] == '\0' ? "" : ".", key);
        if (json_is_object(value)) {
            tell_differences(fact.text, value, other, tell);
            continue;
        }
        char *was = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        char *is = json_dumps(other, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
        tell(fact.text, was == NULL ? "unknown" : was, is == NULL ? "unknown" : is);
        free(was);
        free(is);
    }
}

void wm_provenance_differences(const json_t *earlier, const json_t *run, const json_t *devices,
                               teller tell) {
    tell_differences("", json_object_get(earlier, "run"), run, tell);
    static const char *const digests[][2] = {
        {"code", "the digest of warpmark's own code"},
        {"inputs", "the digest of the cases, their files and their sources"}};
    for (size_t which = 0; which < WM_COUNT(digests); which++) {
        const char *was = wm_json_text_at(
            json_object_get(json_object_get(earlier, "run"), "fingerprint"), digests[which][0]);
        const char *is = wm_json_text_at(json_object_get(run, "fingerprint"), digests[which][0]);
        if (was != NULL && is != NULL && strcmp(was, is) != 0) {
            tell(digests[which][1], was, is);
        }
    }
    size_t i = 0;
    json_t *device = NULL;
    json_array_foreach (json_object_get(earlier, "devices"), i, device) {
        if (i < json_array_size(devices)) {
            tell_differences(wm_json_text_at(device, "id"), device, json_array_get(devices, i),
                             tell);
        } else {
            tell(wm_json_text_at(device, "id"), "used", "not used");
        }
    }
}
