#include "suites/registry.h"

#define WORKLOAD(name) &(name),
#define CLAIMS(name)
const wm_workload *const wm_builtin_workloads[] = {
#include "suites/registry.def"
    NULL};
#undef CLAIMS
#undef WORKLOAD

#define WORKLOAD(name)
#define CLAIMS(name) &(name),
const wm_suite_claims *const wm_builtin_claims[] = {
#include "suites/registry.def"
    NULL};
