#include "suites/registry.h"

#define WORKLOAD(name) &(name),

const wm_workload *const wm_builtin_workloads[] = {
#include "suites/registry.def"
    NULL};
