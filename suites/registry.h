/* The built-in workloads. */
#ifndef WM_SUITES_REGISTRY_H
#define WM_SUITES_REGISTRY_H

#include "result/claim.h"
#include "workload/workload.h"

#define WORKLOAD(name) extern const wm_workload name;
#define CLAIMS(name) extern const wm_suite_claims name;
#include "suites/registry.def"
#undef CLAIMS
#undef WORKLOAD

/* Both end with NULL. */
extern const wm_workload *const wm_builtin_workloads[];
extern const wm_suite_claims *const wm_builtin_claims[];

#endif
