#include "device/topology.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hwloc_topology_t load(bool with_devices) {
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0) {
        return NULL;
    }
    /* hwloc's own GPU plugins would load CUDA into a process that must not have it. */
    static const char *const plugins[] = {"cuda", "nvml", "opencl", "gl", "rsmi", "levelzero"};
    for (size_t i = 0; i < sizeof plugins / sizeof plugins[0]; i++) {
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      plugins[i]);
    }
    if (with_devices) {
        hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        /* A batch system may hide the very CPUs that a GPU is near. */
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    }
    if (hwloc_topology_load(topology) != 0) {
        hwloc_topology_destroy(topology);
        return NULL;
    }
    return topology;
}

/* A list that is too long loses whole entries: half of a number would name another CPU. */
static void write_list(char *text, size_t size, hwloc_const_bitmap_t set) {
    const int length = hwloc_bitmap_list_snprintf(text, size, set);
    char *comma = length >= (int)size ? strrchr(text, ',') : NULL;
    if (comma != NULL) {
        *comma = '\0';
    }
}

static void note_place(wm_device_info *info, const struct hwloc_obj *place) {
    write_list(info->cpus, sizeof info->cpus, place->cpuset);
    write_list(info->numa_nodes, sizeof info->numa_nodes, place->nodeset);
}

void wm_topology_describe_host(wm_device_info *info) {
    hwloc_topology_t topology = load(false);
    if (topology == NULL) {
        return;
    }
    note_place(info, hwloc_get_root_obj(topology));
    for (hwloc_obj_t level = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); level != NULL;
         level = level->parent) {
        const char *model = hwloc_obj_get_info_by_name(level, "CPUModel");
        if (model != NULL) {
            snprintf(info->card.name, sizeof info->card.name, "%s", model);
        }
        if (hwloc_obj_type_is_dcache(level->type)) {
            info->card.l2_bytes = level->attr->cache.size;
        }
    }
    hwloc_topology_destroy(topology);
}

void wm_topology_place_gpus(wm_device_info *gpus, size_t count) {
    hwloc_topology_t topology = count == 0 ? NULL : load(true);
    if (topology == NULL) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, gpus[i].pci);
        const struct hwloc_obj *place =
            device == NULL ? NULL : hwloc_get_non_io_ancestor_obj(topology, device);
        if (place != NULL) {
            note_place(&gpus[i], place);
        }
    }
    hwloc_topology_destroy(topology);
}

bool wm_topology_bind(const wm_device_info *gpu) {
    hwloc_topology_t topology = gpu->cpus[0] == '\0' ? NULL : load(false);
    if (topology == NULL) {
        return false;
    }
    hwloc_bitmap_t local = hwloc_bitmap_alloc();
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    const bool bound =
        local != NULL && allowed != NULL && hwloc_bitmap_list_sscanf(local, gpu->cpus) == 0 &&
        hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) == 0 &&
        hwloc_bitmap_and(local, local, allowed) == 0 && !hwloc_bitmap_iszero(local) &&
        hwloc_set_cpubind(topology, local, HWLOC_CPUBIND_PROCESS) == 0;
    hwloc_bitmap_free(local);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    return bound;
}

const char *wm_topology_unreadable_file(void) {
    const char *path = getenv("HWLOC_XMLFILE");
    hwloc_topology_t topology = NULL;
    if (path == NULL || path[0] == '\0' || hwloc_topology_init(&topology) != 0) {
        return NULL;
    }
    const bool read =
        hwloc_topology_set_xml(topology, path) == 0 && hwloc_topology_load(topology) == 0;
    hwloc_topology_destroy(topology);
    return read ? NULL : path;
}
