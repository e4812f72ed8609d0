/* The machine's layout, from hwloc. What hwloc cannot tell is left as it was. */
#ifndef WM_DEVICE_TOPOLOGY_H
#define WM_DEVICE_TOPOLOGY_H

#include "device/info.h"

/* Sets the CPU's name, its last cache's size, and the CPUs and NUMA nodes that may be used. */
void wm_topology_describe_host(wm_device_info *info);

/* Sets each GPU's local CPUs and NUMA nodes, from its PCI address. */
void wm_topology_place_gpus(wm_device_info *gpus, size_t count);

/* Binds this process to those of the GPU's local CPUs that it is allowed. Returns false, and leaves
 * it as it was, if there are none. */
bool wm_topology_bind(const wm_device_info *gpu);

/* HWLOC_XMLFILE, if hwloc cannot read that file and so ignores it; otherwise NULL. */
const char *wm_topology_unreadable_file(void);

#endif
