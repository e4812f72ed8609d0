/* The built-in workloads. */
#ifndef WM_SUITES_REGISTRY_H
#define WM_SUITES_REGISTRY_H

#include "run/workload.h"

#define WORKLOAD(name) extern const wm_workload name;
#include "suites/registry.def"
#undef WORKLOAD

extern const wm_workload *const wm_builtin_workloads[];

#endif
